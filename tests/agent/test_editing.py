"""Pruning in a run, and editing the context by hand."""

import json
from contextlib import suppress
from pathlib import Path

import pytest

from pi_lsp.errors import PiLspError, UsageError
from pi_lsp.session.store import Session
from pi_lsp.view.view import View
from tests.support.editing import edit_at_random
from tests.support.local import agent_requests, configure, of_type, summarizing, summary_requests
from tests.support.sessions import Script, append_as_pi, stored
from tests.support.standin import Fail, Say


def session(turns=8):
    script = Script()
    for n in range(turns):
        script.user(f"Question {n}.")
        script.tool("bash", f"start\nBODY{n}.\n" + "filler words\n" * 300, command=f"run {n}")
        script.assistant(f"Answer {n}.")
    return script


def ids(turn):
    """The turn's question, call, result and answer."""
    return [f"{4 * turn + n:08x}" for n in range(1, 5)]


def messages(path):
    return list(View(Session.open(path).branch).messages())


def sent(path):
    return json.dumps(messages(path))


def reading_run(local, model, project, steps):
    for n in range(steps):
        (project / f"f{n}.txt").write_text(f"head\nBODY{n}.\n" + "filler words\n" * 600)
    calls = iter([Say(calls=[("read", {"path": f"f{n}.txt"})]) for n in range(steps)])
    model.respond = summarizing(lambda request: next(calls, "Done."))
    local.run("prompt", text="Read them all.")
    return local.run("status")


def test_a_long_run_is_pruned_by_default(local, model, project, agent_dir):
    model.install(agent_dir, window=1_000_000)
    status = reading_run(local, model, project, 45)
    last = agent_requests(model)[-1]
    assert ("BODY0." in last.text, "BODY44." in last.text) == (False, True)
    assert status["saved"]["unsentTokens"] > status["saved"]["prunedTokens"] > 20_000
    assert "BODY0." in local.run("recall", query="f0.txt")["hits"][0]["text"]


def test_a_pruning_that_has_not_paid_yet_is_not_called_a_saving(local, model, project, agent_dir):
    model.install(agent_dir, window=1_000_000, cost={"input": 3, "output": 15, "cacheRead": 0.3, "cacheWrite": 3.75})
    reading_run(local, model, project, 20)
    local.run("prune")
    local.run("prompt", text="Go on.")
    early = local.run("status")["saved"]
    assert (early["dollars"] < 0 < early["unsentTokens"], early["short"].split()[0]) == (True, "pruned")
    assert "not yet paid" in early["text"]
    for _ in range(15):
        local.run("prompt", text="Go on.")
    assert local.run("status")["saved"]["short"].startswith("saved $")


@pytest.mark.parametrize(
    "settings",
    [{"languageServer": {"pruning": False}}, {"languageServer": {"matchPi": True}}, {"compaction": {"enabled": False}}],
)
def test_pruning_can_be_turned_off(local, model, project, agent_dir, settings):
    model.install(agent_dir, window=1_000_000)
    configure(agent_dir, **settings)
    reading_run(local, model, project, 45)
    assert "BODY0." in agent_requests(model)[-1].text


@pytest.mark.parametrize("pruning", [True, False])
def test_pruning_is_tried_before_a_summary_and_compact_at_brings_both_forward(
    local, model, project, agent_dir, pruning
):
    model.install(agent_dir, window=1_000_000)
    configure(agent_dir, languageServer={"compactAt": 40_000, "pruning": pruning})
    assert reading_run(local, model, project, 30)["compactAt"] == 40_000
    assert max(request.tokens for request in agent_requests(model)) < 43_000
    assert bool(summary_requests(model)) != pruning


def test_a_summary_written_ahead_survives_a_pruning(local, model, agent_dir):
    model.install(agent_dir, window=30_000)
    configure(agent_dir, compaction={"keepRecentTokens": 6000, "reserveTokens": 4000})
    script = session(2)
    script.tool("bash", command="ls")
    while len(script.entries) < 30:
        script.user("More.")
        script.assistant("Prose. " * 600)
    path = local.open(script)
    local.run("prune")
    local.run("restore", entryIds=[ids(0)[2]])
    model.respond = summarizing(lambda request: "Prose. " * 600)
    while not summary_requests(model):
        local.run("prompt", text="More.")
    assert not of_type(stored(path), "compaction")
    assert local.run("prune", entryIds=[ids(0)[2]])["entryIds"]
    while not of_type(stored(path), "compaction"):
        local.run("prompt", text="More.")
    assert sum("Question 0." in request.text for request in summary_requests(model)) == 1


@pytest.mark.parametrize(
    "call",
    [
        ("write", {"path": "a.py", "content": "x\n[pruned: 12 lines. Read the file.]"}),
        ("bash", {"command": "echo '[pruned: 3 lines]' > a.py"}),
    ],
)
def test_an_imitated_stub_is_never_written(local, model, project, call):
    model.respond = [Say(calls=[call]), "Sorry."]
    local.run("prompt", text="Write it.")
    assert not (project / "a.py").exists()
    assert "Give the real text" in model.requests[-1].text


def test_a_pruned_file_can_be_edited_but_not_overwritten_blind(local, model, project):
    (project / "a.py").write_text("first = 1\n" + "filler words\n" * 300)
    model.respond = [Say(calls=[("read", {"path": "a.py"})]), "Read."]
    local.run("prompt", text="Read it.")
    (result,) = (item["entryId"] for item in local.run("request")["items"] if item["kind"] == "tool")
    local.run("prune", entryIds=[result])
    edit = {"path": "a.py", "edits": [{"oldText": "first = 1", "newText": "first = 2"}]}
    model.respond = [Say(calls=[("write", {"path": "a.py", "content": "gone"}), ("edit", edit)]), "Done."]
    local.run("prompt", text="Change it.")
    assert (project / "a.py").read_text().startswith("first = 2\nfiller")


def test_the_request_lists_its_entries_and_each_edit_can_be_undone(local):
    path = local.open(session())
    whole, listed = sent(path), local.run("request")
    assert [item["entryId"] for item in listed["items"]] == local.run("context")["entryIds"]
    assert sum(part["tokens"] for part in listed["parts"]) == listed["tokens"]
    assert [item["kind"] for item in local.run("request", order="largest", limit=3)["items"]] == ["tool"] * 3
    for name, argument in [("prune", {}), ("drop", {"entryIds": [ids(1)[0], ids(2)[1], ids(3)[2]]})]:
        done = local.run(name, **argument)
        assert done["tokensAfter"] < done["tokensBefore"]
        edited, (undo,) = sent(path), done["undo"]
        (redo,) = local.run(undo["command"], entryIds=undo["entryIds"])["undo"]
        assert sent(path) == whole
        again = local.run(redo["command"], entryIds=redo["entryIds"])
        assert sent(path) == edited
        local.run("restore", entryIds=again["entryIds"])


def test_rows_are_marked_and_a_restored_or_pinned_entry_stays_whole(local):
    path = local.open(session())
    local.run("prune")
    local.run("drop", entryIds=[ids(2)[0]])
    rows = {row["id"]: row for row in local.run("tree", filter="all")["rows"]}
    assert [rows[one]["state"] for one in (ids(0)[2], ids(2)[0], ids(7)[2])] == ["pruned", "dropped", "context"]
    assert local.run("tree")["rows"][0]["description"].endswith("1 pruned")
    assert [item["entryId"] for item in local.run("request")["dropped"]] == [ids(2)[0]]
    local.run("restore", entryIds=[ids(0)[2]])
    local.run("pin", entryId=ids(1)[2])
    assert local.run("prune")["entryIds"] == []
    assert [f"BODY{n}." in sent(path) for n in range(3)] == [True, True, False]


def test_what_is_dropped_is_in_no_summary_or_recall_until_it_is_restored(local, model):
    path = local.open(session())
    local.run("drop", entryIds=[ids(0)[0], ids(1)[2]])
    local.run("drop", entryIds=[ids(1)[1]])
    local.run("restore", entryIds=[ids(1)[1]])
    assert ("run 1" in sent(path), "BODY1." in sent(path)) == (True, False)
    local.run("compact")
    assert not any(text in model.requests[0].text + sent(path) for text in ("Question 0.", "BODY1."))
    assert local.run("recall", query="BODY1.")["hits"] == []
    for _ in range(2):
        local.run("restore", entryIds=[ids(1)[2]])
        assert sent(path).count("BODY1.") == 1
    local.run("drop", entryIds=[ids(1)[2]])
    assert "BODY1." not in sent(path)


def test_compacting_up_to_a_result_keeps_its_call(local):
    local.open(session())
    assert local.run("previewCompaction", keepFromId=ids(5)[2])["firstKeptEntryId"] == ids(5)[1]
    assert local.run("compact", keepFromId=ids(5)[2])["firstKeptEntryId"] == ids(5)[1]


@pytest.mark.parametrize("drafted", [False, True])
def test_a_range_is_summarised_in_its_place_and_undone(local, model, drafted):
    path = local.open(session())
    local.run("prune")
    before, scope = sent(path), {"fromId": ids(2)[2], "toId": ids(6)[1]}
    assert local.run("previewCompaction", **scope)["summarizedEntries"] == 18
    if drafted:
        done = local.run("acceptDraft", summary=local.run("draftCompaction", **scope)["summary"] + "\nMY NOTE")
    else:
        done = local.run("compact", **scope)
    assert ["BODY2." in model.requests[0].text, "Question 2." in model.requests[0].text] == [True, False]
    places = [sent(path).find(text) for text in ("Question 2.", "A model wrote this.", "Question 4.", "Answer 6.")]
    assert [0, *places] == sorted([0, *places])
    assert ("run 2" in sent(path), "run 6" in sent(path)) == (False, False)
    assert [entry["usage"]["input"] for entry in of_type(stored(path), "usage")] == [model.requests[0].tokens]

    compaction = local.run("compact")
    assert ("MY NOTE" in compaction["summary"], "Question 4." in compaction["summary"]) == (drafted, True)
    with pytest.raises(UsageError, match="nothing was undone"):
        local.run("undoCompaction", entryId=done["entryId"])
    local.run("undoCompaction", entryId=compaction["entryId"])
    local.run("undoCompaction", entryId=done["entryId"])
    assert sent(path) == before


@pytest.mark.parametrize(
    ("name", "argument", "cause"),
    [
        ("drop", {"entryIds": [ids(7)[0], "nosuch"]}, "no entry"),
        ("drop", {"entryIds": [ids(0)[0]]}, "a summary stands for it"),
        ("restore", {"entryIds": ["00000022"]}, "kept from the model"),
        ("compact", {"fromId": ids(6)[0]}, "both fromId and toId"),
        ("compact", {"fromId": ids(7)[0], "toId": ids(6)[0]}, "comes after"),
        ("compact", {"fromId": ids(0)[0], "toId": ids(6)[0]}, "already summarised"),
        ("compact", {"keepFromId": ids(0)[0]}, "already summarised"),
        ("compact", {"fromId": ids(7)[3], "toId": ids(7)[3]}, "Nothing to gain"),
    ],
)
def test_a_bad_edit_names_its_cause_and_changes_nothing(local, name, argument, cause):
    script = session()
    script.compaction(ids(4)[0])
    script.edit(script.user("A secret."), None)
    path = local.open(script)
    with pytest.raises(UsageError, match=cause):
        local.run(name, **argument)
    assert len(stored(path)) == len(script.lines())


@pytest.mark.parametrize("seed", range(25))
def test_after_any_mix_of_edits_every_call_has_its_result(local, seed):
    edits = 0
    for path, _ in edit_at_random(local, seed):
        awaited, edits = [], edits + 1
        for message in messages(path):
            if message["role"] == "toolResult":
                assert message["toolCallId"] == awaited.pop(0)
            else:
                assert awaited == []
                awaited = [block["id"] for block in message["content"] if block["type"] == "toolCall"]
        assert awaited == []
    assert edits


@pytest.mark.parametrize("summarize", [False, True])
def test_a_drop_holds_when_the_user_goes_back(local, summarize):
    path = local.open(session())
    local.run("drop", entryIds=[ids(0)[2], ids(1)[1]])
    local.run("navigate", targetId=ids(7)[0], summarize=summarize)
    assert [f"BODY{n}." in sent(path) for n in range(3)] == [False, False, True]


@pytest.mark.parametrize("command", ["navigate", "forkSession"])
def test_a_range_holds_when_the_user_goes_back_unless_it_is_into_the_range(local, model, command):
    def go_to(entry_id):
        local.run(command, **{"targetId" if command == "navigate" else "entryId": entry_id})
        return sent(Path(local.run("status")["path"]))

    local.open(session())
    local.run("drop", entryIds=[ids(2)[2]])
    local.run("compact", fromId=ids(1)[0], toId=ids(4)[3])
    for turn in (7, 6):
        text = go_to(ids(turn)[0])
        assert [part in text for part in ("A model wrote this.", "BODY3.", "removed this")] == [True, False, False]
    text = go_to(ids(4)[0])
    assert [part in text for part in ("A model wrote this.", "BODY3.", "BODY2.")] == [False, True, False]


def test_a_request_that_failed_saves_nothing(local, model):
    local.open(session(30))
    local.run("prune")
    model.respond = [Fail(400)]
    with suppress(PiLspError):
        local.run("prompt", text="Go on.")
    assert (bool(model.requests), local.run("status")["saved"]["unsentTokens"]) == (True, 0)


def test_a_drop_takes_out_an_entry_and_its_copy(local):
    path = local.open(session())
    local.run("compact")
    local.run("restore", entryIds=[ids(0)[2]])
    local.run("undoCompaction")
    assert sent(path).count("BODY0.") == 2
    local.run("drop", entryIds=[ids(0)[2]])
    assert "BODY0." not in sent(path)


@pytest.mark.parametrize("with_prompt", [False, True])
def test_a_drop_that_pi_wrote_past_is_brought_across(local, model, with_prompt):
    path = local.open(script := session())
    if with_prompt:
        local.run("prompt", text="From the editor.")
    local.run("drop", entryIds=[ids(0)[2]])
    append_as_pi(path, "From Pi.", script.leaf)
    assert (local.run("status")["canReattach"], "BODY0." in sent(path)) == (True, True)
    local.run("reattachCompaction")
    assert [part in sent(path) for part in ("BODY0.", "From Pi.", "From the editor.")] == [False, True, with_prompt]
