/** Asks the child at the points of a run where the context can change, and hands Pi what it says. */
import type { ToolResultMessage } from "@earendil-works/pi-ai";
import type {
  ExtensionAPI,
  ExtensionContext,
  SessionBoundaryDraft,
  TurnEndEvent,
} from "@earendil-works/pi-coding-agent";
import type { Relay } from "./relay.ts";
import { append } from "./session_store.ts";
import type { Sharing } from "./sharing.ts";
import type { Answer } from "./wire.ts";

/** A turn this long may have outlasted the prompt cache. */
const LONG_TURN_MS = 240_000;
const IMAGE_TOKENS = 2000;
/** After these Pi must not try for itself, since its summary would leave out the pins and the user's words. */
const FINAL_ERRORS = ["busy", "summary"];

export function keepContextSmall(pi: ExtensionAPI, relay: Relay, sharing: Sharing): void {
  let askAbove: number | undefined;
  let mostTokens = 0;
  let turnBegan = 0;
  let stopListening: (() => void) | undefined;
  let stepsUnderWay = 0;

  /** The child thinks while the model does, so that a usual turn waits for nothing. */
  function step(text: "running" | "idle"): void {
    if (stepsUnderWay && text === "running") return;
    stepsUnderWay++;
    void relay.ask("step", { text }).then((answer) => {
      stepsUnderWay--;
      askAbove = answer?.askAbove ?? askAbove;
    });
  }

  /** Says why there is no summary of ours, unless the child has already been given up on. */
  function refusal(answer: Answer | undefined): { cancel: true } | undefined {
    if (answer?.error) relay.say(`pi-lsp: ${answer.error}`, "warning");
    return answer?.cancel || FINAL_ERRORS.includes(answer?.code ?? "") ? { cancel: true } : undefined;
  }

  pi.on("session_before_fork", async () => {
    await relay.ask("fork");
  });

  pi.on("session_start", async ({ reason }, ctx) => {
    // Pi copies one path, and a drop or a pin may have been made further on.
    if (reason === "fork") append(pi, ctx, (await relay.ask("forked"))?.entries);
    setImmediate(() => step("idle"));
  });

  pi.on("before_agent_start", async (_event, ctx) => {
    const asked = relay.ask("start");
    // A new session has nothing to prune, and need not wait for the child to start.
    if (!relay.ready && !ctx.getContextUsage()?.tokens) return;
    append(pi, ctx, (await asked)?.entries);
  });

  pi.on("turn_start", () => step("running"));
  pi.on("agent_settled", () => step("idle"));

  // Pi rebuilds its whole context for any listener at the end of a turn, so there is one only when it is needed.
  pi.on("message_end", ({ message }, ctx) => {
    if (message.role !== "assistant" && message.role !== "toolResult") return;
    if (message.role === "assistant")
      [mostTokens, turnBegan] = [message.usage.totalTokens || Infinity, message.timestamp];
    else mostTokens += mostTokensIn(message);
    // Until the child has named a size, a quarter of the window serves.
    const isLarge = mostTokens > (askAbove ?? (ctx.model?.contextWindow ?? 0) / 4);
    if (isLarge || Date.now() - turnBegan > LONG_TURN_MS) stopListening ??= pi.on("turn_end", endTurn);
  });

  async function endTurn(event: TurnEndEvent, ctx: ExtensionContext) {
    stopListening?.();
    stopListening = undefined;
    if (event.outcome !== "completed" || event.entries.some((entry) => entry.type === "compaction")) return undefined;
    const entries = (await relay.ask("boundary", {}, ctx.signal))?.entries;
    if (entries?.length) askAbove = undefined;
    return withOurs(event.entries, entries);
  }

  pi.on("agent_before_settle", async (event, ctx) => {
    if (event.outcome !== "error") return undefined;
    const proposal = withOurs(event.entries, (await relay.ask("recover", {}, ctx.signal))?.entries);
    return proposal && { ...proposal, continue: true };
  });

  pi.on("session_before_compact", async ({ reason, customInstructions: text, signal }, ctx) => {
    const answer = await relay.ask("compact", { reason, text }, signal);
    if (!answer?.compaction) return refusal(answer);
    append(pi, ctx, answer.entries);
    // To keep nothing, the kept part starts at an entry that the model does not see.
    if (!answer.compaction.firstKeptEntryId) pi.appendEntry("pi-lsp.marks");
    const firstKeptEntryId = answer.compaction.firstKeptEntryId ?? ctx.sessionManager.getLeafId() ?? "";
    return { compaction: { ...answer.compaction, firstKeptEntryId } };
  });

  pi.on("session_compact", (event, ctx) => {
    step(event.reason === "manual" || ctx.isIdle() ? "idle" : "running");
  });

  pi.on("session_before_tree", async ({ preparation, signal }) => {
    if (sharing.redrawing) return undefined;
    const { targetId, commonAncestorId, userWantsSummary, customInstructions: text } = preparation;
    // Whoever replaces Pi's prompt wants that prompt's summary.
    const ours = userWantsSummary && !preparation.replaceInstructions;
    const answer = await relay.ask(
      "move",
      { text, arguments: { targetId, commonAncestorId, userWantsSummary: ours } },
      signal,
    );
    return answer?.summary ? { summary: answer.summary } : refusal(answer);
  });

  pi.on("session_tree", async ({ newLeafId, oldLeafId, summaryEntry }, ctx) => {
    if (sharing.redrawing) return;
    // Pi writes nothing for a plain move, and an editor can follow only what is in the file.
    if (!summaryEntry && relay.working) pi.appendEntry("pi-lsp.move");
    const answer = await relay.ask("moved", { arguments: { newLeafId, oldLeafId, summaryId: summaryEntry?.id } });
    append(pi, ctx, answer?.entries);
    step("idle");
  });
}

function mostTokensIn({ content }: ToolResultMessage): number {
  return content.reduce((sum, one) => sum + (one.type === "text" ? Buffer.byteLength(one.text) / 2 : IMAGE_TOKENS), 0);
}

/** What other extensions have proposed stays. */
function withOurs(theirs: SessionBoundaryDraft[], ours: SessionBoundaryDraft[] = []) {
  // Ours go first, since the last edit of an entry wins.
  return ours.length ? { entries: [...ours, ...theirs] } : undefined;
}
