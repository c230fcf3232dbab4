"""Our wire formats against a real llama-server."""

import pytest

from pi_lsp.models.client import Models
from pi_lsp.session.messages import blocks_of, text_of
from tests.models.asking import READ, ask, failure, results, user
from tests.support.llama import LLAMA_APIS, llama_server

pytestmark = [pytest.mark.anyio, pytest.mark.timeout(900)]

REF = "llama/smol"


@pytest.fixture(scope="module")
def llama():
    with llama_server() as llama:
        yield llama


@pytest.fixture(params=LLAMA_APIS)
async def models(request, llama, agent_dir):
    llama.install(agent_dir, request.param)
    models = Models(agent_dir)
    yield models
    await models.aclose()


async def test_the_server_states_its_window_and_slots(models, llama):
    model = await models.get("llama", "smol", probe=True)
    assert (model.context_window, model.window_source, model.serial) == (llama.window, "server", True)


async def test_a_reply_streams_and_cached_tokens_count_once(models):
    deltas, retries, question = [], [], user("What is the capital of France?")
    first = await ask(models, question, ref=REF, on_delta=lambda kind, text: deltas.append(text))
    again = await ask(models, question, ref=REF, on_retry=retries.append)
    assert "Paris" in text_of(first) == "".join(deltas) and len(deltas) > 1
    assert (first["stopReason"], retries) == ("stop", [])
    prompts = {reply["usage"]["input"] + reply["usage"]["cacheRead"] for reply in (first, again)}
    assert len(prompts) == 1 and again["usage"]["cacheRead"] > 0


async def test_a_tool_call_and_its_result(models):
    order = user("Read the file a.txt")
    called = await ask(models, order, ref=REF, tools=[READ], system="")
    assert called["stopReason"] == "toolUse"
    call = blocks_of(called, "toolCall")[0]
    assert (call["name"], call["arguments"]) == ("read", {"path": "a.txt"})
    after = await ask(models, order, called, *results(called), ref=REF, tools=[READ], system="", max_tokens=20)
    assert after["usage"]["totalTokens"] > called["usage"]["totalTokens"]

    limit = called["usage"]["output"] - 12
    cut = await ask(models, order, ref=REF, tools=[READ], system="", max_tokens=limit)
    assert (cut["stopReason"], blocks_of(cut, "toolCall")) == ("length", [])


async def test_a_real_overflow_teaches_the_window(models, llama):
    error = await failure(models, user("word " * 3000), ref=REF)
    assert (error.failure, error.window) == ("overflow", llama.window)
    assert (await models.get("llama", "smol")).window_source == "error"
    assert text_of(await ask(models, ref=REF, max_tokens=5))
