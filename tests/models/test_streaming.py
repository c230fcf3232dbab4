"""What holds for every API."""

import asyncio
import json
import threading

import pytest

from pi_lsp.models.client import Policy
from pi_lsp.models.model import ProviderError, Request
from pi_lsp.models.reply import Reply
from pi_lsp.session.messages import blocks_of, normalize, text_block, text_of, user_message
from tests.models.asking import PICTURE, READ, ask, failure, results, user
from tests.support.standin import APIS, Fail, Say
from tests.support.standin_apis import SIGNATURE

pytestmark = pytest.mark.anyio

TWO_CALLS = [("read", {"path": "a.txt"}), ("read", {"path": "二.txt"})]
HALF_A_CALL = [("read", '{"path": "a.t')]


async def test_a_reply_streams_and_becomes_a_pi_message(models, standin, api):
    standin.respond = [Say("Looking.", TWO_CALLS, thinking="Two files.", prompt_tokens=100, cached=60)]
    deltas = []
    message = await ask(models, tools=[READ], on_delta=lambda *delta: deltas.append(delta))

    assert deltas == [
        *[("thinking", "Two f"), ("thinking", "iles."), ("text", "Look"), ("text", "ing.")],
        *[("toolCall", "read")] * 2,
    ]
    assert [block["type"] for block in message["content"]] == ["thinking", "text", "toolCall", "toolCall"]
    assert [(call["name"], call["arguments"]) for call in blocks_of(message, "toolCall")] == TWO_CALLS
    assert [message[key] for key in ("api", "provider", "model", "stopReason")] == [
        api,
        "standin",
        "m",
        "toolUse",
    ]
    assert [message["usage"][key] for key in ("input", "cacheRead", "output", "totalTokens")] == [
        40,
        60,
        15,
        115,
    ]
    assert message == normalize(json.loads(json.dumps(message)))
    assert (standin.requests[0].system, standin.requests[0].tools) == ("Be brief.", ["read"])


async def test_thinking_goes_back_only_to_its_own_model(models, standin, agent_dir, api):
    standin.respond = [Say("Looking.", TWO_CALLS, thinking="Two files."), "Done."]
    first = await ask(models, tools=[READ])
    for other in APIS:
        standin.install(agent_dir, other, reasoning=True)
        await ask(models, user("Hello"), first, *results(first), tools=[READ])
        sent = standin.requests[-1]
        assert ("Two files." in sent.text) == (other == api)
        assert (SIGNATURE in json.dumps(sent.body)) == (other == api != "openai-completions")
        assert "Looking." in sent.text and sent.text.count("contents") == 2
    assert not standin.refused


async def test_foreign_and_repeated_call_ids_become_distinct_and_stay_the_same(models, standin, api):
    call = {"type": "toolCall", "id": "call:0|" + "x+/=" * 100, "name": "read", "arguments": {}}
    turn = normalize({"role": "assistant", "provider": "other", "content": [call, dict(call)]})
    for _ in range(2):
        await ask(models, user("Go"), turn, *results(turn), turn, *results(turn))
    assert standin.requests[0].body == standin.requests[1].body
    ids = [call_id for turn in standin.requests[0].turns for call_id in turn.calls]
    if api != "google-generative-ai":
        assert len(set(ids)) == 4 and all(len(call_id) == 9 and call_id.isalnum() for call_id in ids)


@pytest.mark.parametrize(("kinds", "images"), [(["text", "image"], 2), (["text"], 0)])
async def test_images_reach_only_a_model_that_sees(models, standin, agent_dir, api, kinds, images):
    standin.install(agent_dir, api, input=kinds)
    standin.respond = [Say(calls=TWO_CALLS), "Seen."]
    first = await ask(models)
    await ask(models, user_message(PICTURE), first, results(first, PICTURE)[0], results(first)[1])
    assert standin.requests[-1].images == images
    assert standin.requests[-1].text.count("An image is left out") == 2 - images


async def test_empty_content_and_lone_surrogates_are_never_sent(models, standin, api):
    standin.respond = [Say(calls=TWO_CALLS[:1]), "Fine."]
    first = await ask(models)
    silent = {**first, "content": [{"type": "thinking", "thinking": "Hm"}, text_block(" ")]}
    await ask(models, user(""), silent, user("a\ud83db"), first, *results(first, text_block("")), system="")
    assert standin.requests[-1].text == '(empty)\na\ufffdb\nread {"path":"a.txt"}\n(no output)'


async def test_surrogates_in_a_reply_are_joined_or_replaced(models, standin, api):
    standin.respond = [Say("a\ud83d\ude00b", [("read", {"path": "\udc00"})], thinking="\ud83dx")]
    deltas = []
    message = await ask(models, on_delta=lambda kind, text: deltas.append(text))
    assert "".join(deltas) == "\ufffdxa😀bread"
    assert blocks_of(message, "toolCall")[0]["arguments"] == {"path": "\ufffd"}
    assert "a😀b".encode() in json.dumps(message, ensure_ascii=False).encode()


async def test_an_empty_reply_is_a_finished_message(models, standin, api):
    standin.respond = [""]
    message = await ask(models)
    assert (message["content"], message["stopReason"]) == ([], "stop")


@pytest.mark.parametrize("arguments", ['{"path": "a.t', ""])
async def test_a_call_that_was_cut_off_is_left_out(models, standin, api, arguments):
    standin.respond = [Say("Reading.", [TWO_CALLS[0], ("read", arguments)], stop="length")]
    message = await ask(models)
    assert message["stopReason"] == "length"
    assert [call["arguments"] for call in blocks_of(message, "toolCall")] == [{"path": "a.txt"}]


@pytest.mark.parametrize(
    "fault",
    [
        Say("Lost", drop=True),
        Say("Lost", HALF_A_CALL),
        Say("Lost", [("read", "[1]")]),
        Say("Lost", [("read", '{"a": NaN}')]),
        Say("Lost", [("read", '{"a":' * 300 + "1" + "}" * 300)]),
        Fail(500),
        Fail(529, "Overloaded"),
        Fail(429, "Too many tokens: this would exceed the maximum context length per minute"),
    ],
)
async def test_a_transient_fault_is_retried_from_an_empty_reply(models, standin, api, fault):
    standin.respond = [fault, "Whole."]
    notices = []
    message = await ask(models, on_retry=notices.append)
    assert (text_of(message), message["stopReason"]) == ("Whole.", "stop")
    assert len(notices) == 1 and notices[0].endswith("Retrying in 0 s (1 of 3).")


async def test_after_the_last_retry_the_partial_reply_is_still_there(models, standin, api):
    standin.respond = [Say("So far", HALF_A_CALL, drop=True)]
    model = await models.get("standin", "m")
    reply = Reply(model)
    with pytest.raises(ProviderError, match="dropped") as raised:
        await models.stream(model, Request("", [user("Hi")], 100), reply, Policy(max_retries=2, base_delay=0))
    assert (raised.value.failure, len(standin.requests)) == ("transient", 3)
    assert [block["type"] for block in reply.message()["content"]] == ["text"]
    assert (text_of(reply.message()), reply.message()["stopReason"]) == ("So far", "error")


async def test_silence_times_out(models, standin, api):
    standin.respond = [Say("So far", hold=threading.Event())]
    error = await failure(models, policy=Policy(max_retries=0, idle_timeout=0.3))
    assert error.failure == "transient" and "httpIdleTimeoutMs" in str(error)


async def test_cancelling_hangs_up_and_keeps_the_text(models, standin, api):
    standin.respond = [Say("So far", hold=threading.Event()), "Next."]
    model, heard = await models.get("standin", "m"), asyncio.Event()
    reply = Reply(model, lambda kind, text: text == "far" and heard.set())
    task = asyncio.create_task(models.stream(model, Request("", [user("Hi")], 100), reply, Policy()))
    await heard.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert standin.requests[0].hung_up.wait(30)
    assert text_of(reply.message()) == "So far"
    assert text_of(await ask(models)) == "Next."


async def test_an_overflow_is_not_retried_and_teaches_the_window(models, standin, api):
    standin.window = 1000
    error = await failure(models, user("word " * 2000))
    model = await models.get("standin", "m")
    assert (error.failure, len(standin.requests)) == ("overflow", 1)
    # OpenAI's responses API does not state its limit.
    expected = (128_000, "guess") if api == "openai-responses" else (1000, "error")
    assert (model.context_window, model.window_source) == expected


@pytest.mark.parametrize(
    ("status", "kind", "remedy"),
    [(401, "auth", "key from models.json"), (413, "too_large", "fewer images"), (404, "refused", "baseUrl")],
)
async def test_a_refusal_names_cause_and_remedy_but_not_the_key(models, standin, api, status, kind, remedy):
    standin.respond = [Fail(status, "No, standin-key \x1b[31mwill not do")]
    error = await failure(models)
    assert (error.failure, len(standin.requests), error.__context__) == (kind, 1, None)
    assert f"(HTTP {status}): No, [hidden] [31mwill not do." in str(error) and remedy in str(error)
    assert "standin-key" in "".join(standin.requests[0].headers.values())


async def test_refused_signatures_are_dropped_once_and_newer_ones_kept(models, standin, api):
    refusal = Fail(400, "messages.1.content.0: Invalid `signature` in `thinking` block")
    standin.respond = [Say("A", thinking="Old thought"), refusal, Say("B", thinking="New thought"), "C"]
    history = [user("1"), await ask(models), user("2")]
    await ask(models, *history, await ask(models, *history), user("3"))
    assert ["Old thought" in request.text for request in standin.requests] == [False, True, False, False]
    assert "New thought" in standin.requests[-1].text


async def test_requests_run_side_by_side(models, standin):
    together = threading.Barrier(2, timeout=30)
    standin.respond = lambda request: str(together.wait())
    assert sorted(map(text_of, await asyncio.gather(ask(models), ask(models)))) == ["0", "1"]


async def test_the_stand_in_refuses_unpaired_calls_and_results(models, standin, api):
    standin.respond = [Say(calls=TWO_CALLS)]
    first = await ask(models)
    assert "has no result" in str(await failure(models, user("Go"), first, results(first)[0], user("And?")))
    assert "has no call" in str(await failure(models, user("Go"), *results(first)))
    assert len(standin.refused) == 2
