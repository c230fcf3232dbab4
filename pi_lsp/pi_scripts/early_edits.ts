/** Edits that Pi will store only at the end of a turn. Until then they are applied to each request as it goes out. */
import type { ExtensionAPI, ExtensionContext, SessionBoundaryDraft } from "@earendil-works/pi-coding-agent";

interface Identified {
  role: string;
  timestamp: number;
  toolCallId?: string;
  content?: unknown;
}

export class EarlyEdits {
  private drafts: SessionBoundaryDraft[] = [];
  private stopListening?: () => void;

  constructor(private readonly pi: ExtensionAPI) {}

  get waiting(): boolean {
    return this.drafts.length > 0;
  }

  add(drafts: SessionBoundaryDraft[] = []): void {
    this.drafts.push(...drafts);
    // Pi copies the whole context for a listener, so there is one only while it is needed.
    if (this.waiting) {
      this.stopListening ??= this.pi.on("context", (event, ctx) => ({ messages: this.applied(event.messages, ctx) }));
    }
  }

  take(): SessionBoundaryDraft[] {
    this.stopListening?.();
    this.stopListening = undefined;
    return this.drafts.splice(0);
  }

  private applied<Message extends Identified>(messages: Message[], ctx: ExtensionContext): Message[] {
    const replacements = new Map<string, object | null>();
    for (const draft of this.drafts) {
      if (draft.type !== "context_edit") continue;
      const entry = ctx.sessionManager.getEntry(draft.targetId);
      if (entry?.type === "message") replacements.set(keyOf(entry.message), draft.replacement);
    }
    return messages.flatMap((message) => {
      const replacement = replacements.get(keyOf(message));
      return replacement === null ? [] : [{ ...message, ...replacement }];
    });
  }
}

/** A request's messages have no entry ids. */
function keyOf({ role, timestamp, toolCallId, content }: Identified): string {
  const blocks = Array.isArray(content) ? (content as { id?: string; text?: string }[]) : [{ text: String(content) }];
  const marks = role === "toolResult" ? [toolCallId] : blocks.map((block) => block.id ?? block.text?.slice(0, 200));
  return JSON.stringify([role, timestamp, ...marks]);
}
