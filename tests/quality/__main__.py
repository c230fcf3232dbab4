"""The steps of measuring what summaries are worth. The method is in docs/benchmarks.md."""

import argparse
from pathlib import Path

from tests.quality import grading
from tests.quality.cuts import CUTS, transcript
from tests.quality.summaries import AUTHORS, compaction_by, save, summarize
from tests.support.local import SUMMARY


def write_transcripts(cut, folder):
    """The span that is summarised, and what earlier summaries covered."""
    history = cut.history
    ids = [entry["id"] for entry in history]
    earlier = [entry["firstKeptEntryId"] for entry in history if entry["type"] == "compaction"]
    start = ids.index(earlier[-1]) if earlier else 0
    stop = ids.index(compaction_by("pi", cut, lambda _: SUMMARY)["firstKeptEntryId"])
    save(folder / "before.txt", transcript(history[:start]))
    save(folder / "span.txt", transcript(history[start:stop]))


parser = argparse.ArgumentParser(prog="python -m tests.quality", description=__doc__)
parser.add_argument("step", choices=["transcripts", *AUTHORS, "blind", "score"])
parser.add_argument("folder", type=Path)
parser.add_argument("cuts", nargs="*", metavar="CUT", help=f"any of {', '.join(cut.name for cut in CUTS)}")
arguments = parser.parse_args()
chosen = [cut for cut in CUTS if cut.name in arguments.cuts or not arguments.cuts]
if arguments.step == "score":
    for title, held_out in (("Held out", True), ("Tuned on", False)):
        if cuts := [cut for cut in chosen if cut.held_out == held_out]:
            header, *rows = grading.table(cuts, arguments.folder)
            lines = [header, ["---"] * len(header), *rows]
            print(f"\n{title}\n\n" + "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines))
for cut in chosen:
    folder = arguments.folder / cut.name
    if arguments.step == "transcripts":
        write_transcripts(cut, folder)
    elif arguments.step == "blind":
        grading.blind(cut, folder)
    elif arguments.step in AUTHORS:
        request = summarize(arguments.step, cut, folder)
        print(f"Reply to {request} in {request.with_suffix('.reply')}" if request else f"{cut.name}: written")
