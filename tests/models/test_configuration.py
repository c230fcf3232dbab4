"""models.json, auth.json and credentials."""

import json
import sys

import pytest

from pi_lsp.models import credentials
from pi_lsp.models.pi import installed
from tests.models.asking import READ, ask, declare, failure, store
from tests.support.standin import Fail

pytestmark = pytest.mark.anyio

SIGN_IN = {"type": "oauth", "access": "SECRET", "refresh": "SECRET", "expires": 1}


@pytest.fixture
def provider(standin):
    return {"baseUrl": standin.url, "api": "openai-completions", "models": [{"id": "m"}]}


@pytest.fixture
def pi_installed(monkeypatch):
    monkeypatch.setattr(installed, "_which_pi", lambda *key: sys.executable)


def python(code):
    return f'!"{sys.executable}" -c "{code}"'


async def test_keys_are_taken_in_pis_order(models, standin, agent_dir, monkeypatch):
    async def used():
        await ask(models, ref="groq/m")
        return standin.requests[-1].headers["authorization"], models.credential_report()["groq"]

    monkeypatch.setenv("GROQ_API_KEY", "one")
    declare(agent_dir, groq={"baseUrl": standin.url})
    assert await used() == ("Bearer one", "$GROQ_API_KEY")
    declare(agent_dir, groq={"baseUrl": standin.url, "apiKey": "$!${GROQ_API_KEY}$$-$GROQ_API_KEY"})
    assert await used() == ("Bearer !one$-one", "models.json")
    store(agent_dir, groq={"type": "api_key", "key": "$OWN", "env": {"OWN": "three"}})
    assert await used() == ("Bearer three", "auth.json")


async def test_a_keyless_endpoint_has_access(models, standin, agent_dir, provider):
    declare(agent_dir, standin=provider)
    await ask(models)
    assert "authorization" not in standin.requests[0].headers
    assert models.credential_report()["standin"] == "none needed"


async def test_a_command_runs_only_for_a_request_and_again_after_a_refusal(models, standin, agent_dir):
    runs = agent_dir / "runs"
    store(agent_dir, standin={"type": "api_key", "key": python("open('runs', 'a').write('x'); print('fresh')")})
    assert (await models.get("standin", "m", probe=True)).backend == "direct"
    assert models.credential_report()["standin"] == "a command in auth.json" and not runs.exists()
    standin.respond = ["OK", Fail(401), "OK"]
    await ask(models)
    await failure(models)
    assert runs.read_text() == "x"
    await ask(models)
    assert (runs.read_text(), standin.requests[-1].headers["authorization"]) == ("xx", "Bearer fresh")


@pytest.mark.parametrize(
    ("key", "cause"),
    [
        (python("print('SECRET'); exit(3)"), "status 3"),
        (python("pass"), "printed nothing"),
        ("SECRET\nmore", "line break"),
        ("SECRET”", "outside ASCII"),
        ("ab$SECRET", "providers.standin.apiKey: It names an unset variable"),
    ],
)
async def test_an_unusable_key_is_explained_and_not_shown(models, standin, agent_dir, provider, key, cause):
    declare(agent_dir, standin={**provider, "apiKey": key})
    error = await failure(models)
    assert error.failure == "auth" and cause in str(error) and "SECRET" not in str(error)
    assert not standin.requests


async def test_a_command_that_hangs_is_given_up(models, agent_dir, provider, monkeypatch):
    monkeypatch.setattr(credentials, "COMMAND_SECONDS", 0.2)
    declare(agent_dir, standin={**provider, "apiKey": python("import time; time.sleep(500)")})
    assert "took more than" in str(await failure(models))


async def test_header_values_are_resolved_and_scrubbed(models, standin, agent_dir, provider, monkeypatch):
    monkeypatch.setenv("TEAM", "SECRET")
    extra = {
        "api": "anthropic-messages",
        "apiKey": "plain",
        "authHeader": True,
        "headers": {"X-Team": "Basic $TEAM"},
    }
    declare(agent_dir, standin=provider | extra)
    standin.respond = [Fail(400, "x" * 597 + "SECRET")]
    assert "SEC" not in str(await failure(models))
    headers = standin.requests[0].headers
    assert (headers["x-team"], headers["authorization"]) == ("Basic SECRET", "Bearer plain")


async def test_a_sign_in_is_left_to_pi(models, agent_dir, request):
    store(agent_dir, anthropic=SIGN_IN)
    assert "not on PATH" in str(await failure(models, ref="anthropic/claude-opus-4-5"))
    request.getfixturevalue("pi_installed")
    assert [(await models.get(name, "m")).backend for name in ("anthropic", "openai")] == ["pi", None]
    assert models.credential_report()["anthropic"] == "a sign-in in auth.json, through Pi"
    # What stands in for Pi here does not know Pi's options.
    assert "Pi did not start: unknown option" in str(await failure(models, ref="anthropic/claude-opus-4-5"))
    assert "Pi did not start" in models.catalogue_report()[1]


async def test_a_sign_in_comes_before_a_key_if_pi_is_there(models, standin, agent_dir, request, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "paid-key")
    store(agent_dir, anthropic=SIGN_IN)
    declare(agent_dir, anthropic={"baseUrl": standin.url})
    await ask(models, ref="anthropic/m", tools=[READ])
    request.getfixturevalue("pi_installed")
    assert "Pi did not start" in str(await failure(models, ref="anthropic/m", tools=[READ]))
    assert [request.headers["x-api-key"] for request in standin.requests] == ["paid-key"]


async def test_a_broken_pi_does_not_stop_a_model_with_a_key(models, standin, agent_dir, pi_installed):
    declare(agent_dir, anthropic={"baseUrl": standin.url, "apiKey": "key"})
    assert (await ask(models, ref="anthropic/claude-opus-4-5"))["usage"]["cost"]["total"] > 0


@pytest.mark.parametrize(
    ("name", "variable", "value"),
    [
        ("anthropic", "ANTHROPIC_API_KEY", "sk-ant-oat01-token"),
        ("anthropic", "ANTHROPIC_OAUTH_TOKEN", "token"),
        ("amazon-bedrock", "AWS_PROFILE", "work"),
        ("github-copilot", "COPILOT_GITHUB_TOKEN", "token"),
    ],
)
async def test_some_credentials_are_for_pi_alone(models, pi_installed, monkeypatch, name, variable, value):
    monkeypatch.setenv(variable, value)
    assert (await models.get(name, "m")).backend == "pi"


async def test_an_api_we_do_not_speak_goes_to_pi(models, agent_dir, provider, pi_installed):
    declare(agent_dir, standin={**provider, "api": "mistral-conversations"})
    assert (await models.get("standin", "m")).backend == "pi"


async def test_models_json_may_have_comments_trailing_commas_and_a_bom(models, agent_dir, provider):
    text = '// mine\r\n{"providers": {/* "a" */ "standin": ' + json.dumps(provider) + ", // last\r\n},}"
    (agent_dir / "models.json").write_text(text, encoding="utf-8-sig")
    assert models.problems() == [] and (await ask(models))["stopReason"] == "stop"


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ('{"providers": {\n"p": {"apiKey": SECRET}}}', "models.json, line 2: Not valid JSON"),
        ('{"providers": ["SECRET"]}', "providers: Expected an object"),
        ('{"providers": {"p": {"apiKey": ["SECRET"]}}}', "providers.p.apiKey: Expected `str"),
        ('{"providers": {"p": {"baseUrl": "SECRET:80"}}}', "providers.p.baseUrl: Expected a URL"),
        ('{"providers": {"p": {"models": [{"contextWindow": "SECRET"}]}}}', "p.models[0].contextWindow"),
        ("[" * 100_000, "nested"),
    ],
    ids=range(6),
)
async def test_a_broken_models_json_gives_nothing_access(models, agent_dir, monkeypatch, text, place):
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    assert (await models.get("openai", "gpt-4o")).backend == "direct"
    (agent_dir / "models.json").write_text(text)
    (problem,) = models.problems()
    assert place in problem and "SECRET" not in problem
    assert await models.available() == []
    assert problem in str(await failure(models, ref="openai/gpt-4o"))


async def test_the_last_good_version_holds(models, standin, agent_dir):
    await ask(models)
    for name in ("models.json", "auth.json"):
        (agent_dir / name).write_text("{oops")
    assert len(models.problems()) == 2 and (await ask(models))["stopReason"] == "stop"


async def test_an_incomplete_provider_is_reported(models, agent_dir):
    declare(
        agent_dir,
        a={"models": [{"id": "m"}, {}]},
        b={"baseUrl": "http://localhost:1", "models": [{"id": "m"}]},
    )
    assert [problem.split(": ", 1)[1][:64] for problem in models.problems()] == [
        "providers.a.models[0]: Give the model or its provider a valid ba",
        "providers.a.models[1]: Give the model an id.",
        "providers.b.models[0]: Give the model or its provider an api: op",
    ]
    assert "providers.a.models[0]" in str(await failure(models, ref="a/m"))
