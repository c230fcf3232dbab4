"""What pruning saves: real sessions replayed, and one long live run."""

import json
import subprocess
import sys
from contextlib import closing

from tests.bench.contenders import ALL_THREE, private_home
from tests.bench.material import source_files
from tests.support.local import agent_requests
from tests.support.places import SESSIONS
from tests.support.standin import Say, StandIn

NAMES = ("large-session", "go-daemon", "before-compaction", "go-library")
WINDOWS = (1_000_000, 200_000)
READS = 200


def replayed():
    yield ["Session", *(f"{window:,}: {column}" for window in WINDOWS for column in ("bill", "steps missed"))]
    scores = {name: [_score(name, window) for window in WINDOWS] for name in NAMES}
    rows = {name: [name] for name in scores} | {"All four": list(scores)}
    for title, names in rows.items():
        cells = []
        for column in zip(*(scores[name] for name in names), strict=True):
            total = {key: sum(score[key] for score in column) for key in column[0]}
            cells += [f"{total['bill'] / total['piBill']:.2f}", f"{total['misses'] / total['steps']:.1%}"]
        yield [title, *cells]


def _score(name, window):
    session = SESSIONS / f"{name}.jsonl"
    with private_home() as (project, _):
        out = project / "replayed.jsonl"
        replay = [sys.executable, "-m", "pi_lsp", "replay", session, "--window", str(window), "--out", out]
        subprocess.run(replay, cwd=project, check=True, capture_output=True)
        return json.loads(
            subprocess.check_output([sys.executable, SESSIONS.parent / "bill.py", session, out, str(window)])
        )


def long_run():
    yield [f"{READS} reads in a 1M window", "Input tokens", "Share", "Cost with a prompt cache", "Share"]
    for chars in (4000, 12_000):
        first = None
        for contender in ALL_THREE:
            requests = _reading_run(contender, chars)
            tokens, cost = sum(request.tokens for request in requests), _cached_cost(requests)
            first = first or (tokens, cost)
            figures = [f"{tokens:,}", f"{tokens / first[0]:.2f}", f"{cost:,.0f}", f"{cost / first[1]:.2f}"]
            yield [f"{chars // 1000} KB each: {contender.name}", *figures]


def _reading_run(contender, chars):
    with private_home() as (project, agent_dir):
        names = source_files(project, chars, READS)
        steps = [Say(f"Step {n}.", [("read", {"path": name})]) for n, name in enumerate(names)]
        with StandIn([*steps, "Done."], window=1_000_000) as model:
            model.install(agent_dir)
            with closing(contender(project)) as program:
                program.prompt("Read every part.")
    return agent_requests(model)


def _cached_cost(requests):
    """In fresh input tokens: 0.1 for what the last request held, unless any of that changed, and 1.25 for the rest."""
    cost, before = 0, None
    for request in requests:
        cached = before.tokens if before and request.text.startswith(before.text) else 0
        cost, before = cost + 0.1 * cached + 1.25 * (request.tokens - cached), request
    return cost
