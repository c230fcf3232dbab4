// Where the user is in their files, and going to a file that the chat names.

import * as vscode from "vscode";
import type { ShownPlace } from "./messages";
import type { Link } from "./protocol";
import type { Server } from "./server";

/** Calls `moved` whenever the place may have changed, and returns a function that gives it. It is in the folder on show. */
export function followPlace(
  context: vscode.ExtensionContext,
  server: Server,
  moved: () => void,
): () => ShownPlace | undefined {
  let last: vscode.TextEditor | undefined;
  context.subscriptions.push(
    server.onChange(moved),
    vscode.window.onDidChangeActiveTextEditor(moved),
    vscode.window.onDidChangeVisibleTextEditors(moved),
    vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => textEditor === last && moved()),
  );
  return () => {
    // While an output panel or a page has the focus, the file beside it is still the place.
    const active = vscode.window.activeTextEditor;
    if (active?.document.uri.scheme === "file") last = active;
    if (!last || !vscode.window.visibleTextEditors.includes(last)) return undefined;
    const { uri } = last.document;
    if (vscode.workspace.getWorkspaceFolder(uri)?.index !== (server.folder?.index ?? -1)) return undefined;
    const [line, endLine] = linesOf(last.selection);
    return { place: { path: uri.fsPath, line, endLine }, name: vscode.workspace.asRelativePath(uri, false) };
  };
}

/** The first and the last, counted from 1. A range that ends at the start of a line leaves that line out. */
export function linesOf({ start, end, isSingleLine }: vscode.Range): [number, number] {
  return [start.line + 1, end.line + (end.character === 0 && !isSingleLine ? 0 : 1)];
}

export async function openLink({ path, line = 1 }: Link): Promise<void> {
  const selection = new vscode.Range(line - 1, 0, line - 1, 0);
  // Unlike `showTextDocument`, this also opens images.
  if (path) await vscode.commands.executeCommand("vscode.open", vscode.Uri.file(path), { selection });
}
