// The only place where text becomes markup. Raw HTML stays text, nothing is fetched, and only web links are links.

import markdownIt from "markdown-it";
import { element } from "./dom";

const parser = markdownIt({ html: false, breaks: true }).disable("image");
parser.validateLink = (url) => /^https?:\/\//i.test(url);

export function markdown(text: string): HTMLElement {
  const made = element("div", "markdown");
  // eslint-disable-next-line no-restricted-properties -- the parser escapes all that it does not write itself
  made.innerHTML = parser.render(text);
  for (const link of made.querySelectorAll("a")) link.title = link.href;
  for (const code of made.querySelectorAll("code.language-diff"))
    code.parentElement?.replaceWith(diff(code.textContent));
  return made;
}

export function diff(text: string): HTMLElement {
  const kinds: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };
  const lines = text
    .replace(/^--- .*\n\+\+\+ .*\n/, "")
    .trimEnd()
    .split("\n");
  return element("pre", "diff", ...lines.map((line) => element("div", kinds[line.charAt(0)] ?? "", line || " ")));
}
