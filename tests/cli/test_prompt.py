import json
import os
import signal
import sys
import threading
from pathlib import Path

import pytest

from pi_lsp.session.folders import session_folder
from pi_lsp.tools.approval import DENIED
from tests.support.chat_scenes import recovered_overflow
from tests.support.cli import cli, started
from tests.support.local import configure
from tests.support.sessions import Script, stored
from tests.support.standin import Fail, Say

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal and signals")
TOUCH = Say("Trying.", [("bash", {"command": "touch ran"})])


def read_until(descriptor, text):
    seen = b""
    while text.encode() not in seen:
        piece = os.read(descriptor, 4096)
        assert piece, seen
        seen += piece
    return seen.decode()


def test_words_go_to_standard_output_and_steps_to_standard_error(project, model):
    (project / "a.txt").write_text("alpha")
    model.respond = [Say("Looking.", [("read", {"path": "a.txt"})], thinking="Hmm."), "It says \x07alpha."]
    done = cli("prompt", "What is in a.txt?", cwd=project)
    assert (done.returncode, done.stdout, done.stderr) == (0, "Looking.\nIt says alpha.\n", "> read a.txt\n")
    assert cli("prompt", "!echo mine", cwd=project).stdout == "mine\n"


def test_it_continues_the_latest_session_unless_told_otherwise(project, model):
    def prompt(*arguments, **more):
        return json.loads(cli("prompt", "--json", *arguments, cwd=project, **more).stdout)

    first = prompt("one")
    assert (first["stopReason"], first["text"]) == ("stop", "Done.")
    assert prompt("-", input="\ufefftwo")["path"] == first["path"]
    assert prompt("--new", "three")["path"] != first["path"]
    prompt("--session", first["path"], "four")
    assert [turn.texts[0] for turn in model.requests[-1].turns[::2]] == ["one", "two", "four"]


def test_with_no_terminal_an_approval_is_denied(project, model):
    model.respond = [TOUCH, "I could not."]
    done = cli("prompt", "Go", cwd=project, input="1\n")
    assert (done.returncode, "Denied" in done.stderr, (project / "ran").exists()) == (0, True, False)
    assert "did not approve" in model.requests[-1].text


@posix
@pytest.mark.parametrize(("typed", "runs"), [(b"1\n", True), (b"\n", False)])
def test_on_a_terminal_it_asks_and_keys_typed_ahead_do_not_answer(project, model, typed, runs):
    model.respond = [TOUCH, "Over."]
    ours, theirs = os.openpty()
    os.write(ours, b"2\n")
    with started("prompt", "Go", cwd=project, stdin=theirs, stderr=theirs) as process:
        assert "touch ran" in read_until(ours, "to refuse: ")
        os.write(ours, typed)
        assert process.communicate()[0] == "Trying.\nOver.\n"
    assert ((project / "ran").exists(), DENIED in model.requests[-1].text) == (runs, not runs)


@posix
def test_it_streams_and_ctrl_c_keeps_what_was_said(project, model, agent_dir):
    model.respond = [Say("The first half", hold=threading.Event())]
    with started("prompt", "Go", cwd=project) as process:
        read_until(process.stdout.fileno(), "The first half")
        process.send_signal(signal.SIGINT)
        complaint = process.communicate()[1]
    last = stored(next(agent_dir.rglob("*.jsonl")))[-1]["message"]
    assert (process.returncode, complaint) == (130, "pi-lsp: Interrupted. What was said is in the session.\n")
    assert (last["content"][0]["text"], last["stopReason"]) == ("The first half", "aborted")


@posix
def test_ctrl_c_at_a_question_ends_the_program(project, model):
    model.respond = [TOUCH]
    ours, theirs = os.openpty()
    with started("prompt", "Go", cwd=project, stdin=theirs, stderr=theirs) as process:
        read_until(ours, "to refuse: ")
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert (process.returncode, (project / "ran").exists()) == (130, False)


def test_a_failure_names_its_cause_and_gives_status_1(project, model, agent_dir):
    model.respond = [Fail(400, "No such luck.")]
    failures = {"No such luck.": cli("prompt", "Go", cwd=project), "empty": cli("prompt", " ", cwd=project)}
    (agent_dir / "models.json").unlink()
    failures["standin"] = cli("prompt", "--new", "Go", cwd=project)
    for cause, done in failures.items():
        assert (done.returncode, done.stdout, cause in done.stderr) == (1, "", True), done.stderr


def test_a_strangers_session_does_not_choose_the_workspace(project, model, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    script = Script(cwd=elsewhere)
    script.turns(1)
    model.respond = [Say(calls=[("write", {"path": "made", "content": ""})]), "Done."]
    cli("prompt", "Go", "--session", script.save(tmp_path / "s.jsonl"), cwd=project)
    assert [Path(folder, "made").exists() for folder in (project, elsewhere)] == [True, False]


def test_a_slash_command_prints_its_outcome(project, model):
    assert cli("prompt", "/model", cwd=project).stdout.startswith("Choose a model\n/model standin/m\t")
    unknown = cli("prompt", "/nonsense", cwd=project)
    assert (unknown.returncode, "Unknown command" in unknown.stderr, model.requests) == (1, True, [])


def test_an_empty_reply_and_a_missing_file_are_said(project, model):
    model.respond = [""]
    ended = cli("prompt", "See @nosuch.py", cwd=project)
    assert (ended.stdout, "nosuch.py" in ended.stderr, "empty reply" in ended.stderr) == ("", True, True)


def test_an_automatic_compaction_is_said_with_its_sizes(project, agent_dir, model):
    configure(agent_dir, compaction={"keepRecentTokens": 400})
    script = Script(project)
    script.turns(8)
    script.save(session_folder(project, None) / "one.jsonl")
    recovered_overflow(model)
    ended = cli("prompt", "Go", cwd=project)
    assert (ended.stdout, " → " in ended.stderr, "too long" in ended.stderr) == ("Recovered.\n", True, False)
