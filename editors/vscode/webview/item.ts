// One item of the transcript.

import type { Attached, Changes, Item } from "../src/protocol";
import { element, icon, KIND_ICONS } from "./dom";
import { linked, pathText, withCodeLinks, withMentionLinks } from "./links";
import { diff, markdown } from "./markdown";

const ATTACHED_ICONS: Record<Attached["kind"], string> = {
  file: "file",
  skill: "book",
  cursor: "location",
  image: "file-media",
  missing: "warning",
};

export function drawItem(item: Item): HTMLElement {
  const made = element("article", `item ${item.kind}`, ...content(item));
  made.classList.toggle("failed", item.failed);
  made.classList.toggle("set-aside", item.setAside ?? false);
  if (item.error) made.append(element("p", "error", item.error));
  if (item.changes) made.append(drawChanges(item.changes));
  made.dataset.id = item.id;
  return made;
}

/** The body is built on first opening: most output is never looked at. */
export function folded(iconName: string, title: string | (Node | string)[], body: () => Node): HTMLDetailsElement {
  const heading = typeof title === "string" ? [titleText(title)] : title;
  const made = element("details", "", element("summary", "", icon(iconName), ...heading));
  made.addEventListener("toggle", () => made.append(body()), { once: true });
  return made;
}

function content(item: Item): (Node | string)[] {
  const { kind, text, detail, links = [], attached = [] } = item;
  const mark = item.failed ? "error" : item.diff ? "edit" : KIND_ICONS[kind];
  if (kind === "user")
    return [element("div", "typed", ...withMentionLinks(text, links)), ...attached.map(drawAttached)];
  if (kind === "compaction" || kind === "branchSummary") return [folded(mark, item.title, () => markdown(detail))];
  if (kind === "assistant" || (kind === "custom" && !item.outcome))
    return [detail && folded("lightbulb", "Thinking", () => markdown(detail)), withCodeLinks(markdown(text), links)];
  const made = folded(mark, headingOf(item), () =>
    item.diff ? diff(item.diff) : element("pre", "", detail || "(no output)"),
  );
  made.open = kind === "bash" || item.diff !== null;
  return [made];
}

function headingOf({ title, links: [file] = [], outcome }: Item): (Node | string)[] {
  const subject = file
    ? [element("span", "verb", title.slice(0, -file.text.length)), linked(file, pathText(file.text))]
    : [titleText(title)];
  return outcome ? [...subject, element("span", "outcome", outcome)] : subject;
}

function titleText(title: string): HTMLElement {
  return Object.assign(element("span", "text", title), { title });
}

function drawAttached({ kind, link, description }: Attached): HTMLElement {
  const parts = [
    icon(ATTACHED_ICONS[kind]),
    linked(link, pathText(link.text)),
    element("span", "outcome", description),
  ];
  return element("div", `attachment ${kind}`, ...parts);
}

function drawChanges({ title, files }: Changes): HTMLElement {
  const rows = files.map(({ file, size, diff: text }) =>
    folded("diff", [linked(file, pathText(file.text)), element("span", "outcome", size)], () => diff(text)),
  );
  return element("section", "changes", element("b", "", title), ...rows);
}
