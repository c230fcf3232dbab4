// Prompts that never reached the session go back in the input. Only the server knows which those are.

import type { Chat } from "./chat";
import { coalesced, messageOf } from "./common";
import type { Typed } from "./protocol";
import type { Server } from "./server";

export class Unsent {
  /** Prompts that are not known to be stored. One is in doubt once its request has ended. */
  private readonly sent = new Map<string, { prompt: Typed; folder?: string; inDoubt: boolean }>();
  private readonly takeBack = coalesced(
    () => this.ask(),
    (error) => this.server.log.warn(messageOf(error)),
  );

  constructor(
    private readonly server: Server,
    private readonly chat: Chat,
  ) {
    server.onChange(() => this.check());
  }

  /** Keep the prompt until `request` says that it was stored, or the server hands it back. */
  async watch<T extends { stored: boolean }>(prompt: Typed, request: () => Promise<T>): Promise<T> {
    const record = { prompt, folder: this.server.folder?.uri.fsPath, inDoubt: false };
    this.sent.set(prompt.id, record);
    try {
      const result = await request();
      if (result.stored) this.sent.delete(prompt.id);
      return result;
    } finally {
      record.inDoubt = true;
      this.check();
    }
  }

  private inDoubt(): Typed[] {
    const here = [...this.sent.values()].filter(({ folder }) => folder === this.server.folder?.uri.fsPath);
    return here.filter(({ inDoubt }) => inDoubt).map(({ prompt }) => prompt);
  }

  private check(): void {
    const { status, trouble } = this.server.state;
    const doubts = this.inDoubt();
    if (status && (status.unsent.length || doubts.length)) this.takeBack();
    // With no server to ask, a prompt shown twice is better than one lost.
    else if (trouble) this.putBack(doubts, doubts.map(({ text }) => text).join("\n\n"));
  }

  private async ask(): Promise<void> {
    const inDoubt = this.inDoubt();
    const { prompts, text } = await this.server.run("pi-lsp.takeUnsent", { inDoubt });
    for (const { id } of inDoubt) this.sent.delete(id);
    this.putBack(prompts, text);
  }

  private putBack(prompts: Typed[], text: string): void {
    for (const { id } of prompts) this.sent.delete(id);
    // The input holds one selection, so several prompts come back as plain text.
    const [only, ...others] = prompts;
    if (only) this.chat.putBack(others.length ? { text } : { text: only.text, selection: only.selection ?? undefined });
  }
}
