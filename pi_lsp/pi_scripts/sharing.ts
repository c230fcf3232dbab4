/** Takes up what an editor writes to the same session. Pi holds its session in memory, so it has to resume it. */
import { statSync } from "node:fs";
import type { ExtensionAPI, ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Relay } from "./relay.ts";
import type { Answer } from "./wire.ts";

const COMMAND = "pi-lsp-sync";
const LOOK_MS = 150;

type Prompt = Parameters<ExtensionAPI["sendUserMessage"]>[0];

/** Resuming loads the extension anew, so this is kept outside it. */
const kept = ((globalThis as { piLspSharing?: { resuming: boolean; held: Prompt[] } }).piLspSharing ??= {
  resuming: false,
  held: [],
});

export function shareSession(pi: ExtensionAPI, relay: Relay): void {
  let timer: NodeJS.Timeout | undefined;
  let seenSize = -1;
  let looking = false;
  let behind = false;
  let claimed = false;

  function noteNews(answer: Answer | undefined, ctx: ExtensionContext): void {
    // The session may have ended while the child was answering.
    if (timer) behind ||= answer?.newIds?.some((id) => !ctx.sessionManager.getEntry(id)) ?? false;
  }

  function startResuming(): void {
    if (kept.resuming) return;
    kept.resuming = true;
    // Only a command may switch sessions.
    setImmediate(() => pi.sendUserMessage(`/${COMMAND}`, { expandPromptTemplates: true }));
  }

  async function look(ctx: ExtensionContext, path: string): Promise<void> {
    if (looking || kept.resuming || !relay.ready || !ctx.isIdle()) return;
    const size = statSync(path, { throwIfNoEntry: false })?.size ?? -1;
    if (size === seenSize && !claimed) return;
    [looking, claimed] = [true, false];
    const answer = await relay.ask("lookOutside");
    looking = false;
    noteNews(answer, ctx);
    // While the editor is at work, more is coming.
    seenSize = answer?.elsewhere ? -1 : size;
    if (timer && behind && !answer?.elsewhere && ctx.isIdle()) startResuming();
  }

  pi.on("session_start", (_event, ctx) => {
    const path = ctx.sessionManager.getSessionFile();
    if (path && ctx.hasUI) timer = setInterval(() => void look(ctx, path).catch(() => {}), LOOK_MS).unref();
  });

  pi.on("session_shutdown", () => {
    clearInterval(timer);
    timer = undefined;
  });

  // The child claims the session for these, and they may end with nothing written.
  pi.on("session_before_compact", () => void (claimed = true));
  pi.on("session_before_tree", () => void (claimed = true));

  pi.on("input", async ({ text, images, streamingBehavior }, ctx) => {
    const path = ctx.sessionManager.getSessionFile();
    if (streamingBehavior || !timer || !path || !statSync(path, { throwIfNoEntry: false })) return undefined;
    if (!kept.resuming) {
      looking = true;
      const answer = await relay.ask("waitForTurn");
      [looking, claimed] = [false, true];
      noteNews(answer, ctx);
    }
    if (!behind && !kept.resuming) return undefined;
    kept.held.push(images?.length ? [{ type: "text", text }, ...images] : text);
    startResuming();
    return { action: "handled" };
  });

  pi.registerCommand(COMMAND, {
    description: "Take up what another window has written to this session",
    handler: async (_text, ctx) => {
      behind = false;
      await resume(pi, ctx);
    },
  });
}

/** Reads the session's file again. Typed text stays, and prompts that waited for this are sent. */
export async function resume(pi: ExtensionAPI, ctx: ExtensionCommandContext, message?: string): Promise<void> {
  const path = ctx.sessionManager.getSessionFile();
  const sendHeld = async (send: (prompt: Prompt, options: object) => unknown) => {
    kept.resuming = false;
    await Promise.all(
      kept.held.splice(0).map((one) => send(one, { expandPromptTemplates: true, deliverAs: "followUp" })),
    );
  };
  kept.resuming = true;
  try {
    await ctx.waitForIdle();
    const withSession: NonNullable<Parameters<typeof ctx.switchSession>[1]>["withSession"] = (fresh) => {
      // Pi's own "Resumed session" comes next, and would take its place.
      if (message) setImmediate(() => fresh.ui.notify(message, "info"));
      void sendHeld((prompt, options) => fresh.sendUserMessage(prompt, options));
      return Promise.resolve();
    };
    if (path && !(await ctx.switchSession(path, { withSession })).cancelled) return;
    ctx.ui.notify("Another window has changed this session. /resume it to take that up.", "warning");
  } finally {
    if (isResuming()) await sendHeld((prompt, options) => pi.sendUserMessage(prompt, options));
  }
}

export function isResuming(): boolean {
  return kept.resuming;
}
