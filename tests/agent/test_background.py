import threading

import pytest

from tests.support.client import eventually
from tests.support.local import SUMMARY, configure, of_type, summarizing, summary_requests
from tests.support.sessions import Script, stored

KEEP = 4000


@pytest.fixture
def near(local, model, agent_dir):
    """A session a little further from the threshold than the kept tail is long. Each prompt adds 500 tokens."""
    configure(agent_dir, compaction={"keepRecentTokens": KEEP, "reserveTokens": 80_000})
    model.respond = summarizing(lambda request: "word " * 400)
    script = Script()
    for n in range(29):
        script.user(f"Question {n}")
        script.assistant("word " * 400)
    return local.open(script)


def prompt_until(local, condition):
    for _ in range(20):
        if condition():
            return
        local.run("prompt", text="Go on.")
    raise AssertionError("It never happened.")


def start_summary(local, model):
    prompt_until(local, lambda: local.run("status")["contextTokens"] > 20_000 - KEEP + 600)
    eventually(lambda: summary_requests(model))


def summary_tokens(model):
    return sum(request.tokens for request in summary_requests(model))


def finished(local, model):
    eventually(local.project.open_agent._compactor.background._job.task.done)
    return summary_tokens(model)


def test_the_summary_is_written_ahead_and_only_appended_at_the_threshold(local, model, near):
    assert model.requests == []
    start_summary(local, model)
    assert of_type(stored(near), "compaction") == []
    ahead = finished(local, model)
    prompt_until(local, lambda: of_type(stored(near), "compaction"))
    (entry,) = of_type(stored(near), "compaction")
    assert ("A model wrote this." in entry["summary"], entry["usage"]["input"]) == (True, ahead)
    assert summary_tokens(model) == ahead
    kept = next(part["tokens"] for part in local.run("meter")["parts"] if part["name"] == "Replies")
    assert KEEP * 0.8 < kept < KEEP * 1.3


def test_the_agent_goes_on_while_it_is_being_written(local, model, near):
    release = threading.Event()
    model.respond = summarizing(lambda request: "word " * 400, lambda request: release.wait(30) and SUMMARY)
    start_summary(local, model)
    assert local.run("prompt", text="Still here?")["stopReason"] == "stop"
    release.set()


@pytest.mark.parametrize("change", ["settings", "model", "branch"])
def test_a_change_under_it_discards_it_and_its_cost_is_recorded(local, model, agent_dir, near, change):
    start_summary(local, model)
    unused = finished(local, model)
    if change == "settings":
        configure(agent_dir, compaction={"keepRecentTokens": KEEP + 1, "reserveTokens": 80_000})
    elif change == "model":
        model.install(agent_dir, maxTokens=9000)
    else:
        local.run("navigate", targetId="00000032")
    prompt_until(local, lambda: of_type(stored(near), "compaction"))
    (cost,) = of_type(stored(near), "usage")
    assert cost["usage"]["input"] == unused
    assert of_type(stored(near), "compaction")[0]["usage"]["input"] == summary_tokens(model) - unused > 0


def test_it_can_be_turned_off(local, model, agent_dir, near):
    configure(agent_dir, languageServer={"backgroundCompaction": False})
    prompt_until(local, lambda: summary_requests(model))
    assert len(of_type(stored(near), "compaction")) == 1


def test_a_hook_still_has_its_say(local, model, agent_dir, near):
    (agent_dir / "extensions").mkdir()
    (agent_dir / "extensions" / "own.py").write_text(
        "from pi_lsp.sdk import Compaction\n"
        "def register(pi): pi.on('session_before_compact')(lambda event, ctx: Compaction('From the hook.'))"
    )
    prompt_until(local, lambda: of_type(stored(near), "compaction"))
    assert of_type(stored(near), "compaction")[0]["summary"] == "From the hook."
