// What every command that writes a summary shares.

import * as vscode from "vscode";
import { answered, mention, tell } from "../notices";
import type { Compacted, PreviewCompaction } from "../protocol";
import type { Parts } from "./parts";

export function askForInstructions(): Promise<string> {
  const options = { title: "What should the summary focus on?", placeHolder: "Keep the API decisions and open bugs" };
  return answered(() => vscode.window.showInputBox({ ...options, ignoreFocusOut: true }));
}

export async function showPreview({ server, pages }: Parts, scope: PreviewCompaction): Promise<void> {
  const plan = await server.run("pi-lsp.previewCompaction", scope);
  if (!plan) {
    tell("info", "There is nothing to compact.");
    return;
  }
  pages.show({
    title: "Compaction preview",
    markdown: plan.markdown,
    actions: [
      { title: "Draft the Summary", command: "piLsp.draft", target: { scope } },
      { title: "Draft with Instructions…", command: "piLsp.draftWithInstructions", target: { scope } },
    ],
  });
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
