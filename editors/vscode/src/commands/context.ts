// Editing the context by hand. A row or a selection names its entries, and from the palette the user picks one.

import * as vscode from "vscode";
import { ContextView } from "../context";
import type { Target } from "../messages";
import { answered, inert, mention, tell } from "../notices";
import type { Edited, Entries, PreviewCompaction, RequestItem } from "../protocol";
import type { Handlers, Parts } from "./parts";
import { announce, showPreview } from "./summaries";

export function contextCommands(parts: Parts): Handlers {
  const { server, pages, tree, contextView } = parts;

  async function pick(title: string, ability: RequestItem["can"][number]): Promise<string> {
    const order = ability === "drop" || ability === "restore" ? "largest" : "sent";
    const { items } = await server.run("pi-lsp.request", { order, withDropped: true });
    const offered = items
      .filter(({ can }) => can.includes(ability))
      .map(({ entryId, title, role, tokens, state }) => ({
        entryId,
        label: inert(title),
        description: `${role} · ${tokens.toLocaleString("en")} tokens${state === "context" ? "" : ` · ${state}`}`,
      }));
    const placeHolder = offered.length ? "Type to search" : "There is no such entry.";
    return (await answered(() => vscode.window.showQuickPick(offered, { title, placeHolder }))).entryId;
  }

  async function covered(target: Target | undefined, title: string, ability: "drop" | "restore"): Promise<Entries> {
    return target?.covers ?? { entryIds: [target?.entryId ?? (await pick(title, ability))] };
  }

  function endRange() {
    for (const view of [tree, contextView]) view.post({ type: "range", step: "end" });
  }

  function report({ message, editId }: Edited) {
    endRange();
    // The Context view has a button of its own, which a notification would only cover.
    if (editId && contextView.isVisible) mention({ message });
    else tell("info", message, editId ? { Undo: () => undo(editId) } : {});
  }

  async function undo(editId?: string) {
    mention(await server.run("pi-lsp.undoEdit", { editId }));
  }

  async function drop(target?: Target) {
    report(await server.run("pi-lsp.drop", await covered(target, "Drop which entry?", "drop")));
  }

  async function restore(target?: Target) {
    report(await server.run("pi-lsp.restore", await covered(target, "Restore which entry?", "restore")));
  }

  async function rangeOf(target?: Target): Promise<PreviewCompaction> {
    const ends = target?.covers ?? {
      entryIds: [await pick("Summarise from which entry?", "range"), await pick("Up to which entry?", "range")],
      between: true,
    };
    if (!ends.between) throw new Error("A range is a stretch of the conversation. List the entries in order first.");
    const { fromId, toId, message } = await server.run("pi-lsp.selection", ends);
    if (!fromId) throw new Error(message);
    return { fromId, toId };
  }

  async function summarise(scope: PreviewCompaction) {
    const compacted = await server.run("pi-lsp.compact", scope);
    endRange();
    announce(parts, compacted);
  }

  return {
    "piLsp.showContext": () => contextView.show(),
    "piLsp.showEntryBeside": ({ entryId }: Target) => pages.showEntry(entryId, undefined, contextView.beside),
    "piLsp.prune": async () => report(await server.run("pi-lsp.prune", {})),
    "piLsp.pruneEntries": async ({ entryId, covers }: Target) =>
      report(await server.run("pi-lsp.prune", covers ?? { entryIds: [entryId] })),
    "piLsp.drop": drop,
    "piLsp.dropTurn": drop,
    "piLsp.dropMessage": ({ entryId }: Target) => drop({ entryId }),
    "piLsp.restore": restore,
    "piLsp.restoreCopy": ({ entryId }: Target) => restore({ entryId }),
    "piLsp.compactUpTo": async (target?: Target) =>
      summarise({ keepFromId: target?.entryId ?? (await pick("Compact all before which entry?", "compact")) }),
    "piLsp.previewUpTo": ({ entryId }: Target) => showPreview(parts, { keepFromId: entryId }),
    "piLsp.startRange": ({ webview }: Target) =>
      (webview === ContextView.id ? contextView : tree).post({ type: "range", step: "start" }),
    "piLsp.summariseRange": async (target?: Target) => summarise(await rangeOf(target)),
    "piLsp.previewRange": async (target: Target) => {
      await showPreview(parts, await rangeOf(target));
      endRange();
    },
    "piLsp.undoEdit": () => undo(),
    "piLsp.undoSummary": async ({ entryId }: Target) => mention(await server.run("pi-lsp.undoCompaction", { entryId })),
  };
}
