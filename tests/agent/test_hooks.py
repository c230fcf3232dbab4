import json
import shutil
import textwrap

import pytest

from pi_lsp.errors import SummaryError
from pi_lsp.sdk import convert_to_llm, serialize_conversation
from tests.support.client import eventually
from tests.support.local import SUMMARY
from tests.support.places import ROOT
from tests.support.sessions import Script, stored
from tests.support.standin import Fail


@pytest.fixture
def path(local, model):
    script = Script()
    script.turns(6)
    return local.open(script)


def hook(folder, body, event="session_before_compact", name="hook.py", keyword="def"):
    (folder / "extensions").mkdir(parents=True, exist_ok=True)
    head = (
        f"from pi_lsp.sdk import *\nimport json\ndef register(pi):\n  @pi.on({event!r})\n  {keyword} h(event, ctx):\n"
    )
    (folder / "extensions" / name).write_text(head + textwrap.indent(textwrap.dedent(body), "    "))


def example(agent_dir, name):
    (agent_dir / "extensions").mkdir()
    shutil.copy(ROOT / "docs" / "examples" / name, agent_dir / "extensions")


def test_a_hook_sees_the_plan_and_its_answer_is_stored_as_given(local, model, agent_dir, path):
    preview = local.run("previewCompaction")
    hook(
        agent_dir,
        """
        p = event.preparation
        p.messages_to_summarize[-1]["content"].clear()
        seen = [event.reason, event.will_retry, event.custom_instructions, len(event.branch_entries),
                event.signal.aborted, p.first_kept_entry_id, p.file_ops.read, p.settings.keep_recent_tokens]
        return Compaction(" mine ", seen, first_kept_entry_id="00000005", tokens_before=7)
        """,
    )
    assert local.run("compact", instructions="x")["summarizer"] == "hook hook.py"
    entry = stored(path)[-1]
    assert entry["details"] == ["manual", False, "x", 24, False, preview["firstKeptEntryId"], preview["readFiles"], 400]
    assert [entry[key] for key in ("summary", "firstKeptEntryId", "tokensBefore", "fromHook")] == [
        " mine ",
        "00000005",
        7,
        True,
    ]
    local.run("prompt", text="Go")
    assert all(f"Item {n} is in order." in model.requests[0].text for n in range(4, 24, 4))


@pytest.mark.parametrize(
    "body",
    [
        "raise RuntimeError('boom')",
        "raise SystemExit(3)",
        "this is not Python",
        "return 'a string'",
        "return Compaction('')",
        "return Compaction('s', details={1, 2})",
        "return Compaction('s', details={None: 1})",
        "return Compaction('s', tokens_before='many')",
        "return Compaction('s', first_kept_entry_id='nowhere')",
        "return Compaction('s', first_kept_entry_id='00000003')",
    ],
)
def test_a_faulty_hook_is_named_and_passed_over(local, agent_dir, path, body):
    hook(agent_dir, body, name="faulty.py")
    assert local.run("compact")["summary"].startswith(SUMMARY)
    assert "faulty.py" in local.shown()


@pytest.mark.parametrize("event", ["session_before_compact", "session_before_tree"])
def test_a_hook_can_cancel(local, model, agent_dir, path, event):
    hook(agent_dir, "return Cancel()", event, keyword="async def")
    before = path.read_bytes()
    result = local.run("compact") if "compact" in event else local.run("navigate", targetId="00000004")
    assert (result["cancelled"], path.read_bytes(), model.requests) == (True, before, [])


def test_a_branch_summary_from_a_hook_is_used_only_if_one_is_wanted(local, agent_dir, path):
    body = "p = event.preparation; return BranchSummary('mine', [p.common_ancestor_id, len(p.entries_to_summarize)])"
    hook(agent_dir, body, "session_before_tree")
    assert local.run("navigate", targetId="00000008")["summaryEntryId"] is None
    local.run("navigate", targetId="00000004", summarize=True)
    assert [stored(path)[-1][key] for key in ("summary", "details", "fromHook")] == ["mine", ["00000004", 4], True]


def test_failures_are_announced(local, model, agent_dir, path):
    hook(
        agent_dir,
        "ctx.notify(json.dumps([event.reason, event.aborted, event.error_message]))",
        "session_compact_failed",
    )
    model.respond = [Fail(400, "melted")]
    with pytest.raises(SummaryError):
        local.run("compact")
    reason, aborted, message = json.loads(local.shown())
    assert (reason, aborted, "melted" in message) == ("manual", False, True)


def test_an_abort_signals_a_plain_hook(local, agent_dir, path):
    hook(agent_dir, "ctx.notify('waiting'); ctx.notify(event.signal.wait(30))")
    compacting = local.start("compact")
    eventually(local.shown)
    local.run("abort")
    assert compacting.result()["cancelled"]
    eventually(lambda: local.shown() == "waiting\nTrue")


def test_a_projects_hooks_never_load_before_trust(local, project, path):
    hook(project / ".pi", "return Compaction('from the project')")
    with (project / ".pi" / "extensions" / "hook.py").open("a") as file:
        file.write(f"\nopen({str(project / 'ran')!r}, 'w').close()")
    assert local.run("compact")["summary"].startswith(SUMMARY)
    assert not (project / "ran").exists()
    local.run("undoCompaction")
    local.run("trust", trusted=True)
    assert local.run("compact")["summary"] == "from the project"


def test_the_example_that_summarises_with_another_model(local, model, agent_dir, path, monkeypatch):
    monkeypatch.setenv("SUMMARY_MODEL", "standin/cheap")
    example(agent_dir, "cheap_summaries.py")
    assert local.run("compact")["summary"] == SUMMARY
    (request,) = model.requests
    assert (request.body["model"], stored(path)[-1]["usage"]["input"]) == ("cheap", request.tokens)
    assert '[Assistant tool calls]: read(path="src/f0.py")' in request.text


def test_the_example_that_keeps_a_journal(local, home, agent_dir, path):
    example(agent_dir, "summary_journal.py")
    local.run("compact")
    local.run("navigate", targetId="00000004", summarize=True)
    titles = [
        line
        for line in (home / "pi-journal" / "session.md").read_text(encoding="utf-8").split("\n")
        if line.startswith("# ")
    ]
    assert titles == ["# Compaction (manual)", "# Abandoned branch"]


def test_the_transcript_format():
    calls = [
        {"type": "toolCall", "id": "1", "name": "read", "arguments": {"path": "a.py"}},
        {"type": "toolCall", "id": "2", "name": "bash", "arguments": {"command": "ls"}},
    ]
    messages = [
        {"role": "system", "content": "unseen"},
        {"role": "user", "content": "hi"},
        {
            "role": "assistant",
            "content": [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "ok"}, *calls],
        },
        {"role": "toolResult", "content": [{"type": "text", "text": "out"}]},
        {"role": "bashExecution", "command": "env", "output": "secret", "excludeFromContext": True},
    ]
    assert serialize_conversation(convert_to_llm(messages)).split("\n\n") == [
        "[User]: hi",
        "[Assistant thinking]: hm",
        "[Assistant]: ok",
        '[Assistant tool calls]: read(path="a.py"); bash(command="ls")',
        "[Tool result]: out",
    ]
