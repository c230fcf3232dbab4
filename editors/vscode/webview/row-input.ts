// The mouse and the keyboard in a list of entries. Selecting a row never changes the session.

import { execute } from "./bridge";
import type { Line, RowList } from "./rows";
import { type Stretch, targetOf } from "./stretch";

export interface Behaviour {
  /** The user has selected one row. */
  select?(row: Line): void;
  /** Enter. */
  activate(row: Line): void;
  toggle?(row: Line): void;
  /** More keys. */
  keys?: Record<string, () => void>;
}

export function handleInput(list: RowList, stretch: Stretch, behaviour: Behaviour): void {
  let isForMenu = false;
  list.onSelect = (row) => {
    if (stretch.isActive) stretch.follow();
    else if (!isForMenu) behaviour.select?.(row);
  };

  function moveTo(number: number, extend = false) {
    stretch.prepare(extend);
    list.select(number);
  }

  function numberUnder({ target }: Event): number | undefined {
    return list.numberOf((target as Element).closest<HTMLElement>(".row")?.dataset.id);
  }

  list.element.onclick = (event) => {
    const number = numberUnder(event);
    const row = list.rowAt(number);
    if (number === undefined || !row) return;
    const folds = row.expandable && (row.kind === "fork" || (event.target as Element).closest(".twistie"));
    if (folds) behaviour.toggle?.(row);
    else moveTo(number, event.shiftKey);
  };

  list.element.oncontextmenu = (event) => {
    const number = numberUnder(event);
    const row = list.rowAt(number);
    const several = row && stretch.chosen?.selected.entryIds.includes(row.id) ? stretch.chosen : undefined;
    if (number !== undefined && !several) {
      stretch.clear();
      isForMenu = true;
      list.select(number);
      isForMenu = false;
    }
    // VS Code builds the menu from this, and passes it to the chosen command.
    const can = Object.fromEntries((several?.selected ?? row)?.can.map((ability) => [`can_${ability}`, true]) ?? []);
    const section = several ? "stretch" : row && row.kind !== "fork" ? "entry" : "none";
    const own = row && { ...targetOf(row), entryPinned: row.pinned, entryIsTurn: Boolean(row.lastId) };
    list.element.dataset.vscodeContext = JSON.stringify({
      ...(several?.target ?? own),
      ...can,
      webviewSection: section,
    });
  };

  function openMenu() {
    const line = list.element.querySelector(".cursor");
    line?.scrollIntoView({ block: "nearest" });
    const { left = 0, bottom = 0 } = line?.getBoundingClientRect() ?? {};
    const where = { clientX: left + 40, clientY: bottom };
    line?.dispatchEvent(new MouseEvent("contextmenu", { ...where, bubbles: true, cancelable: true }));
  }

  function keysFor(row: Line | undefined, extend: boolean): Record<string, (() => unknown) | undefined> {
    const { cursor, page, rowsInView } = list;
    const start = (list.isInView(page.currentAt) ? page.currentAt : undefined) ?? list.firstInView;
    const move = (by: number) => () => moveTo(cursor === undefined ? start : cursor + by, extend);
    const toggle = () => row?.expandable && behaviour.toggle?.(row);
    const drop = () =>
      stretch.isActive ? stretch.act("piLsp.drop") : row?.can.includes("drop") && execute("piLsp.drop", targetOf(row));
    return {
      ArrowUp: move(-1),
      ArrowDown: move(1),
      PageUp: move(1 - rowsInView),
      PageDown: move(rowsInView - 1),
      Home: () => moveTo(0, extend),
      End: () => moveTo(Infinity, extend),
      ArrowRight: row?.unfolded ? move(1) : toggle,
      ArrowLeft: row?.unfolded ? toggle : () => row?.parent && list.selectById(row.parent),
      " ": toggle,
      Enter: () => (stretch.isActive ? stretch.act("piLsp.summariseRange") : row && behaviour.activate(row)),
      Escape: () => (stretch.isActive ? stretch.clear() : list.deselect()),
      Delete: drop,
      "Mod+Backspace": drop,
      "Mod+z": () => execute("piLsp.undoEdit"),
      ContextMenu: openMenu,
      F10: extend ? openMenu : undefined,
      ...behaviour.keys,
    };
  }

  list.element.onkeydown = (event) => {
    const key = `${event.ctrlKey || event.metaKey ? "Mod+" : ""}${event.altKey ? "Alt+" : ""}${event.key}`;
    const act = event.target === list.element && keysFor(list.row, event.shiftKey)[key];
    if (!act) return;
    event.preventDefault();
    // VS Code would act on the key too.
    event.stopPropagation();
    act();
  };

  // VS Code focuses only the page.
  window.addEventListener("focus", () => {
    if (document.activeElement === document.body) list.element.focus();
  });
  document.body.dataset.vscodeContext = JSON.stringify({ preventDefaultContextMenuItems: true });
}
