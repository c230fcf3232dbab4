import * as vscode from "vscode";
import type { Target } from "../messages";
import { answered, inert, mention } from "../notices";
import type { TreePage } from "../protocol";
import type { Handlers, Parts } from "./parts";
import { fromMatch, searchEntries } from "./search";
import { askForInstructions } from "./summaries";

const WHEN = { dateStyle: "medium", timeStyle: "short" } as const;
const MOVES = [
  { label: "No summary", detail: "The branch you leave stays in the tree, and the model no longer sees it." },
  { label: "Summarise", detail: "The model gets a summary of the branch you leave.", summarize: true },
  { label: "Summarise with instructions…", detail: "Say what to focus on.", summarize: true, instructed: true },
];

export function entryCommands({ server, chat, pages }: Parts): Handlers {
  /** A row or a page names its entry. From the palette, the user picks one. */
  async function chosen(target: Target | undefined, title: string, filter?: TreePage["filter"]): Promise<Target> {
    if (target?.entryId) return target;
    return searchEntries(title, async (query) => {
      const { rows } = await server.run("pi-lsp.tree", { query, filter });
      const items = rows.reverse().map((row) => ({
        label: (row.label ? `[${row.label}] ` : "") + row.text,
        description: row.description,
        iconPath: new vscode.ThemeIcon(row.pinned ? "pinned" : row.kind === "user" ? "account" : "blank"),
        target: { entryId: row.id, entryLabel: row.label },
      }));
      return { items, message: filter === "pinned" && !query ? "Nothing is pinned." : "No entries." };
    });
  }

  async function goTo(target?: Target) {
    const { entryId: targetId } = await chosen(target, "Continue from which entry?");
    const move = server.state.status?.skipSummaryPrompt
      ? undefined
      : await answered(() => vscode.window.showQuickPick(MOVES, { title: "Continue from here" }));
    const instructions = move?.instructed ? await askForInstructions() : undefined;
    const result = await server.run("pi-lsp.navigate", { targetId, summarize: move?.summarize ?? false, instructions });
    mention(result);
    if (result.editorText) await chat.compose({ text: result.editorText });
  }

  async function label(target?: Target) {
    const { entryId, entryLabel } = await chosen(target, "Label which entry?");
    const options = { title: "Label", prompt: "Leave it empty to remove the label.", value: entryLabel ?? "" };
    mention(
      await server.run("pi-lsp.label", { entryId, label: await answered(() => vscode.window.showInputBox(options)) }),
    );
  }

  async function pin({ entryId }: Target, pinned: boolean) {
    mention(await server.run("pi-lsp.pin", { entryId, pinned }));
  }

  async function recall() {
    const { entryId, query } = await searchEntries("Search what was summarised away", async (query) => {
      if (!query) return { items: [], message: "The model no longer sees these entries, but can recall them too." };
      const { hits, message } = await server.run("pi-lsp.recall", { query, limit: 50 });
      const items = hits.map(({ entryId, text, title, time }) => ({
        label: fromMatch(text, query),
        detail: inert(
          [title, time && new Date(time).toLocaleString(vscode.env.language, WHEN)].filter(Boolean).join(" · "),
        ),
        target: { entryId, query },
      }));
      return { items, message };
    });
    await pages.showEntry(entryId, query);
  }

  return {
    "piLsp.showEntry": ({ entryId, query }: Target) => pages.showEntry(entryId, query),
    "piLsp.goTo": goTo,
    "piLsp.continueFrom": goTo,
    "piLsp.label": label,
    "piLsp.pin": async (target?: Target) => pin(await chosen(target, "Pin which entry?"), true),
    "piLsp.unpin": async (target?: Target) => pin(await chosen(target, "Unpin which entry?", "pinned"), false),
    "piLsp.recall": recall,
  };
}
