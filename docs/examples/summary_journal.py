"""Keep every summary in a Markdown journal, one file for each session."""

from pathlib import Path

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
    # Not beside the session: in a stranger's folder, that name could be a link to anything.
    folder = Path.home() / "pi-journal"
    folder.mkdir(mode=0o700, exist_ok=True)
    with (folder / f"{ctx.session_path.stem}.md").open("a", encoding="utf-8") as journal:
        journal.write(f"# {title}\n\n{summary}\n\n")
