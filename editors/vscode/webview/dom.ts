// Building elements. A string always becomes a text node.

import "@vscode/codicons/dist/codicon.css";
import "./base.css";
import type { Action } from "../src/messages";
import type { RequestItem } from "../src/protocol";
import { execute } from "./bridge";

type Child = Node | string | false | null | undefined;

export const KIND_ICONS: Record<RequestItem["kind"], string> = {
  user: "account",
  assistant: "sparkle",
  tool: "tools",
  bash: "terminal",
  custom: "note",
  compaction: "archive",
  branchSummary: "git-branch",
  note: "info",
};

export function element<T extends keyof HTMLElementTagNameMap>(tag: T, className: string, ...children: Child[]) {
  const made = document.createElement(tag);
  made.className = className;
  fill(made, ...children);
  return made;
}

export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren(...children.filter((child): child is Node | string => Boolean(child)));
}

export function icon(name: string): HTMLElement {
  return Object.assign(element("span", `codicon codicon-${name}`), { ariaHidden: "true" });
}

export function button(className: string, content: Child, click: () => void): HTMLButtonElement {
  const made = element("button", className, content);
  made.onclick = (event) => {
    event.stopPropagation();
    click();
  };
  return made;
}

export function iconButton(name: string, title: string, click: () => void): HTMLButtonElement {
  return Object.assign(button("quiet", icon(name), click), { title, ariaLabel: title });
}

export function actionButtons(...actions: Action[]): HTMLElement {
  const buttons = actions.map(({ title, command, target }, n) =>
    button(n ? "secondary" : "primary", title, () => execute(command, target)),
  );
  return element("div", "buttons", ...buttons);
}
