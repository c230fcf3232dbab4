"""pi-lsp beside installed Pi, on the same sessions in one run. The method is in docs/benchmarks.md."""

import argparse
import os
import platform
import sys

from tests.bench import bill, compaction, extension, set_up, situations, speed
from tests.support.places import SESSIONS

PARTS = {
    "bill": bill.replayed,
    "reads": bill.long_run,
    "wait": compaction.wait,
    "pastes": compaction.wait_after_pastes,
    "tokens": compaction.summarizer_input,
    "rules": compaction.rule_survival,
    "meter": compaction.meter_error,
    "situations": situations.survived,
    "extension": extension.added,
    "open": speed.opening,
    "list": speed.listing,
    "engine": speed.engine,
    "cli": speed.command_line,
    "latency": speed.latency,
    "start": set_up.start_up,
    "search": set_up.searching,
    "features": speed.features,
    "steady": speed.steadiness,
}

parser = argparse.ArgumentParser(prog="python -m tests.bench", description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
chosen = parser.parse_args().parts or list(PARTS)
if unknown := set(chosen) - set(PARTS):
    parser.error(f"there is no part {', '.join(unknown)}")
if not SESSIONS.is_dir():
    sys.exit(f"The benchmark needs the real sessions in {SESSIONS}.")
print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
for name in chosen:
    header, *rows = PARTS[name]()
    lines = [header, ["---"] * len(header), *rows]
    print(f"\n## {name}\n\n" + "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines), flush=True)
