/** Takes up what another window writes to the same session. Pi holds its session in memory, and would not see it. */
import { statSync } from "node:fs";
import type { ExtensionAPI, ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Relay } from "./relay.ts";
import { storeOf } from "./session_store.ts";
import type { Answer } from "./wire.ts";

const REDRAW = "pi-lsp-redraw";
const LOOK_MS = 150;
const DRAWN = ["message", "compaction", "branch_summary"];

export class Sharing {
  /** Whether the move under way is only ours, to draw the transcript again. */
  redrawing = false;
  private timer?: NodeJS.Timeout;
  private seenSize = -1;
  private looking = false;
  /** Prompts that wait for the redrawing. */
  private held: Parameters<ExtensionAPI["sendUserMessage"]>[0][] = [];
  /** Prompts that the user gave up waiting with. Pi hands over those queued behind the first only afterwards. */
  private takenBack: string[] = [];
  private moving?: Promise<void>;
  /** The leaf that the screen shows, if it is behind. */
  private drawnLeaf?: string | null;
  /** The number of `!` commands that the session will hold once the running one ends. */
  private commandsAwaited = 0;

  constructor(
    private readonly pi: ExtensionAPI,
    private readonly relay: Relay,
  ) {
    pi.on("session_start", (_event, ctx) => {
      if (ctx.hasUI) this.timer = setInterval(() => void this.look(ctx).catch(() => {}), LOOK_MS).unref();
    });
    pi.on("session_shutdown", () => {
      clearInterval(this.timer);
      this.timer = undefined;
    });
    // The child claims the session for these, and they may end with nothing written.
    pi.on("session_before_compact", () => void (this.seenSize = -1));
    pi.on("session_before_tree", () => void (this.seenSize = -1));
    pi.on("input", async ({ text, images, source, streamingBehavior }, ctx) => {
      if (streamingBehavior) return undefined;
      if (this.takenBack.length || !(await this.waitForTurn(ctx))) {
        this.takenBack.push(text);
        this.timer?.refresh();
      } else if (this.drawnLeaf !== undefined || (this.held.length && source !== "extension")) {
        // Pi works out its system prompt and its size from the branch that it last moved to, and cannot move now.
        this.held.push(images?.length ? [{ type: "text", text }, ...images] : text);
      } else return undefined;
      return { action: "handled" };
    });
    pi.on("user_bash", async (_event, ctx) => {
      if (ctx.isIdle()) await this.waitForTurn(ctx);
      this.commandsAwaited = commandsIn(ctx) + 1;
    });
    pi.registerCommand(REDRAW, {
      description: "Draw the transcript again, after another window has changed the session",
      handler: (_text, ctx) => this.redrawIfBehind(ctx),
    });
  }

  /** Reads the file again if it has entries that Pi lacks. The next request is then built from it. */
  takeUp(answer: Answer | undefined, ctx: ExtensionContext): void {
    const [store, path] = [storeOf(ctx), ctx.sessionManager.getSessionFile()];
    const news = answer?.newIds?.filter((id) => !store.getEntry(id)) ?? [];
    if (!path || !news.length) return;
    const leaf = store.getLeafId();
    store.setSessionFile(path);
    const moved = leaf !== null && !store.getBranch().some((entry) => entry.id === leaf);
    if (moved || news.some((id) => DRAWN.includes(store.getEntry(id)?.type ?? ""))) this.drawnLeaf ??= leaf;
  }

  /** False if the user gave up waiting. */
  private async waitForTurn(ctx: ExtensionContext): Promise<boolean> {
    if (!this.timer || sizeOf(ctx) < 0) return true;
    await this.moving;
    const escape = new AbortController();
    const stopListening = ctx.ui.onTerminalInput((keys) => {
      if (isEscape(keys)) escape.abort();
      return undefined;
    });
    const answer = await this.relay.ask(
      "waitForTurn",
      {},
      AbortSignal.any([escape.signal, ctx.signal ?? escape.signal]),
    );
    stopListening();
    this.seenSize = -1;
    if (!answer?.cancel) this.takeUp(answer, ctx);
    return !answer?.cancel;
  }

  private async look(ctx: ExtensionContext): Promise<void> {
    if (this.takenBack.length) {
      ctx.ui.setEditorText([...this.takenBack.splice(0), ctx.ui.getEditorText()].filter(Boolean).join("\n"));
    }
    if (this.looking || this.redrawing) return;
    if (this.held.length && this.drawnLeaf === undefined) return this.sendOneHeld();
    if (!ctx.isIdle()) return;
    const size = sizeOf(ctx);
    if (size !== this.seenSize && this.relay.ready && !this.held.length) {
      this.looking = true;
      const answer = await this.relay.ask("lookOutside").finally(() => (this.looking = false));
      // While the other window is at work, more is coming.
      this.seenSize = answer?.elsewhere ? -1 : size;
      if (this.timer) this.takeUp(answer, ctx);
    } else if (this.held.length || (this.drawnLeaf !== undefined && commandsIn(ctx) >= this.commandsAwaited)) {
      // Only a command may move in the tree.
      this.redrawing = true;
      this.pi.sendUserMessage(`/${REDRAW}`, { expandPromptTemplates: true });
    }
  }

  /** Pi draws its transcript anew after a move, so this moves from the leaf on the screen to the true one. */
  async redrawIfBehind(ctx: ExtensionCommandContext): Promise<void> {
    const store = storeOf(ctx);
    try {
      if (this.drawnLeaf === undefined || !ctx.isIdle()) return;
      // A move to one of the user's messages would take it back for editing.
      const last = store.getLeafEntry();
      if (last?.type === "custom_message" || (last?.type === "message" && last.message.role === "user")) {
        this.pi.appendEntry("pi-lsp.move");
      }
      const [leaf, from] = [store.getLeafId(), this.drawnLeaf ?? store.getLeafEntry()?.parentId];
      this.drawnLeaf = undefined;
      if (!leaf || !from) return;
      this.redrawing = true;
      store.branch(from);
      this.moving = ctx
        .navigateTree(leaf, { summarize: false })
        .catch(() => {})
        .then(() => {
          // Another extension may have refused the move.
          if (!store.getBranch().some((entry) => entry.id === leaf)) store.branch(leaf);
        });
      await this.moving;
    } finally {
      this.redrawing = false;
      this.sendOneHeld();
    }
  }

  /** The next goes at the next look. Sent together, a plain prompt would overtake a skill that Pi is still reading. */
  private sendOneHeld(): void {
    const prompt = this.held.shift();
    if (prompt === undefined) return;
    this.timer?.refresh();
    this.pi.sendUserMessage(prompt, { expandPromptTemplates: true, deliverAs: "followUp" });
  }
}

function sizeOf(ctx: ExtensionContext): number {
  return statSync(ctx.sessionManager.getSessionFile() ?? "", { throwIfNoEntry: false })?.size ?? -2;
}

function commandsIn(ctx: ExtensionContext): number {
  const entries = ctx.sessionManager.getEntries();
  return entries.filter((entry) => entry.type === "message" && entry.message.role === "bashExecution").length;
}

/** As a terminal sends it, with or without the extended keyboard protocol. */
function isEscape(keys: string): boolean {
  return ["\x1b", "\x1b[27u", "\x1b[27;1u"].includes(keys);
}
