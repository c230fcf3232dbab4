"""Real Pi as the way to a provider, and as the other reader of our signatures."""

import asyncio
import json
import subprocess
import threading

import psutil
import pytest

from pi_lsp.models.client import Models
from pi_lsp.session.messages import normalize, text_of
from tests.models.asking import READ, ask, declare, failure, results, user
from tests.support.places import path_with_rigs
from tests.support.standin import APIS, Fail, Say, StandIn
from tests.support.standin_apis import SIGNATURE

pytestmark = pytest.mark.anyio

REF = "anthropic/claude-haiku-4-5"


@pytest.fixture
def standin(agent_dir, monkeypatch):
    """Anthropic at the stand-in's address, with a credential that only Pi uses."""
    monkeypatch.setenv("PATH", path_with_rigs())
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "token-for-pi")
    with StandIn() as standin:
        declare(agent_dir, anthropic={"baseUrl": standin.url})
        yield standin


@pytest.fixture
async def models(agent_dir):
    models = Models(agent_dir)
    yield models
    await models.aclose()


async def test_a_summary_comes_through_pi_and_leaves_no_trace(models, standin, agent_dir, project, monkeypatch):
    for path in (project / "AGENTS.md", agent_dir / "AGENTS.md", agent_dir / "APPEND_SYSTEM.md"):
        path.write_text("UNWANTED")
    monkeypatch.chdir(project)
    standin.respond = [Say("The 摘要\u2028.", prompt_tokens=900, cached=100)]
    text, deltas = "/help " + "长 text\n" * 40_000 + "end", []
    message = await ask(models, user(text), ref=REF, on_delta=lambda kind, delta: deltas.append(delta))

    assert (await models.get(*REF.split("/"))).backend == "pi"
    assert text_of(message) == "".join(deltas) == "The 摘要\u2028."
    assert (message["stopReason"], message["usage"]["input"], message["usage"]["cacheRead"]) == (
        "stop",
        800,
        100,
    )
    assert message["usage"]["cost"]["total"] > 0
    (request,) = standin.requests
    assert request.system.startswith("Be brief.") and text in request.text and request.tools == []
    assert request.body["model"] == "claude-haiku-4-5"
    assert "UNWANTED" not in request.text and str(project) not in request.text
    assert not list(agent_dir.rglob("*.jsonl"))


async def test_a_full_window_costs_no_second_request(models, standin):
    standin.respond = [Say("Cut", stop="length", prompt_tokens=199_000)]
    assert (await ask(models, ref=REF))["stopReason"] == "length"
    assert len(standin.requests) == 1


async def test_pis_failures_are_told_apart(models, standin):
    standin.respond = [Fail(401, "invalid x-api-key")]
    error = await failure(models, ref=REF)
    assert error.failure == "auth" and "/login" in str(error)
    standin.window = 1000
    error = await failure(models, user("word " * 2000), ref=REF)
    assert (error.failure, error.window) == ("overflow", 1000)


async def test_pi_retries_from_an_empty_reply(models, standin, agent_dir):
    (agent_dir / "settings.json").write_text(json.dumps({"retry": {"baseDelayMs": 1}}))
    standin.respond, notices = [Say("Lost", drop=True), "Whole."], []
    assert text_of(await ask(models, ref=REF, on_retry=notices.append)) == "Whole."
    assert len(notices) == 1


async def test_cancelling_ends_pi(models, standin):
    standin.respond, heard = [Say("So far", hold=threading.Event())], asyncio.Event()
    before = set(psutil.Process().children(recursive=True))
    task = asyncio.create_task(ask(models, ref=REF, on_delta=lambda *delta: heard.set()))
    await heard.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert standin.requests[0].hung_up.wait(30)
    assert set(psutil.Process().children(recursive=True)) <= before


@pytest.mark.parametrize("api", APIS)
async def test_each_program_replays_the_others_thinking(models, standin, agent_dir, project, api):
    standin.install(agent_dir, api, reasoning=True)
    standin.respond = [Say("Looking.", [("read", {"path": "a.txt"})], thinking="One file."), "Done."]
    ours = await ask(models, tools=[READ], thinking="medium")
    session = project / "session.jsonl"
    stamp = {"timestamp": "2026-01-01T00:00:00.000Z"}
    lines = [{"type": "session", "version": 3, "id": "s", "cwd": str(project), **stamp}]
    for n, message in enumerate([user("Hello"), ours, *results(ours)]):
        parent = f"{n - 1:08}" if n else None
        lines.append({"type": "message", "id": f"{n:08}", "parentId": parent, "message": message, **stamp})
    session.write_text("".join(json.dumps(line) + "\n" for line in lines))

    standin.respond = list(standin.respond)
    command = ["pi", "--print", "--thinking", "medium", "--session", str(session)]
    subprocess.run(command, input=b"Again", cwd=project, check=True, capture_output=True)
    by_pi = standin.requests[-1]
    stored = [json.loads(line).get("message") for line in session.read_text().splitlines()]
    messages = [normalize(it) for it in stored if it and it["role"] != "system"]
    await ask(models, *messages[:-1], tools=[READ], thinking="medium")
    by_us = standin.requests[-1]

    assert not standin.refused
    for request in (by_pi, by_us):
        assert request.text.count("One file.") == 2
        assert json.dumps(request.body).count(SIGNATURE) == (0 if api == "openai-completions" else 2)
    ours, pis = ([turn.calls for turn in request.turns if turn.calls] for request in (by_us, by_pi))
    assert ours == pis
