// The session tree view: search, filter, notices and rows.

import { coalesced, messageOf } from "../src/common";
import type { Action } from "../src/messages";
import type { Status, TreePage } from "../src/protocol";
import { execute, on, post } from "./bridge";
import { actionButtons, button, element, fill, iconButton } from "./dom";
import { handleInput } from "./row-input";
import { type Place, RowList } from "./rows";
import "./tree.css";

const FILTERS = { default: "Turns", user: "Yours", labeled: "Marked", summaries: "Summaries", all: "All" };
const OPEN: Action = { title: "Open Session…", command: "piLsp.openSession" };

const search = Object.assign(element("input", ""), { type: "search", placeholder: "Search", ariaLabel: "Search" });
const filter = element("select", "", ...Object.entries(FILTERS).map(([value, name]) => new Option(name, value)));
filter.ariaLabel = filter.title = "Filter";
const notices = element("div", "notices");
const empty = element("div", "empty", "Starting…");
let status: Status | undefined;
let destination: Place | undefined;

const reload = coalesced(async () => {
  if (!status) return;
  const place = destination;
  destination = undefined;
  await list.load({ filter: filter.value as TreePage["filter"], query: search.value }, place);
  explain();
}, showTrouble);
const list = new RowList(reload);

function goTo(place: Place): void {
  destination = place;
  reload();
}

function explain(): void {
  const { total, truncated } = list.page;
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
    canReattach && notice("A compaction was left on a side branch.", "Re-attach", "piLsp.reattach"),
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
  if (status.path !== session) {
    session = status.path;
    list.unfolded.clear();
    list.select(undefined);
    destination = "current";
  }
  reload();
});

search.oninput = filter.onchange = () => goTo("selected");
handleInput(list, goTo);
const toCurrent = iconButton("target", "Scroll to the Current Entry", () => goTo("current"));
document.body.dataset.vscodeContext = JSON.stringify({ preventDefaultContextMenuItems: true });
document.body.append(element("div", "bar", search, filter, toCurrent), notices, empty, list.element);
post({ type: "ready" });
