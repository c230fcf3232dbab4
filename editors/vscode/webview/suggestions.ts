// The server's completions for the chat's input, in a list above it.

import { coalesced } from "../src/common";
import type { Completion, Completions } from "../src/protocol";
import { server } from "./bridge";
import { element, fill, icon } from "./dom";

const ICONS: Record<Completion["kind"], string> = {
  command: "zap",
  template: "file-text",
  skill: "book",
  file: "file",
  folder: "folder",
};

export class Suggestions {
  readonly element = Object.assign(element("div", "suggestions"), { id: "suggestions", role: "listbox", hidden: true });
  /** What is on show, and the text before the cursor that it was asked for. */
  private shown?: Completions & { text: string };
  private selected = 0;
  private readonly ask = coalesced(
    async () => {
      const text = this.beforeCursor();
      const completions = await server.run("pi-lsp.complete", { text });
      if (text === this.beforeCursor() && document.activeElement === this.input) this.show({ ...completions, text });
    },
    () => this.close(),
  );

  constructor(private readonly input: HTMLTextAreaElement) {
    this.element.ariaLabel = "Completions";
    input.ariaAutoComplete = "list";
    input.setAttribute("aria-controls", this.element.id);
    input.addEventListener("input", this.ask);
    for (const type of ["blur", "click"]) input.addEventListener(type, () => this.close());
    // A click on the list leaves the focus in the input.
    this.element.onmousedown = (event) => event.preventDefault();
  }

  /** Whether the key was meant for the list. */
  take({ key, shiftKey, altKey }: KeyboardEvent): boolean {
    const shown = this.shown;
    const item = shown?.items[this.selected];
    if (!shown || !item || shiftKey || altKey || shown.text !== this.beforeCursor()) return false;
    if (key === "ArrowDown" || key === "ArrowUp") {
      this.select((this.selected + (key === "ArrowUp" ? -1 : 1) + shown.items.length) % shown.items.length);
      return true;
    }
    // Enter still sends a word that has been typed in full.
    const accepts = key === "Tab" || (key === "Enter" && item.insert.trim() !== shown.replaces);
    if (accepts) this.accept(item);
    else if (["Escape", "ArrowLeft", "ArrowRight", "Home", "End"].includes(key)) this.close();
    return accepts || key === "Escape";
  }

  close(): void {
    this.shown = undefined;
    this.element.hidden = true;
    this.input.removeAttribute("aria-activedescendant");
  }

  private beforeCursor(): string {
    return this.input.value.slice(0, this.input.selectionStart);
  }

  private show(completions: Completions & { text: string }): void {
    this.close();
    if (!completions.items.length) return;
    this.shown = completions;
    const rows = completions.items.map((item, n) => {
      const { kind, label, description } = item;
      const row = element(
        "div",
        "suggestion",
        icon(ICONS[kind]),
        element("b", "text", label),
        element("span", "text", description),
      );
      const title = `${label} ${description}`;
      return Object.assign(row, { id: `suggestion-${n}`, role: "option", title, onclick: () => this.accept(item) });
    });
    fill(this.element, ...rows);
    this.element.hidden = false;
    this.select(0);
  }

  private select(selected: number): void {
    this.selected = selected;
    [...this.element.children].forEach((row, n) => (row.ariaSelected = String(n === selected)));
    this.element.children[selected]?.scrollIntoView({ block: "nearest" });
    this.input.setAttribute("aria-activedescendant", `suggestion-${selected}`);
  }

  private accept({ insert }: Completion): void {
    if (this.shown?.text !== this.beforeCursor()) return;
    const end = this.shown.text.length;
    this.input.setRangeText(insert, end - this.shown.replaces.length, end, "end");
    this.close();
    this.input.dispatchEvent(new Event("input"));
  }
}
