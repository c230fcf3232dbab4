"""The compaction engine: waiting, tokens, forgetting and the meter."""

import json
import re
from contextlib import closing
from itertools import pairwise
from statistics import median

from pi_lsp.tokens import vocabulary
from tests.bench.contenders import CONTENDERS, Ours, Peer, private_home
from tests.bench.material import COMPACTED, NEVER_COMPACTED, real_entries, source_files, write
from tests.support.local import SUMMARY, agent_requests, summarizing, summary_requests
from tests.support.planning import meter_of
from tests.support.standin import Say, StandIn

STEP_SECONDS, SUMMARY_SECONDS, STEPS = 0.2, 2.0, 150
RULES = [
    "Never edit anything under vendor/.",
    "Always write commit messages in the imperative.",
    "Use tabs in this repository.",
    "所有注释必须用中文写。",
    "Ne modifie jamais le fichier LICENSE.",
]
# File names, and words that are written like code.
NAME = re.compile(r"[\w-]+(?:\.[\w-]+)*\.(?:ts|js|json|md|py)\b|\b\w*[a-z][A-Z]\w*|\b\w+_\w+")


def wait():
    waits, tokens = {}, {}
    for contender in CONTENDERS:
        with private_home() as (project, agent_dir):
            names = source_files(project)
            steps = iter([Say(f"Step {n}.", [("read", {"path": names[n]})], delay=STEP_SECONDS) for n in range(STEPS)])
            respond = summarizing(lambda _, steps=steps: next(steps, "Done."), Say(SUMMARY, delay=SUMMARY_SECONDS))
            with StandIn(respond, window=80_000) as model:
                model.install(agent_dir)
                with closing(contender(project)) as program:
                    program.prompt("Read every part.")
        shrunk = [(a, b) for a, b in pairwise(agent_requests(model)) if b.tokens < a.tokens]
        assert all("A model wrote this." in after.text for _, after in shrunk)
        waits[contender] = [after.arrived - before.answered for before, after in shrunk]
        tokens[contender] = sum(request.tokens for request in summary_requests(model))
    yield ["In one run of 150 steps", "Pi", "pi-lsp", "Ratio"]
    yield ["Compactions", len(waits[Peer]), len(waits[Ours]), ""]
    theirs, ours = (sum(waits[one]) / len(waits[one]) for one in CONTENDERS)
    yield ["Mean wait for each", f"{theirs * 1000:,.0f} ms", f"{ours * 1000:,.0f} ms", f"1/{theirs / ours:.0f}"]
    yield ["Summariser input, tokens", f"{tokens[Peer]:,}", f"{tokens[Ours]:,}", f"{tokens[Ours] / tokens[Peer]:.2f}"]


def summarizer_input():
    yield ["Span", "Pi's tokens", "Ours", "Ratio", "Names", "Pi shows", "We show"]
    entries = real_entries(COMPACTED)
    spans = [(name, real_entries(name), None) for name in (NEVER_COMPACTED, COMPACTED)]
    spans += [
        (f"real compaction at entry {n}", entries[:n], e) for n, e in enumerate(entries) if e["type"] == "compaction"
    ]
    for title, before, real in spans:
        asked = {contender: _summary_requests(contender, before, real) for contender in CONTENDERS}
        with private_home():
            theirs, ours = (sum(map(vocabulary.count, asked[one].split("\n\n"))) for one in CONTENDERS)
        coverage = ["", "", ""]
        if real:
            # A name that the model made up is in nobody's input.
            source = json.dumps(before, ensure_ascii=False)
            names = {name for name in NAME.findall(real["summary"]) if name in source}
            shown = (sum(name in asked[one] for name in names) / len(names) for one in CONTENDERS)
            coverage = [len(names), *(f"{share:.1%}" for share in shown)]
        yield [title, f"{theirs:,}", f"{ours:,}", f"{ours / theirs:.2f}", *coverage]


def _summary_requests(contender, entries, real):
    """All that the summariser is sent. Both cut where Pi would, or where the real compaction did."""
    with private_home() as (project, _):
        meter = meter_of(write(project / "s.jsonl", project, entries), "pi")
        start = real and meter.view.log.position(real["firstKeptEntryId"])
        keep = meter.sum([at for at in meter.view.kept if at >= start]) if real else 20_000
    settings = {"compaction": {"keepRecentTokens": keep}, "languageServer": {"matchPi": True}}
    with private_home(**settings) as (project, agent_dir), StandIn([SUMMARY], window=1_000_000) as model:
        model.install(agent_dir)
        with closing(contender(project)) as program:
            program.open(write(project.parent / "s.jsonl", project, entries))
            assert program.compact()
    return "\n\n".join(request.text for request in model.requests)


def rule_survival():
    yield ["Summariser that keeps nothing", "Rules left after 10", "After 100", "Largest request, tokens"]
    for contender in CONTENDERS:
        respond = summarizing(lambda _: "Done. " * 400, "## Goal\nNothing.")
        with (
            private_home(compaction={"keepRecentTokens": 500}) as (project, agent_dir),
            StandIn(respond, 128_000) as model,
        ):
            model.install(agent_dir)
            said = [e["message"] for e in real_entries(NEVER_COMPACTED) + real_entries(COMPACTED) if "message" in e]
            requests = [message["content"][0]["text"] for message in said if message["role"] == "user"]
            requests = [text for text in requests if not text.startswith(("/", "!"))]
            left = {}
            with closing(contender(project)) as program:
                for text in [*RULES, "Begin."]:
                    program.prompt(text)
                for cycle in range(1, 101):
                    assert program.compact()
                    program.prompt(requests[cycle])
                    program.prompt(f"Go on with step {cycle}.")
                    left[cycle] = f"{sum(rule in model.requests[-1].text for rule in RULES)} of {len(RULES)}"
        yield [contender.name, left[10], left[100], f"{max(request.tokens for request in agent_requests(model)):,}"]


def meter_error():
    yield ["Just after", "Next billed request", "Pi", "pi-lsp", "Error"]
    entries, errors = real_entries(COMPACTED), []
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
        yield [f"real compaction at entry {start}", f"{billed:,}", *figures, f"{errors[-1]:.1%}"]
    yield ["Median", "", "", "", f"{median(errors):.1%}"]
