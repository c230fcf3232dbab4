"""What the user typed or saw survives a stop, a reload and a crash. One run owns a session at a time."""

import os
import sys
import threading

import psutil
import pytest

from pi_lsp.session.folders import session_folder
from tests.support.client import Client, LspError, eventually
from tests.support.local import SUMMARY, agent_requests, configure, of_type, summarizing
from tests.support.sessions import Script, append_as_pi, stored
from tests.support.standin import Say


@pytest.fixture
def path(project, agent_dir):
    configure(agent_dir, compaction={"keepRecentTokens": 400}, languageServer={"approval": "allow"})
    script = Script(project)
    script.turns(6)
    return script.save(session_folder(project, None) / "s.jsonl")


class Editor:
    """A window whose server can be ended in any way, and started again."""

    def __init__(self, project):
        self.project, self.client = project, Client(project)

    def __getattr__(self, name):
        return getattr(self.client, name)

    def restart(self, how="crash"):
        if how == "crash":
            self.client.process.kill()
        else:
            self.client.request("shutdown").result(30)
        self.client.close()
        self.client = Client(self.project)

    def chat(self):
        return [(item["text"] or item["detail"], item["error"]) for item in self.run("transcript")["items"]]


@pytest.fixture
def editor(project, path, model):
    editor = Editor(project)
    editor.run("status")
    yield editor
    editor.close()


def hold_a_reply(editor, model, text="Start"):
    release = threading.Event()
    model.respond = summarizing(lambda request: Say("Half a reply", hold=release))
    running = editor.start("prompt", text=text, id="first")
    eventually(lambda: "".join(event["text"] for event in editor.events("text")) == "Half a reply")
    return running, release


def start_a_command(editor, model, by):
    command = f"echo so far; '{sys.executable}' -c 'import os, time; print(os.getpid(), flush=True); time.sleep(170)'"
    model.respond = [Say(calls=[("bash", {"command": command})]), "Done."]
    running = editor.start("prompt", text="Go" if by == "agent" else f"!{command}")
    printed = eventually(lambda: "".join(event["text"] for event in editor.events("toolOutput")).split()[2:])
    return running, psutil.Process(int(printed[0]))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_second_window_hears_busy_until_the_run_ends_or_its_server_dies(editor, model, project, path):
    start_a_command(editor, model, "agent")
    with Client(project) as other:
        assert other.run("status")["elsewhere"] == "running in another window"
        for name, argument in [("prompt", {"text": "B"}), ("compact", {}), ("deleteSession", {"path": str(path)})]:
            assert other.start(name, **argument).exception(30).error["data"] == {"code": "busy"}
        assert len(model.requests) == 1
        editor.restart()
        assert other.run("prompt", text="B")["text"] == "Done."
    assert "so far" in model.requests[-1].text
    assert "No result was recorded" not in model.requests[-1].text


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="needs a limit on another process's files")
def test_an_undo_that_runs_out_of_disk_changes_nothing(editor, path):
    editor.run("compact")
    for n in range(10):
        editor.run("prompt", text=f"Later {n}")
    before, context = path.read_bytes(), editor.run("context")
    server = psutil.Process(editor.process.pid)
    server.rlimit(psutil.RLIMIT_FSIZE, (len(before) + 1500, psutil.RLIM_INFINITY))
    with pytest.raises(LspError, match="Cannot write"):
        editor.run("undoCompaction")
    assert (path.read_bytes(), editor.run("context")) == (before, context)
    server.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))
    editor.run("undoCompaction")
    assert [text for text, _ in editor.chat() if text.startswith("Later")] == [f"Later {n}" for n in range(10)]


def test_an_undo_that_a_crash_cut_short_is_passed_over(editor, path):
    editor.run("compact")
    for n in range(5):
        editor.run("prompt", text=f"Later {n}")
    size, context = path.stat().st_size, editor.run("context")["entryIds"]
    editor.run("undoCompaction")
    os.truncate(path, (size + path.stat().st_size) // 2)
    editor.restart()
    assert editor.run("context")["entryIds"] == context
    editor.run("prompt", text="After")
    assert editor.run("context")["entryIds"][:-2] == context


def test_a_run_stops_if_an_older_copy_replaces_its_file(editor, model, path):
    older, release = path.read_bytes(), threading.Event()
    model.respond = [Say(calls=[("read", {"path": "a"})], hold=release), "Done."]
    running = editor.start("prompt", text="THE TASK")
    eventually(lambda: model.requests)
    path.write_bytes(older)
    release.set()
    with pytest.raises(LspError, match="replaced by a copy"):
        running.result(30)
    editor.run("status")
    assert (len(model.requests), path.read_bytes()) == (1, older)


@pytest.mark.parametrize("by", ["agent", "user"])
@pytest.mark.parametrize("how", ["abort", "reload", "crash"])
def test_an_interrupted_command_keeps_its_output_and_ends(editor, model, by, how):
    _, process = start_a_command(editor, model, by)
    editor.run("abort") if how == "abort" else editor.restart(how)
    last = editor.run("transcript")["items"][-1]
    assert (last["detail"].split()[:3], last["failed"]) == (["so", "far", str(process.pid)], True)
    assert editor.run("status")["unsent"] == []
    eventually(lambda: has_ended(process))


def test_a_reply_survives_a_crash_once_and_its_prompt_is_not_offered_again(editor, model):
    hold_a_reply(editor, model)
    editor.restart()
    assert editor.chat()[-2:] == [("Start", None), ("Half a reply", "Interrupted: the server stopped.")]
    assert editor.run("takeUnsent", inDoubt=[{"id": "first", "text": "Start"}])["prompts"] == []
    before = editor.chat()
    editor.restart()
    assert editor.chat() == before


def test_an_interrupted_reply_goes_beside_what_pi_wrote_meanwhile(editor, model, path):
    hold_a_reply(editor, model)
    editor.process.kill()
    editor.process.wait()
    theirs = append_as_pi(path, "From Pi", stored(path)[-1]["id"])
    editor.restart()
    assert editor.run("status")["leafId"] == theirs
    assert [row["text"] for row in editor.run("tree")["rows"] if not row["active"]] == ["Half a reply"]


@pytest.mark.parametrize("how", ["abort", "reload", "crash"])
def test_every_queued_prompt_comes_back_once(editor, model, how):
    hold_a_reply(editor, model)
    selection = {"path": "a.py", "startLine": 1, "endLine": 1, "text": "x = 1"}
    for argument in ({"text": "One", "selection": selection}, {"text": "!two"}, {"text": "Three", "mode": "followUp"}):
        editor.start("prompt", **argument)
    eventually(lambda: len(editor.run("status")["queued"]) == 3)
    assert editor.run("status")["unsent"] == []
    editor.run("abort") if how == "abort" else editor.restart(how)
    eventually(lambda: editor.run("status")["unsent"] == ["One", "!two", "Three"])
    taken = editor.run("takeUnsent", inDoubt=[{"id": "never arrived", "text": "Four"}])
    assert taken["text"] == "One\n\na.py, lines 1 to 1:\n```\nx = 1\n```\n\n!two\n\nThree\n\nFour"
    assert (editor.run("takeUnsent")["prompts"], len(agent_requests(model))) == ([], 1)


@pytest.mark.parametrize("how", ["reload", "crash"])
def test_the_open_session_comes_back(editor, path, how):
    newer = editor.run("newSession")["path"]
    editor.run("openSession", path=str(path))
    editor.restart(how)
    assert editor.run("status")["path"] == str(path) != newer


def test_a_session_worked_on_long_after_the_editor_closed_opens_instead(editor, path):
    newer = editor.run("newSession")["path"]
    editor.run("openSession", path=str(path))
    os.utime(newer, (path.stat().st_mtime + 3600,) * 2)
    editor.restart("reload")
    assert editor.run("status")["path"] == newer


@pytest.mark.parametrize("then", ["draft again", "reload", "crash", "compact"])
def test_an_edited_draft_survives(editor, path, then):
    draft = editor.run("draftCompaction")
    edited = draft["summary"].replace(SUMMARY, SUMMARY + "\nThe vendor is Acme.")
    editor.run("editDraft", summary=edited, draftId=draft["draftId"])
    if then == "draft again":
        assert editor.start("draftCompaction").exception(30).error["data"]["retry"]["argument"] == {"replace": True}
    elif then == "compact":
        editor.run("compact")
    else:
        editor.restart(then)
    assert (editor.run("status")["draft"], editor.run("openDraft")["summary"]) == ("edited", edited)
    accepted = editor.run("acceptDraft")
    assert (accepted["summary"], editor.run("context")["entryIds"][0]) == (edited, accepted["entryId"])
    assert of_type(stored(path), "compaction")[-1]["usage"]["input"] > 0
    assert editor.run("status")["draft"] is None


def test_a_pin_made_while_a_draft_is_open_is_in_the_accepted_summary(editor):
    draft = editor.run("draftCompaction")["summary"]
    editor.run("pin", entryId="00000004")
    assert "Item 0 is in order." not in draft
    assert "Item 0 is in order." in editor.run("acceptDraft", summary=draft)["summary"]


def test_notes_typed_into_a_summary_are_kept_like_the_users_other_words(editor):
    notes = [f"My note on the {name} vendor." for name in ("first", "second", "third")]
    draft = editor.run("draftCompaction")["summary"]
    edited = f"{notes[0]}\n" + draft.replace("1. Go on.", f"1. Go on.\n{notes[1]}") + f"\n{notes[2]}"
    entry_id = editor.run("acceptDraft", summary=edited)["entryId"]
    for _ in range(2):
        editor.run("prompt", text="word " * 500)
        editor.run("prompt", text="more " * 500)
        summary = editor.run("compact", summarizer="builtin")["summary"]
    assert all(note in summary for note in notes)
    assert entry_id in [hit["entryId"] for hit in editor.run("recall", query="third vendor")["hits"]]


def test_a_users_edit_stops_a_write_after_a_restart_and_within_one_reply(editor, model, project):
    (project / "f").write_text("old\n")
    read, write = ("read", {"path": "f"}), ("write", {"path": "f", "content": "new\n"})
    model.respond = [Say(calls=[read]), "Read.", Say(calls=[write]), Say(calls=[read, write]), "Done."]
    editor.run("prompt", text="Read it.")
    (project / "f").write_text("old\nmine\n")
    editor.restart()
    editor.run("status")
    editor.run("prompt", text="Write it.")
    assert (model.requests[-1].text.count("not seen"), (project / "f").read_text()) == (2, "old\nmine\n")
