// One item of the transcript.

import type { Item } from "../src/protocol";
import { element, icon, KIND_ICONS } from "./dom";
import { diff, markdown } from "./markdown";

export function drawItem(item: Item): HTMLElement {
  const made = element("article", `item ${item.kind}${item.failed ? " failed" : ""}`, ...content(item));
  if (item.error) made.append(element("p", "error", item.error));
  made.dataset.id = item.id;
  return made;
}

/** The body is built on first opening: most output is never looked at. */
export function folded(iconName: string, title: string, body: () => Node): HTMLDetailsElement {
  const summary = Object.assign(element("summary", "", icon(iconName), element("span", "text", title)), { title });
  const made = element("details", "", summary);
  made.addEventListener("toggle", () => made.append(body()), { once: true });
  return made;
}

function content({ kind, title, text, detail, failed, ...item }: Item): (Node | string)[] {
  const mark = failed ? "error" : item.diff ? "edit" : KIND_ICONS[kind];
  switch (kind) {
    case "user":
      return [text];
    case "assistant":
    case "custom":
      return [detail && folded("lightbulb", "Thinking", () => markdown(detail)), markdown(text)];
    case "tool":
    case "bash": {
      const made = folded(mark, title, () =>
        item.diff ? diff(item.diff) : element("pre", "", detail || "(no output)"),
      );
      made.open = kind === "bash" || item.diff !== null;
      return [made];
    }
    default:
      return [folded(mark, title, () => markdown(detail))];
  }
}
