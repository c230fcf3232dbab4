import json

import pytest

from pi_lsp.errors import SummaryError, UsageError
from tests.support.local import SUMMARY, configure, of_type, summarizing, summary_requests
from tests.support.sessions import Script, stored
from tests.support.standin import Fail, Say, StandIn


def session(turns=6, **script_options):
    script = Script(**script_options)
    script.turns(turns)
    return script


def split_turn():
    script = session(3)
    script.user("THE LONG TASK")
    for n in range(8):
        script.tool("bash", f"line {n} " * 100, command=f"step {n}")
    return script


def test_a_compaction_appends_one_entry_and_shrinks_the_context(local, model):
    script = Script()
    script.message("system", content="", sections={"a": "one", "b": "two"}, toolsAdded=[{"name": "read"}])
    script.turns(3)
    script.message("system", content="", sections={"a": None}, toolsRemoved=[{"name": "read"}])
    script.turns(3)
    path = local.open(script)
    before, preview = path.read_bytes(), local.run("previewCompaction")
    assert (model.requests, path.read_bytes()) == ([], before)

    result = local.run("compact", instructions="Mind the parser.")

    entry = json.loads(path.read_bytes().removeprefix(before))
    assert (entry["type"], entry["id"], entry["parentId"]) == ("compaction", result["entryId"], script.leaf)
    assert entry["summary"].startswith(SUMMARY)
    assert entry["usage"]["input"] == model.requests[0].tokens
    assert (entry["systemMessage"]["sections"], "toolsAdded" in entry["systemMessage"]) == ({"b": "two"}, False)
    assert all(entry[key] == preview[key] == result[key] for key in ("firstKeptEntryId", "tokensBefore"))
    assert entry["details"] == {"readFiles": preview["readFiles"], "modifiedFiles": []}
    assert "Mind the parser." in model.requests[0].text
    context = local.run("context")
    assert context["entryIds"][:2] == [entry["id"], entry["firstKeptEntryId"]]
    assert context["tokens"] == result["tokensAfter"] < result["tokensBefore"]
    with pytest.raises(UsageError, match="Nothing to compact"):
        local.run("compact")


def test_the_start_of_a_split_turn_is_written_knowing_the_earlier_notes_and_supersedes_them(local, model):
    model.respond = ["## Goal\nTwo tests still fail.", "## Goal\nAll 6 tests pass."]
    local.open(split_turn())
    summary = local.run("compact", instructions="FOCUS")["summary"]
    assert summary.startswith("## Goal\nAll 6 tests pass.\n\n<")
    assert "still fail" not in summary
    asked = [[part in request.text for part in ("FOCUS", "THE LONG TASK", "still fail")] for request in model.requests]
    assert asked == [[True, False, False], [True, True, True]]
    assert "(THE TASK IN PROGRESS when this summary was written) THE LONG TASK" in summary


def test_with_no_new_history_the_previous_summary_is_the_earlier_notes(local, model):
    script = split_turn()
    script.compaction(script.entries[12]["id"], "## Goal\nPREVIOUS")
    script.assistant("More.")
    local.open(script)
    local.run("compact")
    (request,) = model.requests
    assert "<earlier-notes>\n## Goal\nPREVIOUS" in request.text


def test_a_compaction_that_would_not_shrink_the_context_is_refused(local, agent_dir):
    configure(agent_dir, compaction={"keepRecentTokens": 1})
    script = Script()
    for text in ("Hello.", "Again."):
        script.user(text)
        script.assistant("Hi.")
    path = local.open(script)
    before = path.read_bytes()
    with pytest.raises(UsageError, match="Nothing to gain"):
        local.run("compact")
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Say(""), "empty"),
        (Say("I cannot help with that."), "headings"),
        (Say(SUMMARY, calls=[("read", {})]), "tool"),
        (Say(SUMMARY, stop="length"), "cut off"),
        (Fail(500, "melted"), "melted"),
        (Fail(401, "bad key standin-key"), "401"),
    ],
)
@pytest.mark.parametrize("command", ["compact", "navigate"])
def test_what_is_not_a_summary_is_not_stored(local, model, reply, cause, command):
    model.respond = [reply]
    path = local.open(session())
    before = path.read_bytes()
    argument = {"targetId": "00000004", "summarize": True} if command == "navigate" else {}
    with pytest.raises(SummaryError, match=f'{cause}.*summarizer "builtin"') as failure:
        local.run(command, **argument)
    assert "standin-key" not in str(failure.value)
    assert path.read_bytes() == before
    assert "built-in" in local.run(command, **argument, summarizer="builtin")["message"]


def test_an_edited_draft_is_stored_as_given_and_a_discarded_one_is_only_paid_for(local, model):
    path = local.open(session())
    before = path.read_bytes()
    assert local.run("draftCompaction")["summary"].startswith(SUMMARY)
    local.run("discardDraft")
    with pytest.raises(UsageError, match="no draft"):
        local.run("acceptDraft")
    local.run("draftCompaction")
    assert path.read_bytes() == before
    assert local.run("acceptDraft", summary="My own words.")["summary"] == "My own words."
    assert local.run("meter")["usage"]["input"] == sum(request.tokens for request in model.requests)


def test_undo_restores_the_context_and_keeps_later_messages(local, model):
    path = local.open(session())
    original = local.run("context")
    with pytest.raises(UsageError, match="no compaction"):
        local.run("undoCompaction")
    local.run("compact")
    local.run("undoCompaction")
    assert local.run("context") == original

    local.run("compact")
    local.run("prompt", text="Said afterwards.")
    later = local.run("context")["entryIds"][-2]
    local.run("label", entryId=later, label="mark")
    before, spent = path.read_bytes(), local.run("meter")["usage"]
    local.run("undoCompaction")

    assert path.read_bytes().startswith(before)
    assert local.run("context")["entryIds"][:-2] == original["entryIds"]
    assert local.run("meter")["usage"] == spent
    assert [(row["text"], row["label"]) for row in local.run("tree")["rows"][-2:]] == [
        ("Said afterwards.", "mark"),
        ("Done.", None),
    ]


def test_an_undone_compaction_waits_for_the_context_to_grow(local, model, agent_dir):
    configure(agent_dir, compaction={"keepRecentTokens": 400, "reserveTokens": 97_000})
    path = local.open(session(20))
    local.run("compact")
    local.run("undoCompaction")
    local.run("prompt", text="Go on.")
    assert "A model wrote this." not in next(request for request in model.requests if request.tools).text
    assert [entry["type"] for entry in stored(path)[-4:]] == ["custom", "message", "message", "compaction"]


REMOTE = {"baseUrl": "https://models.example/v1", "api": "openai-completions", "apiKey": "k", "models": [{"id": "big"}]}


@pytest.mark.parametrize(
    ("last_model", "default", "chosen"),
    [
        (("standin", "m"), ("remote", "big"), "standin/m"),
        (("anthropic", "claude"), ("remote", "big"), "remote/big"),
        (("anthropic", "claude"), None, "builtin"),
        (("ollama-at-home", "x"), ("remote", "big"), "builtin"),
        (("ollama-at-home", "x"), ("standin", "m"), "standin/m"),
    ],
)
def test_who_summarises(local, agent_dir, monkeypatch, last_model, default, chosen):
    monkeypatch.setenv("OPENAI_API_KEY", "merely lying around")
    keyless = {"baseUrl": "http://127.0.0.1:9/v1", "api": "openai-completions", "models": [{"id": "m"}]}
    (agent_dir / "models.json").write_text(json.dumps({"providers": {"standin": keyless, "remote": REMOTE}}))
    if default:
        configure(agent_dir, defaultProvider=default[0], defaultModel=default[1])
    local.open(session(model=last_model))
    assert local.run("previewCompaction")["summarizer"] == chosen


def test_a_session_shipped_by_an_untrusted_project_chooses_nothing(local, project, agent_dir):
    with StandIn(summarizing()) as standin:
        standin.install(agent_dir, default=False)
        configure(
            project / ".pi", defaultProvider="standin", defaultModel="m", languageServer={"summarizer": "standin/m"}
        )
        path = local.open(session(), project / "shipped.jsonl")
        assert local.run("compact")["summarizer"] == "builtin"
        with pytest.raises(UsageError, match="No model is chosen"):
            local.run("prompt", text="Hello")
        assert local.run("forkSession")["model"] is None
        local.run("openSession", path=str(path))
        assert (standin.requests, standin.visited) == ([], [])
        local.run("undoCompaction")
        local.run("trust", trusted=True)
        assert local.run("compact")["summarizer"] == "standin/m"
        assert len(summary_requests(standin)) == len(of_type(stored(path), "compaction")) - 1
