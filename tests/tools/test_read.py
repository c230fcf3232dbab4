import base64
import os

import pytest

pytestmark = pytest.mark.anyio

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"


@pytest.mark.parametrize(
    ("content", "arguments", "expected"),
    [
        (b"a\nb\nc", {}, "a\nb\nc"),
        (b"\xef\xbb\xbfa\r\nb\r\n", {"offset": None}, "a\nb\n"),
        (
            b"a\nb\nc\n",
            {"offset": "2", "limit": 1.0},
            "b\n\n[Lines 2 to 2. More follows: continue with offset=3.]",
        ),
        ("a\u2028b\x0cc\nd".encode(), {"offset": 2}, "d"),
        (b"caf\xe9", {}, "caf\ufffd"),
        (b"", {}, "[The file is empty.]"),
    ],
)
async def test_text(agent, project, editor, content, arguments, expected):
    (project / "f").write_bytes(content)
    assert await agent.does("read", path="f", **arguments) == expected
    assert editor.questions == []


async def test_paging_gives_every_line_once_within_the_bound(agent, project):
    content = "".join(f"第{number}行\n" for number in range(500))
    (project / "f").write_bytes(content.encode())
    offset, pages = "1", []
    while offset:
        page = await agent.does("read", path="f", offset=offset, max_bytes=600)
        assert len(page.encode()) <= 600
        body, _, note = page.partition("\n[Lines")
        pages.append(body)
        offset = note.rpartition("=")[2].rstrip(".]")
    assert "".join(pages) == content


async def test_a_huge_file_is_read_in_parts_and_not_edited(agent, project):
    (project / "f").write_bytes(b"x" * 12_000_000 + b"\nlast\n")
    assert "Line 1 is cut short" in await agent.does("read", path="f")
    assert await agent.does("read", path="f", offset=2) == "last\n"
    assert "over 10,000,000 bytes" in await agent.fails("edit", path="f", oldText="last", newText="")


async def test_an_image_goes_by_its_content_unless_blocked(agent, project, store):
    (project / "wrong.jpg").write_bytes(PNG)
    result = await agent.call("read", path="wrong.jpg")
    assert result["content"] == [{"type": "image", "mimeType": "image/png", "data": base64.b64encode(PNG).decode()}]
    (project / "big.png").write_bytes(PNG + bytes(4_000_000))
    assert "smaller copy" in await agent.fails("read", path="big.png")
    store.global_path.write_text('{"images": {"blockImages": true}}')
    assert "blockImages" in await agent.fails("read", path="wrong.jpg")


async def test_a_folder_is_listed(agent, project):
    (project / "src").mkdir()
    (project / "a.py").touch()
    assert await agent.does("read", path=".") == "a.py\nsrc/"


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
async def test_a_pipe_is_refused_without_waiting(agent, project):
    os.mkfifo(project / "pipe")
    assert "Not a regular file" in await agent.fails("read", path="pipe")
    assert "Not a regular file" in await agent.fails("write", path="pipe", content="")


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("read", {"path": "missing"}, "does not exist"),
        ("read", {"path": "binary"}, "is binary"),
        ("read", {"path": "text", "offset": 9}, "past the end"),
        ("read", {"path": "text", "limit": -1}, "$.limit"),
        ("read", {"path": "a\0b"}, "null"),
        ("read", {"file": "text"}, "`path`"),
        ("write", {"path": "text", "content": "\ud800"}, "surrogates"),
        ("edit", {"path": "text", "edits": "[{"}, "Wrong arguments for edit"),
        ("edit", {"path": "text", "oldText": "a"}, "`newText`"),
        ("bash", {"command": ["ls"]}, "$.command"),
        ("browse", {}, "no tool named 'browse'"),
    ],
)
async def test_bad_calls_are_results_that_name_the_cause(agent, project, name, arguments, message):
    (project / "binary").write_bytes(b"\x7fELF\0")
    (project / "text").write_bytes(b"a\n")
    assert message in await agent.fails(name, **arguments)
    assert (project / "text").read_bytes() == b"a\n"
