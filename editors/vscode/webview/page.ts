// An entry, a preview or a report, in an editor tab.

import type { Found } from "../src/protocol";
import { on, post } from "./bridge";
import { actionButtons, fill } from "./dom";
import { markdown } from "./markdown";
import "./page.css";

// A private-use character, put in the Markdown so that the match can be found again once that is drawn.
const MARKER = "\u{10fffd}";

function withMarker(text: string, { line, text: words }: Found): string {
  const lines = text.split("\n");
  lines[line - 1] = lines[line - 1]?.replace(words, (found) => found + MARKER) ?? "";
  return lines.join("\n");
}

/** Take the marker out, and highlight the words before it. */
function highlight(words: string): HTMLElement | undefined {
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const node = texts.currentNode as Text;
    const end = node.data.indexOf(MARKER);
    if (end < 0) continue;
    node.deleteData(end, MARKER.length);
    const [range, mark] = [new Range(), document.createElement("mark")];
    range.setStart(node, Math.max(end - words.length, 0));
    range.setEnd(node, end);
    range.surroundContents(mark);
    return mark;
  }
  return undefined;
}

on("page", ({ page, keepPlace }) => {
  const { actions, match } = page;
  const place = keepPlace ? scrollY : 0;
  const text = match ? withMarker(page.markdown, match) : page.markdown;
  fill(document.body, actions && actionButtons(...actions), markdown(text));
  const mark = match && highlight(match.text);
  scrollTo(0, place);
  if (!keepPlace) mark?.scrollIntoView({ block: "center" });
});
post({ type: "ready" });
