/**
 * The two things that Pi's extension API cannot do: add an edit before a request, and read the file again in place.
 *
 * Pi builds each request from its SessionManager, and hands extensions that same object under a read-only type. The
 * API's own way is to resume the session, which restarts every extension, ends a `!` command and resets the model.
 */
import type {
  ExtensionAPI,
  ExtensionContext,
  SessionBoundaryDraft,
  SessionManager,
} from "@earendil-works/pi-coding-agent";

export function storeOf(ctx: ExtensionContext): SessionManager {
  return ctx.sessionManager as SessionManager;
}

/** False in a Pi that has closed this way in. */
export function canUseStore(ctx: ExtensionContext): boolean {
  return ["appendContextEdit", "appendCustomMessageEntry", "setSessionFile", "branch"].every(
    (method) => method in ctx.sessionManager,
  );
}

export function append(pi: ExtensionAPI, ctx: ExtensionContext, drafts: SessionBoundaryDraft[] = []): void {
  for (const draft of drafts) {
    if (draft.type === "custom") pi.appendEntry(draft.customType, draft.data);
    else if (draft.type === "context_edit") storeOf(ctx).appendContextEdit(draft.targetId, draft.replacement);
    else if (draft.type === "custom_message") {
      storeOf(ctx).appendCustomMessageEntry(draft.customType, draft.content, draft.display, draft.details);
    }
  }
}
