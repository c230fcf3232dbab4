import json
import sys

import pytest

pytestmark = pytest.mark.anyio
needs_links = pytest.mark.skipif(sys.platform == "win32", reason="needs links")


@pytest.mark.parametrize("answer", ["Deny", None, "yes"])
async def test_anything_but_approval_is_no(agent, editor, project, outside, answer):
    editor.answer = answer
    await agent.fails("bash", command="touch ran")
    await agent.fails("write", path="../outside.txt", content="")
    assert "private" not in await agent.fails("read", path=str(outside))
    assert (list(project.iterdir()), outside.read_text()) == ([], "private\n")


@pytest.mark.parametrize(("answer", "questions"), [("Allow once", 2), ("Always for this session", 1)])
async def test_how_long_an_answer_lasts(agent, editor, answer, questions):
    editor.answer = answer
    await agent.does("bash", command="true")
    await agent.does("bash", command="echo")
    assert len(editor.questions) == questions


async def test_always_for_a_read_covers_only_reading_plain_neighbours(agent, editor, outside):
    for name in ("next.txt", ".secret"):
        outside.with_name(name).touch()
    editor.answer = "Always for this session"
    await agent.does("read", path=str(outside))
    editor.answer = "Deny"
    await agent.does("read", path="../next.txt")
    assert "denied" in await agent.fails("read", path="../.secret")
    assert "denied" in await agent.fails("read", path="~/notes.txt")
    assert "denied" in await agent.fails("write", path=str(outside), content="")
    assert "denied" in await agent.fails("bash", command="true")


@pytest.mark.parametrize(
    "path",
    [".pi/settings.json", ".GIT/hooks/pre-commit", "sub/.vscode/tasks.json", "a/../.envrc", ".git./config"],
)
async def test_configuration_asks(agent, editor, project, path):
    editor.answer = "Deny"
    await agent.fails("write", path=path, content="")
    assert "configures tools" in editor.questions[0]
    assert list(project.iterdir()) == []


async def test_ordinary_files_do_not_ask(agent, editor):
    for path in (".gitignore", "src/pi/git.py"):
        await agent.does("write", path=path, content="x")
    assert editor.questions == []


async def test_the_agent_folder_asks_even_inside_the_workspace(agent, editor, project, monkeypatch):
    monkeypatch.setenv("PI_CODING_AGENT_DIR", str(project / "agent"))
    editor.answer = None
    await agent.fails("write", path="Agent/settings.json", content="{}")
    assert "configures tools" in editor.questions[0]


@needs_links
async def test_links_are_judged_by_where_they_lead(agent, editor, project, outside):
    editor.answer = "Deny"
    (project / "notes").symlink_to(outside)
    (project / "dangling").symlink_to(outside.with_name("new"))
    (project / ".pi").symlink_to(project / "plain")
    await agent.fails("read", path="notes")
    await agent.fails("write", path="dangling", content="")
    await agent.fails("write", path="plain/extensions/hook.py", content="")
    assert len(editor.questions) == 3
    assert str(outside) in editor.questions[0]


@needs_links
async def test_approval_is_for_the_path_that_was_shown(agent, editor, outside):
    editor.while_asking = lambda: outside.with_name("new").symlink_to(outside)
    assert "somewhere else" in await agent.fails("write", path="../new", content="")
    assert outside.read_text() == "private\n"


async def test_the_question_hides_nothing(agent, editor):
    editor.answer = "Deny"
    await agent.fails("bash", command="echo a\r\x1b[2K\u202eb\n" + "#" * 5000 + "end")
    assert editor.questions[0].endswith("echo a\\r\\x1b[2K\\u202eb↵\n" + "#" * 5000 + "end")


@pytest.mark.parametrize(
    ("file", "mode", "trusted", "asks"),
    [
        ("global_path", "allow", False, False),
        ("global_path", "allow-if-trusted", True, False),
        ("global_path", "allow-if-trusted", False, True),
        ("project_path", "allow", True, True),
    ],
)
async def test_only_the_user_can_relax_approval(agent, editor, store, file, mode, trusted, asks):
    store.project_path.parent.mkdir()
    getattr(store, file).write_text(json.dumps({"languageServer": {"approval": mode}}))
    store.set_trust(trusted)
    await agent.does("bash", command="true")
    assert bool(editor.questions) is asks
