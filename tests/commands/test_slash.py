import threading

import pytest

from pi_lsp.errors import UsageError
from tests.support.client import eventually
from tests.support.resources import put, skill
from tests.support.standin import Say


@pytest.fixture
def send(local, model):
    return lambda text: local.run("prompt", text=text)


def test_model_and_thinking(local, send, model):
    (choice,) = send("/model")["choices"]
    assert (choice["label"], send(choice["prompt"])["message"][:27]) == ("standin/m", "The model is now standin/m.")
    assert (send("/model m")["show"], send("/model STAND")["show"]) == ("notice", "menu")
    send(send("/thinking")["choices"][0]["prompt"])
    assert (local.run("status")["thinkingLevel"], model.requests) == ("off", [])


def test_name_new_resume_fork_and_clone(local, send, model):
    for text in ("one", "two", "/name  My work "):
        send(text)
    first = local.run("status")["path"]
    assert send("/name")["message"] == "This session is called My work."
    send("/new")
    assert local.run("transcript")["items"] == []
    send(next(choice["prompt"] for choice in send("/resume")["choices"] if choice["label"] == "My work"))
    assert local.run("status")["path"] == first
    choices = send("/fork")["choices"]
    assert [choice["label"] for choice in choices] == ["two", "one"]
    assert send(choices[0]["prompt"])["editorText"] == "two"
    send("/clone")
    assert [item["text"] for item in local.run("transcript")["items"]] == ["one", "Done."]
    assert (len(local.run("listSessions")["sessions"]), len(model.requests)) == (4, 2)
    assert (send("/tree")["show"], "Your messages" in send("/session")["markdown"]) == ("tree", True)
    assert local.run("status")["unsent"] == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("/nonsense do it", "Unknown command /nonsense"),
        ("/modle", "Did you mean /model"),
        ("/release", "Did you mean /skill:release"),
        ("/skill:none", "Unknown command"),
        ("/new and fix the build", "takes nothing"),
        ("/model nothing", "No model matches"),
        ("/thinking hard", "levels are off"),
        ("/fork", "no message"),
        ("/empty", "empty prompt"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_sent_or_lost(local, model, agent_dir, text, cause):
    skill(agent_dir / "skills" / "release")
    put(agent_dir / "prompts" / "empty.md", "$1")
    with pytest.raises(UsageError, match=cause):
        local.run("prompt", text=text, id="p")
    assert (model.requests, local.run("takeUnsent", inDoubt=[{"id": "p", "text": text}])["text"]) == ([], text)


def test_a_path_or_a_comment_is_a_prompt(send, model, project):
    for text in ("/usr/bin/x crashes", f"/{project.parts[1]} is full", "// why?", "/* this */", "/ 2", "say /new"):
        send(text)
        assert model.requests[-1].turns[-1].texts == [text]


def test_during_a_run_a_command_answers_at_once_and_a_template_queues(local, send, model, agent_dir):
    put(agent_dir / "prompts" / "more.md", "Also $1")
    model.respond = [Say("Working", hold=(hold := threading.Event())), "Done."]
    running = local.start("prompt", text="Go")
    eventually(lambda: model.requests)
    assert send("/name Busy")["stored"]
    queued = local.start("prompt", text="/more this")
    eventually(lambda: local.run("status")["queued"] == ["/more this"])
    hold.set()
    assert running.result(30) == queued.result(30)
    assert model.requests[-1].turns[-1].texts == ["Also this"]
