"""Time and memory, on small and large sessions."""

import shutil
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from itertools import pairwise
from pathlib import Path
from statistics import median

import psutil

from pi_lsp.places import cache_dir
from pi_lsp.session.folders import session_folder
from tests.bench.contenders import CONTENDERS, Ours, Peer, private_home
from tests.bench.material import SHAPES, SIZES, source_files, write
from tests.support.local import agent_requests, summarizing
from tests.support.places import NODE, PI_PACKAGE
from tests.support.sessions import append_as_pi
from tests.support.standin import Say, StandIn

RUNS = 3
HEADER = ["Job", "Pi", "pi-lsp", "Pi ÷ pi-lsp"]
# Sessions are rarely opened in the very second that they were written.
SETTLING_SECONDS = 2.1


def timed(work, *arguments, **keywords):
    start = time.perf_counter()
    work(*arguments, **keywords)
    return time.perf_counter() - start


def ms(seconds):
    return f"{seconds * 1000:,.{0 if seconds > 0.01 else 1}f} ms"


def compared(job, theirs, ours, show=ms):
    if not theirs:
        return [job, "fails", show(median(ours)), ""]
    return [job, show(median(theirs)), show(median(ours)), f"{median(theirs) / median(ours):.1f}"]


@contextmanager
def scene(shape):
    with private_home() as (project, agent_dir), StandIn(summarizing(), window=1_000_000) as model:
        model.install(agent_dir)
        path = write(project.parent / "s.jsonl", project, SHAPES[shape]())
        time.sleep(SETTLING_SECONDS)
        yield project, path, model


def forget_sessions():
    """Keeps the model catalogue, which is built once for each installation."""
    for kind in ("index", "list"):
        for file in cache_dir().rglob(f"*.{kind}"):
            file.unlink()


@contextmanager
def fresh_copy(path):
    copy = Path(shutil.copyfile(path, path.with_name("copy.jsonl")))
    yield copy
    copy.unlink()


def peak_memory(contender, project, path):
    with closing(contender(project)) as program:
        process, peak = psutil.Process(program.process.pid), 0
        opening = threading.Thread(target=program.open, args=(path,))
        opening.start()
        while opening.is_alive():
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.002)
        return max(peak, process.memory_info().rss)


def opening():
    yield HEADER
    with private_home() as (project, _):
        starts = {contender: [] for contender in CONTENDERS}
        for contender in CONTENDERS * 7:
            start = time.perf_counter()
            with closing(contender(project)):
                starts[contender].append(time.perf_counter() - start)
        yield compared("Start to first answer", *starts.values())
    for shape in SHAPES:
        theirs, first, again, their_tree, our_tree = [], [], [], [], []
        with scene(shape) as (project, path, _):
            with closing(Ours(project)) as program:
                program.open(path)
            for _ in range(RUNS):
                with fresh_copy(path) as copy, closing(Peer(project)) as program:
                    theirs.append(timed(program.open, copy))
                    try:
                        their_tree.append(timed(program.tree))
                    except AssertionError:
                        their_tree.clear()
                forget_sessions()
                for times in (first, again):
                    with closing(Ours(project)) as program:
                        times.append(timed(program.open, path))
                        our_tree += [timed(program.tree)] if times is first else []
            forget_sessions()
            memory = [[peak_memory(contender, project, path)] for contender in CONTENDERS[::-1]][::-1]
        yield compared(f"{shape}: first open", theirs, first)
        yield compared(f"{shape}: open in a new process", theirs, again)
        yield compared(f"{shape}: peak memory", *memory, show=lambda size: f"{size / 1e6:,.0f} MB")
        yield compared(f"{shape}: tree", their_tree, our_tree)


def listing():
    yield HEADER
    with private_home() as (project, _):
        original = write(session_folder(project, None) / "0.jsonl", project, SIZES["2 MB"]())
        for number in range(1, 200):
            shutil.copyfile(original, original.with_stem(str(number)))
        time.sleep(SETTLING_SECONDS)
        theirs, first, again, their_process, our_process = [], [], [], [], []
        for _ in range(RUNS):
            start = time.perf_counter()
            count, seconds = subprocess.check_output(
                [NODE, Path(__file__).with_name("pi_list.mjs"), PI_PACKAGE, project]
            ).split()
            their_process.append(time.perf_counter() - start)
            assert int(count) == 200
            theirs.append(float(seconds))
            forget_sessions()
            for times in (first, again):
                with closing(Ours(project)) as program:
                    times.append(timed(program.client.run, "listSessions"))
            our_process.append(timed(cli, project, "sessions"))
    yield compared("List 200 sessions, first time", theirs, first)
    yield compared("The same in a new process", theirs, again)
    yield compared("`pi-lsp sessions`, whole process", their_process, our_process)


def engine():
    yield HEADER
    for shape in SIZES:
        steps, compactions = {}, {}
        with scene(shape) as (project, path, model):
            names = source_files(project, 1000)
            for contender in CONTENDERS:
                steps[contender], compactions[contender] = [], []
                for _ in range(RUNS):
                    calls = iter([Say(calls=[("read", {"path": name})]) for name in names[:15]])
                    model.respond = summarizing(lambda _, calls=calls: next(calls, "Done."))
                    model.requests.clear()
                    with fresh_copy(path) as copy, closing(contender(project)) as program:
                        program.open(copy)
                        program.prompt("Read them.")
                        steps[contender] += [b.arrived - a.answered for a, b in pairwise(agent_requests(model))]
                        compactions[contender].append(timed(program.compact))
                        assert not model.requests[-1].tools
        yield compared(f"{shape}: agent step", *steps.values())
        yield compared(f"{shape}: compaction", *compactions.values())


def cli(project, *arguments):
    subprocess.run([sys.executable, "-m", "pi_lsp", *arguments], cwd=project, check=True, capture_output=True)


def command_line():
    def whole_pi(project, path, job):
        with closing(Peer(project)) as program:
            program.open(path)
            getattr(program, job)()

    yield HEADER
    for shape in SIZES:
        with scene(shape) as (project, path, _):
            cli(project, "tree", path)
            for job in ("tree", "compact"):
                theirs, ours = [], []
                for _ in range(RUNS):
                    with fresh_copy(path) as copy:
                        try:
                            theirs.append(timed(whole_pi, project, copy, job))
                        except AssertionError:
                            theirs.clear()
                    forget_sessions()
                    with fresh_copy(path) as copy:
                        ours.append(timed(cli, project, job, copy))
                yield compared(f"{shape}: `pi-lsp {job}`", theirs, ours)


def latency():
    yield ["First call once open", "Status", "Tree page", "Preview", "Recall", "Recall, no match", "Move", "Follow"]
    for shape in SHAPES:
        with scene(shape) as (project, path, _), closing(Ours(project)) as program:
            run = program.client.run
            program.open(path)
            times = [timed(run, "status"), timed(run, "tree", offset=0), timed(run, "previewCompaction")]
            word = "缓存" if shape == "Chinese" else "theme"
            times += [timed(run, "recall", query=word), timed(run, "recall", query="nowhere_to_be_found")]
            target = run("tree")["rows"][-9]["id"]
            times.append(timed(run, "navigate", targetId=target))
            append_as_pi(path, "more", target)
            times.append(timed(run, "status"))
        yield [shape, *map(ms, times)]


def features():
    yield ["Over LSP, then as a whole process", "Context view", "Prune", "`context`", "`recall`", "`replay`"]
    for shape in (*SIZES, "Chinese", "300 images"):
        with scene(shape) as (project, path, _):
            with fresh_copy(path) as copy, closing(Ours(project)) as program:
                program.open(copy)
                times = [timed(program.client.run, "request", limit=500), timed(program.client.run, "prune")]
            verbs = (["context", path], ["recall", path, "theme", "colour"], ["replay", path])
            times += [timed(cli, project, *arguments) for arguments in verbs]
        yield [shape, *map(ms, times)]


def steadiness():
    yield ["On the 240 MB session", "pi-lsp"]
    with scene("240 MB") as (project, path, _), closing(Ours(project)) as program:
        client, process = program.client, psutil.Process(program.process.pid)
        for job, argument in [("openSession", {"path": str(path)}), ("recall", {"query": "nowhere_to_be_found"})]:
            work, waits = client.start(job, **argument), []
            while not work.done():
                waits.append(timed(client.run, "abort"))
                time.sleep(0.01)
            yield [f"Slowest answer to another request during `{job}`", ms(max(waits))]
        sizes = []
        for number in range(11_000):
            name, argument = [("status", {}), ("tree", {"offset": number, "limit": 20}), ("transcript", {"limit": 9})][
                number % 3
            ]
            client.run(name, **argument)
            sizes += [process.memory_info().rss] if number in (999, 10_999) else []
        yield ["Memory after 1,000 requests, and 10,000 more", " → ".join(f"{size / 1e6:.0f} MB" for size in sizes)]
        before = sum(process.cpu_times()[:2])
        time.sleep(20)
        yield ["Idle processor use, of one core", f"{(sum(process.cpu_times()[:2]) - before) / 20:.2%}"]
