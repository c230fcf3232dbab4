import { mention, tell } from "../notices";
import type { Handlers, Parts } from "./parts";
import { announce, askForInstructions } from "./summaries";

export function compactionCommands(parts: Parts): Handlers {
  const { server, pages, draft } = parts;

  async function compact(instructions?: string) {
    announce(parts, await server.run("pi-lsp.compact", { instructions }));
  }

  async function writeDraft(instructions?: string) {
    const folder = server.folder?.uri.fsPath;
    const result = await server.run("pi-lsp.draftCompaction", { folder, instructions });
    mention(result);
    if (!result.draftId) return;
    await draft.open(result.draftId, folder);
    pages.close();
  }

  async function preview() {
    const plan = await server.run("pi-lsp.previewCompaction", {});
    if (!plan) {
      tell("info", "There is nothing to compact.");
      return;
    }
    pages.show({
      title: "Compaction preview",
      markdown: plan.markdown,
      actions: [
        { title: "Draft the Summary", command: "piLsp.draft" },
        { title: "Draft with Instructions…", command: "piLsp.draftWithInstructions" },
      ],
    });
  }

  return {
    "piLsp.compact": () => compact(),
    "piLsp.compactWithInstructions": async () => compact(await askForInstructions()),
    "piLsp.preview": preview,
    "piLsp.draft": () => writeDraft(),
    "piLsp.draftWithInstructions": async () => writeDraft(await askForInstructions()),
    "piLsp.openDraft": async () => {
      const { draftId = "" } = await server.run("pi-lsp.openDraft", {});
      await draft.open(draftId, server.folder?.uri.fsPath);
    },
    "piLsp.acceptDraft": async () => announce(parts, await draft.accept()),
    "piLsp.discardDraft": () => draft.discard(),
    "piLsp.undo": async () => mention(await server.run("pi-lsp.undoCompaction", {})),
    "piLsp.reattach": async () => announce(parts, await server.run("pi-lsp.reattachCompaction", {})),
    "piLsp.showContext": async () => {
      const { markdown } = await server.run("pi-lsp.meter", {});
      pages.show({ title: "Context", markdown, actions: [{ title: "Preview Compaction", command: "piLsp.preview" }] });
    },
  };
}
