// The chat's input, with its attachment and its buttons.

import type { Say, Selection, Status } from "../src/protocol";
import { execute, host } from "./bridge";
import { button, element, fill, iconButton } from "./dom";
import { History } from "./history";
import { PlaceChip } from "./place";
import { Suggestions } from "./suggestions";

export class Composer {
  private readonly input = Object.assign(element("textarea", ""), { ariaLabel: "Prompt", rows: 1 });
  private readonly suggestions = new Suggestions(this.input);
  private readonly history = new History(this.input, (text) => this.write(text));
  readonly place = new PlaceChip();
  private readonly model = button("quiet model", "", () => execute("piLsp.chooseModel"));
  private readonly thinking = button("quiet", "", () => execute("piLsp.chooseThinkingLevel"));
  private readonly stop = iconButton("debug-stop", "Stop", () => execute("piLsp.abort"));
  private readonly later = iconButton("history", "Send When Finished (Alt+Enter)", () => this.send("followUp"));
  private readonly now = iconButton("send", "Send (Enter)", () => this.send("steer"));
  private readonly tools = element("div", "tools", this.model, this.thinking, this.stop, this.later, this.now);
  readonly element = element("div", "composer", this.suggestions.element, this.place.element, this.input, this.tools);
  private handedBack = "";

  constructor(private readonly sent: () => void) {
    this.model.title = "Choose Model";
    this.thinking.title = "Choose Thinking Level";
    this.input.value = host.getState()?.input ?? "";
    this.input.oninput = () => this.write(this.input.value);
    this.input.onkeydown = (event) => {
      // While an input method is composing, Enter picks a candidate.
      if (event.isComposing) return;
      if (this.suggestions.take(event) || this.history.take(event)) event.preventDefault();
      else if (event.key === "Enter" && !event.shiftKey) {
        event.preventDefault();
        this.send(event.altKey ? "followUp" : "steer");
      }
    };
    this.show(undefined);
  }

  show(status: Status | undefined): void {
    fill(this.model, status && (status.model ?? "Choose a model"));
    fill(this.thinking, status?.modelReachable && `thinking ${status.thinkingLevel}`);
    this.model.classList.toggle("warning", !status?.modelReachable);
    this.stop.hidden = this.later.hidden = !status?.activity;
    this.input.placeholder = status?.activity
      ? "Enter steers, Alt+Enter follows up"
      : "Prompt, @file, !shell or /command";
  }

  /** What the user has typed is kept. A message that was handed back and left untouched is replaced. */
  add(text: string | undefined, selection: Selection | undefined): void {
    if (text) {
      const typed = this.input.value === this.handedBack ? "" : this.input.value;
      this.write(typed ? `${typed}\n\n${text}` : text);
      this.handedBack = text;
    }
    if (selection) this.place.attach(selection);
    this.input.focus();
  }

  /** Prompts that were never sent go before what the user has typed since. */
  putBack(text: string, selection: Selection | undefined): void {
    this.write([text, this.input.value].filter(Boolean).join("\n\n"));
    if (selection) this.place.attach(selection);
  }

  private send(mode: Say["mode"]): void {
    if (!this.input.value.trim()) return;
    execute("piLsp.send", { text: this.input.value, mode, ...this.place.argument });
    this.write("");
    this.suggestions.close();
    this.history.forget();
    this.place.attach(undefined);
    this.sent();
  }

  private write(input: string): void {
    if (this.input.value !== input) this.input.value = input;
    host.setState({ ...host.getState(), input });
  }
}
