import type { Previewed } from "../messages";
import { mention } from "../notices";
import type { Handlers, Parts } from "./parts";
import { announce, askForInstructions, showPreview } from "./summaries";

export function compactionCommands(parts: Parts): Handlers {
  const { server, pages, draft } = parts;

  async function compact(instructions?: string) {
    announce(parts, await server.run("pi-lsp.compact", { instructions }));
  }

  async function writeDraft({ scope }: Previewed, instructions?: string) {
    const folder = server.folder?.uri.fsPath;
    const result = await server.run("pi-lsp.draftCompaction", { folder, instructions, ...scope });
    mention(result);
    if (!result.draftId) return;
    await draft.open(result.draftId, folder);
    pages.close();
  }

  return {
    "piLsp.compact": () => compact(),
    "piLsp.compactWithInstructions": async () => compact(await askForInstructions()),
    "piLsp.preview": () => showPreview(parts, {}),
    "piLsp.draft": (previewed: Previewed) => writeDraft(previewed),
    "piLsp.draftWithInstructions": async (previewed: Previewed) => writeDraft(previewed, await askForInstructions()),
    "piLsp.openDraft": async () => {
      const { draftId = "" } = await server.run("pi-lsp.openDraft", {});
      await draft.open(draftId, server.folder?.uri.fsPath);
    },
    "piLsp.acceptDraft": async () => announce(parts, await draft.accept()),
    "piLsp.discardDraft": () => draft.discard(),
    "piLsp.undo": async () => mention(await server.run("pi-lsp.undoCompaction", {})),
    "piLsp.reattach": async () => announce(parts, await server.run("pi-lsp.reattachCompaction", {})),
  };
}
