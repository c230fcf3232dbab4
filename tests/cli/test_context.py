"""Replaying a session and editing its context, from the command line."""

import json

from tests.support.cli import cli
from tests.support.sessions import Script, stored, usage


def long_session(turns, cwd):
    script = Script(cwd)
    billed = usage(1000, 10) | {"cost": {"input": 0.003, "output": 0.00015}}
    for n in range(turns):
        script.user(f"Question {n}.")
        script.tool("bash", f"BODY{n}.\n" + "filler words\n" * 600, command=f"run {n}")
        script.assistant(f"Answer {n}. " * 150, billed=billed)
        if n == 5:
            script.compaction(script.leaf, "THE ORIGINAL'S OWN")
    return script


def replay(script, project, window):
    path, out = script.save(project / "s.jsonl"), project / "out.jsonl"
    before = path.read_bytes()
    done = cli("replay", path, "--window", window, "--out", out, "--json", cwd=project)
    assert (done.returncode, path.read_bytes()) == (0, before), done.stderr
    return json.loads(done.stdout), stored(out)[1:]


def test_a_replay_holds_the_same_messages_and_never_looks_ahead(project, model):
    result, entries = replay(long_session(220, project), project, 120_000)
    messages = [(entry["message"], entry["timestamp"]) for entry in entries if entry["type"] == "message"]
    assert messages == [(e["message"], e["timestamp"]) for e in long_session(220, project).entries if "message" in e]
    assert result["prunings"] and result["ours"]["compactions"]
    assert max(result["ours"]["sizes"]) < 120_000
    assert "THE ORIGINAL'S OWN" not in json.dumps(entries)
    _, shorter = replay(long_session(200, project), project, 120_000)
    outline = [[(e["type"], e.get("targetId")) for e in one] for one in (entries, shorter)]
    assert outline[0][: len(shorter)] == outline[1]
    assert model.requests == []


def test_a_replay_reports_money_and_a_chart_and_overwrites_no_other_file(project):
    path = long_session(80, project).save(project / "s.jsonl")
    shown = cli("replay", path, "--window", 1_000_000, cwd=project).stdout
    assert all(part in shown for part in ("█", "░", "would have saved", "$"))
    (project / "notes.txt").write_text("mine")
    for out in (path, project / "notes.txt", Script("/games/chess-replay").save(project / "other.jsonl")):
        before, refused = out.read_bytes(), cli("replay", path, "--out", out, cwd=project)
        assert (refused.returncode, out.read_bytes(), "Name another file" in refused.stderr) == (1, before, True)


def test_the_context_is_listed_and_edited(project):
    path = long_session(14, project).save(project / "s.jsonl")

    def states():
        listed = json.loads(cli("context", path, "--json", cwd=project).stdout)
        return {item["entryId"]: item["state"] for item in listed["items"] + listed["dropped"]}

    assert "To undo it: pi-lsp restore" in cli("prune", path, cwd=project).stdout
    assert "pruned" in cli("context", path, cwd=project).stdout.split("\n\n")[-1]
    cli("restore", path, "--pruned", cwd=project)
    cli("drop", path, "0000001a", cwd=project)
    assert (states()["0000001a"], "pruned" in states().values()) == ("dropped", False)
    assert cli("compact", path, "--from", "0000001e", "--to", "00000029", cwd=project).returncode == 0
    assert states()["0000001e"] == "summary"
    assert "range" in cli("undo", path, cwd=project).stdout
    assert "Dropped 2 prompts" in cli("drop", path, "00000022", "0000001e", "--between", cwd=project).stdout
    assert "Give the ids" in cli("drop", path, cwd=project).stderr
