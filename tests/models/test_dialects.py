"""What is particular to each API, and to the servers that imitate it."""

import json

import pytest

from pi_lsp.session.messages import blocks_of, normalize, text_of
from tests.models.asking import READ, ask, declare, failure, results, user
from tests.support.standin import APIS, Raw, Say

pytestmark = pytest.mark.anyio


def stream(*events):
    return Raw(APIS["openai-completions"].encode(events))


def chunk(finish=None, **delta):
    return {"choices": [{"delta": delta, "finish_reason": finish}]}


def call(call_id, name, arguments, **extra):
    return chunk(tool_calls=[{"id": call_id, "function": {"name": name, "arguments": arguments}, **extra}])


@pytest.fixture
def sent(models, standin, agent_dir):
    """The request that a built-in provider would get."""

    async def sent(ref, *messages, **options):
        declare(agent_dir, **{ref.split("/")[0]: {"baseUrl": standin.url, "apiKey": "the-key"}})
        await ask(models, *messages, ref=ref, **options)
        return standin.requests[-1]

    return sent


def gemini(**thinking):
    return {"generationConfig": {"maxOutputTokens": 4000, "thinkingConfig": thinking}}


@pytest.mark.parametrize(
    ("ref", "level", "fields"),
    [
        ("anthropic/claude-opus-4-5", "high", {"thinking": {"type": "enabled", "budget_tokens": 3000}}),
        (
            "anthropic/claude-sonnet-4-20250514",
            "low",
            {"thinking": {"type": "enabled", "budget_tokens": 2048}},
        ),
        ("anthropic/claude-opus-4-6", "xhigh", {"output_config": {"effort": "max"}}),
        ("anthropic/claude-sonnet-5", "max", {"output_config": {"effort": "max"}}),
        ("anthropic/claude-sonnet-5", "off", {"thinking": None, "output_config": None}),
        ("openai/gpt-5.2", "off", {"reasoning": {"effort": "none"}, "store": False}),
        ("openai/gpt-5", "high", {"reasoning": {"effort": "high", "summary": "auto"}}),
        ("openai/gpt-4o", "high", {"reasoning": None, "include": None, "max_output_tokens": 4000}),
        ("google/gemini-2.5-flash", "off", gemini(includeThoughts=False, thinkingBudget=0)),
        ("google/gemini-2.5-pro", "off", gemini(includeThoughts=True, thinkingBudget=1024)),
        ("google/gemini-3-flash-preview", "high", gemini(includeThoughts=True, thinkingLevel="HIGH")),
        ("deepseek/deepseek-v4-pro", "off", {"thinking": {"type": "disabled"}, "max_tokens": 4000}),
        ("moonshotai/kimi-k2.7-code", "off", {"thinking": {"type": "enabled"}}),
        ("zai/glm-5.3", "off", {"thinking": {"type": "enabled"}, "reasoning_effort": "low"}),
        ("openrouter/openai/gpt-5", "low", {"reasoning": {"effort": "low"}}),
        ("groq/openai/gpt-oss-120b", "medium", {"reasoning_effort": "medium", "tools": None}),
    ],
)
async def test_thinking_levels(sent, ref, level, fields):
    body = (await sent(ref, thinking=level)).body
    assert {name: body.get(name) for name in fields} == fields


@pytest.mark.parametrize(
    ("ref", "mark", "count"),
    [
        ("anthropic/claude-opus-4-5", "cache_control", 3),
        ("openrouter/anthropic/claude-opus-4.5", "cache_control", 2),
        ("openai/gpt-5", "prompt_cache_key", 1),
        ("vercel-ai-gateway/anthropic/claude-opus-4.5", '"providerOptions": {"gateway": {"caching": "auto"}}', 1),
    ],
)
async def test_only_a_sessions_requests_write_the_prompt_cache(sent, ref, mark, count):
    answer = normalize({"role": "assistant", "content": "Yes."})
    history = [user("1"), answer, user("2"), answer, user("3")]
    assert json.dumps((await sent(ref, *history, cache_key="session")).body).count(mark) == count
    assert mark not in json.dumps((await sent(ref, *history)).body)


async def test_declared_levels_sampling_and_compat_apply(models, standin, agent_dir):
    kwargs = {"think": {"$var": "thinking.enabled"}, "effort": {"$var": "thinking.effort"}, "fixed": 1}
    standin.install(
        agent_dir,
        reasoning=True,
        maxTokens=100,
        thinkingLevelMap={"low": None, "medium": "mid"},
        samplingParams={"top_k": 20, "temperature": 1},
        samplingParamsByThinkingLevel={"medium": {"temperature": 0.5}},
        compat={
            "thinkingFormat": "chat-template",
            "chatTemplateKwargs": kwargs,
            "supportsUsageInStreaming": False,
        },
    )
    await ask(models, thinking="low")
    body = standin.requests[0].body
    assert body["chat_template_kwargs"] == {"think": True, "effort": "mid", "fixed": 1}
    assert repr((body["top_k"], body["temperature"], body["max_completion_tokens"])) == "(20, 0.5, 100)"
    assert "stream_options" not in body


async def test_gemini_3_gets_a_stand_in_signature_for_a_foreign_call(models, standin, sent):
    standin.respond = [Say(calls=[("read", {"path": "a"}), ("read", {"path": "b"})])]
    foreign = await ask(models)
    request = await sent("google/gemini-3-flash-preview", user("Go"), foreign, *results(foreign), tools=[READ])
    signatures = [part.get("thoughtSignature") for part in request.body["contents"][1]["parts"]]
    assert signatures == ["skip_thought_signature_validator", None]
    assert request.turns[1].calls == request.turns[2].results and len(set(request.turns[1].calls)) == 2
    assert "the-key" not in request.path and request.headers["x-goog-api-key"] == "the-key"


async def test_roles_alternate_for_mistral(models, standin, sent):
    standin.respond = [Say(calls=[("read", {})])]
    foreign = await ask(models)
    request = await sent("mistral/m", user("Summary"), user("Go"), foreign, *results(foreign), user("Stop"))
    assert [turn.role for turn in request.turns] == ["user", "assistant", "tool", "assistant", "user"]
    assert request.turns[0].texts == ["Summary\nGo"]


async def test_calls_are_told_apart_without_an_index_and_get_unique_ids(models, standin):
    calls = [call("0", "read", '{"a"'), call(None, None, ":1}"), call("1", "read", {"a": 2})]
    standin.respond = [stream(*calls, call("", "list", "", index=5), chunk("stop"))]
    first = await ask(models)
    second = await ask(models, user("Go"), first, *results(first))
    assert [block["arguments"] for block in first["content"]] == [{"a": 1}, {"a": 2}, {}]
    assert first["stopReason"] == "toolUse"
    assert len({block["id"] for block in first["content"] + second["content"]} - {""}) == 6


async def test_openrouters_reasoning_details_go_back_whole(models, standin):
    def detail(text, **extra):
        return {"type": "reasoning.text", "text": text, "index": 0, **extra}

    sealed = {"type": "reasoning.encrypted", "data": "D", "index": 1}
    thinking = [chunk(reasoning=it["text"], reasoning_details=[it]) for it in (detail("a"), detail("b", signature="S"))]
    standin.respond = [stream(*thinking, chunk("stop", content="Hi", reasoning_details=[sealed]))]
    first = await ask(models)
    await ask(models, user("Go"), first, user("On"))
    assert blocks_of(first, "thinking")[0]["thinking"] == "ab"
    assert standin.requests[-1].body["messages"][2]["reasoning_details"] == [
        detail("ab", signature="S"),
        sealed,
    ]


async def test_anthropics_redacted_thinking_and_cache_writes(models, standin, agent_dir):
    standin.install(agent_dir, "anthropic-messages")
    usage = {"input_tokens": 5, "cache_creation_input_tokens": 70, "cache_read_input_tokens": 20}
    redacted = {"type": "redacted_thinking", "data": "D"}
    tool = {"type": "tool_use", "id": "t", "name": "read", "input": {"path": "a"}}
    standin.respond = [
        stream(
            {"type": "message_start", "message": {"usage": usage}},
            {"type": "ping"},
            {"type": "content_block_start", "index": 0, "content_block": redacted},
            {"type": "content_block_start", "index": 1, "content_block": tool},
            {"type": "content_block_stop", "index": 1},
            {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 9}},
        )
    ]
    first = await ask(models)
    await ask(models, user("Go"), first, *results(first))
    assert [first["usage"][kind] for kind in ("input", "cacheWrite", "cacheRead", "totalTokens")] == [
        5,
        70,
        20,
        104,
    ]
    assert standin.requests[-1].body["messages"][1]["content"] == [redacted, tool]


@pytest.mark.parametrize(
    ("name", "stop"),
    [
        ("openai-completions", "content_filter"),
        ("openai-responses", "content_filter"),
        ("anthropic-messages", "refusal"),
        ("google-generative-ai", "SAFETY"),
    ],
)
async def test_a_filtered_reply_is_a_refusal(models, standin, agent_dir, name, stop):
    standin.install(agent_dir, name)
    standin.respond = [Say("I", stop=stop)]
    error = await failure(models)
    assert error.failure == "refused" and stop in str(error)


@pytest.mark.parametrize(
    ("name", "event"),
    [
        ("openai-completions", {"error": {"code": 502, "message": "Busy"}}),
        ("openai-responses", {"type": "response.failed", "response": {"error": {"message": "Busy"}}}),
        ("openai-responses", {"type": "error", "code": "server_error", "message": "Busy"}),
        ("anthropic-messages", {"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}}),
    ],
)
async def test_an_error_inside_a_stream_is_retried(models, standin, agent_dir, name, event):
    standin.install(agent_dir, name)
    standin.respond, notices = [stream(event), "OK"], []
    assert text_of(await ask(models, on_retry=notices.append)) == "OK"
    assert "failed" in notices[0] and ": Busy." in notices[0]


async def test_framing_may_be_loose_but_the_reply_must_end(models, standin, agent_dir):
    event = json.dumps(chunk("stop", content="a\u2028b"), ensure_ascii=False)
    standin.respond = [Raw(f": wait\r\n\r\ndata:{event}".encode(), content_type="text/plain")]
    assert text_of(await ask(models)) == "a\u2028b"
    standin.respond = [stream(chunk(content="Unended"), "[DONE]")]
    assert "broke off" in str(await failure(models))
    standin.install(agent_dir, compat={"supportsFinishReason": False})
    assert text_of(await ask(models)) == "Unended"
