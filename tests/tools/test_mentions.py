import pytest

from pi_lsp.agent.mentions import attachments
from pi_lsp.session.messages import user_message
from pi_lsp.session.notes import message_entry

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ('See @a.py, (@"b c.txt") and @./a.py.', ["a.py", "b c.txt"]),
        ("请看@a.py，谢谢", ["a.py"]),
        ("me@a.py @missing @pytest.fixture(x) @. @", []),
        ("```python\n@a.py\n```", []),
    ],
)
async def test_what_counts_as_a_mention(agent, editor, project, text, names):
    for name in ("a.py", "b c.txt"):
        (project / name).write_bytes(b"saved\n")
    blocks = await attachments(text, agent.workspace)
    assert [block["text"] for block in blocks] == [f'<file path="{name}">\nsaved\n</file>' for name in names]


async def test_an_attached_buffer_counts_as_read(agent, editor, project):
    editor.buffers[project / "new.py"] = "unsaved"
    [block] = await attachments("@new.py", agent.workspace)
    agent.log.append(message_entry(user_message(block)))
    assert "unsaved" in block["text"]
    await agent.does("write", path="new.py", content="unsaved, and more")


async def test_a_file_outside_needs_approval(agent, editor, outside):
    editor.answer = None
    assert await attachments("@../outside.txt", agent.workspace) == []
    assert "was not attached" in editor.told[0]
    editor.answer = "Allow once"
    assert "private" in (await attachments("@../outside.txt", agent.workspace))[0]["text"]


async def test_number_and_size_are_bounded(agent, editor, project):
    for number in range(25):
        (project / str(number)).write_text("line\n" * 20_000)
    blocks = await attachments(" ".join(f"@{number}" for number in range(25)), agent.workspace, max_bytes=20_000)
    assert len(blocks) == 20 and "first 20 of 25" in editor.told[0]
    assert sum(len(block["text"]) for block in blocks) < 20_000
