import errno
import json
import os
import sys

import pytest

pytestmark = pytest.mark.anyio


@pytest.fixture
def file(project):
    path = project / "f"
    path.write_bytes(b"x = 1\ny = 2\n")
    return path


def edits(*pairs):
    return [{"oldText": old, "newText": new} for old, new in pairs]


@pytest.mark.parametrize(
    ("before", "pairs", "after"),
    [
        (b"a b c", [("c", "a"), ("a", "c")], b"c b a"),
        (b"\xef\xbb\xbfa\r\nb\r\nc\r\n", [("a\nb", "1\n2\n3")], b"\xef\xbb\xbf1\r\n2\r\n3\r\nc\r\n"),
        (b"a\r\nb\nc\nd\r\ne\n", [("\nb", ""), ("e", "f\r\ng")], b"a\nc\nd\r\nf\ng\n"),
    ],
)
async def test_edits_keep_the_rest_of_the_file(agent, file, before, pairs, after):
    file.write_bytes(before)
    await agent.does("edit", path="f", edits=edits(*pairs))
    assert file.read_bytes() == after


async def test_the_older_form_and_a_list_in_a_string(agent, file):
    await agent.does("edit", path="f", oldText="1", newText="3")
    await agent.does("edit", path="f", edits=json.dumps(edits(("2", "4"))))
    assert file.read_bytes() == b"x = 3\ny = 4\n"


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([("x", "z"), ("q", "")], "edit 2 is not in the file"),
        ([("x=1", "")], "white space differs"),
        ([(" = ", "")], "more than once"),
        ([("x = 1", ""), ("1\ny", "")], "overlap"),
        ([("", "z")], "is empty"),
        ([("x", "x")], "changes nothing"),
    ],
)
async def test_a_failed_edit_changes_nothing(agent, file, pairs, message):
    assert message in await agent.fails("edit", path="f", edits=edits(*pairs))
    assert file.read_bytes() == b"x = 1\ny = 2\n"


async def test_the_diff_has_true_line_numbers(agent, file):
    file.write_bytes("".join(f"{number}\n" for number in range(1, 100)).encode())
    result = await agent.call("edit", path="f", oldText="50\n", newText="")
    assert result["details"] == {"diff": "--- f\n+++ f\n@@ -47,7 +47,6 @@\n 47\n 48\n 49\n-50\n 51\n 52\n 53\n"}


async def test_write_creates_folders_and_keeps_an_old_files_conventions(agent, project, file):
    await agent.does("write", path="a/b/c", content="one\r\n")
    assert (project / "a/b/c").read_bytes() == b"one\r\n"
    assert (project / "a/b/c").stat().st_mode == file.stat().st_mode
    file.write_bytes(b"\xef\xbb\xbfold\r\n")
    await agent.does("read", path="f")
    await agent.does("write", path="f", content="new\n")
    await agent.does("write", path="f", content="newer\n")
    assert file.read_bytes() == b"\xef\xbb\xbfnewer\r\n"


@pytest.mark.skipif(sys.platform == "win32", reason="needs modes and links")
async def test_permissions_and_links_survive(agent, project, file):
    file.chmod(0o751)
    (project / "link").symlink_to(file)
    await agent.does("read", path="f")
    await agent.does("write", path="link", content="new")
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (b"new", 0o751)


@pytest.mark.parametrize("content", [b"caf\xe9 x", "x".encode("utf-16"), "x".encode("utf-16-le")])
async def test_other_encodings_are_left_alone(agent, file, content):
    file.write_bytes(content)
    assert "not UTF-8" in await agent.fails("edit", path="f", oldText="x", newText="y")
    assert "not UTF-8" in await agent.fails("write", path="f", content="y")
    assert file.read_bytes() == content


async def test_a_full_disk_leaves_the_old_file_and_no_other(agent, project, file, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left")

    await agent.does("read", path="f")
    monkeypatch.setattr(os, "fsync", full)
    for name in ("f", "new"):
        assert "No space left" in await agent.fails("write", path=name, content="new")
    assert (os.listdir(project), file.read_bytes()) == (["f"], b"x = 1\ny = 2\n")


@pytest.mark.parametrize("can_save", [True, False])
async def test_an_open_file_is_read_and_changed_in_the_editor(agent, editor, file, can_save):
    editor.buffers[file], editor.saves = "x = 1\nunsaved\n", can_save
    assert await agent.does("read", path="f") == "x = 1\nunsaved\n"
    await agent.does("edit", path="f", oldText="1", newText="5")
    assert editor.buffers[file] == await agent.does("bash", command="cat f") == "x = 5\nunsaved\n"


async def test_only_the_editor_saves_a_file_in_another_encoding(agent, editor, file):
    file.write_bytes(b"caf\xe9\n")
    editor.buffers[file] = "café\n"
    assert "in the editor only" in await agent.fails("edit", path="f", oldText="café", newText="thé")
    assert (editor.buffers[file], file.read_bytes()) == ("thé\n", b"caf\xe9\n")


async def test_unsaved_text_that_was_never_read_is_not_overwritten(agent, editor, file):
    editor.buffers[file] = "mine\n"
    assert "not seen" in await agent.fails("write", path="f", content="new\n")
    await agent.does("read", path="f")
    await agent.does("write", path="f", content="mine\nnew\n")
    assert editor.buffers[file] == "mine\nnew\n"


async def test_text_changed_since_it_was_read_is_kept(agent, file):
    await agent.does("read", path="f")
    file.write_bytes(b"x = 10\ny = 2\n")
    assert "not seen" in await agent.fails("edit", path="f", oldText="x = 1", newText="x = 2")
    await agent.does("edit", path="f", oldText="y = 2", newText="y = 3")
    assert "not seen" in await agent.fails("write", path="f", content="")
    assert file.read_bytes() == b"x = 10\ny = 3\n"


async def test_a_change_made_during_the_question_is_kept(agent, editor, outside):
    editor.while_asking = lambda: outside.write_bytes(b"newer")
    assert "not seen" in await agent.fails("write", path=str(outside), content="")
    assert outside.read_bytes() == b"newer"


async def test_a_keystroke_just_before_the_edit_lands_is_kept(agent, editor, file):
    editor.buffers[file], apply = "x = 1\ny = 2\n", editor.edit_buffer

    async def type_first(path, old, new):
        editor.buffers[path] += "z"
        return await apply(path, old, new)

    await agent.does("read", path="f")
    editor.edit_buffer = type_first
    assert "changed just now" in await agent.fails("write", path="f", content="")
    assert (editor.buffers[file], file.read_bytes()) == ("x = 1\ny = 2\nz", b"x = 1\ny = 2\n")


async def test_a_buffer_that_was_not_reloaded_does_not_undo_a_command(agent, editor, file):
    editor.buffers[file] = "x = 1\ny = 2\n"
    await agent.does("read", path="f")
    await agent.does("bash", command="echo 'z = 3' >> f")
    assert "z = 3" in await agent.does("read", path="f")
    await agent.does("edit", path="f", oldText="1", newText="5")
    assert editor.buffers[file] == file.read_text() == "x = 5\ny = 2\nz = 3\n"


async def test_a_buffer_that_was_not_reloaded_does_not_undo_another_program(agent, editor, file):
    editor.buffers[file] = "x = 1\ny = 2\n"
    await agent.does("read", path="f")
    file.write_bytes(b"pulled\n")
    assert "not in the file" in await agent.fails("edit", path="f", oldText="1", newText="5")
    assert file.read_bytes() == b"pulled\n"
