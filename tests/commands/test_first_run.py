"""From an empty home to a reply, and what doctor says on the way."""

import json
import socket

import pytest

from pi_lsp.errors import NoModel, SettingsError, UsageError
from pi_lsp.models.config import document_in
from pi_lsp.models.own_server import STARTER, OwnServer, with_server
from tests.support.cli import cli
from tests.support.standin import StandIn

URL = "http://localhost:1/v1"
WHOLE = {"baseUrl": URL, "api": "openai-completions", "models": [{"id": "m"}]}


@pytest.fixture(autouse=True)
def no_pi(monkeypatch):
    monkeypatch.setenv("PATH", "")


@pytest.fixture
def server():
    with StandIn(["Hello."]) as server:
        server.pages["/v1/models"] = {"data": [{"id": "small"}]}
        yield server


@pytest.fixture
def silent_address():
    """A port of ours on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def menu(answer):
    return {choice["label"]: choice["prompt"] for choice in answer["choices"]}


def test_a_first_prompt_leads_to_the_set_up_and_a_named_server_to_a_reply(local, server, agent_dir):
    with pytest.raises(NoModel, match="/setup"):
        local.run("prompt", text="Hi")
    step = local.run("prompt", text=local.run("transcript")["obstacle"]["prompt"])
    step = local.run("prompt", text=menu(step)["A server of your own…"])
    assert (step["show"], server.visited, (agent_dir / "models.json").exists()) == ("input", [], False)
    assert "now local/small" in local.run("prompt", text=step["prefix"] + server.url)["message"]
    assert local.run("prompt", text="Hi")["text"] == "Hello."
    assert ("obstacle" in local.run("transcript"), local.run("doctor")["problems"]) == (False, [])


@pytest.mark.parametrize("form", ["{host}", "http://{host}/", "http://{host}/v1", "{host}/v1/chat/completions"])
def test_an_address_is_taken_as_people_write_it(local, server, agent_dir, form):
    server.pages["/v1/models"] = {"data": [{"id": "a"}, {"id": 'b"/c'}, {"id": "\x1b[2J"}, {}]}
    step = local.run("setUp", text=form.format(host=server.url.removeprefix("http://")))
    assert list(menu(step)) == ["local/a", 'local/b"/c']
    assert json.loads((agent_dir / "models.json").read_text())["providers"]["local"]["baseUrl"] == f"{server.url}/v1"


def test_a_server_that_cannot_be_added_says_why_and_changes_nothing(local, server, agent_dir, silent_address):
    path = agent_dir / "models.json"
    path.write_text("{oops")
    with pytest.raises(SettingsError, match="Not valid JSON"):
        local.run("setUp", text=server.url)
    server.pages.clear()
    with_password = server.url.replace("//", "//me:secret@")
    for address, cause in {silent_address: "Nothing answers", server.url: "no models", with_password: "alone"}.items():
        with pytest.raises(UsageError, match=cause):
            local.run("setUp", text=address)
    assert path.read_text() == "{oops"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{}",
        STARTER,
        '// {"providers": {\r\n{"$schema": "x"}\r\n',
        '{"providers": {"local": {"baseUrl": "http://localhost:2", "models": [{"id": "é"},]}, /* kept */}}',
        json.dumps({"providers": {"mine": {"baseUrl": URL}}}),
        json.dumps({"providers": {"mine": {"baseUrl": f"{URL}/", "models": [{"id": "a", "contextWindow": 9}]}}}),
    ],
)
def test_adding_a_server_only_inserts(text):
    added, name = with_server(text, OwnServer(URL, ["a", "b"]))
    assert sorted(model["id"] for model in document_in(added)["providers"][name]["models"]) == ["a", "b"]
    remaining = iter(added)
    assert all(character in remaining for character in text)
    assert "\r\n" not in text or "\n" not in added.replace("\r\n", "")
    assert with_server(added, OwnServer(URL, ["a", "b"])) == (added, name)


def test_keys_and_sign_ins_are_offered_and_never_chosen_unasked(local, agent_dir, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "key-of-1234567890")
    (agent_dir / "auth.json").write_text('{"openai-codex": {"type": "oauth", "access": "token-of-1234567890"}}')
    step = local.run("setUp")
    key, sign_in, *_ = step["choices"]
    assert (key["label"], sign_in["label"], "1234567890" in str(step)) == ("deepseek", "openai-codex", False)
    assert "$DEEPSEEK_API_KEY" in key["description"] and "not on PATH" in sign_in["description"]
    with pytest.raises(UsageError, match="Install Pi"):
        local.run("prompt", text=sign_in["prompt"])
    model, prompt = next(iter(menu(local.run("prompt", text=key["prompt"])).items()))
    assert local.run("status")["model"] is None
    local.run("prompt", text=prompt)
    assert local.run("newSession")["model"] == model


def test_the_starter_is_harmless_and_each_example_in_it_works(local, agent_dir):
    path = agent_dir / "models.json"
    assert local.run("setUp", text="file")["file"] == str(path)
    assert (local.run("status")["problems"], local.run("listModels")["models"]) == ([], [])
    examples = path.read_text(encoding="utf-8").split("\n\n")[1:]
    for example, provider in zip(examples, ["anthropic", "mine"], strict=True):
        filled = example.replace('// "', '"').replace("//   ", "").replace("// }", "}")
        path.write_text(STARTER.replace(example, filled), encoding="utf-8")
        assert (next(iter(menu(local.run("setUp")))), local.run("status")["problems"]) == (provider, [])
        local.run("setUp", text="file")
        assert filled in path.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("document", "named"),
    [
        ({}, "No model is chosen"),
        ({"mine": WHOLE}, 'mine: It is ignored. Put each provider inside "providers"'),
        ({"providers": {"mine": {"baseUrl": URL, "api": "openai-completions"}}}, "mine: It has no models"),
        ({"providers": {"mine": WHOLE | {"api": "openai"}}}, "mine.api: There is no such API. Use one of"),
        ({"providers": {"mine": WHOLE | {"api": "openai-completion"}}}, 'Did you mean "openai-completions"'),
        ({"providers": {"mine": WHOLE | {"api": "google-vertex"}}}, "Pi is not on PATH"),
        ({"providers": {"mine": WHOLE | {"models": [{"id": "m", "api": "chat"}]}}}, "models[0].api: There is no"),
        ({"providers": {"anthropic": {"api_key": "k"}}}, 'Did you mean "apiKey"'),
        ({"providers": {"antropic": {"apiKey": "k"}}}, 'Did you mean "anthropic"'),
    ],
)
def test_doctor_names_what_is_wrong_with_models_json_once(local, agent_dir, document, named):
    (agent_dir / "models.json").write_text(json.dumps(document))
    assert "\n".join(local.run("doctor")["problems"]).count(named) == 1
    with pytest.raises(NoModel) as refused:
        local.run("prompt", text="Hi")
    assert named in str(refused.value)


def test_doctor_names_a_missing_key_and_a_server_that_is_down(local, agent_dir, silent_address):
    (agent_dir / "settings.json").write_text('{"defaultProvider": "groq", "defaultModel": "m"}')
    assert "Set GROQ_API_KEY" in local.run("doctor")["problems"][0]
    provider = WHOLE | {"baseUrl": f"http://{silent_address}"}
    (agent_dir / "models.json").write_text(json.dumps({"providers": {"groq": provider}}))
    assert "does not answer" in local.run("doctor")["problems"][0]


def test_the_command_line_says_each_next_step(project, server):
    refused = cli("prompt", "Hi", cwd=project)
    assert (refused.returncode, "pi-lsp setup" in refused.stderr) == (1, True)
    assert "/setup file" in cli("setup", cwd=project).stdout
    assert "now local/small" in cli("setup", server.url, cwd=project).stdout
    assert cli("prompt", "--new", "Hi", cwd=project).stdout == "Hello.\n"
