// Paths that open their files.

import type { Link } from "../src/protocol";
import { execute } from "./bridge";
import { element } from "./dom";

/** A path that gives up its start, and not its file's name, when it does not fit. */
export function pathText(path: string): HTMLElement {
  return Object.assign(element("span", "text path", element("bdi", "", path)), { title: path });
}

/** The content as a link, if there is a file to open. */
export function linked(link: Link, content: Node | string): Node | string {
  if (!link.path) return content;
  // Not a button, which would not wrap with the text around it.
  const made = Object.assign(element("span", "link file", content), { title: link.path, role: "link", tabIndex: 0 });
  function open(event: Event) {
    // Inside a summary, it would also fold or unfold that.
    event.preventDefault();
    event.stopPropagation();
    execute("piLsp.openLink", link);
  }
  made.onclick = open;
  made.addEventListener("keydown", (event) => event.key === "Enter" && open(event));
  return made;
}

/** Makes links of the code spans that name a file. */
export function withCodeLinks(markdown: HTMLElement, links: Link[]): HTMLElement {
  for (const code of markdown.querySelectorAll(":not(pre, a) > code")) {
    const link = links.find(({ text }) => text === code.textContent);
    if (link) code.replaceWith(linked(link, code.cloneNode(true)));
  }
  return markdown;
}

/** The text as typed, with its @paths as links. */
export function withMentionLinks(text: string, links: Link[]): (Node | string)[] {
  const parts: (Node | string)[] = [];
  let done = 0;
  const longestFirst = links.toSorted((one, other) => other.text.length - one.text.length);
  for (const { 0: at, index } of text.matchAll(/@"?/g)) {
    const start = index + at.length;
    const link = start > done && longestFirst.find((one) => text.startsWith(one.text, start));
    if (!link) continue;
    parts.push(text.slice(done, start), linked(link, link.text));
    done = start + link.text.length;
  }
  return [...parts, text.slice(done)];
}
