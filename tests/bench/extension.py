"""What our extension adds to Pi's own times."""

import time
from contextlib import closing
from itertools import pairwise
from statistics import median

from tests.bench.contenders import Inside, Peer, private_home
from tests.bench.material import SIZES, source_files, write
from tests.support.local import agent_requests, summarizing
from tests.support.standin import Say, StandIn

STARTS, STEPS, STEP_SECONDS = 15, 60, 0.1


def added():
    yield ["Median", Peer.name, Inside.name, "Added"]
    jobs = {"Start to first answer": _starts(), "A step of a new session": _steps(None)}
    jobs |= {f"A step of a {size} session": _steps(size) for size in ("2 MB", "24 MB")}
    for title, (theirs, ours) in jobs.items():
        yield [title, *(f"{seconds * 1000:.1f} ms" for seconds in (theirs, ours, ours - theirs))]


def _starts():
    times = {Peer: [], Inside: []}
    with private_home() as (project, agent_dir), StandIn() as model:
        model.install(agent_dir)
        for contender in [Peer, Inside] * STARTS:
            started = time.perf_counter()
            with closing(contender(project)):
                times[contender].append(time.perf_counter() - started)
    return map(median, times.values())


def _steps(size):
    """From the end of one reply to the next request, with a small file read between."""
    times = []
    for contender in (Peer, Inside):
        with private_home() as (project, agent_dir):
            names = source_files(project, 2000, STEPS)
            steps = iter([Say(calls=[("read", {"path": name})], delay=STEP_SECONDS) for name in names])
            with StandIn(summarizing(lambda _, steps=steps: next(steps, "Done.")), window=1_000_000) as model:
                model.install(agent_dir)
                with closing(contender(project)) as program:
                    if size:
                        program.open(write(project.parent / "s.jsonl", project, SIZES[size]()))
                        program.pi.call("set_model", provider="standin", modelId="m")
                    program.prompt("Read every part.")
        times.append(median(after.arrived - before.answered for before, after in pairwise(agent_requests(model))))
    return times
