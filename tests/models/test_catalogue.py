"""Knowing models without Pi: the packaged catalogue, a newer one, and a provider's own list."""

import asyncio

import pytest

from pi_lsp.models.catalogue import SNAPSHOT, models_dev, packaged, pi_registry, provider_list, snapshot
from pi_lsp.models.client import Models
from pi_lsp.models.config import Rates
from pi_lsp.models.providers import BUILT_IN, MAKERS
from tests.models.asking import ask, declare

pytestmark = pytest.mark.anyio

DIRECT = [name for name, provider in BUILT_IN.items() if provider.base_url and provider.catalogue]


def entry(model_id, **fields):
    """A model as models.dev has it."""
    plain = {"limit": {"context": 50_000, "output": 5000}, "modalities": {"input": ["text"], "output": ["text"]}}
    return {model_id: {"id": model_id, "tool_call": True, **plain, **fields}}


@pytest.fixture
def online(standin, agent_dir, monkeypatch):
    """Groq and models.dev, both at the stand-in's address."""
    monkeypatch.delenv("PI_OFFLINE")
    monkeypatch.setattr(models_dev, "URL", f"{standin.url}/api.json")
    declare(agent_dir, groq={"baseUrl": f"{standin.url}/openai", "apiKey": "groq-key"})
    return standin


async def test_a_model_has_its_prices_or_none(models, standin):
    rates = (await models.get("anthropic", "claude-opus-4-5")).rates
    assert (rates.input, rates.output, rates.cache_read, rates.cache_write) == (5, 25, 0.5, 6.25)
    assert (await models.get("anthropic", "claude-sonnet-4-5")).rates.input == 3
    assert (await models.get("standin", "m")).rates == Rates()


@pytest.mark.parametrize("provider", ["openai", "openai-codex"])
async def test_openais_window_stops_where_its_price_doubles(models, provider):
    model = await models.get(provider, "gpt-5.5")
    assert (model.context_window, model.window_source) == (272_000, "catalogue")


async def test_a_newer_model_is_taken_for_its_nearest_relative(models, standin, agent_dir):
    declare(agent_dir, anthropic={"baseUrl": standin.url, "apiKey": "key"})
    model = await models.get("anthropic", "claude-opus-99")
    assert (model.window_source, model.reasoning, model.images, model.rates) == ("guess", True, True, Rates())
    await ask(models, ref=model.ref, thinking="high")
    assert standin.requests[0].body["thinking"]["type"] == "adaptive"
    stranger = await models.get("anthropic", "unheard-of")
    assert (stranger.context_window, stranger.reasoning, stranger.images) == (128_000, False, False)


async def test_a_declared_claude_is_asked_to_think_as_its_maker_requires(models, standin, agent_dir):
    declared = [{"id": name, "reasoning": True} for name in ("claude-opus-4-7", "claude-opus-4-5")]
    declare(agent_dir, proxy={"baseUrl": standin.url, "api": "anthropic-messages", "models": declared})
    for model in declared:
        await ask(models, ref=f"proxy/{model['id']}", thinking="high")
    assert [request.body["thinking"]["type"] for request in standin.requests] == ["adaptive", "enabled"]


async def test_the_picker_has_chat_models_for_every_provider(models, agent_dir):
    declare(agent_dir, **{provider: {"apiKey": "key"} for provider in DIRECT})
    offered = await models.available()
    refs = {model.ref for model in offered}
    assert {model.provider for model in offered} == set(DIRECT)
    assert {"anthropic/claude-opus-4-5", "fireworks/accounts/fireworks/models/kimi-k3"} <= refs
    assert not [ref for ref in refs if any(word in ref for word in ("whisper", "-tts", "embedding", "/claude-3-"))]


async def test_newer_lists_are_fetched_once_and_the_providers_own_comes_first(models, online, agent_dir):
    efforts = [{"type": "effort", "values": ["low", "high"]}]
    new = entry("brand-new", reasoning=True, reasoning_options=efforts, cost={"input": 1, "output": 2})
    others = entry("gone") | entry("speech", tool_call=False) | {"odd": {"id": 7}}
    online.pages["/api.json"] = {"groq": {"models": new | others}}
    online.pages["/openai/models"] = {"data": [{"id": "brand-new", "context_window": 40_000}, {"id": "speech"}]}
    assert (await models.get("groq", "brand-new")).window_source == "guess" and not online.visited
    for asked in (models, Models(agent_dir)):
        model = await asked.get("groq", "brand-new", probe=True)
        assert (model.context_window, model.max_tokens, model.thinking_levels) == (40_000, 5000, ("low", "high"))
        assert model.rates == Rates(input=1, output=2)
        assert [it.id for it in await asked.available(probe=True)] == ["brand-new"]
        await asked.aclose()
    keys = [
        (path, headers.get("authorization")) for path, headers in zip(online.visited, online.visit_headers, strict=True)
    ]
    assert [keys.count(it) for it in (("/api.json", None), ("/openai/models", "Bearer groq-key"))] == [1, 1]


async def test_lists_that_cannot_be_had_change_nothing_and_are_not_asked_for_again(models, online):
    before = await models.available()
    online.pages["/api.json"] = {"groq": {"models": [None]}}
    for _ in range(2):
        assert await models.available(probe=True) == before != []
    assert online.visited.count("/api.json") == 1


async def test_nothing_is_fetched_offline_or_for_a_server_of_ones_own(models, online, agent_dir, monkeypatch):
    monkeypatch.setenv("PI_OFFLINE", "1")
    await models.available(probe=True)
    monkeypatch.delenv("PI_OFFLINE")
    online.install(agent_dir)
    await models.available(probe=True)
    await ask(models)
    await asyncio.sleep(0)
    assert not {"/api.json", "/openai/models"} & set(online.visited)


YES = {"supported": True}


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        (
            {
                "id": "m",
                "context_length": 9000,
                "top_provider": {"context_length": 8000, "max_completion_tokens": 700},
                "architecture": {"input_modalities": ["text", "image"]},
                "supported_parameters": ["tools", "reasoning"],
                "reasoning": {"mandatory": True, "supported_efforts": ["high", "low"]},
                "pricing": {"prompt": "0.000003", "completion": "-1"},
            },
            (8000, 700, True, True, True, Rates(input=3)),
        ),
        (
            {
                "id": "m",
                "type": "model",
                "max_input_tokens": 8000,
                "max_tokens": 700,
                "capabilities": {"image_input": YES, "thinking": YES},
            },
            (8000, 700, True, True, True, None),
        ),
        (
            {"name": "models/m", "inputTokenLimit": 8000, "outputTokenLimit": 700, "thinking": True},
            (8000, 700, None, True, None, None),
        ),
        (
            {
                "id": "m",
                "context_window": 8000,
                "max_tokens": 700,
                "tags": ["vision"],
                "pricing": {"input": "0.000001"},
            },
            (8000, 700, True, False, False, Rates(input=1)),
        ),
        ({"id": "m", "context_window": "many", "tags": 3, "pricing": {"input": "1e999"}}, (None,) * 6),
    ],
    ids=["OpenRouter", "Anthropic", "Gemini", "Vercel", "nonsense"],
)
def test_each_providers_list_is_understood(page, expected):
    (it,) = provider_list.listings_in({"data": [page, None, {}]})
    sees = it.input and "image" in it.input
    assert (it.id, it.context_window, it.max_tokens, sees, it.reasoning, it.offered, it.cost) == ("m", *expected)


def test_what_pi_cannot_know_is_unknown_and_an_odd_model_costs_only_itself():
    router = {"provider": "p", "id": "auto", "contextWindow": 0, "cost": {"input": -1e6, "output": -1e6}}
    shelf = pi_registry.edition_of({"models": [{"provider": "p", "id": "odd", "input": 3}, router]}, "").shelf("p")
    assert [(it.id, it.context_window, it.cost) for it in shelf.values()] == [("auto", None, None)]


def test_an_update_of_the_packaged_catalogue_keeps_the_makers_retired_models():
    shelves = snapshot.updated({BUILT_IN[maker].catalogue: {"models": entry("new")} for maker in MAKERS})
    assert [it.id for it in shelves["anthropic"] if it.offered] == ["new"]
    assert "claude-opus-4-5" in [it.id for it in shelves["anthropic"]]
    with pytest.raises(SystemExit, match="lacks anthropic"):
        snapshot.updated({})
    as_packaged = {provider: list(packaged().shelf(provider).values()) for provider in packaged().packed}
    assert snapshot.as_text(as_packaged) == SNAPSHOT.read_text(encoding="utf-8")
