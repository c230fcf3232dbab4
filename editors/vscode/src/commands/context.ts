// Editing the context by hand.

import { mention } from "../notices";
import type { Handlers, Parts } from "./parts";
import { searchEntries } from "./search";

export function contextCommands({ server }: Parts): Handlers {
  async function pick(title: string, restorable: boolean): Promise<{ entryIds: string[] }> {
    const { items, dropped } = await server.run("pi-lsp.request", { order: "largest" });
    const offered = restorable ? [...dropped, ...items.filter(({ state }) => state === "pruned")] : items;
    const { entryId } = await searchEntries(title, (query) => {
      const found = offered.filter((item) => item.title.includes(query));
      return Promise.resolve({ items: found.map((item) => ({ label: item.title, target: item })), message: "None." });
    });
    return { entryIds: [entryId] };
  }

  return {
    "piLsp.prune": async () => mention(await server.run("pi-lsp.prune", {})),
    "piLsp.drop": async () => mention(await server.run("pi-lsp.drop", await pick("Drop which entry?", false))),
    "piLsp.restore": async () => mention(await server.run("pi-lsp.restore", await pick("Restore which entry?", true))),
  };
}
