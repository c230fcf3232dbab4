// The mouse and the keyboard in the tree. Selecting a row only ever shows it.

import { execute } from "./bridge";
import type { Place, RowList } from "./rows";

export function handleInput(list: RowList, goTo: (place: Place) => void): void {
  function select(line: HTMLElement | undefined) {
    const entryId = line?.dataset.id;
    if (!entryId) return;
    list.select(entryId);
    line.scrollIntoView({ block: "nearest" });
    execute("piLsp.showEntry", { entryId });
  }

  list.element.onclick = ({ target }) => {
    const line = (target as Element).closest<HTMLElement>(".row");
    if (line?.dataset.id && line.ariaExpanded && (target as Element).closest(".twistie")) list.toggle(line.dataset.id);
    else select(line ?? undefined);
  };

  list.element.onkeydown = (event) => {
    const lines = list.lines;
    const at = lines.findIndex((line) => line.ariaSelected === "true");
    const entryId = lines[at]?.dataset.id;
    const move = (by: number) => select(at < 0 ? (list.leaf ?? lines[0]) : lines[at + by]);
    const fold = (from: string) => entryId && lines[at]?.ariaExpanded === from && list.toggle(entryId);
    const keys: Record<string, () => unknown> = {
      ArrowUp: () => move(-1),
      ArrowDown: () => move(1),
      ArrowRight: () => fold("false"),
      ArrowLeft: () => fold("true"),
      Home: () => goTo("start"),
      End: () => goTo("end"),
      Enter: () => entryId && execute("piLsp.continueFrom", { entryId }),
    };
    const act = event.target === list.element && keys[event.key];
    if (!act) return;
    event.preventDefault();
    act();
  };
}
