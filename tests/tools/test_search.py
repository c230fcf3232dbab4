import asyncio
import sys

import pytest

from pi_lsp.search import deadline, lines, ripgrep
from tests.support.resources import put

pytestmark = pytest.mark.anyio
needs_links = pytest.mark.skipif(sys.platform == "win32", reason="needs links")


@pytest.fixture(autouse=True)
def no_ripgrep(monkeypatch):
    """As after a plain install. tests/peers compares the answers with ripgrep's."""
    monkeypatch.setattr(ripgrep, "_program", lambda: None)


async def test_grep_gives_lines_in_pis_form(agent, project, editor):
    put(project / "src" / "a.py", "\ufeffone\r\ntwo foo\r\nthree\r\nfoo 4\r\nfive\r\n6\r\n7\r\nfoo\r\n")
    put(project / ".hidden", "Foo (")
    put(project / "binary", "foo\0")
    assert await agent.does("grep", pattern="foo$") == "src/a.py:2: two foo\nsrc/a.py:8: foo"
    assert await agent.does("grep", pattern="foo", path="src", context=1) == (
        "a.py-1- one\na.py:2: two foo\na.py-3- three\na.py:4: foo 4\na.py-5- five\na.py-7- 7\na.py:8: foo"
    )
    assert await agent.does("grep", pattern="FOO (", literal=True, ignoreCase=True) == ".hidden:1: Foo ("
    assert await agent.does("grep", pattern="^one", glob="*.{py,ts}") == "src/a.py:1: one"
    assert await agent.does("grep", pattern="^one", glob="!*.py") == "No matches found."
    limited = await agent.does("grep", pattern="foo", path="src/a.py", limit=1)
    assert limited == "a.py:2: two foo\n\n[The first 1 matches. Narrow the search, or raise limit.]"
    assert editor.questions == []


async def test_find_and_ls(agent, project, editor):
    for name in ("B.py", "a.txt", "src/deep/c.py", "build/d.py", ".git/e.py", "src/keep.log", "src/x.log"):
        put(project / name, "")
    put(project / ".gitignore", "\ufeffbuild/\r\n# A comment\r\n\r\n*.log\r\n")
    put(project / "src" / ".gitignore", "!keep.log\n")
    assert await agent.does("find", pattern="*.py") == "B.py\nsrc/deep/c.py"
    assert await agent.does("find", pattern="src/**/*.py") == "src/deep/c.py"
    assert await agent.does("find", pattern="*.log", path="src") == "keep.log"
    assert await agent.does("find", pattern="dee?") == "src/deep/"
    assert await agent.does("find", pattern="*.py", path="build") == "d.py"
    assert await agent.does("ls") == ".git/\n.gitignore\na.txt\nB.py\nbuild/\nsrc/"
    assert "The first 2 entries" in await agent.does("ls", limit=2)
    assert editor.questions == []


@needs_links
async def test_a_search_shows_nothing_that_a_read_would_ask_about(agent, project, outside, editor, monkeypatch):
    monkeypatch.setenv("PI_CODING_AGENT_DIR", str(project / "agent"))
    for name in (".envrc", ".git/config", "sub/.vscode/x.json", "agent/auth.json", "plain/hook.py", "open.txt"):
        put(project / name, "private")
    (project / ".pi").symlink_to(project / "plain")
    (project / "link").symlink_to(outside)
    (project / "up").symlink_to(project.parent)
    for glob in ("*", ".envrc", "**/.vscode/*", "../*", "up/*", f"{outside}"):
        assert await agent.does("grep", pattern="private", glob=glob) in ("open.txt:1: private", "No matches found.")
    listed = await agent.does("find", pattern="*")
    assert listed.split() == [".envrc", "agent/", "open.txt", "plain/", "sub/", "sub/.vscode/"]
    editor.answer = "Deny"
    for path in (".envrc", ".git", "agent", "plain", "link", "up", ".."):
        for tool in ("grep", "find", "ls"):
            assert "denied" in await agent.fails(tool, pattern="private", path=path)


async def test_leave_to_read_neighbours_is_not_leave_to_search_their_folders(agent, outside, editor):
    notes = outside.with_name("notes")
    for name in ("deep/a.txt", ".secret", "deep/.ssh/key"):
        put(notes / name, "private")
    editor.answer = "Always for this session"
    await agent.does("read", path=str(outside))
    for _ in range(2):
        assert await agent.does("grep", pattern="private", path=str(notes)) == "deep/a.txt:1: private"
    assert [question.startswith(f"Let the agent search all of {notes}?") for question in editor.questions] == [0, 1]


async def test_an_approved_folder_of_configuration_is_searched(agent, project):
    put(project / ".vscode" / "tasks.json", "build")
    assert await agent.does("grep", pattern="build", path=".vscode") == "tasks.json:1: build"


async def test_a_key_cannot_be_guessed_at_or_cut_in_half(agent, project):
    agent.workspace.keys = lambda: {"sk-0123456789abcdef"}
    put(project / "env", "x" * 490 + "sk-0123456789abcdef")
    assert await agent.does("grep", pattern="sk-01") == "No matches found."
    assert "sk-01" not in await agent.does("grep", pattern="x")


async def test_results_are_bounded_and_mistakes_are_named(agent, project):
    put(project / "long", ("a" * 600 + "\n") * 50)
    put(project / "binary", "\0")
    found = await agent.does("grep", pattern="a", max_bytes=2000)
    assert (found.count("[cut short]"), "no more fit" in found) == (3, True)
    assert "not a regular expression" in await agent.fails("grep", pattern="(")
    assert "binary" in await agent.fails("grep", pattern="a", path="binary")
    assert "does not exist" in await agent.fails("find", pattern="*", path="none")
    assert "not a folder" in await agent.fails("ls", path="long")
    assert "glob" in await agent.fails("find", pattern="{1..9999}")


async def test_a_search_that_would_never_end_is_stopped(agent, project, monkeypatch):
    put(project / "a", "a" * 60 + "b")
    monkeypatch.setattr(lines, "_MATCH_SECONDS", 0.05)
    assert "too long" in await agent.fails("grep", pattern="^(a|aa)+$")
    monkeypatch.setattr(deadline, "MAX_SECONDS", 0)
    assert "smaller folder" in await agent.fails("find", pattern="*")


async def test_an_abort_ends_the_thread():
    loop, begun, ended = asyncio.get_running_loop(), asyncio.Event(), asyncio.Event()

    def endless(time_left):
        loop.call_soon_threadsafe(begun.set)
        try:
            while time_left.seconds_left():
                pass
        finally:
            loop.call_soon_threadsafe(ended.set)

    search = asyncio.create_task(deadline.in_thread(endless))
    await begun.wait()
    search.cancel()
    assert await asyncio.wait_for(ended.wait(), deadline.MAX_SECONDS / 2)
