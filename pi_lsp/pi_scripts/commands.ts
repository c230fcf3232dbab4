/** The user's commands, the agent's recall tool, and the guard on its other tools. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Relay } from "./relay.ts";
import { append } from "./session_store.ts";
import type { Sharing } from "./sharing.ts";

const RECALL = "recall";
const NOT_RUNNING = "pi-lsp is not running. /reload tries to start it again.";
const COMMANDS = {
  context: "List what the next request holds, largest first",
  prune: "Replace stale tool output, or the entries with these ids, with stubs",
  drop: "Take the entries with these ids out of the context",
  restore: "Bring the entries with these ids back into the context",
  pin: "Keep your last message, or the entries with these ids, through every compaction",
  unpin: "Take the last pin off, or those of these ids",
  "undo-compaction": "Undo the last compaction",
};

export function addCommands(pi: ExtensionAPI, relay: Relay, sharing: Sharing): void {
  for (const [name, description] of Object.entries(COMMANDS)) {
    pi.registerCommand(name, {
      description,
      handler: async (text, ctx) => {
        if (name !== "context") await ctx.waitForIdle();
        const answer = await relay.ask(name, { text });
        if (!answer || answer.error) return relay.say(answer?.error ?? NOT_RUNNING, "warning");
        append(pi, ctx, answer.entries);
        sharing.takeUp(answer, ctx);
        await sharing.redrawIfBehind(ctx);
        relay.say(answer.message ?? "", "info");
      },
    });
  }

  pi.on("tool_call", async ({ toolName, input }) => {
    const holdsStub = JSON.stringify(input).includes("[pruned: ");
    if (!holdsStub && (toolName !== "write" || !relay.hasPruned)) return undefined;
    const answer = await relay.ask("checkCall", { text: toolName, arguments: input });
    const reason =
      answer?.message ?? (holdsStub && !answer && "The call holds a “[pruned: …]” note. Give the real text.");
    return reason ? { block: true, reason } : undefined;
  });
}

/** Returns the function that withdraws it. Another extension's tool of that name stays. */
export function offerRecall(pi: ExtensionAPI, relay: Relay): () => void {
  if (!relay.working || pi.getAllTools().some((tool) => tool.name === RECALL)) return () => {};
  const properties = {
    query: { type: "string", description: "Words to look for, or a file's path" },
    entryId: { type: "string" },
    offset: { type: "integer", description: "Character to continue from" },
  };
  pi.registerTool({
    name: RECALL,
    label: "Recall",
    description: "Search the earlier conversation that has left your context, or fetch one entry whole.",
    promptSnippet: "Find what was pruned or summarised away",
    parameters: { type: "object", properties },
    execute: async (_id, given, signal) => {
      const answer = await relay.ask(RECALL, { arguments: given }, signal);
      if (!answer?.content) throw new Error(answer?.error ?? NOT_RUNNING);
      return { content: answer.content, details: {} };
    },
  });
  return () => pi.setActiveTools(pi.getActiveTools().filter((name) => name !== RECALL));
}
