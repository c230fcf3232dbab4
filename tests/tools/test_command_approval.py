from contextlib import suppress

import pytest

from pi_lsp.errors import ToolError

pytestmark = pytest.mark.anyio


@pytest.fixture
def asks(agent, editor):
    """Whether the command is asked about. No command is run."""

    async def asks(command, answer="Deny"):
        editor.answer, asked = answer, len(editor.questions)
        with suppress(ToolError):
            await agent.workspace.approvals.command(command)
        return len(editor.questions) > asked

    return asks


@pytest.mark.parametrize(
    ("command", "starts"),
    [
        ("git commit -m 'a b'", ['"git commit …"']),
        ("npm run test -- x", ['"npm run …"', '"npm run test …"']),
        ("python -m pytest -q", ['"python -m pytest …"']),
        ("ls -la src/*.py 2>&1", ['"ls …"']),
        ("cd sub && make test | tail -3", ['"cd sub …" and "make test …" and "tail …"']),
        ("DEBUG=1 make", []),
        ("make > out", []),
    ],
)
async def test_what_is_offered(asks, editor, command, starts):
    await asks(command)
    assert editor.narrower_choices == ["Always this command", *(f"Always {start}" for start in starts)]


async def test_one_command_covers_its_exact_text(asks):
    await asks("echo $(date) > now", "Always this command")
    assert not await asks("echo $(date) > now")
    assert await asks("echo $(date) > now; touch x")
    await asks("make test", "Always this command")
    assert await asks("make test install")


@pytest.mark.parametrize(
    "command",
    [
        "git log",
        "git  log -3 'a;b' \"c|d\" *.py",
        "git log 2>&1 | git log >/dev/null",
        r"git log -G'a\.b'",
        "git log\n",
    ],
)
async def test_leading_words_cover_other_arguments(asks, command):
    await asks("git log -1", 'Always "git log …"')
    assert not await asks(command)


@pytest.mark.parametrize(
    "command",
    [
        *(f"git log {joint} touch x" for joint in ("&&", "||", ";", "|", "&", "|&", "\n", "\r", "2>&1&")),
        *(f"git log {word}" for word in ("$(touch x)", "`touch x`", '"$(touch x)"', '"`touch x`"', "<(touch x)")),
        *(f"git log {word}" for word in ("> x", ">>x", ">/dev/null2", ">&x", "<<EOF\n$(touch x)\nEOF", "${x:=y}")),
        "git log #'\ntouch x #'",
        "git log \\'; touch x; \\'",
        'git log "\\""; touch x; "\\""',
        "git log 'unclosed",
        "git logs",
        "git log-x",
        "git push",
        "git",
        "PAGER=x git log",
        "(git log; touch x)",
        ";",
    ],
)
async def test_nothing_else_passes_on_those_words(asks, command):
    await asks("git log -1", 'Always "git log …"')
    assert await asks(command)


async def test_a_compound_command_passes_once_every_part_does(asks, editor):
    await asks("git log", 'Always "git log …"')
    assert await asks("git log | head -3", 'Always "head …"')
    assert not await asks("git log -p | head -20")
    assert await asks("git log | head; touch x", 'Always "git log …"')
    assert await asks("git log | head; touch x")
