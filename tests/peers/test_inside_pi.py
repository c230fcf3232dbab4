"""Our engine inside real Pi, through the extension."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.bench import situations
from tests.bench.contenders import Inside
from tests.support.client import eventually
from tests.support.local import SUMMARY, agent_requests, configure, of_type, summarizing, summary_requests
from tests.support.pi import EXTENSION, Pi, has_ended, pi_command
from tests.support.places import NODE, path_with_rigs
from tests.support.sessions import Script, stored
from tests.support.standin import Fail, Say

OURS = "<user-history>"


@pytest.fixture(autouse=True)
def settings(agent_dir):
    configure(agent_dir, compaction={"keepRecentTokens": 400}, retry={"baseDelayMs": 1}, cacheWarming="off")


def saved(project, turns=8, words=150):
    script = Script(project)
    script.user("Never edit vendor/.")
    script.tool("bash", "the checksum is 9f2c\n" + "more output\n" * 200, command="sum")
    script.turns(turns, words)
    return script.save(project.parent / "s.jsonl")


def inside(project, *arguments, **options):
    return Pi(project, "-e", EXTENSION, *arguments, **options)


def read_files(model, project, count, summary=SUMMARY):
    for n in range(count):
        (project / f"f{n}.txt").write_text(f"head\nBODY{n}.\n" + "filler words\n" * 600)
    calls = iter([Say(calls=[("read", {"path": f"f{n}.txt"})], delay=0.02) for n in range(count)])
    model.respond = summarizing(lambda request: next(calls, "Done."), summary)


def test_compact_is_ours_with_pins_hooks_recall_costs_and_undo(project, model, agent_dir):
    (agent_dir / "extensions").mkdir()
    (agent_dir / "extensions" / "hook.py").write_text(
        "def register(pi):\n"
        "    pi.on('session_before_compact')(lambda event, ctx: print('noise') or ctx.notify('BEFORE'))\n"
        "    pi.on('session_compact')(lambda event, ctx: ctx.notify('AFTER'))\n"
    )
    path = saved(project)
    with inside(project, "--session", path) as pi:
        assert "carry: bash sum" in pi.command("/pin 00000003")
        summary = pi.call("compact", customInstructions="FOCUS")["summary"]
        assert all(part in summary for part in (SUMMARY, "Never edit vendor/.", "the checksum is 9f2c"))
        assert "FOCUS" in model.requests[0].text
        assert pi.call("get_session_stats")["tokens"]["input"] == sum(request.tokens for request in model.requests)
        model.respond = [Say(calls=[("recall", {"query": "src/f3.py"})]), "Found."]
        pi.prompt("What was in it?")
        assert "the latest content of src/f3.py" in model.requests[-1].text
        assert [notice for notice in pi.notices if notice.isupper()] == ["BEFORE", "AFTER"]
        assert "Undid" in pi.command("/undo-compaction")
        model.respond = ["Yes."]
        pi.prompt("And now?")
        assert [part in model.requests[-1].text for part in (OURS, "item 3.", "What was in it?")] == [False, True, True]
    with Pi(project, "--session", path) as plain:
        plain.prompt("Without it.")
        assert "And now?" in model.requests[-1].text


@pytest.mark.parametrize("no_session", [False, True])
def test_a_long_run_is_pruned_and_the_status_says_so(project, model, agent_dir, no_session):
    model.install(agent_dir, window=1_000_000)
    read_files(model, project, 48)
    with inside(project, *["--no-session"] * no_session) as pi:
        pi.prompt("Read them all.")
        assert ("BODY0." in model.requests[-1].text, "BODY47." in model.requests[-1].text) == (False, True)
        assert eventually(lambda: pi.call("get_state") and "saved" in pi.status)
        assert "result   read f" in pi.command("/context")
        assert "Pruned" in pi.command("/prune")
        pi.prompt("Go on.")
        pi.prompt("And on.")
        assert ["BODY40." in request.text for request in model.requests[-2:]] == [False, False]
        assert model.requests[-1].text.startswith(model.requests[-2].text)


def test_a_cold_cache_is_pruned_before_the_first_request_and_a_stub_is_never_written(project, model):
    path = saved(project, turns=40, words=1000)
    model.respond = [Say(calls=[("write", {"path": "a.py", "content": "[pruned: 3 lines. Read it.]"})]), "Sorry."]
    with inside(project, "--session", path) as pi:
        pi.prompt("Go on.")
    first, second = model.requests
    assert ("[pruned: " in first.text, second.text.startswith(first.text)) == (True, True)
    assert ("Give the real text" in second.text, (project / "a.py").exists()) == (True, False)
    assert of_type(stored(path), "context_edit")


@pytest.mark.parametrize(("compact_at", "no_session"), [(None, False), (None, True), (30_000, False)])
def test_automatic_compaction_is_ours_and_written_ahead(project, model, agent_dir, compact_at, no_session):
    model.install(agent_dir, window=60_000)
    limit = {"compactAt": compact_at} if compact_at else {}
    configure(agent_dir, compaction={"keepRecentTokens": 12_000}, languageServer={"pruning": False} | limit)
    read_files(model, project, 26)
    with inside(project, *["--no-session"] * no_session) as pi:
        pi.prompt("Read them all.")
    first_after = next(request for request in agent_requests(model) if OURS in request.text)
    ahead = model.requests.index(first_after) - model.requests.index(summary_requests(model)[0])
    assert (ahead > 2, SUMMARY in first_after.text, model.refused) == (True, True, [])
    assert max(request.tokens for request in agent_requests(model)) < (compact_at or 44_000) + 500


def test_a_summarised_move_is_ours(project, model):
    mover = project.parent / "mover.ts"
    mover.write_text(
        "export default (pi) => pi.registerCommand('back', "
        "{ handler: (id, ctx) => ctx.navigateTree(id, { summarize: true }) });"
    )
    path = saved(project)
    with inside(project, "--session", path, "-e", mover) as pi:
        pi.command("/back 00000007")
        model.respond = [Say(calls=[("recall", {"query": "item 11 order"})]), "Found."]
        pi.prompt("What did we do?")
    (entry,) = of_type(stored(path), "branch_summary")
    assert (OURS in entry["summary"], entry["usage"]["input"]) == (True, model.requests[0].tokens)
    assert "Item 11 is in order." in model.requests[-1].text


def test_a_compaction_that_the_model_fails_is_not_left_to_pi(project, model):
    path = saved(project)
    model.respond = [Fail(400), SUMMARY, SUMMARY]
    with inside(project, "--session", path) as pi:
        with pytest.raises(AssertionError, match="cancelled"):
            pi.call("compact")
        assert "Nothing was written" in pi.notices[-1]
    assert (len(model.requests), of_type(stored(path), "compaction")) == (1, [])


def test_a_mistake_in_the_settings_is_told_once_and_pruning_waits_for_it(project, model, agent_dir):
    configure(agent_dir, languageServer={"pruning": "false"})
    (project / ".pi").mkdir()
    (project / ".pi" / "settings.json").write_text("{ an untrusted project's mistake")
    path = saved(project, turns=40, words=1000)
    with inside(project, "--session", path, trust="--no-approve") as pi:
        pi.prompt("Go on.")
        pi.prompt("And on.")
        (notice,) = pi.notices
        assert ("languageServer.pruning" in notice, "\n" in notice) == (True, False)
        assert not of_type(stored(path), "context_edit")
        configure(agent_dir, languageServer={"pruning": True})
        pi.prompt("Now it is mended.")
        pi.prompt("So prune.")
        assert of_type(stored(path), "context_edit")


def test_other_extensions_keep_their_entries_their_events_and_their_last_word(project, model, agent_dir):
    other = project.parent / "other.ts"
    other.write_text("""export default (pi) => {
      pi.on("turn_end", (e) => ({ entries: [...e.entries, { type: "custom", customType: "other" }] }));
      pi.on("session_before_compact", ({ preparation: p }) => ({
        compaction: { summary: "THEIRS", firstKeptEntryId: p.firstKeptEntryId, tokensBefore: 1 } }));
    };""")
    model.install(agent_dir, window=1_000_000)
    read_files(model, project, 48)
    with Pi(project, "-e", other, "-e", EXTENSION, "-e", shutil.copy(other, project.parent / "last.ts")) as pi:
        pi.prompt("Read them all.")
        assert pi.call("compact")["summary"] == "THEIRS"
        entries = stored(Path(pi.call("get_state")["sessionFile"]))
    assert sum(entry.get("customType") == "other" for entry in entries) == 2 * 49
    assert of_type(entries, "context_edit")


@pytest.mark.parametrize("trust", ["--approve", "--no-approve"])
def test_a_projects_hooks_run_only_if_pi_trusts_it(project, model, trust):
    (project / ".pi" / "extensions").mkdir(parents=True)
    (project / ".pi" / "extensions" / "hook.py").write_text("open('ran', 'w').close()\ndef register(pi): pass\n")
    with inside(project, "--session", saved(project), trust=trust) as pi:
        assert OURS in pi.call("compact")["summary"]
    assert (project / "ran").exists() == (trust == "--approve")


def test_a_strangers_hook_does_not_run_when_pi_was_never_asked(project, model):
    (project / ".pi" / "extensions").mkdir(parents=True)
    (project / ".pi" / "extensions" / "hook.py").write_text("open('ran', 'w').close()\ndef register(pi): pass\n")
    with inside(project, "--session", saved(project), trust="--offline") as pi:
        assert OURS in pi.call("compact")["summary"]
    assert not (project / "ran").exists()


BROKEN = {
    "not found on PATH": None,
    "not the version": "raise SystemExit(2)",
    "does not answer": "import time; time.sleep(60)",
    "has stopped": "print('{\"version\": 1}', flush=True); input(); raise SystemExit(1)",
}


@pytest.mark.skipif(sys.platform == "win32", reason="The stand-ins for pi-lsp are scripts")
@pytest.mark.parametrize("cause", BROKEN)
def test_without_a_working_child_pi_says_so_once_and_compacts_in_its_own_way(project, model, tmp_path, cause):
    if BROKEN[cause]:
        (tmp_path / "pi-lsp").write_text(f"#!{sys.executable}\n{BROKEN[cause]}\n")
        (tmp_path / "pi-lsp").chmod(0o755)
    with inside(project, "--session", saved(project), path=f"{tmp_path}{os.pathsep}{NODE.parent}") as pi:
        pi.prompt("Go on.")
        summary = pi.call("compact")["summary"]
        pi.prompt("And on.")
    assert (SUMMARY in summary, OURS in summary, "recall" in model.requests[-1].tools) == (True, False, False)
    assert [cause in notice for notice in pi.notices] == [True]


def test_a_child_killed_during_a_summary_costs_only_that_summary(project, model):
    def respond(request):
        for child in psutil.Process(pi.process.pid).children():
            child.kill()
        return SUMMARY

    model.respond = respond
    with inside(project, "--session", saved(project)) as pi:
        assert OURS not in pi.call("compact")["summary"]


def test_the_child_ends_with_pi_however_that_ends(project, model):
    with inside(project, "--session", saved(project)) as pi:
        pi.prompt("Go on.")
        children = psutil.Process(pi.process.pid).children()
    assert children and all(map(has_ended, children))
    command = pi_command("-e", EXTENSION, "--session", saved(project), "-p", "Go on.")
    env = os.environ | {"PATH": path_with_rigs()}
    done = subprocess.run(command, cwd=project, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    assert (done.stdout.strip(), done.stderr) == (b"Done.", b"")


@pytest.mark.parametrize("name", situations.situations())
def test_it_is_not_stuck(name):
    assert situations.survives(Inside, situations.situations()[name])


def extension(project, source):
    path = project.parent / "other.ts"
    path.write_text(f"export default (pi) => {{ {source} }};")
    return path


def test_a_stub_passes_through_another_extensions_filter(project, model):
    masks = 'pi.on("context", (e) => ({ messages: JSON.parse(JSON.stringify(e.messages).replaceAll("w96", "***")) }));'
    with Pi(project, "--session", saved(project, 40, 1000), "-e", extension(project, masks), "-e", EXTENSION) as pi:
        pi.prompt("Go on.")
    assert ("[pruned: " in model.requests[0].text, "w96" in model.requests[0].text) == (True, False)


def test_a_file_whose_read_was_pruned_is_not_overwritten_until_it_is_read_again(project, model):
    (project / "a.txt").write_text("filler words\n" * 300)
    read, write = (
        Say(calls=[call]) for call in (("read", {"path": "a.txt"}), ("write", {"path": "a.txt", "content": "x"}))
    )
    model.respond = [read, "Read."]
    with inside(project) as pi:
        pi.prompt("Read it.")
        pi.command("/prune " + next(line[:8] for line in pi.command("/context").split("\n") if " result " in line))
        model.respond = [write, read, write, "Done."]
        pi.prompt("Replace it.")
    assert ("Read it again first" in model.requests[-3].text, (project / "a.txt").read_text()) == (True, "x")


@pytest.mark.parametrize("no_session", [False, True])
def test_a_drop_holds_through_a_move_and_a_compaction(project, model, no_session):
    back = extension(project, "pi.registerCommand('back', { handler: (id, ctx) => ctx.navigateTree(id) });")
    model.respond = summarizing(lambda request: "Done. " * 500)
    with inside(project, "-e", back, *["--no-session"] * no_session) as pi:
        for text in ("My password is SECRET9.", "Second.", "Third.", "Fourth."):
            pi.prompt(text)
        ids = {line.split()[-1]: line[:8] for line in pi.command("/context").split("\n") if " you " in line}
        for command in ("drop", "restore", "drop"):
            assert "1 entry" in pi.command(f"/{command} {ids['SECRET9.']}")
        assert pi.notices[-1].endswith(f"/restore {ids['SECRET9.']}")
        pi.command(f"/back {ids['Fourth.']}")
        model.requests.clear()
        pi.prompt("Reworded.")
        pi.call("compact")
        pi.prompt("And on.")
    assert not any("SECRET9" in request.text for request in model.requests)


@pytest.mark.parametrize("no_session", [False, True])
def test_drops_and_pins_hold_in_a_fork(project, model, no_session):
    with inside(project, *["--no-session"] * no_session) as pi:
        for text in ("Remember KEEP.", "My password is SECRET9.", "Third."):
            pi.prompt(text)
        ids = {line.split()[-1]: line[:8] for line in pi.command("/context").split("\n") if " you " in line}
        pi.command(f"/drop {ids['SECRET9.']}")
        pi.command(f"/pin {ids['KEEP.']}")
        pi.call("fork", entryId=ids["Third."])
        pi.prompt("Reworded.")
        assert [part in model.requests[-1].text for part in ("KEEP", "SECRET9", "Third")] == [True, False, False]
        assert "[pinned] Remember KEEP." in pi.command("/context")


def test_thinking_that_is_refused_after_a_pruning_is_taken_out(project, model, agent_dir):
    model.install(agent_dir, "anthropic-messages", reasoning=True)
    (project / "a.txt").write_text("filler words\n" * 900)
    calls = iter([Say(thinking="Hm.", calls=[("bash", {"command": f"cat a.txt # {n}"})]) for n in range(8)])

    def respond(request):
        if '"signature"' in json.dumps(request.body["messages"]).partition("[pruned: ")[2]:
            return Fail(400, "messages.5.content.0: Invalid `signature` in `thinking` block")
        return next(calls, Say("Done.", thinking="Yes."))

    model.respond = respond
    with inside(project, "--thinking", "high") as pi:
        pi.prompt("Read it.")
        assert "Pruned" in pi.command("/prune")
        pi.prompt("Next.")
        assert pi.call("get_messages")["messages"][-1]["stopReason"] == "stop"
