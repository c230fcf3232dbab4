import pytest

from tests.support.local import SUMMARY, agent_requests, configure, of_type, summarizing, summary_requests
from tests.support.sessions import Script, stored, usage
from tests.support.standin import Fail, Say

IMAGE = {"type": "image", "data": "aGk=", "mimeType": "image/png"}


def talk(script, turns):
    for n in range(turns):
        script.user(f"Question {n}")
        script.assistant(" ".join(f"answer{n}x{k}" for k in range(100)))
    return script


def small(model, agent_dir, window=8192, declared=None):
    (agent_dir / "settings.json").unlink()
    model.window = window
    model.install(agent_dir, window=declared)


def assert_headroom(local, model):
    assert agent_requests(model)[-1].tokens <= local.run("status")["compactAt"] * 0.6


@pytest.mark.parametrize("declared", [8192, 200_000])
@pytest.mark.parametrize("command", ["compact", "navigate"])
def test_a_span_larger_than_the_summarisers_window_goes_in_pieces(local, model, agent_dir, declared, command):
    small(model, agent_dir, declared=declared)
    script = talk(Script(), 120)
    script.assistant("one long reply " * 3000 + "ITS END")
    talk(script, 80)
    local.open(script)
    local.run(command, **({"targetId": "00000002", "summarize": True} if command == "navigate" else {}))
    read = [request.text for request in model.requests if request not in model.refused]
    assert all(any(f"answer{n}x99" in text for text in read) for n in range(1, 120))
    assert any("ITS END" in text for text in read)
    assert "A model wrote this." in read[-1]
    assert len(model.refused) <= (0 if declared == 8192 else 2)


def test_a_result_larger_than_the_window_is_trimmed_and_stays_in_reach(local, model, agent_dir):
    small(model, agent_dir)
    script = talk(Script(), 2)
    huge = script.tool("bash", "START " + "x y z\n" * 20_000 + "NEEDLE\n" + "x y z\n" * 20_000 + "END", command="dump")
    path = local.open(script)
    original = local.run("context")
    assert local.run("prompt", text="Go on.")["stopReason"] == "stop"
    assert model.refused == []
    assert all(part in model.requests[-1].text for part in ("START", "END", f"recall entry {huge}"))
    assert_headroom(local, model)
    assert [entry["targetId"] for entry in of_type(stored(path), "context_edit")] == [huge]
    assert local.run("recall", query="needle")["hits"][0]["entryId"] == huge
    local.run("undoCompaction")
    assert local.run("context")["tokens"] >= original["tokens"]


@pytest.mark.parametrize("kind", ["prompt", "command", "arguments", "many results"])
def test_nothing_is_too_large_to_go_on_from(local, model, agent_dir, kind):
    small(model, agent_dir)
    script, bulk = Script(), "word " * 30_000
    if kind == "command":
        script.bash("dump", bulk)
    elif kind == "arguments":
        script.user("Write it.")
        script.tool("write", path="a", content=bulk)
    elif kind == "many results":
        calls = [{"type": "toolCall", "id": f"c{n}", "name": "read", "arguments": {"path": "a"}} for n in range(300)]
        script.user("Read them.")
        script.assistant(calls, stop="toolUse")
        for call in calls:
            script.result(call, bulk[:300])
    local.open(script)
    assert local.run("prompt", text=f"ASK {bulk} NOW" if kind == "prompt" else "ASK NOW")["stopReason"] == "stop"
    assert model.refused == []
    assert "ASK" in model.requests[-1].text
    assert_headroom(local, model)


def test_old_images_leave_when_the_request_is_too_many_bytes(local, model, agent_dir):
    model.install(agent_dir, input=["text", "image"])
    model.respond = lambda request: Fail(413, "Request too large") if request.images > 1 else "Seen."
    script = Script()
    for _ in range(4):
        script.user([IMAGE])
        script.assistant("Noted.")
    local.open(script)
    assert local.run("prompt", text="And now?")["text"] == "Seen."
    assert [request.images for request in model.requests] == [4, 1]


def test_an_overflow_teaches_the_real_window_and_is_retried_once(local, model, agent_dir):
    small(model, agent_dir, 16_000, declared=200_000)
    path = local.open(talk(Script(), 80))
    assert local.run("prompt", text="THE REQUEST")["stopReason"] == "stop"
    attempt, omission, compaction, reply = stored(path)[-4:]
    assert (attempt["message"]["stopReason"], omission["targetId"]) == ("error", attempt["id"])
    assert (omission["replacement"], compaction["type"], reply["type"]) == (None, "compaction", "message")
    assert (local.run("status")["contextWindow"], len(model.refused)) == (16_000, 1)
    assert "THE REQUEST" in model.requests[-1].text
    assert_headroom(local, model)


@pytest.mark.parametrize("reply", [Fail(400, "Your input exceeds the context window"), Say("Cut", stop="length")])
def test_recovery_never_loops(local, model, reply):
    model.respond = summarizing(lambda request: reply)
    path = local.open(talk(Script(), 10))
    assert local.run("prompt", text="Go")["stopReason"] in ("error", "length")
    assert (len(agent_requests(model)), len(of_type(stored(path), "compaction"))) == (2, 1)


def test_a_reply_that_used_its_whole_output_limit_is_not_retried(local, model, agent_dir):
    model.install(agent_dir, maxTokens=100)
    model.respond = [Say("word " * 80, stop="length")]
    local.open(talk(Script(), 10))
    assert local.run("prompt", text="Go")["stopReason"] == "length"
    assert len(model.requests) == 1


def test_with_compaction_off_nothing_is_automatic_but_the_user_can_still_ask(local, model, agent_dir):
    small(model, agent_dir)
    configure(agent_dir, compaction={"enabled": False})
    local.open(talk(Script(), 60))
    assert local.run("prompt", text="Go")["stopReason"] == "error"
    assert summary_requests(model) == []
    local.run("compact")
    assert local.run("prompt", text="Go")["stopReason"] == "stop"


def test_a_system_prompt_that_leaves_no_headroom_does_not_compact_at_every_step(local, model, agent_dir, project):
    small(model, agent_dir, 16_000)
    (project / "AGENTS.md").write_text("A rule of the house. " * 2300)
    steps = iter([Say("Looking. " * 10, calls=[("read", {"path": "none"})])] * 30)
    model.respond = summarizing(lambda request: next(steps, "Finished."))
    path = local.open(talk(Script(), 3))
    assert local.run("prompt", text="Go")["text"] == "Finished."
    assert len(of_type(stored(path), "compaction")) <= 3


@pytest.mark.parametrize("split", [False, True])
def test_a_failing_summariser_does_not_end_the_run(local, model, agent_dir, split):
    small(model, agent_dir)
    model.respond = summarizing(summary=Fail(400, "no summaries today"))
    script = talk(Script(), 40)
    for _ in range(20 * split):
        script.tool("bash", "word " * 200, command="step")
    path = local.open(script)
    assert local.run("prompt", text="Go")["stopReason"] == "stop"
    assert of_type(stored(path), "compaction")[0]["summarizer"] == "builtin"
    assert "no summaries today" in local.shown()


def test_a_long_winded_summariser_still_leaves_headroom(local, model, agent_dir):
    small(model, agent_dir)
    model.respond = summarizing(summary=SUMMARY + "\n## Critical Context\n" + "- a remark\n" * 3000)
    local.open(talk(Script(), 24))
    local.run("prompt", text="Go")
    assert "1. Go on." in model.requests[-1].text
    assert_headroom(local, model)


def test_thousands_of_paths_are_bounded_in_the_text_and_whole_in_the_details(local):
    script = Script()
    script.tool("edit", path="oldest/changed.py")
    for n in range(3000):
        script.tool("read", path=f"some/folder/file{n}.py")
    local.open(talk(script, 3))
    result = local.run("compact")
    assert len(result["details"]["readFiles"]) == 3000
    shown = [name in result["summary"] for name in ("oldest/changed.py\n", "file2999.py", "file5.py")]
    assert (shown, len(result["summary"]) < 15_000) == ([True, True, False], True)


def test_a_context_with_orphans_is_repaired_in_the_request(local, model):
    script = Script()
    script.result({"id": "gone", "name": "read"}, "an orphan")
    script.user("Go")
    call = script.call("bash", command="x")
    script.bash("ls", "slipped in")
    script.result(call, "the real result")
    script.call("read", path="unanswered")
    local.open(script)
    assert local.run("prompt", text="Go on")["stopReason"] == "stop"
    assert "the real result" in model.requests[0].text


def test_usage_from_before_a_compaction_triggers_nothing(local, model):
    script = talk(Script(), 3)
    script.compaction(script.assistant("Kept.", billed=usage(99_000, 10)))
    local.open(script)
    local.run("prompt", text="Go")
    assert summary_requests(model) == []


def test_a_rate_limit_that_mentions_tokens_is_only_retried(local, model):
    model.respond = [Fail(429, "Too many tokens: limit 30000, requested 41000"), "Fine."]
    local.open(talk(Script(), 10))
    assert local.run("prompt", text="Go")["text"] == "Fine."
    assert summary_requests(model) == []


def test_a_long_prompt_that_fits_is_sent_whole_and_one_that_cannot_is_cut_with_a_warning(local, model, agent_dir):
    small(model, agent_dir, 64_000)
    local.open(talk(Script(), 80))
    prompt = "word " * 12_000 + "THE MIDDLE " + "word " * 12_000
    local.run("prompt", text=prompt)
    assert (prompt in agent_requests(model)[-1].text, local.shown()) == (True, "")
    local.run("prompt", text=prompt * 3)
    assert ("too long" in local.shown(), model.refused) == (True, [])


def test_a_summary_that_is_itself_too_large_is_summarised_again(local, model, agent_dir):
    small(model, agent_dir)
    script = talk(Script(), 2)
    script.compaction(script.user("Kept."), "## Goal\n" + "A remark from a larger model.\n" * 2000)
    local.open(script)
    assert local.run("prompt", text="Go on.")["stopReason"] == "stop"
    assert "Kept." in model.requests[-1].text
    assert_headroom(local, model)
