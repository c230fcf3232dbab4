"""The Gemini and Responses formats, field by field against the types of their makers' SDKs. Nothing leaves loopback."""

import collections.abc
import inspect
import json
import re
import types
import typing

import pytest
import typing_extensions
from google.genai import types as gemini
from openai.types import responses
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

from pi_lsp.models.client import Models
from pi_lsp.models.wire import openai_responses
from pi_lsp.session.messages import blocks_of, normalize, text_block, user_message
from tests.models.asking import READ, ask, declare, failure, picture, results, user
from tests.support.standin import APIS, Raw, Say, StandIn

pytestmark = pytest.mark.anyio


@pytest.fixture
def standin(agent_dir):
    with StandIn() as standin:
        provider = {"baseUrl": standin.url, "apiKey": "key"}
        declare(agent_dir, openai=provider, google=provider)
        yield standin


@pytest.fixture
async def models(agent_dir):
    models = Models(agent_dir)
    yield models
    await models.aclose()


async def bodies(models, standin, ref):
    """Requests that between them hold every kind of block, the model's own and another's, at every level."""
    call = {"type": "toolCall", "id": "toolu_1", "name": "read", "arguments": {"path": "a"}}
    foreign = normalize({"role": "assistant", "content": [text_block("Another's."), call]})
    history = [user_message(text_block("Look."), picture(4, 4)), foreign, *results(foreign)]
    history[-1]["isError"] = True
    standin.respond = [Say("Unthinking."), Say("Mine.", [("read", {"path": "b"})] * 2, thinking="Hm.")]
    history += [await ask(models, *history, ref=ref), user("On.")]
    own = await ask(models, *history, ref=ref, tools=[READ])
    history += [own, *results(own, text_block("Seen"), picture(4, 4))]
    for level in (await models.get(*ref.split("/"))).thinking_levels:
        await ask(models, *history, ref=ref, tools=[READ], thinking=level, cache_key="session")
    return [request.body for request in standin.requests]


def mistakes(value, shape, at="body"):
    """Where JSON departs from one of the SDK's TypedDicts. Unlike a validator, it allows no extra field."""
    origin, arguments = typing.get_origin(shape), typing.get_args(shape)
    if isinstance(shape, typing_extensions.TypeAliasType):
        return mistakes(value, shape.__value__, at)
    if origin in (typing.Required, typing.Annotated):
        return mistakes(value, arguments[0], at)
    if origin in (typing.Union, types.UnionType):
        return min((mistakes(value, option, at) for option in arguments), key=len)
    if origin is typing.Literal:
        return [] if value in arguments else [f"{at} is {value!r}"]
    if typing_extensions.is_typeddict(shape) and isinstance(value, dict):
        fields = typing.get_type_hints(shape, include_extras=True)
        found = [f"{at}.{name} is unknown" for name in value if name not in fields]
        found += [
            f"{at}.{name} is missing"
            for name, it in fields.items()
            if typing.get_origin(it) is typing.Required and name not in value
        ]
        return found + [
            it for name in value if name in fields for it in mistakes(value[name], fields[name], f"{at}.{name}")
        ]
    if origin in (list, collections.abc.Iterable, collections.abc.Sequence) and isinstance(value, list):
        return [it for index, item in enumerate(value) for it in mistakes(item, arguments[0], f"{at}[{index}]")]
    plain = origin or shape
    if plain in (str, int, float, bool, dict, object, type(None)) and isinstance(value, plain):
        return []
    return [f"{at} is not {shape}"] * 100


@pytest.mark.parametrize("name", ["gpt-5.5", "gpt-4o"])
async def test_responses_requests_have_only_the_sdks_fields(models, standin, name):
    for body in await bodies(models, standin, f"openai/{name}"):
        assert mistakes(body, ResponseCreateParamsStreaming) == []
    assert mistakes(body | {"max_tokens": 1}, ResponseCreateParamsStreaming) == ["body.max_tokens is unknown"]


@pytest.mark.parametrize("name", ["gemini-2.5-flash", "gemini-3-flash-preview"])
@pytest.mark.filterwarnings("error:.*is not a valid")
async def test_gemini_requests_have_only_the_sdks_fields(models, standin, name):
    for body in await bodies(models, standin, f"google/{name}"):
        assert set(body) <= {"contents", "generationConfig", "systemInstruction", "tools"}
        parts = [(gemini.GenerationConfig, body["generationConfig"]), (gemini.Content, body["systemInstruction"])]
        parts += [(gemini.Content, it) for it in body["contents"]] + [(gemini.Tool, it) for it in body.get("tools", [])]
        for shape, sent in parts:
            # The SDK's types forbid extra fields, and would write back another spelling of a known one.
            assert (
                json.loads(
                    shape.model_validate_json(json.dumps(sent)).model_dump_json(by_alias=True, exclude_none=True)
                )
                == sent
            )


def test_the_responses_events_that_we_read_are_the_sdks():
    events = typing.get_args(typing.get_args(responses.ResponseStreamEvent)[0])
    by_name = {typing.get_args(event.model_fields["type"].annotation)[0]: event for event in events}
    read = set(re.findall(r'"(response\.[\w.]+)"', inspect.getsource(openai_responses)))
    assert len(read) > 8 and read <= set(by_name)
    assert all({"delta", "output_index"} <= set(by_name[name].model_fields) for name in openai_responses._DELTAS)


async def test_a_reply_built_from_openais_types_is_read_whole(models, standin):
    items = [
        responses.ResponseReasoningItem(
            id="rs", type="reasoning", summary=[{"type": "summary_text", "text": "Hm."}], encrypted_content="S"
        ),
        responses.ResponseOutputMessage(
            id="msg",
            type="message",
            role="assistant",
            status="completed",
            phase="commentary",
            content=[{"type": "output_text", "text": "Hi.", "annotations": []}],
        ),
        responses.ResponseFunctionToolCall(
            id="fc", type="function_call", call_id="call", name="read", arguments='{"path":"a"}'
        ),
    ]
    usage = responses.ResponseUsage(
        input_tokens=100,
        input_tokens_details={"cached_tokens": 60, "cache_write_tokens": 30},
        output_tokens=20,
        output_tokens_details={"reasoning_tokens": 5},
        total_tokens=120,
    )
    required = {"created_at": 1, "model": "m", "object": "response", "parallel_tool_calls": True, "tool_choice": "auto"}
    response = responses.Response(id="resp", output=items, tools=[], status="completed", usage=usage, **required)
    done = "response.output_item.done"
    events = [
        responses.ResponseOutputItemDoneEvent(type=done, item=item, output_index=index, sequence_number=index)
        for index, item in enumerate(items)
    ]
    events.append(responses.ResponseCompletedEvent(type="response.completed", response=response, sequence_number=3))
    standin.respond = [Raw(APIS["openai-responses"].encode([event.to_dict(mode="json") for event in events]))]
    message = await ask(models, ref="openai/gpt-5.5")
    assert_read_whole(message, {"input": 10, "cacheRead": 60, "cacheWrite": 30, "output": 20})


@pytest.mark.parametrize("code", typing.get_args(responses.ResponseError.model_fields["code"].annotation))
async def test_each_of_openais_error_codes_is_classed(models, standin, code):
    failed = {"type": "response.failed", "response": {"error": {"code": code, "message": "No."}}}
    standin.respond = [Raw(APIS["openai-responses"].encode([failed]))]
    error = await failure(models, user_message(picture(4, 4)), ref="openai/gpt-5.5")
    passing = code in ("server_error", "rate_limit_exceeded", "vector_store_timeout")
    assert error.failure == ("image" if "image" in code else "transient" if passing else "refused")


def gemini_stream(**fields):
    event = gemini.GenerateContentResponse(response_id="resp", **fields)
    return [Raw(f"data: {event.model_dump_json(by_alias=True, exclude_none=True)}\n\n".encode())]


async def test_a_reply_built_from_geminis_types_is_read_whole(models, standin):
    call = gemini.Part(
        function_call=gemini.FunctionCall(id="call", name="read", args={"path": "a"}), thought_signature=b"S"
    )
    content = gemini.Content(role="model", parts=[gemini.Part(text="Hm.", thought=True), gemini.Part(text="Hi."), call])
    usage = gemini.GenerateContentResponseUsageMetadata(
        prompt_token_count=100, cached_content_token_count=60, candidates_token_count=15, thoughts_token_count=5
    )
    standin.respond = gemini_stream(
        candidates=[gemini.Candidate(content=content, finish_reason="STOP")], usage_metadata=usage
    )
    message = await ask(models, ref="google/gemini-3-flash-preview")
    assert_read_whole(message, {"input": 40, "cacheRead": 60, "output": 20})
    assert blocks_of(message, "toolCall")[0]["thoughtSignature"] == "Uw=="


@pytest.mark.parametrize("reason", sorted({it.value for it in gemini.FinishReason} - {"STOP"}))
async def test_no_other_ending_of_geminis_passes_for_a_whole_reply(models, standin, reason):
    standin.respond = gemini_stream(candidates=[gemini.Candidate(finish_reason=reason)])
    if reason in ("MAX_TOKENS", "CONTINUATION"):
        assert (await ask(models, ref="google/gemini-3-flash-preview"))["stopReason"] == "length"
    else:
        said = str(await failure(models, ref="google/gemini-3-flash-preview"))
        assert ("broke off" if reason == "FINISH_REASON_UNSPECIFIED" else reason) in said


def assert_read_whole(message, usage):
    thinking, text, call = message["content"]
    assert (thinking["thinking"], text["text"], call["name"], call["arguments"]) == (
        "Hm.",
        "Hi.",
        "read",
        {"path": "a"},
    )
    assert call["id"].startswith("call") and (message["stopReason"], message["responseId"]) == ("toolUse", "resp")
    assert {kind: message["usage"][kind] for kind in usage} == usage
