// Earlier prompts on Up and Down. As in a shell, what was typed or edited on the way is kept until one is sent.

import { server } from "./bridge";

export class History {
  /** What the user was typing, and then the prompts, newest first. */
  private texts: string[] = [];
  private at = 0;

  constructor(
    private readonly input: HTMLTextAreaElement,
    private readonly write: (text: string) => void,
  ) {}

  /** Whether the key was meant for it. Inside a text that is being edited, the arrows move the cursor. */
  take({ key, shiftKey, altKey, ctrlKey, metaKey }: KeyboardEvent): boolean {
    const { value, selectionStart, selectionEnd } = this.input;
    if (shiftKey || altKey || ctrlKey || metaKey) return false;
    const atEnd = selectionStart === value.length;
    const up = key === "ArrowUp" && (selectionEnd === 0 || (atEnd && this.at > 0 && value === this.texts[this.at]));
    const down = key === "ArrowDown" && atEnd && this.at > 0;
    if (up || down) this.move(up ? 1 : -1).catch(() => this.forget());
    return up || down;
  }

  forget(): void {
    this.texts = [];
    this.at = 0;
  }

  private async move(step: number): Promise<void> {
    const typed = this.input.value;
    const texts = this.at ? this.texts : ["", ...(await server.run("pi-lsp.earlierPrompts", {})).prompts];
    const text = texts[this.at + step];
    // The user may have typed on, or pressed the key again, while the server was asked.
    if (text === undefined || this.input.value !== typed) return;
    this.texts = texts.with(this.at, typed);
    this.at += step;
    this.write(text);
  }
}
