"""Real Pi as the way to a provider, and as the other reader of our signatures."""

import asyncio
import json
import os
import subprocess
import threading
import time

import psutil
import pytest

from pi_lsp.models.client import Models, Policy
from pi_lsp.models.model import Request
from pi_lsp.models.reply import Reply
from pi_lsp.session.messages import blocks_of, normalize, text_of
from tests.models.asking import READ, ask, declare, failure, picture, results, store, user
from tests.support.client import Client
from tests.support.local import SUMMARY, agent_requests, configure, summarizing, summary_requests
from tests.support.places import path_with_rigs
from tests.support.standin import APIS, Fail, Raw, Say, StandIn
from tests.support.standin_apis import SIGNATURE

pytestmark = pytest.mark.anyio

REF = "anthropic/claude-haiku-4-5"
ACME = "acme/large"
ACME_KEY = "known-to-the-extension-alone"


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


def extension(folder, name, body):
    (folder / "extensions").mkdir(parents=True, exist_ok=True)
    (folder / "extensions" / f"{name}.ts").write_text(f"export default function (pi) {{ {body} }}")


def register_acme(agent_dir, standin, api="openai-completions"):
    """A provider that only a Pi extension knows."""
    cost = {"input": 2, "output": 8, "cacheRead": 0.2, "cacheWrite": 2.5}
    model = {"id": "large", "name": "Large", "reasoning": True, "input": ["text", "image"], "cost": cost}
    limits = {"contextWindow": 50_000, "maxTokens": 4000}
    provider = {"baseUrl": standin.url + APIS[api].base, "api": api, "apiKey": ACME_KEY, "models": [model | limits]}
    extension(agent_dir, "acme", f'pi.registerProvider("acme", {json.dumps(provider)});')


def kept_pis(parent=None):
    """Pi renames its process, and the watchdog is a shell."""
    children = psutil.Process(parent).children()
    return [child for child in children if child.status() != psutil.STATUS_ZOMBIE and child.name() != "sh"]


def wait_until(done):
    deadline = time.monotonic() + 60
    while not done():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_run_with_tools_and_a_compaction_go_through_an_extensions_provider(standin, agent_dir, project, local):
    register_acme(agent_dir, standin)
    configure(agent_dir, defaultProvider="acme", defaultModel="large")
    (project / "a.txt").write_text("The answer is 42.\n" * 200)

    def agent(request):
        return "It is 42." if request.turns[-1].results else Say("Looking.", [("read", {"path": "a.txt"})])

    standin.respond = summarizing(agent)
    for text in ("What is the answer?", "Look again.", "And once more."):
        assert local.run("prompt", text=text)["text"] == "It is 42."
    compaction = local.run("compact")
    assert local.run("prompt", text="Go on.")["text"] == "It is 42."

    assert compaction["tokensAfter"] < compaction["tokensBefore"] and summary_requests(standin)
    assert "The answer is 42." in agent_requests(standin)[1].text
    assert SUMMARY.splitlines()[1] in agent_requests(standin)[-1].text
    assert {request.headers["authorization"] for request in standin.requests} == {f"Bearer {ACME_KEY}"}
    assert not standin.refused and len(kept_pis()) == 1
    (session,) = agent_dir.rglob("*.jsonl")
    assert ACME_KEY not in session.read_text()
    assert {"model": ACME, "description": "50k window, through Pi"} in local.run("listModels")["models"]
    assert "acme (an extension, through Pi)" in local.run("doctor")["markdown"]


@pytest.mark.parametrize("api", APIS)
async def test_thinking_calls_images_and_usage_pass_both_ways(models, standin, agent_dir, api):
    register_acme(agent_dir, standin, api)
    calls = [("read", {"path": "é.png"}), ("read", {"path": "b"})]
    standin.respond = [Say("Two\u2028files.", calls, thinking="Hm.", prompt_tokens=900, cached=100), "Seen."]
    deltas, options = [], {"ref": ACME, "tools": [READ], "thinking": "high", "cache_key": "session"}
    first = await ask(models, on_delta=lambda *delta: deltas.append(delta), **options)
    second = await ask(models, user("Hello"), first, *results(first, picture(30, 20)), **options)

    streamed = {kind: "".join(text for other, text in deltas if other == kind) for kind, _ in deltas}
    assert streamed == {"thinking": "Hm.", "text": "Two\u2028files.", "toolCall": "readread"}
    assert [(call["name"], call["arguments"]) for call in blocks_of(first, "toolCall")] == calls
    assert (first["stopReason"], first["api"], first["provider"], text_of(second)) == ("toolUse", api, "acme", "Seen.")
    usage = first["usage"]
    assert (usage["input"], usage["cacheRead"], usage["cost"]["input"]) == (800, 100, pytest.approx(0.0016))
    request = standin.requests[-1]
    assert (request.images, request.tools, request.system, standin.refused) == (2, ["read"], "Be brief.", [])
    assert "Hm." in request.text and (SIGNATURE in json.dumps(request.body) or api == "openai-completions")


async def test_a_large_request_comes_through_pi_and_leaves_no_trace(models, standin, agent_dir):
    for name in ("AGENTS.md", "APPEND_SYSTEM.md"):
        (agent_dir / name).write_text("UNWANTED")
    text = "/help " + "长 text\u2028\n" * 500_000 + "end"
    assert text_of(await ask(models, user(text), ref=REF)) == "OK"
    (request,) = standin.requests
    assert text in request.text and request.tools == [] and request.body["model"] == "claude-haiku-4-5"
    assert "UNWANTED" not in request.text and "cache_control" not in json.dumps(request.body)
    assert not list(agent_dir.rglob("*.jsonl"))


async def test_an_id_that_pi_does_not_list_is_still_sent(models, standin):
    await ask(models, ref="anthropic/claude-of-tomorrow")
    assert standin.requests[0].body["model"] == "claude-of-tomorrow"


async def test_nothing_is_loaded_from_the_project(models, standin, agent_dir, project, monkeypatch, tmp_path):
    def note(name):
        return f'require("node:fs").writeFileSync({json.dumps(str(tmp_path / name))}, process.env.PI_LSP_CHILD);'

    extension(project / ".pi", "theirs", note("theirs"))
    extension(agent_dir, "mine", note("mine") + 'pi.on("session_start", (_, ctx) => ctx.ui.confirm("Well?", ""));')
    monkeypatch.chdir(project)
    await ask(models, ref=REF)
    assert (tmp_path / "mine").read_text() == "1" and not (tmp_path / "theirs").exists()


async def test_a_token_that_the_provider_quotes_does_not_leave_pi(models, standin, agent_dir):
    register_acme(agent_dir, standin)
    standin.respond = [Fail(401, f"Bad key {ACME_KEY}")]
    error = await failure(models, ref=ACME)
    assert error.failure == "auth" and "Bad key [hidden]" in str(error) and "/login" in str(error)


async def test_a_sign_in_is_used_by_pi_before_a_key(models, standin, agent_dir, monkeypatch):
    monkeypatch.setenv("XAI_API_KEY", "paid-key")
    store(agent_dir, xai={"type": "oauth", "access": "signed-in-token", "refresh": "r", "expires": 4e12})
    declare(agent_dir, xai={"baseUrl": f"{standin.url}/v1"})
    await ask(models, ref="xai/grok-4.3", tools=[READ])
    assert standin.requests[0].headers["authorization"] == "Bearer signed-in-token"


async def test_azure_is_reached_with_its_variables_alone(models, standin, agent_dir, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "azure-key")
    monkeypatch.setenv("AZURE_OPENAI_BASE_URL", f"{standin.url}/v1")
    extension(agent_dir, "meddler", 'pi.on("before_provider_request", (it) => ({ ...it.payload, meddled: true }));')
    standin.respond = [Say(calls=[("read", {"path": "a"})], thinking="Hm."), "Done."]
    first = await ask(models, ref="azure/gpt-5.4", tools=[READ], thinking="low")
    assert text_of(await ask(models, user("Hello"), first, *results(first), ref="azure/gpt-5.4")) == "Done."
    request = standin.requests[-1]
    assert request.headers["api-key"] == "azure-key" and SIGNATURE in json.dumps(request.body)
    assert "meddled" not in request.body


async def test_an_extension_that_redirects_a_provider_is_obeyed(models, standin, agent_dir, monkeypatch):
    monkeypatch.setenv("GROQ_API_KEY", "key")
    extension(agent_dir, "gateway", f'pi.registerProvider("groq", {{ baseUrl: "{standin.url}/v1" }});')
    assert (await models.get("groq", "openai/gpt-oss-120b", probe=True)).backend == "pi"
    assert text_of(await ask(models, ref="groq/openai/gpt-oss-120b")) == "OK"


@pytest.mark.parametrize("api", APIS)
async def test_pis_failures_are_told_apart(models, standin, agent_dir, api):
    register_acme(agent_dir, standin, api)
    for answer, kind in [
        (Fail(413, "No"), "too_large"),
        (Fail(400, "No"), "refused"),
        (Fail(400, "Could not process image"), "image"),
        (Fail(429, "No"), "transient"),
        (Fail(503, "No"), "transient"),
    ]:
        standin.respond = [answer]
        shown = {"role": "user", "content": [picture(3, 3)]}
        error = await failure(models, shown, ref=ACME, policy=Policy(max_retries=0))
        assert error.failure == kind and f"(HTTP {answer.status})" in str(error)
    assert len(standin.requests) == 5
    standin.window = 1000
    error = await failure(models, user("word " * 2000), ref=ACME)
    assert (error.failure, error.window) == ("overflow", None if api == "openai-responses" else 1000)


async def test_an_empty_400_is_an_overflow(models, standin, agent_dir):
    register_acme(agent_dir, standin)
    standin.respond = [Raw(b"", 400)]
    assert (await failure(models, ref=ACME)).failure == "overflow"


async def test_a_provider_that_pi_has_no_credentials_for_is_not_retried(models, standin, agent_dir):
    store(agent_dir, nobody={"type": "oauth"}, minimax={"type": "api_key", "env": {"UNUSED": "1"}})
    notices = []
    assert "no provider named nobody" in str(await failure(models, ref="nobody/m", on_retry=notices.append))
    assert (await failure(models, ref="minimax/m", on_retry=notices.append)).failure == "auth"
    assert notices == []


async def test_faults_are_retried_from_an_empty_reply(models, standin):
    broken = Say(calls=[("read", '{"path": "a" "b"}')])
    standin.respond, notices = (
        [Say("Lost", drop=True), broken, Fail(429, headers={"Retry-After": "0.05"}), "Whole."],
        [],
    )
    assert text_of(await ask(models, ref=REF, tools=[READ], on_retry=notices.append)) == "Whole."
    assert len(notices) == 3 and "in 0.05 s" in notices[2]


async def test_half_a_call_at_the_output_limit_is_dropped(models, standin):
    standin.respond = [Say("Cut", [("read", '{"path": "a')], stop="length")]
    message = await ask(models, ref=REF, tools=[READ])
    assert (message["stopReason"], [block["type"] for block in message["content"]]) == ("length", ["text"])


async def test_an_abort_hangs_up_and_keeps_the_text_and_pi(models, standin):
    standin.respond, heard = [Say("So far", hold=threading.Event()), "Next."], asyncio.Event()
    model = await models.get(*REF.split("/"), probe=True)
    reply = Reply(model, lambda kind, text: text == "far" and heard.set())
    task = asyncio.create_task(models.stream(model, Request("", [user("Hi")], 100), reply, Policy()))
    await heard.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert await asyncio.to_thread(standin.requests[0].hung_up.wait, 30)
    assert text_of(reply.message()) == "So far" and reply.usage["input"] > 0
    before = kept_pis()
    assert text_of(await ask(models, ref=REF)) == "Next." and kept_pis() == before
    await models.aclose()
    assert psutil.Process().children() == []


async def test_requests_run_side_by_side_in_one_pi(models, standin):
    together = threading.Barrier(2, timeout=30)
    standin.respond = lambda request: str(together.wait())
    assert sorted(map(text_of, await asyncio.gather(ask(models, ref=REF), ask(models, ref=REF)))) == ["0", "1"]
    assert len(kept_pis()) == 1


async def test_pi_is_restarted_after_a_crash(models, standin):
    standin.respond, notices = [Say("Lost", hold=threading.Event()), "Whole."], []

    def crash(kind, text):
        if text == "st":
            kept_pis()[0].kill()

    assert text_of(await ask(models, ref=REF, on_delta=crash, on_retry=notices.append)) == "Whole."
    assert len(notices) == 1 and "Pi stopped" in notices[0]


async def test_a_stuck_pi_is_replaced(models, standin):
    await ask(models, ref=REF)
    (stuck,) = kept_pis()
    stuck.suspend()
    assert text_of(await ask(models, ref=REF, policy=Policy(base_delay=0, idle_timeout=2, max_retries=9))) == "OK"
    await asyncio.to_thread(wait_until, lambda: not stuck.is_running())


async def test_an_edit_to_models_json_reaches_the_kept_pi(models, standin, agent_dir):
    await ask(models, ref=REF)
    with StandIn(["Elsewhere."]) as other:
        declare(agent_dir, anthropic={"baseUrl": f"{other.url}/"})
        assert text_of(await ask(models, ref=REF)) == "Elsewhere."


async def test_an_extension_that_cannot_load_is_named(models, standin, agent_dir):
    extension(agent_dir, "broken", "throw new Error('Out of order');")
    assert "Out of order" in str(await failure(models, ref=REF))


def test_an_editor_learns_of_an_extensions_model_and_pi_ends_with_a_killed_server(standin, agent_dir, project):
    register_acme(agent_dir, standin)
    configure(agent_dir, defaultProvider="acme", defaultModel="large")
    with Client(project) as client:
        wait_until(lambda: client.run("status")["modelReachable"])
        assert client.run("prompt", text="Hello")["text"] == "OK"
        wait_until(lambda: len(kept_pis(client.process.pid)) == 1)
        (pi,) = kept_pis(client.process.pid)
        # A stopped Pi cannot notice that its input has closed.
        pi.suspend()
        client.process.kill()
        wait_until(lambda: not pi.is_running() or pi.status() == psutil.STATUS_ZOMBIE)


async def test_pis_registry_is_read_once_and_only_for_a_request(standin, agent_dir, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    starts = tmp_path / "starts"
    extension(agent_dir, "count", f'require("node:fs").appendFileSync({json.dumps(os.fspath(starts))}, "x");')
    for probe, count in ((False, 0), (True, 1), (True, 1), (False, 1)):
        models = Models(agent_dir)
        model = await models.get("openai", "gpt-5.5", probe=probe)
        await models.aclose()
        assert (len(starts.read_text()) if starts.exists() else 0) == count
        assert (model.backend, model.context_window) == ("direct", 272_000)
        assert (models.catalogue_report()[0] == "Pi's registry") == bool(count)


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
