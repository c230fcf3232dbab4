// What every command that writes a summary shares.

import * as vscode from "vscode";
import { messageOf } from "../common";
import { answered, ask, mention, tell } from "../notices";
import type { Compacted } from "../protocol";
import type { Parts } from "./parts";

export function askForInstructions(): Promise<string> {
  const options = { title: "What should the summary focus on?", placeHolder: "Keep the API decisions and open bugs" };
  return answered(() => vscode.window.showInputBox({ ...options, ignoreFocusOut: true }));
}

/** If the model fails, offer to do the same with the built-in summariser. */
export async function orBuiltin<T>(attempt: (summarizer?: string) => Promise<T>): Promise<T> {
  try {
    return await attempt();
  } catch (error) {
    if (!messageOf(error).includes('summarizer "builtin"')) throw error;
    await answered(() => ask("error", messageOf(error), "Use Built-in Summariser"));
    return attempt("builtin");
  }
}

export function announce({ server, pages }: Parts, { message, entryId }: Compacted): void {
  if (!entryId) {
    mention({ message });
    return;
  }
  tell("info", message, {
    "Show Summary": () => pages.showEntry(entryId),
    Undo: async () => {
      // The notice can outlive its session or be overtaken by a later compaction, which is not the one to undo.
      const { rows } = await server.run("pi-lsp.tree", { filter: "summaries" });
      if (!rows.some((row) => row.id === entryId && row.state === "context")) {
        throw new Error("That compaction is no longer the one in force.");
      }
      mention(await server.run("pi-lsp.undoCompaction", {}));
    },
  });
}
