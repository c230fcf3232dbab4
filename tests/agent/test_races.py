import threading

import pytest

from pi_lsp.errors import BusyError, SessionError
from tests.support.client import eventually
from tests.support.local import SUMMARY, agent_requests, of_type, summarizing
from tests.support.sessions import Script, append_as_pi, stored
from tests.support.standin import Say


@pytest.fixture
def path(local):
    script = Script()
    script.turns(6)
    return local.open(script)


@pytest.fixture
def release(model):
    release = threading.Event()
    model.respond = summarizing(summary=Say(SUMMARY, hold=release))
    return release


def begin(local, model, name="compact", **argument):
    running = local.start(name, **argument)
    eventually(lambda: model.requests)
    return running


def test_a_message_sent_during_a_compaction_is_delivered_once_afterwards(local, model, path, release):
    compacting = begin(local, model)
    prompt = local.start("prompt", text="MEANWHILE")
    eventually(lambda: local.run("status")["queued"])
    release.set()
    assert prompt.result()["stopReason"] == "stop"
    assert [entry["id"] for entry in stored(path)][-3] == compacting.result()["entryId"]
    assert [request.text.count("MEANWHILE") for request in agent_requests(model)] == [1]


def test_a_second_operation_is_told_busy_while_reads_go_on(local, model, path, release):
    compacting = begin(local, model)
    for name, argument in [("compact", {}), ("navigate", {"targetId": "00000004"}), ("undoCompaction", {})]:
        with pytest.raises(BusyError, match="busy compacting"):
            local.run(name, **argument)
    with pytest.raises(BusyError):
        local.run("deleteSession", path=str(path))
    assert local.run("tree")["total"] == 12
    local.run("label", entryId="00000001", label="harmless")
    release.set()
    assert compacting.result()["entryId"] == stored(path)[-1]["id"]


def test_moving_while_a_tool_runs_is_refused(local, model, path):
    model.respond = [Say(calls=[("bash", {"command": "echo up; sleep 60"})])]
    local.start("prompt", text="Go")
    eventually(lambda: any(event["event"] == "toolOutput" for event in local.frontend.events))
    with pytest.raises(BusyError, match="busy running"):
        local.run("navigate", targetId="00000004")


@pytest.mark.parametrize("argument", [None, {"targetId": "00000004", "summarize": True}])
def test_an_aborted_summary_hangs_up_and_writes_nothing(local, model, path, release, argument):
    before = path.read_bytes()
    running = begin(local, model, "navigate" if argument else "compact", **argument or {})
    local.run("abort")
    assert running.result()["cancelled"] is True
    assert model.requests[0].hung_up.wait(20)
    assert path.read_bytes() == before


def test_what_another_program_appends_during_a_summary_stays_in_the_context(local, model, path, release):
    compacting = begin(local, model)
    theirs = append_as_pi(path, "from Pi", stored(path)[-1]["id"])
    release.set()
    assert compacting.result()["entryId"] == local.run("context")["entryIds"][0]
    assert (stored(path)[-1]["parentId"], local.run("context")["entryIds"][-1]) == (theirs, theirs)
    assert "resume the session" in local.shown()


def test_a_summary_of_a_branch_that_was_left_meanwhile_is_not_stored(local, model, path, release):
    compacting = begin(local, model)
    append_as_pi(path, "from Pi", "00000004")
    release.set()
    with pytest.raises(SessionError, match="moved to another branch"):
        compacting.result()
    assert of_type(stored(path), "compaction") == []


def test_a_run_stays_on_its_branch_while_pi_writes_to_another(local, model, path):
    release = threading.Event()
    model.respond = [Say(calls=[("read", {"path": "a"})], hold=release), "Done."]
    running = begin(local, model, "prompt", text="OURS")
    append_as_pi(path, "THEIRS", "00000018")
    release.set()
    running.result()
    assert ("OURS" in model.requests[-1].text, "THEIRS" in model.requests[-1].text) == (True, False)
    assert [row["text"] for row in local.run("tree")["rows"] if not row["active"]] == ["THEIRS"]


@pytest.mark.parametrize("command", ["reattachCompaction", "compact"])
def test_a_compaction_that_pi_wrote_past_is_reattached_with_no_model_call(local, model, path, command):
    first = local.run("compact")
    theirs = append_as_pi(path, "from Pi", "00000018")
    assert (local.run("status")["leafId"], local.run("status")["canReattach"]) == (theirs, True)
    asked, spent = len(model.requests), local.run("meter")["usage"]
    again = local.run(command)
    assert (again["summary"], len(model.requests), local.run("meter")["usage"]) == (first["summary"], asked, spent)
    assert local.run("context")["entryIds"][-1] == theirs
    local.run("undoCompaction")
    assert not local.run("status")["canReattach"]


def test_undo_of_a_stranded_compaction_leaves_the_one_before_it_alone(local, model, path):
    local.run("compact")
    local.run("prompt", text="word " * 900)
    pis_leaf = local.run("status")["leafId"]
    local.run("compact")
    append_as_pi(path, "from Pi", pis_leaf)
    before = local.run("context")
    assert not local.run("undoCompaction")["canReattach"]
    assert local.run("context") == before


def test_an_abort_also_stops_a_command_that_was_waiting(local, model, path, project, release):
    begin(local, model)
    waiting = local.start("prompt", text="!echo hi > ran")
    local.run("abort")
    assert (waiting.result()["stored"], (project / "ran").exists()) == (False, False)


def test_a_trim_never_brings_back_what_was_removed_meanwhile(local, model):
    script = Script()
    script.turns(2)
    huge = script.tool("bash", "SECRET " * 90_000, command="dump")
    path = local.open(script)
    local.run("draftCompaction")
    script.edit(huge, "redacted")
    script.save(path)
    local.run("acceptDraft")
    local.run("prompt", text="Go on.")
    assert ("redacted" in model.requests[-1].text, "SECRET" in model.requests[-1].text) == (True, False)
