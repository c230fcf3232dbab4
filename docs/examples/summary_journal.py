"""Keep every summary in a Markdown file beside its session."""

from pi_lsp.sdk import Compacted, Context, Moved, Registry


def register(pi: Registry) -> None:
    @pi.on("session_compact")
    def compacted(event: Compacted, ctx: Context) -> None:
        record(ctx, f"Compaction ({event.reason})", event.compaction_entry["summary"])

    @pi.on("session_tree")
    def moved(event: Moved, ctx: Context) -> None:
        if event.summary_entry:
            record(ctx, "Abandoned branch", event.summary_entry["summary"])


def record(ctx: Context, title: str, summary: str) -> None:
    path = ctx.session_path.with_suffix(".md")
    path.touch(mode=0o600)
    with path.open("a", encoding="utf-8") as journal:
        journal.write(f"# {title}\n\n{summary}\n\n")
