"""A write never replaces text that the model was not shown, and an editor's refusal is final."""

import random
import shutil
import subprocess
from difflib import SequenceMatcher

import pytest

from pi_lsp.session.messages import text_block, tool_result
from pi_lsp.session.notes import message_entry
from pi_lsp.tools import diff
from pi_lsp.view.edits import edit_entry

pytestmark = pytest.mark.anyio

TEXT = "one\ntwo\nthree\n"


@pytest.fixture
def file(project):
    path = project / "f"
    path.write_bytes(TEXT.encode())
    return path


@pytest.fixture(params=[True, False], ids=["an editor that saves", "a plain editor"])
def opened(request, editor, file):
    editor.buffers[file], editor.saves = TEXT, request.param
    return file


async def test_when_buffer_and_file_have_both_changed_neither_is_touched(agent, editor, opened):
    editor.buffers[opened] = TEXT + "typed\n"
    opened.write_text(TEXT + "appended\n")
    await agent.does("read", path="f")
    assert "save or reload" in await agent.fails("edit", path="f", oldText="one", newText="1")
    assert (editor.buffers[opened], opened.read_text()) == (TEXT + "typed\n", TEXT + "appended\n")


async def test_a_refused_save_is_final_and_the_agent_is_told(agent, editor, file):
    editor.buffers[file], editor.saves, editor.refuses_to_save = TEXT, True, True
    assert "did not save" in await agent.fails("edit", path="f", oldText="one", newText="1")
    assert file.read_text() == TEXT


async def test_an_edit_after_a_command_starts_from_the_newer_text(agent, opened):
    await agent.does("bash", command="echo X >> f")
    await agent.does("edit", path="f", oldText="one", newText="1")
    await agent.does("edit", path="f", oldText="two", newText="2")
    assert opened.read_text() == "1\n2\nthree\nX\n"


@pytest.mark.parametrize("typed", ["", "typed\n"])
async def test_a_moved_file_does_not_come_back(agent, editor, opened, typed):
    editor.buffers[opened] = TEXT + typed
    await agent.does("bash", command="mv f g")
    assert "does not exist" in await agent.fails("read", path="f")
    assert "does not exist" in await agent.fails("edit", path="f", oldText="one", newText="1")
    assert not opened.exists()


@pytest.mark.parametrize("edited", [TEXT + "mine\n", "one\nthree\n", "one\ntwo\n", "two\none\nthree\n", TEXT + "one\n"])
@pytest.mark.parametrize("peek", [False, True])
async def test_any_change_since_the_read_stops_a_write(agent, file, edited, peek):
    await agent.does("read", path="f")
    file.write_text(edited)
    if peek:
        await agent.does("read", path="f", limit=1)
    assert "not seen" in await agent.fails("write", path="f", content="new\n")
    assert file.read_text() == edited


async def test_a_file_must_be_read_whole_though_it_may_be_in_parts(agent, file):
    assert "not seen" in await agent.fails("write", path="f", content="new\n")
    await agent.does("read", path="f", limit=2)
    assert "not seen" in await agent.fails("write", path="f", content="new\n")
    assert await agent.does("edit", path="f", oldText="tw", newText="tW") == "Changed f."
    await agent.does("read", path="./f", offset=3)
    await agent.does("write", path="f", content="new\n")


async def test_a_read_that_pi_made_counts_until_it_leaves_the_context(agent, file):
    call = {"type": "toolCall", "id": "pi", "name": "read", "arguments": {"path": str(file)}}
    result = tool_result(call, [text_block(TEXT)], failed=False)
    _, read = agent.log.append(message_entry({"role": "assistant", "content": [call]}), message_entry(result))
    assert "Nothing was changed" in await agent.does("write", path="f", content=TEXT)
    agent.log.append(edit_entry(read, [text_block("[removed]")]), edit_entry(agent.log.ids[2], None))
    assert "not seen" in await agent.fails("write", path="f", content="new\n")


async def test_a_change_of_line_endings_is_made_or_not_claimed(agent, editor, file):
    file.write_bytes(b"a\r\nb\r\n")
    await agent.does("read", path="f")
    editor.buffers[file] = "a\r\nb\r\n"
    assert "line endings" in await agent.fails("write", path="f", content="a\nb\n")
    del editor.buffers[file]
    assert await agent.does("write", path="f", content="a\nb\n") == "Changed f."
    assert file.read_bytes() == b"a\nb\n"
    assert "Nothing was changed" in await agent.does("write", path="f", content="a\nb\n")


async def test_a_command_may_not_write_the_mask(agent, file):
    assert "destroy the key" in await agent.fails("bash", command="echo 'KEY=[key hidden by pi-lsp]' > f")
    assert file.read_text() == TEXT


async def test_edits_at_both_ends_of_a_large_file_never_search_its_middle(agent, file, monkeypatch):
    searched = []
    monkeypatch.setattr(diff, "SequenceMatcher", lambda _, a, b: searched.append(len(a)) or SequenceMatcher(None, a, b))
    file.write_text("head\n" + "".join(f"{n % 300},x\n" for n in range(160_000)) + "tail\n")
    edits = [{"oldText": "head", "newText": "HEAD"}, {"oldText": "tail", "newText": "TAIL"}]
    shown = (await agent.call("edit", path="f", edits=edits))["details"]["diff"]
    assert [line for line in shown.splitlines()[2:] if line[0] in "+-"] == ["-head", "+HEAD", "-tail", "+TAIL"]
    assert searched == [1, 1]


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize("seed", range(25))
def test_git_applies_the_diff(tmp_path, seed):
    rng = random.Random(seed)
    old = [f"{rng.randrange(rng.choice([3, 500]))}\n" for _ in range(rng.randint(1, 600))]
    new = list(old)
    for _ in range(rng.randint(1, 6)):
        start = rng.randrange(len(new) + 1)
        new[start : start + rng.choice([0, 1, 250])] = ["x\n"] * rng.choice([1, 2, 250])
    (tmp_path / "f").write_bytes("".join(old).encode())
    patch = diff.unified_diff("f", "".join(old), "".join(new).rstrip())
    subprocess.run(["git", "-c", "core.autocrlf=false", "apply", "-p0"], input=patch.encode(), cwd=tmp_path, check=True)
    assert (tmp_path / "f").read_text() == "".join(new).rstrip()
