// What every command that writes a summary shares.

import * as vscode from "vscode";
import { answered, mention, tell } from "../notices";
import type { Compacted } from "../protocol";
import type { Parts } from "./parts";

export function askForInstructions(): Promise<string> {
  const options = { title: "What should the summary focus on?", placeHolder: "Keep the API decisions and open bugs" };
  return answered(() => vscode.window.showInputBox({ ...options, ignoreFocusOut: true }));
}

export function announce({ server, pages }: Parts, { message, entryId }: Compacted): void {
  if (!entryId) {
    mention({ message });
    return;
  }
  tell("info", message, {
    "Show Summary": () => pages.showEntry(entryId),
    Undo: async () => mention(await server.run("pi-lsp.undoCompaction", { entryId })),
  });
}
