// A quick pick of entries, which the server searches as the user types.

import * as vscode from "vscode";
import { coalesced, messageOf } from "../common";
import type { Target } from "../messages";
import { answered, inert } from "../notices";

export interface Found {
  items: (vscode.QuickPickItem & { target: Target })[];
  /** Shown when there are no items. */
  message: string;
}

type Searcher = (query: string) => Promise<Found>;

export function searchEntries(title: string, search: Searcher): Promise<Target> {
  return answered(() => showSearch(title, search));
}

function showSearch(title: string, search: Searcher): Promise<Target | undefined> {
  const pick = vscode.window.createQuickPick<vscode.QuickPickItem & { target?: Target }>();
  pick.title = title;
  pick.placeholder = "Type to search";
  const show = ({ items, message }: Found) => {
    const shown: typeof pick.items = items.length ? items : [{ label: message }];
    pick.busy = false;
    // The match may be in text that the label does not show.
    pick.items = shown.map((item) => ({
      ...item,
      label: inert(item.label),
      description: item.description && inert(item.description),
      alwaysShow: true,
    }));
  };
  const update = coalesced(
    async () => {
      pick.busy = true;
      show(await search(pick.value.trim()));
    },
    (error) => show({ items: [], message: messageOf(error) }),
  );
  pick.onDidChangeValue(update);
  update();
  pick.show();
  return new Promise<Target | undefined>((resolve) => {
    pick.onDidAccept(() => {
      const target = pick.selectedItems[0]?.target;
      if (target) resolve(target);
    });
    pick.onDidHide(() => resolve(undefined));
  }).finally(() => pick.dispose());
}

/** A quick pick shows one short line, so the match has to be near its start. */
export function fromMatch(text: string, query: string): string {
  const line = text.replace(/\s+/g, " ");
  const start = line.toLowerCase().indexOf(query.toLowerCase().split(" ")[0] ?? "") - 25;
  return start > 0 ? `…${line.slice(start)}` : line;
}
