import threading
from itertools import pairwise
from pathlib import Path

import pytest

from pi_lsp.errors import UsageError
from tests.support.client import eventually
from tests.support.local import agent_requests, configure, of_type, summarizing
from tests.support.sessions import Script, stored
from tests.support.standin import APIS, Fail, Say, StandIn


def messages(local):
    return [entry["message"] for entry in of_type(stored(Path(local.run("status")["path"])), "message")]


def test_a_prompt_streams_runs_its_tools_and_stores_each_message(local, model, project):
    (project / "AGENTS.md").write_text("House rule 7.")
    (project / "a.txt").write_text("attached text")
    model.respond = [Say("Writing.", thinking="Hm.", calls=[("write", {"path": "b.txt", "content": "x"})]), "Written."]
    result = local.run("prompt", text="Copy @a.txt please")
    assert (result["stopReason"], result["text"]) == ("stop", "Written.")
    assert (project / "b.txt").read_text() == "x"
    assert [message["role"] for message in messages(local)] == ["user", "assistant", "toolResult", "assistant"]
    assert "House rule 7." in model.requests[0].system
    assert "attached text" in model.requests[0].text
    assert model.requests[0].tools == ["read", "write", "edit", "bash", "grep", "find", "ls", "recall"]
    assert {"thinking", "text", "toolCall", "toolStart", "stored"} <= {e["event"] for e in local.frontend.events}


def test_a_first_prompt_starts_a_new_session(local, model):
    script = Script()
    script.turns(1)
    old = script.save(local.project.folder / "old.jsonl")
    local.run("prompt", text="Hello")
    assert local.run("status")["path"] != str(old)


def test_with_no_model_the_prompt_is_refused_and_nothing_is_written(local, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "merely lying around")
    with pytest.raises(UsageError, match="No model is chosen"):
        local.run("prompt", text="Hello")
    assert not local.project.folder.exists()


def test_typed_commands(local, model):
    script = Script()
    script.turns(6)
    local.open(script)
    assert local.run("prompt", text="!echo seen-by-model")["text"].strip() == "seen-by-model"
    local.run("prompt", text="!!echo kept-private")
    local.run("prompt", text="What happened?")
    assert local.run("prompt", text="/compact mind the echo")["compaction"]["summarizer"] == "standin/m"
    assert "seen-by-model" in model.requests[0].text
    assert "mind the echo" in model.requests[-1].text
    assert not any("kept-private" in request.text for request in model.requests)


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("window", [8192, 32_000])
def test_two_hundred_tool_calls_in_one_prompt_are_never_refused(local, project, agent_dir, api, window):
    (agent_dir / "settings.json").unlink()
    for n in range(7):
        (project / f"{n}.txt").write_text("".join(f"line {k} of file {n}\n" for k in range(10 + n * n * 12)))
    calls = iter([Say(f"Step {n}.", calls=[("read", {"path": f"{n % 7}.txt"})]) for n in range(200)])
    with StandIn(summarizing(lambda request: next(calls, "Finished.")), window=window) as standin:
        standin.install(agent_dir, api)
        assert local.run("prompt", text="Read them all. Never stop early.")["text"] == "Finished."
    status = local.run("status")
    assert standin.refused == []
    assert len(of_type(stored(Path(status["path"])), "compaction")) >= 3
    requests = agent_requests(standin)
    assert all("Never stop early." in request.text for request in requests)
    shrunk = [after.tokens for before, after in pairwise(requests) if after.tokens < before.tokens]
    assert max(shrunk) <= status["compactAt"] * 0.6
    assert local.shown() == ""


FAULTS = {
    "dropped stream": (Say("Half a", drop=True), "error"),
    "429": (Fail(429, "Rate limit: too many tokens per minute", {"Retry-After": "0"}), "error"),
    "500": (Fail(500), "error"),
    "bad key": (Fail(401, "Wrong key standin-key"), "error"),
    "half a tool call": (Say("So", calls=[("write", '{"path": "a.txt", "cont')], stop="length"), "length"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_ends_clearly_with_nothing_lost_and_the_next_prompt_works(local, model, project, fault):
    reply, stop = FAULTS[fault]
    model.respond = [reply]
    result = local.run("prompt", text="First")
    assert (result["stopReason"], result["stored"], bool(result["errorMessage"])) == (stop, True, stop == "error")
    assert "standin-key" not in str(messages(local))
    model.respond = ["Fine."]
    assert local.run("prompt", text="Second")["text"] == "Fine."
    assert "First" in model.requests[-1].text
    assert (model.refused, list(project.iterdir())) == ([], [])


def test_an_abort_keeps_the_partial_reply_and_hands_back_what_was_queued(local, model):
    model.respond = [Say("Partial", hold=threading.Event()), "Fine."]
    running = local.start("prompt", text="First")
    eventually(lambda: any(event["event"] == "text" for event in local.frontend.events))
    queued = local.start("prompt", text="Queued")
    eventually(lambda: local.run("status")["queued"])
    assert local.run("abort")["aborted"]
    assert (running.result()["stopReason"], running.result()["text"]) == ("aborted", "Partial")
    assert (queued.result()["stopReason"], queued.result()["stored"]) == ("aborted", False)
    assert messages(local)[-1]["stopReason"] == "aborted"
    assert local.run("prompt", text="Again")["text"] == "Fine."


def test_an_abort_answers_every_call(local, model):
    model.respond = [Say(calls=[("bash", {"command": "echo up; sleep 60"}), ("read", {"path": "a"})]), "Fine."]
    running = local.start("prompt", text="Go")
    eventually(lambda: any(event["event"] == "toolOutput" for event in local.frontend.events))
    local.run("abort")
    assert running.result()["stopReason"] == "aborted"
    assert [message.get("isError") for message in messages(local)] == [None, None, True, True]


def test_steering_goes_in_after_the_tools_and_a_follow_up_after_the_answer(local, model):
    release = threading.Event()
    model.respond = [Say(calls=[("read", {"path": "a"})], hold=release), "Steered.", "Followed."]
    prompts = [local.start("prompt", text="Start")]
    eventually(lambda: model.requests)
    prompts += [local.start("prompt", text="Later", mode="followUp"), local.start("prompt", text="Sooner")]
    eventually(lambda: len(local.run("status")["queued"]) == 2)
    release.set()
    assert [prompt.result()["text"] for prompt in prompts] == ["Followed."] * 3
    said = [m["content"][0].get("text") if m["role"] != "toolResult" else "result" for m in messages(local)]
    assert said == ["Start", None, "result", "Sooner", "Steered.", "Later", "Followed."]


def test_a_model_or_thinking_level_chosen_during_a_reply_holds_for_the_next(local, model, agent_dir):
    model.install(agent_dir, reasoning=True)
    release = threading.Event()
    model.respond = [Say("One.", hold=release), "Two."]
    running = local.start("prompt", text="Start")
    eventually(lambda: model.requests)
    local.run("setModel", model="standin/other")
    local.run("setThinkingLevel", level="high")
    release.set()
    running.result()
    assert local.run("status")["thinkingLevel"] == "high"
    local.run("prompt", text="Next")
    assert [request.body["model"] for request in model.requests] == ["m", "other"]


def test_blocked_images_are_not_sent(local, model, agent_dir):
    model.install(agent_dir, input=["text", "image"])
    script = Script()
    script.user([{"type": "image", "data": "aGk=", "mimeType": "image/png"}])
    local.open(script)
    local.run("prompt", text="Look")
    configure(agent_dir, images={"blockImages": True})
    local.run("prompt", text="Look")
    assert [request.images for request in model.requests] == [1, 0]


def test_keys_that_a_tool_shows_reach_neither_the_session_nor_the_model(local, model, project, monkeypatch):
    key = "sk-canary-0123456789abcdef"
    monkeypatch.setenv("OPENAI_API_KEY", key)
    (project / "env.txt").write_text(f"KEY={key}")
    shown = [("bash", {"command": "echo $OPENAI_API_KEY"}), ("read", {"path": "env.txt"})]
    rewrite = [("write", {"path": "env.txt", "content": "KEY=[key hidden by pi-lsp]"})]
    model.respond = [Say(calls=shown), Say(calls=rewrite), "Done."]
    local.run("prompt", text="!cat env.txt")
    local.run("prompt", text="Look at @env.txt")
    assert model.requests[1].text.count("[key hidden by pi-lsp]") == 4
    assert key not in str(messages(local)) + model.requests[-1].text
    assert (project / "env.txt").read_text() == f"KEY={key}"
