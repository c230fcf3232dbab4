/** Asks the child at the points of a run where the context can change, and hands Pi what it says. */
import type {
  ExtensionAPI,
  ExtensionContext,
  SessionBoundaryDraft,
  TurnEndEvent,
} from "@earendil-works/pi-coding-agent";
import type { EarlyEdits } from "./early_edits.ts";
import type { Relay } from "./relay.ts";
import type { Answer } from "./wire.ts";

/** A turn this long may have outlasted the prompt cache. */
const LONG_TURN_MS = 240_000;
const IMAGE_BYTES = 4000;

export function keepContextSmall(pi: ExtensionAPI, relay: Relay, early: EarlyEdits): void {
  let askAbove: number | undefined;
  let stepsUnderWay = 0;
  let trims: SessionBoundaryDraft[] | undefined;

  /** The child thinks while the model does, so that a usual turn waits for nothing. */
  function step(text: "running" | "idle"): void {
    if (stepsUnderWay && text === "running") return;
    stepsUnderWay++;
    void relay.ask("step", { text }).then((answer) => {
      stepsUnderWay--;
      askAbove = answer?.askAbove ?? askAbove;
    });
  }

  /** Says why Pi's own way is taken, unless the child has already been given up on. */
  function refusal(answer: Answer | undefined): { cancel: true } | undefined {
    if (answer?.error) relay.say(`pi-lsp: ${answer.error}`, "warning");
    return answer?.cancel || answer?.code === "busy" ? { cancel: true } : undefined;
  }

  pi.on("session_start", () => void setImmediate(() => step("idle")));

  pi.on("before_agent_start", async (_event, ctx) => {
    const asked = relay.ask("start");
    // A new session has nothing to prune, and need not wait for the child to start.
    if (!relay.ready && !ctx.getContextUsage()?.tokens) return;
    const answer = await asked;
    if (!early.waiting) early.add(answer?.early);
  });

  pi.on("turn_start", () => step("running"));
  pi.on("agent_settled", () => step("idle"));

  pi.on("turn_end", async (event, ctx) => {
    if (early.waiting) return withOurs(event.entries, early.take());
    if (event.outcome !== "completed" || !isWorthAsking(event, ctx, askAbove)) return undefined;
    if (event.entries.some((entry) => entry.type === "compaction")) return undefined;
    const entries = (await relay.ask("boundary", {}, ctx.signal))?.entries;
    if (entries?.length) askAbove = undefined;
    return withOurs(event.entries, entries);
  });

  pi.on("agent_before_settle", async (event, ctx) => {
    if (event.outcome !== "error") return undefined;
    const proposal = withOurs(event.entries, (await relay.ask("recover", {}, ctx.signal))?.entries);
    return proposal && { ...proposal, continue: true };
  });

  pi.on("session_before_compact", async ({ reason, customInstructions: text, signal }, ctx) => {
    const answer = await relay.ask("compact", { reason, text }, signal);
    if (!answer?.compaction) return refusal(answer);
    trims = answer.early;
    // To keep nothing, the kept part starts at an entry that the model does not see.
    if (!answer.compaction.firstKeptEntryId) pi.appendEntry("pi-lsp.marks");
    const firstKeptEntryId = answer.compaction.firstKeptEntryId ?? ctx.sessionManager.getLeafId() ?? "";
    return { compaction: { ...answer.compaction, firstKeptEntryId } };
  });

  pi.on("session_compact", (event, ctx) => {
    early.take();
    // Another extension may have had the last word.
    if ((event.compactionEntry.details as { piLsp?: object } | undefined)?.piLsp) early.add(trims);
    trims = undefined;
    step(event.reason === "manual" || ctx.isIdle() ? "idle" : "running");
  });

  pi.on("session_before_tree", async ({ preparation, signal }) => {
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

  pi.on("session_tree", ({ newLeafId, oldLeafId, summaryEntry }) => {
    early.take();
    // Pi writes nothing for a plain move, and an editor can follow only what is in the file.
    if (!summaryEntry && relay.working) pi.appendEntry("pi-lsp.move");
    void relay.ask("moved", { arguments: { newLeafId, oldLeafId, summaryId: summaryEntry?.id } });
    step("idle");
  });
}

/** Whether the context may now be above the size that the child named. Until it has named one, a quarter window. */
function isWorthAsking({ message, toolResults }: TurnEndEvent, ctx: ExtensionContext, askAbove?: number): boolean {
  if (message.role !== "assistant" || !message.usage.totalTokens) return true;
  const blocks = toolResults.flatMap((result) => result.content);
  const bytes = blocks.reduce((sum, one) => sum + (one.type === "text" ? Buffer.byteLength(one.text) : IMAGE_BYTES), 0);
  const most = message.usage.totalTokens + bytes / 2;
  return most > (askAbove ?? (ctx.model?.contextWindow ?? 0) / 4) || Date.now() - message.timestamp > LONG_TURN_MS;
}

/** What other extensions have proposed stays. */
function withOurs(theirs: SessionBoundaryDraft[], ours: SessionBoundaryDraft[] = []) {
  // Ours go first, since the last edit of an entry wins.
  return ours.length ? { entries: [...ours, ...theirs] } : undefined;
}
