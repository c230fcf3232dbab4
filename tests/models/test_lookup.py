"""Finding a model: its access, its window and its price."""

import os
import subprocess
import sys

import pytest

from pi_lsp.models import local_server
from pi_lsp.models.model import Model
from tests.models.asking import ask, declare, failure
from tests.support.standin import Say, StandIn

pytestmark = pytest.mark.anyio


def window(model):
    return model.context_window, model.window_source


async def test_an_unknown_model_is_a_guess_without_access(models):
    assert await models.get("nobody", "claude-opus-4-5") == Model("nobody", "claude-opus-4-5")
    assert "Declare it in" in str(await failure(models, ref="nobody/m"))


async def test_a_common_provider_works_from_its_key_alone(models, monkeypatch):
    assert "ANTHROPIC_API_KEY" in str(await failure(models, ref="anthropic/claude-opus-4-5"))
    monkeypatch.setenv("ANTHROPIC_API_KEY", "secret")
    model = await models.get("anthropic", "claude-opus-4-5-20251101")
    assert (model.backend, model.known, model.local) == ("direct", True, False)
    assert (*window(model), model.reasoning, model.images) == (200_000, "catalogue", True, True)
    assert {model.provider for model in await models.available()} == {"anthropic"}


async def test_the_window_comes_from_the_best_source(models, standin, agent_dir):
    provider = {"baseUrl": standin.url, "apiKey": "key"}
    standin.pages["/v1/models"] = {"data": [{"id": "gpt-4o", "max_model_len": 9000}]}
    declare(agent_dir, openai=provider)
    assert window(await models.get("openai", "gpt-4o")) == (128_000, "catalogue") and not standin.visited
    assert window(await models.get("openai", "gpt-4o", probe=True)) == (9000, "server")
    assert window(await models.get("openai", "gpt-4o")) == (9000, "server")
    declare(agent_dir, openai={**provider, "modelOverrides": {"gpt-4o": {"contextWindow": 7000}}})
    model = await models.get("openai", "gpt-4o", probe=True)
    assert (*window(model), model.images) == (7000, "models.json", True)
    models.learn_window(model, 5000)
    assert window(await models.get("openai", "gpt-4o")) == (5000, "error")
    declare(agent_dir, openai={**provider, "modelOverrides": {"gpt-4o": {"contextWindow": 60_000}}})
    assert window(await models.get("openai", "gpt-4o")) == (60_000, "models.json")


@pytest.mark.parametrize(
    ("pages", "expected"),
    [
        (
            {"/v1/models": {"data": [{"id": "x", "meta": {"n_ctx": 2048}}]}, "/props": {"total_slots": 1}},
            (2048, True),
        ),
        ({"/props": {"total_slots": 4, "default_generation_settings": {"n_ctx": 512}}}, (512, False)),
        ({"/api/v0/models": {"data": [{"id": "m", "loaded_context_length": 8192}]}}, (8192, False)),
        (
            {"/v1/models": {"data": [{"id": "other", "max_model_len": 99}]}, "/props": [None]},
            (128_000, False),
        ),
    ],
)
async def test_a_local_server_is_asked_once(models, standin, pages, expected):
    standin.pages = pages
    for _ in range(2):
        model = await models.get("standin", "m", probe=True)
        assert (model.context_window, model.serial) == expected
    assert standin.visited.count("/props") == 1


async def test_lm_studio_is_asked_again_until_the_model_is_loaded(models, standin):
    standin.pages["/api/v0/models"] = {"data": [{"id": "m"}]}
    assert (await models.get("standin", "m", probe=True)).window_source == "guess"
    standin.pages["/api/v0/models"] = {"data": [{"id": "m", "loaded_context_length": 4096}]}
    assert window(await models.get("standin", "m", probe=True)) == (4096, "server")


async def test_a_server_restarted_with_more_room_is_believed(models, standin, monkeypatch):
    monkeypatch.setattr(local_server, "FRESH_SECONDS", 0)
    standin.pages["/props"] = {"default_generation_settings": {"n_ctx": 2048}}
    models.learn_window(await models.get("standin", "m", probe=True), 2048)
    standin.pages["/props"] = {"default_generation_settings": {"n_ctx": 8192}}
    assert window(await models.get("standin", "m", probe=True)) == (8192, "server")


async def test_a_stopped_server_is_named(models, agent_dir):
    with StandIn() as stopped:
        stopped.install(agent_dir)
    assert "Check that its server is running" in str(await failure(models))


async def test_llama_cpp_needs_only_its_address(models, standin, monkeypatch):
    assert (await models.get("llama.cpp", "m")).backend is None
    monkeypatch.setenv("LLAMA_BASE_URL", standin.url + "/")
    await ask(models, ref="llama.cpp/m")
    assert standin.requests[0].path == "/v1/chat/completions"


async def test_a_gateway_has_the_makers_window_and_a_local_copy_does_not(models, agent_dir):
    provider = {
        "api": "openai-completions",
        "models": [{"id": "claude-opus-4-5"}, {"id": "pic", "type": "image"}],
    }
    declare(
        agent_dir,
        far={**provider, "baseUrl": "https://gateway.invalid"},
        near={**provider, "baseUrl": "http://localhost:1"},
    )
    assert [(it.ref, it.local, it.window_source) for it in await models.available()] == [
        ("far/claude-opus-4-5", False, "catalogue"),
        ("near/claude-opus-4-5", True, "guess"),
    ]
    names = ("claude-opus-4-5", "claude-haiku-4-5", "gpt-5", "deepseek-r1:8b", "pic")
    assert [*map(models.find_provider, names)] == ["far", "anthropic", "openai", None, None]


@pytest.mark.parametrize(("prompt", "dollars"), [(1000, 0.00112), (3000, 0.01044)])
async def test_cost_follows_the_declared_tiers(models, standin, agent_dir, prompt, dollars):
    tier = {"inputTokensAbove": 2000, "input": 4, "output": 40, "cacheRead": 0.8, "cacheWrite": 0}
    standin.install(agent_dir, cost={"input": 2, "output": 20, "cacheRead": 0.2, "cacheWrite": 0, "tiers": [tier]})
    standin.respond = [Say("OK", prompt_tokens=prompt, cached=500)]
    assert (await ask(models))["usage"]["cost"]["total"] == pytest.approx(dollars)


async def test_cost_comes_from_the_catalogue_under_any_override(models, standin, agent_dir):
    overrides = {"claude-opus-4-5": {"cost": {"output": 1}}}
    declare(agent_dir, anthropic={"baseUrl": standin.url, "apiKey": "key", "modelOverrides": overrides})
    standin.respond = [Say("OK", prompt_tokens=1000)]
    cost = (await ask(models, ref="anthropic/claude-opus-4-5"))["usage"]["cost"]
    assert (cost["input"], cost["output"]) == pytest.approx((0.005, 0.000001))


def test_a_lookup_imports_nothing_slow(agent_dir):
    script = (
        "import asyncio, pathlib, sys; from pi_lsp.models.client import Models\n"
        "print(asyncio.run(Models(pathlib.Path(sys.argv[1])).get('openai', 'gpt-4o')).window_source)\n"
        "print({'httpx', 'tenacity', 'PIL', 'psutil'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script, os.fspath(agent_dir)], text=True)
    assert output.split() == ["catalogue", "set()"]
