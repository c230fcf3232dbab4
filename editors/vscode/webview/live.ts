// The reply or tool output that is streaming now, until the transcript has it.

import type { RunEvent } from "../src/protocol";
import { element, fill } from "./dom";
import { folded } from "./item";
import { markdown } from "./markdown";

const OUTPUT_TAIL = 4000;

export class Live {
  readonly element = element("div", "live");
  private streaming?: { article: HTMLElement; text: string; reply: HTMLElement; folded?: HTMLElement };
  private frame = 0;

  take(event: RunEvent): void {
    if (event.event === "stored") {
      this.streaming?.article.classList.add("stored");
      this.streaming = undefined;
    } else if (event.event === "retry" || event.event === "rejoin") {
      this.drop();
    } else if (event.event === "text") {
      const streaming = this.begin();
      streaming.text += event.text;
      cancelAnimationFrame(this.frame);
      this.frame = requestAnimationFrame(() => fill(streaming.reply, markdown(streaming.text)));
    } else if (event.event === "thinking") {
      this.fold("lightbulb", "Thinking", false).append(event.text);
    } else if (event.event === "toolStart") {
      this.fold("tools", event.title, true);
    } else if (event.event === "toolOutput") {
      const output = this.fold("tools", "Output", true);
      output.textContent = (output.textContent + event.text).slice(-OUTPUT_TAIL);
      output.scrollTop = output.scrollHeight;
    }
  }

  /** What the next page of the transcript will hold. It stays on show until then, so nothing flickers. */
  stored(): Element[] {
    return [...this.element.querySelectorAll(".stored")];
  }

  /** For another folder, whose transcript holds none of this. */
  clear(): void {
    this.drop();
    fill(this.element);
  }

  drop(): void {
    this.streaming?.article.remove();
    this.streaming = undefined;
  }

  private begin() {
    if (!this.streaming) {
      const reply = element("div", "");
      this.streaming = { article: element("article", "item", reply), text: "", reply };
      this.element.append(this.streaming.article);
    }
    return this.streaming;
  }

  private fold(iconName: string, title: string, open: boolean): HTMLElement {
    const streaming = this.begin();
    if (!streaming.folded) {
      const body = (streaming.folded = element("pre", ""));
      streaming.article.prepend(
        Object.assign(
          folded(iconName, title, () => body),
          { open },
        ),
      );
    }
    return streaming.folded;
  }
}
