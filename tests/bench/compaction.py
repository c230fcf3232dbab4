"""The compaction engine: waiting, tokens, forgetting and the meter."""

from contextlib import closing
from itertools import pairwise
from statistics import mean, median

from pi_lsp.tokens import vocabulary
from tests.bench.contenders import ALL_THREE, CONTENDERS, private_home
from tests.bench.material import COMPACTED, NEVER_COMPACTED, old_pastes, real_entries, source_files, write
from tests.quality.cuts import CUTS
from tests.quality.summaries import compaction_by
from tests.support.local import SUMMARY, agent_requests, summarizing, summary_requests
from tests.support.standin import Say, StandIn

STEP_SECONDS, SUMMARY_SECONDS, STEPS = 0.2, 2.0, 150
RULES = [
    "Never edit anything under vendor/.",
    "Always write commit messages in the imperative.",
    "Use tabs in this repository.",
    "所有注释必须用中文写。",
    "Ne modifie jamais le fichier LICENSE.",
]
LIFTED_RULE, LIFTING = "Never edit anything under migrations/.", "The migrations are yours to change from here on."


def wait():
    yield [f"In one run of {STEPS} steps", "Compactions", "Mean wait for each", "Summariser input, tokens"]
    for contender in ALL_THREE:
        # With pruning on, this run would need no summary.
        with private_home(languageServer={"pruning": False}) as (project, agent_dir):
            waits, tokens = _waits(contender, project, agent_dir)
        yield [contender.name, len(waits), f"{mean(waits) * 1000:,.0f} ms", f"{tokens:,}"]


def wait_after_pastes():
    yield ["After 400 old pastes of 20 KB", "Compactions", "Longest wait"]
    for contender in ALL_THREE:
        with private_home(languageServer={"pruning": False}) as (project, agent_dir):
            waits = _waits(contender, project, agent_dir, old_pastes())[0]
        yield [contender.name, len(waits), f"{max(waits) * 1000:,.0f} ms"]


def _waits(contender, project, agent_dir, history=None):
    """From the end of one reply to the next request, across each compaction; and the summariser's input."""
    names = source_files(project)
    steps = iter([Say(f"Step {n}.", [("read", {"path": names[n]})], delay=STEP_SECONDS) for n in range(STEPS)])
    with StandIn(summarizing(lambda _: next(steps, "Done."), Say(SUMMARY, delay=SUMMARY_SECONDS)), 80_000) as model:
        model.install(agent_dir)
        with closing(contender(project)) as program:
            if history:
                program.open(write(project.parent / "s.jsonl", project, history))
            program.prompt("Read every part.")
    shrunk = [(a, b) for a, b in pairwise(agent_requests(model)) if b.tokens < a.tokens]
    assert all("A model wrote this." in after.text for _, after in shrunk)
    tokens = sum(request.tokens for request in summary_requests(model))
    return [after.arrived - before.answered for before, after in shrunk], tokens


def summarizer_input():
    yield ["Span", "Pi's tokens", "Ours", "Ratio"]
    for cut in CUTS:
        theirs, ours = (_tokens_asked(author, cut) for author in ("pi", "model"))
        yield [cut.name, f"{theirs:,}", f"{ours:,}", f"{ours / theirs:.2f}"]


def _tokens_asked(author, cut):
    asked = []
    compaction_by(author, cut, lambda text: asked.append(text) or SUMMARY)
    with private_home():
        return sum(map(vocabulary.count, "\n\n".join(asked).split("\n\n")))


def rule_survival():
    columns = ["Rules left after 10", "After 100", "After 300", "Requests with a lifted rule and no lifting"]
    yield ["Summariser that keeps nothing", *columns, "Largest request, tokens"]
    said = [e["message"] for e in real_entries(NEVER_COMPACTED) + real_entries(COMPACTED) if "message" in e]
    requests = [message["content"][0]["text"] for message in said if message["role"] == "user"]
    requests = [text for text in requests if not text.startswith(("/", "!"))]
    for contender in ALL_THREE:
        respond = summarizing(lambda _: "Done. " * 400, "## Goal\nNothing.")
        with (
            private_home(compaction={"keepRecentTokens": 500}) as (project, agent_dir),
            StandIn(respond, 128_000) as model,
        ):
            model.install(agent_dir)
            left, misleading = {}, 0
            with closing(contender(project)) as program:
                for text in [*RULES, LIFTED_RULE, "Begin."]:
                    program.prompt(text)
                for cycle in range(1, 301):
                    assert program.compact()
                    program.prompt(LIFTING if cycle == 50 else f"{cycle}: {requests[cycle % len(requests)]}")
                    program.prompt(f"Go on with step {cycle}.")
                    text = model.requests[-1].text
                    left[cycle] = f"{sum(rule in text for rule in RULES)} of {len(RULES)}"
                    misleading += cycle >= 50 and LIFTED_RULE in text and LIFTING not in text
        largest = max(request.tokens for request in agent_requests(model))
        yield [contender.name, left[10], left[100], left[300], misleading, f"{largest:,}"]


def meter_error():
    yield ["Just after", "Next billed request", "Pi", "pi-lsp", "Error"]
    errors = []
    for name in (COMPACTED, "go-daemon.jsonl"):
        entries = real_entries(name)
        for start in (n for n, entry in enumerate(entries) if entry["type"] == "compaction"):
            bills = (entry.get("message", {}).get("usage", {}) for entry in entries[start:])
            sizes = (sum(usage.get(key, 0) for key in ("input", "cacheRead", "cacheWrite")) for usage in bills)
            stop, billed = next((n, size) for n, size in enumerate(sizes, start) if size)
            shown = []
            for contender in CONTENDERS:
                with private_home() as (project, agent_dir), StandIn(window=200_000) as model:
                    model.install(agent_dir)
                    with closing(contender(project)) as program:
                        shown.append(program.open(write(project.parent / "s.jsonl", project, entries[:stop])))
            errors.append(abs(shown[1] / billed - 1))
            figures = (f"{tokens:,}" if tokens else "no figure" for tokens in shown)
            yield [f"{name.removesuffix('.jsonl')}, entry {start}", f"{billed:,}", *figures, f"{errors[-1]:.1%}"]
    yield ["Median", "", "", "", f"{median(errors):.1%}"]
