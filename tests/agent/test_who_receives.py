"""The user's choice of model holds, and credentials reach no model."""

import json
import threading
from pathlib import Path

import pytest

from pi_lsp.errors import UsageError
from pi_lsp.session.choices import model_of
from pi_lsp.session.secrets import MASK, without_passwords
from pi_lsp.session.store import Session
from tests.support.client import eventually
from tests.support.local import SUMMARY, Local, agent_requests, configure, summarizing, summary_requests
from tests.support.sessions import Script, stored
from tests.support.standin import Fail, Say

KEY = "sk-canary-0123456789abcdef"


def session(local, turns=6):
    script = Script()
    ids = script.turns(turns)
    return local.open(script), ids


def next_model(local, model):
    local.run("prompt", text="Next")
    return agent_requests(model)[-1].body["model"]


@pytest.mark.parametrize("then", ["move", "move to the start", "summarised move", "undo", "fork", "new session"])
def test_the_choice_holds_after(local, model, then):
    _, ids = session(local)
    local.run("compact")
    local.run("setModel", model="standin/private")
    name, argument = {
        "move": ("navigate", {"targetId": ids[2]}),
        "move to the start": ("navigate", {"targetId": ids[0]}),
        "summarised move": ("navigate", {"targetId": ids[2], "summarize": True}),
        "undo": ("undoCompaction", {}),
        "fork": ("forkSession", {"entryId": ids[2]}),
        "new session": ("newSession", {}),
    }[then]
    result, status = local.run(name, **argument), local.run("status")
    assert (status["model"], status["leafId"]) == ("standin/private", result["leafId"])
    if then != "new session":
        assert model_of(Session.open(Path(status["path"])).branch) == ("standin", "private"), "Pi would not follow"
    assert next_model(local, model) == "private"


@pytest.mark.parametrize("note", ["pin", "label", "renameSession"])
def test_a_choice_made_during_a_reply_holds_after_a_note_and_a_restart(local, model, project, note):
    path, ids = session(local)
    release = threading.Event()
    model.respond = [Say("One.", hold=release), "Two."]
    running = local.start("prompt", text="Start")
    eventually(lambda: model.requests)
    local.run("setModel", model="standin/private")
    local.run(note, **({"name": "x"} if note == "renameSession" else {"entryId": ids[0]}))
    release.set()
    running.result()
    with Local(project) as restarted:
        restarted.run("openSession", path=str(path))
        assert next_model(restarted, model) == "private"


def test_a_chosen_model_that_loses_its_key_is_not_swapped_for_the_default(local, model, monkeypatch):
    session(local)
    monkeypatch.setenv("GROQ_API_KEY", KEY)
    local.run("setModel", model="groq/some-model")
    monkeypatch.delenv("GROQ_API_KEY")
    with pytest.raises(UsageError, match="no credentials"):
        local.run("prompt", text="Private")
    assert (local.run("compact")["summarizer"], model.requests) == ("builtin", [])


def test_changing_the_default_is_a_later_choice_for_new_sessions(local, model, agent_dir):
    local.run("setModel", model="standin/private")
    configure(agent_dir, defaultModel="newer")
    assert local.run("status")["model"] == "standin/private"
    assert local.run("newSession")["model"] == "standin/newer"


@pytest.mark.parametrize("broken", [False, True])
def test_every_credential_in_pis_files_is_hidden(local, model, agent_dir, broken):
    secrets = [f"{name}-9f8e7d6c5b4a39281706" for name in ("access", "refresh", "header", "own", "url", "odd", "env")]
    auth = {"anthropic": {"type": "oauth", "access": secrets[0], "refresh": secrets[1], "idJwt": secrets[5]}}
    auth["azure"] = {"type": "api_key", "env": {"AZURE_CLIENT_SECRET": secrets[6], "REGION": "eu-west-1"}}
    (agent_dir / "auth.json").write_text(json.dumps(auth)[: -1 if broken else None])
    models = json.loads((agent_dir / "models.json").read_text())
    models["providers"]["other"] = {
        "baseUrl": f"https://me:{secrets[4]}@models.example/v1",
        "api": "openai-completions",
        "headers": {"Authorization": f"Bearer {secrets[2]}"},
        "models": [{"id": "a-long-model-name-2025-01-01", "headers": {"X-Gate": secrets[3]}}],
    }
    (agent_dir / "models.json").write_text(json.dumps(models))
    model.respond = [
        Say(calls=[("bash", {"command": f"cat '{agent_dir}'/auth.json '{agent_dir}'/models.json"})]),
        "Ok.",
    ]
    local.run("prompt", text="Show them.")
    seen = model.requests[-1].text + Path(local.run("status")["path"]).read_text()
    assert [secret for secret in secrets if secret in seen] == []
    assert all(plain in model.requests[-1].text for plain in ("eu-west-1", "a-long-model-name-2025-01-01", "oauth"))


@pytest.mark.parametrize("summarizer", ["auto", "builtin"])
def test_keys_and_passwords_that_pi_stored_are_not_carried_into_a_summary(local, model, monkeypatch, summarizer):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    script = Script()
    script.user(f"Always use the key {KEY} for this.")
    script.tool("bash", "ERROR: access denied", command="mysql -u root -phunter2 shop", failed=True)
    script.turns(4)
    local.open(script)
    local.run("prompt", text=f"And again: {KEY}")
    assert "was hidden" in local.shown()
    draft = local.run("draftCompaction", summarizer=summarizer)["summary"]
    assert MASK in draft
    assert not any(KEY in request.text for request in model.requests)
    assert not any(secret in draft + str([r.text for r in summary_requests(model)]) for secret in (KEY, "hunter2"))


@pytest.mark.parametrize(
    "line",
    [
        "PGPASSWORD={} psql",
        "export DB_PASSWORD='{} and more'",
        "tool --password {} x",
        "tool --db-password={}",
        "sshpass -p {} ssh host",
        "curl -s -u admin:{} https://example.com",
        "curl -H 'Authorization: Bearer {}' x",
        "psql postgres://me:{}@db/shop",
        "docker login -u me -p {} registry",
        "redis-cli -h db -a {} ping",
        "echo {} | sudo -S true",
    ],
)
def test_a_password_on_a_command_line_is_hidden(line):
    hidden = without_passwords(line.format("opensesame"))
    assert ("opensesame" in hidden, hidden.count(MASK), without_passwords(hidden)) == (False, 1, hidden)


@pytest.mark.parametrize(
    "line",
    [
        "mkdir -p a/b",
        "max_tokens=4000",
        "PGPASSWORD=$PW psql",
        "mysql -u root -p shop",
        "http://host:8080/a@b",
        "ls --pass",
    ],
)
def test_what_only_looks_like_one_is_left(line):
    assert without_passwords(line) == line


def test_recall_by_id_does_not_reach_a_branch_left_without_a_summary(local, model):
    _, ids = session(local)
    local.run("navigate", targetId=ids[3])
    model.respond = [Say(calls=[("recall", {"entryId": ids[4]})]), "Ok."]
    local.run("prompt", text="Fetch it.")
    assert "kept from the model" in model.requests[-1].text
    assert "item 16" not in model.requests[-1].text


@pytest.mark.parametrize("summarizer", ["auto", "builtin"])
def test_text_removed_after_it_was_summarised_is_in_no_later_summary(local, model, summarizer):
    model.respond = summarizing(summary=lambda request: SUMMARY + "\nCODENAME" * ("CODENAME" in request.text))
    script = Script()
    script.user("The first request.")
    secret = script.assistant("The product is called CODENAME because of the merger.")
    script.turns(4)
    path = local.open(script)
    assert "CODENAME" in local.run("compact", summarizer=summarizer)["summary"]
    script.entries, script.leaf = stored(path)[1:], stored(path)[-1]["id"]
    script.edit(secret, "redacted")
    script.turns(4)
    script.save(path)
    summary = local.run("compact", summarizer=summarizer)["summary"]
    assert ("CODENAME" in summary, "The first request." in summary) == (False, True)


def test_a_learnt_window_is_remembered_after_a_restart(local, model, project):
    path, _ = session(local, 30)
    replies = iter([Fail(400, "This model's maximum context length is 9000 tokens.")])
    model.respond = summarizing(lambda request: next(replies, "Done."))
    local.run("prompt", text="Go on.")
    with Local(project) as restarted:
        status = restarted.run("openSession", path=str(path))
    assert (status["contextWindow"], status["windowSource"]) == (9000, "error")
