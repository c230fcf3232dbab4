// Finding the pi-lsp program. A workspace never gets to choose it.

import { realpath } from "node:fs/promises";
import { homedir } from "node:os";
import * as path from "node:path";
import which from "which";

export async function locate(configured: string, workspace: string[]): Promise<string> {
  if (configured) {
    const file = configured.replace(/^~(?=[/\\])/, homedir());
    const found = path.isAbsolute(file) && (await which(file, { nothrow: true }));
    if (found) return found;
    throw new Error(`The setting piLsp.serverPath is ${configured}, which is not the full path of a program.`);
  }
  const home = await real(homedir());
  // Opening the home folder itself must not hide what the user installed there.
  const foreign = (await Promise.all(workspace.map(real))).filter((root) => !holds(root, home));
  for (const folder of usualFolders()) {
    // Given a bare name, `which` would try the current folder on Windows.
    const found = await which(path.join(folder, "pi-lsp"), { nothrow: true });
    const place = await real(folder);
    if (found && !foreign.some((root) => holds(root, place))) return found;
  }
  throw new Error(
    'The pi-lsp server was not found. In a clone of its repository, run "uv tool install ." or "pipx install .". ' +
      "The package of that name on PyPI is someone else's.",
  );
}

/** An editor started from a dock or a menu often lacks the shell's PATH, so the installers' folders follow it. */
function usualFolders(): string[] {
  const { PATH = "", UV_TOOL_BIN_DIR, PIPX_BIN_DIR, XDG_BIN_HOME, XDG_DATA_HOME } = process.env;
  return [
    ...PATH.replaceAll('"', "").split(path.delimiter),
    UV_TOOL_BIN_DIR,
    PIPX_BIN_DIR,
    XDG_BIN_HOME,
    XDG_DATA_HOME && path.join(XDG_DATA_HOME, "..", "bin"),
    path.join(homedir(), ".local", "bin"),
  ].filter((folder): folder is string => folder !== undefined && path.isAbsolute(folder));
}

function holds(root: string, folder: string): boolean {
  const relative = path.relative(root, folder);
  return relative.split(path.sep)[0] !== ".." && !path.isAbsolute(relative);
}

function real(folder: string): Promise<string> {
  return realpath(folder).catch(() => folder);
}
