"""What we know of a model and send to it, beside what real Pi knows and sends. No request is sent."""

from urllib.parse import urlsplit

import pytest

from pi_lsp.models.client import Models
from pi_lsp.models.direct import Direct
from tests.bench.agreement import CHECKS, DIRECT, compared
from tests.models.asking import ask, declare
from tests.support.pi_models import pis_bodies, pis_models
from tests.support.places import path_with_rigs

pytestmark = pytest.mark.anyio

OTHER_URLS = (
    *("https://gateway.invalid/v1", "https://llm.chutes.ai/v1", "https://eu.api.openai.com/v1"),
    *("https://us.openrouter.ai/api/v1", "https://gateway.ai.cloudflare.com/v1/a/b/compat"),
)


@pytest.fixture(autouse=True)
def with_pi(monkeypatch):
    monkeypatch.setenv("PATH", path_with_rigs())


@pytest.fixture
async def body_for(agent_dir, monkeypatch):
    """The body that we build, taken before it would be sent."""
    models, bodies = Models(agent_dir), []

    async def keep(self, wire, policy):
        bodies.append(wire.body())

    async def body_for(ref, level):
        await ask(models, ref=ref, thinking=level)
        return bodies.pop()

    monkeypatch.setattr(Direct, "_send", keep)
    yield body_for
    await models.aclose()


def thinking_in(body):
    """What a chat completion says of thinking."""
    fields = ("reasoning_effort", "reasoning", "chat_template_args")
    return {name: body.get(name) for name in fields} | {"thinking": body.get("thinking", {}).get("type")}


async def test_we_agree_with_pi_on_every_model(agent_dir):
    listed = pis_models()
    pairs = await compared(agent_dir, listed)
    assert len(pairs) > 1000
    assert [(ours.ref, name) for ours, pis in pairs for name, same in CHECKS.items() if not same(ours, pis)] == []


async def test_the_picker_has_pis_ids_for_every_provider(agent_dir):
    declare(agent_dir, **{provider: {"apiKey": "key"} for provider in DIRECT})
    models = Models(agent_dir)
    offered = {model.ref for model in await models.available(probe=True)}
    await models.aclose()
    assert offered == {f"{it['provider']}/{it['id']}" for it in pis_models() if it["provider"] in DIRECT}


async def test_built_in_models_are_asked_to_think_as_pi_asks_them(agent_dir, body_for):
    declare(agent_dir, **{provider: {"apiKey": "key"} for provider in DIRECT})
    chat = [it for it in pis_models() if it["provider"] in DIRECT and it["api"] == "openai-completions"]
    kinds = {repr([it["provider"], it.get("compat"), it.get("thinkingLevelMap"), it["reasoning"]]): it for it in chat}
    # A summary asks for `off`, and gets the lowest level that the model has.
    jobs = [
        (model, wanted, level)
        for model in kinds.values()
        for wanted, level in (("off", model["levels"][0]), ("max", model["levels"][-1]))
    ]
    pis = pis_bodies([(model, level) for model, _, level in jobs])
    differences = []
    for (model, wanted, _), theirs in zip(jobs, pis, strict=True):
        ours = await body_for(f"{model['provider']}/{model['id']}", wanted)
        if thinking_in(ours) != thinking_in(theirs):
            differences.append((model["provider"], model["id"], wanted, thinking_in(ours), thinking_in(theirs)))
    assert len(jobs) > 100 and differences == []


@pytest.mark.parametrize("level", ["off", "high"])
async def test_a_custom_provider_is_spoken_to_as_pi_speaks_to_it(agent_dir, body_for, level):
    known = {it["baseUrl"] for it in pis_models() if it["api"].startswith("openai") and "{" not in it["baseUrl"]}
    urls = sorted((known - {""}) | set(OTHER_URLS))
    entry = {"id": "m", "reasoning": True, "input": ["text"], "contextWindow": 128_000, "maxTokens": 4000}
    rest = {"provider": "mine", "name": "m", "api": "openai-completions", "cost": {}}
    differences = []
    for url, theirs in zip(urls, pis_bodies([(entry | rest | {"baseUrl": url}, level) for url in urls]), strict=True):
        declare(agent_dir, mine={"baseUrl": url, "api": "openai-completions", "apiKey": "key", "models": [entry]})
        ours = await body_for("mine/m", level)
        if "moonshot" in urlsplit(url).hostname:
            # Moonshot's models think unless they are told not to, which Pi does only for its built-in ones.
            del ours["thinking"]
        views = [(thinking_in(it), "max_tokens" in it, it["messages"][0]["role"]) for it in (ours, theirs)]
        if views[0] != views[1]:
            differences.append((url, *views))
    assert len(urls) > 30 and differences == []
