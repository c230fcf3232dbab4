"""Have another model write compaction summaries, from the whole transcript."""

import os

from pi_lsp.sdk import BeforeCompact, Compaction, Context, Registry, convert_to_llm, serialize_conversation

MODEL = os.environ.get("SUMMARY_MODEL", "openai/gpt-4.1-mini")


def register(pi: Registry) -> None:
    @pi.on("session_before_compact")
    async def summarize(event: BeforeCompact, ctx: Context) -> Compaction:
        plan = event.preparation
        text = serialize_conversation(convert_to_llm([*plan.messages_to_summarize, *plan.turn_prefix_messages]))
        prompt = f"Update this summary:\n{plan.previous_summary or ''}\n\nwith:\n{text}"
        summary = await ctx.complete(f"{prompt}\n\n{event.custom_instructions or ''}", model=MODEL)
        return Compaction(summary, details={"model": MODEL})
