// The Context view: what the next request holds, under a bar of its parts.

import { messageOf } from "../src/common";
import type { NextRequest, Part, RequestItem, RequestPage, Status } from "../src/protocol";
import { execute, on, post, server } from "./bridge";
import { actionButtons, button, element, fill, icon, iconButton, KIND_ICONS } from "./dom";
import { handleInput } from "./row-input";
import { type Line, RowList } from "./rows";
import { Stretch, targetOf } from "./stretch";
import "./list.css";
import "./context.css";

/** `share` is its size beside the largest's. */
type Item = RequestItem & { id: string; share: number };

const order = element("select", "", new Option("Largest first", "largest"), new Option("In order", "sent"));
order.ariaLabel = order.title = "Order";
const undo = button("secondary", "Undo", () => execute("piLsp.undoEdit"));
const buttons = actionButtons(
  { title: "Prune Now", command: "piLsp.prune" },
  { title: "Preview Compaction", command: "piLsp.preview" },
);
const overview = element("div", "overview", "Loading…");
const elsewhere = Object.assign(element("div", "elsewhere"), { role: "status" });
let status: Status | undefined;

const list = new RowList<Item>({
  async fetch(where) {
    const asked = { ...where, order: order.value as RequestPage["order"], withDropped: true };
    const request = await server.run("pi-lsp.request", asked);
    showOverview(request);
    const share = (tokens: number) => Math.round((100 * tokens) / (request.largest || 1));
    return {
      ...request,
      rows: request.items.map((item) => ({ ...item, id: item.entryId, share: share(item.tokens) })),
    };
  },
  draw: drawItem,
  isRanked: () => order.value === "largest",
  shown: () => undefined,
  failed: (error) => fill(overview, element("p", "error", messageOf(error))),
});
const stretch = new Stretch(list);

function showOverview({ message, parts, saved, notes, undoable }: NextRequest): void {
  undo.disabled = !undoable;
  undo.title = undoable ? `Undo ${undoable}` : "Nothing to undo";
  const bySize = parts.filter(({ tokens }) => tokens).sort((one, other) => other.tokens - one.tokens);
  const legend = bySize.map(({ name, tokens, colour }) =>
    element("span", "", element("span", `swatch colour${colour}`), name, element("span", "size", count(tokens))),
  );
  fill(
    overview,
    element("p", "", message),
    Object.assign(element("div", "parts", ...bySize.map(drawPart)), { ariaHidden: "true" }),
    element("div", "legend", ...legend),
    saved.text && element("p", "saving", icon("screen-cut"), saved.text),
    element("p", "hint", notes.join(" ")),
  );
}

function drawPart({ name, tokens, colour }: Part): HTMLElement {
  const part = Object.assign(element("span", `colour${colour}`), { title: `${name}: ${count(tokens)}` });
  part.style.flexGrow = String(tokens);
  return part;
}

function drawItem(item: Item): HTMLElement {
  const { role, kind, title, state, tokens, pinned, can } = item;
  const quick = (name: string, label: string, command: `piLsp.${string}`) =>
    Object.assign(
      iconButton(name, label, () => execute(command, targetOf(item))),
      { tabIndex: -1 },
    );
  const gauge = element("span", "");
  gauge.style.width = `${item.share}%`;
  const line = element(
    "div",
    `row ${kind} ${state}`,
    icon(state === "summary" ? "fold" : role === "call" ? "arrow-right" : KIND_ICONS[kind]),
    element("span", "role", role),
    pinned && icon("pinned"),
    element("span", "text", title),
    state !== "context" && state !== "summary" && element("span", "badge", state),
    can.includes("restore") && quick("discard", "Restore", "piLsp.restore"),
    can.includes("drop") && quick("close", "Drop", "piLsp.drop"),
    element("span", "gauge", gauge),
    element("span", "size", count(tokens)),
  );
  return Object.assign(line, { role: "option", title });
}

function count(tokens: number): string {
  return tokens.toLocaleString("en");
}

function open({ id }: Line): void {
  execute("piLsp.showEntryBeside", { entryId: id });
}

function reorder(): void {
  stretch.clear();
  list.goTo(list.selected ? "selected" : "start");
}

on("state", (state) => {
  const isAnother = state.status?.path !== status?.path;
  status = state.status ?? status;
  if (state.trouble) list.source.failed(state.trouble);
  if (!state.status) return;
  fill(elsewhere, ...(state.status.elsewhere ? [icon("terminal"), state.status.elsewhere] : []));
  if (isAnother) {
    list.deselect();
    reorder();
  } else {
    list.reload();
    stretch.refresh();
  }
});

// A range is a stretch of the conversation, so its ends are picked in that order.
on("range", ({ step }) => {
  if (step !== "start" || order.value === "sent") return;
  order.value = "sent";
  list.goTo("selected");
  stretch.follow();
});

order.onchange = reorder;
handleInput(list, stretch, { activate: open });
list.element.ondblclick = ({ target }) => {
  if (list.row && !stretch.isActive && !(target as Element).closest("button")) open(list.row);
};
Object.assign(list.element, { role: "listbox", ariaLabel: "What the next request holds" });
buttons.append(undo, order);
document.body.append(buttons, overview, list.element, stretch.element, elsewhere);
post({ type: "ready" });
