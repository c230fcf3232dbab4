// The session tree view: search, filter, notices and rows.

import { messageOf } from "../src/common";
import type { Action } from "../src/messages";
import type { Row, Status, TreePage } from "../src/protocol";
import { execute, on, post, server } from "./bridge";
import { actionButtons, button, element, fill, icon, iconButton } from "./dom";
import { drawRow } from "./row";
import { handleInput } from "./row-input";
import { type Line, RowList } from "./rows";
import { Stretch, targetOf } from "./stretch";
import "./list.css";
import "./tree.css";

const FILTERS = { default: "Turns", user: "Yours", labeled: "Marked", summaries: "Summaries", all: "All" };
const OPEN: Action = { title: "Open Session…", command: "piLsp.openSession" };

const search = Object.assign(element("input", ""), { type: "search", placeholder: "Search", ariaLabel: "Search" });
const filter = element("select", "", ...Object.entries(FILTERS).map(([value, name]) => new Option(name, value)));
filter.ariaLabel = filter.title = "Filter";
const notices = element("div", "notices");
const empty = element("div", "empty", "Starting…");
const elsewhere = Object.assign(element("div", "elsewhere"), { role: "status" });
const toCurrent = Object.assign(button("primary to-current", "", showCurrent), { hidden: true, tabIndex: -1 });
const unfolded = new Set<string>();
let status: Status | undefined;
/** The last move in the tree that is known of, or null if there was none. */
let lastMove: string | null | undefined;

const list = new RowList<Row>({
  async fetch(where) {
    const asked = { filter: filter.value as TreePage["filter"], query: search.value, limit: where.limit };
    let page = await server.run("pi-lsp.tree", { ...where, ...asked, unfolded: [...unfolded] });
    const [before, after] = [lastMove, page.lastMove ?? null];
    lastMove = after;
    // After a move, whoever made it, the branch that was left folds and the current row is shown.
    if (before !== undefined && before !== after) {
      startAfresh();
      page = await server.run("pi-lsp.tree", { ...asked, unfolded: [] });
    }
    for (const key of page.revealed ?? []) unfolded.add(key);
    explain(page.total, page.truncated);
    return page;
  },
  draw: drawRow,
  isRanked: () => false,
  shown: pointToCurrent,
  failed: showTrouble,
});
const stretch = new Stretch(list);

function startAfresh(): void {
  unfolded.clear();
  stretch.clear();
  list.deselect();
  list.goTo("current");
}

function showCurrent(): void {
  if (list.page.currentAt == null) [search.value, filter.value] = ["", "default"];
  if (!stretch.isActive) list.deselect();
  list.goTo("current");
  list.element.focus();
}

function pointToCurrent(): void {
  const at = list.page.currentAt ?? undefined;
  const isAbove = at !== undefined && at < list.firstInView;
  toCurrent.hidden = at === undefined || list.isInView(at);
  fill(toCurrent, icon(isAbove ? "arrow-up" : "arrow-down"), "current");
}

/** If the selection is inside what folds, it moves to the row that folds it. */
function toggle({ id, unfolded: wasUnfolded }: Line): void {
  if (wasUnfolded) {
    const at = list.numberOf(id) ?? 0;
    if (list.cursor !== undefined && list.cursor > at && isUnder(list.row, id)) list.select(at);
    unfolded.delete(id);
  } else unfolded.add(id);
  list.reloadAround(id);
}

/** A row that is too far away to have been fetched may be. */
function isUnder(row: Row | undefined, id: string): boolean {
  if (!row) return true;
  return row.parent != null && (row.parent === id || isUnder(list.rowAt(list.numberOf(row.parent)), id));
}

function explain(total: number, truncated: boolean): void {
  if (total) fill(empty, truncated && `Only ${total} matches are shown. Add a word to narrow the search.`);
  else if (search.value || filter.value !== "default") fill(empty, "No entry matches.");
  else {
    const text = status?.path ? "This session is empty." : "No session yet. Send a prompt, or run Pi in this folder.";
    fill(empty, element("p", "", text), actionButtons({ title: "Write a Prompt", command: "piLsp.prompt" }, OPEN));
  }
}

function showTrouble(error: unknown): void {
  const actions = actionButtons(OPEN, { title: "New Session", command: "piLsp.newSession" });
  fill(empty, element("p", "error", messageOf(error)), actions);
}

function notice(text: string, title: string, command: Action["command"]): HTMLElement {
  const line = element("span", "text", text);
  line.title = text;
  return element(
    "div",
    "notice",
    line,
    button("link", title, () => execute(command)),
  );
}

function showNotices({ awaitingTrust, canReattach, draft, problems }: Status): void {
  fill(
    notices,
    awaitingTrust.length > 0 && notice(`Ignored until trusted: ${awaitingTrust.join(", ")}.`, "Trust…", "piLsp.trust"),
    canReattach && notice("Pi wrote past something done here.", "Re-attach", "piLsp.reattach"),
    draft === "edited" && notice("Your draft summary is waiting.", "Open", "piLsp.openDraft"),
    problems[0] && notice(problems[0], "Doctor", "piLsp.doctor"),
  );
}

let session: string | null | undefined;
on("state", (state) => {
  status = state.status;
  if (state.trouble) showTrouble(state.trouble);
  if (!status) return;
  showNotices(status);
  fill(elsewhere, ...(status.elsewhere ? [icon("terminal"), status.elsewhere] : []));
  if (status.path !== session) {
    session = status.path;
    lastMove = undefined;
    startAfresh();
  }
  list.reload();
  stretch.refresh();
});

search.oninput = filter.onchange = () => list.goTo("selected");
search.onkeydown = (event) => {
  if (event.key === "Escape" && search.value) search.value = "";
  else if (!["ArrowDown", "Enter", "Escape"].includes(event.key)) return;
  event.preventDefault();
  list.element.focus();
  if (event.key === "Escape") list.goTo("selected");
  else list.selectFirstInView();
};

function clearInnermost(): void {
  if (stretch.isActive) stretch.clear();
  else if (search.value) {
    search.value = "";
    list.goTo("selected");
  } else list.deselect();
}

handleInput(list, stretch, {
  select: ({ id, kind }) => kind !== "fork" && execute("piLsp.showEntry", { entryId: id, query: search.value }),
  activate: (row) => (row.kind === "fork" ? toggle(row) : execute("piLsp.continueFrom", targetOf(row))),
  toggle,
  keys: { Escape: clearInnermost, ".": showCurrent, "/": () => search.select(), "Mod+f": () => search.select() },
});
Object.assign(list.element, { role: "tree", ariaLabel: "Session tree" });
const bar = element("div", "bar", search, filter, iconButton("target", "Scroll to the Current Entry", showCurrent));
document.body.append(bar, notices, empty, element("div", "frame", list.element, toCurrent), stretch.element, elsewhere);
post({ type: "ready" });
