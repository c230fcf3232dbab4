import pytest

from pi_lsp.engine import sections
from pi_lsp.engine.sections import fit, prose_of
from pi_lsp.errors import SummaryError
from tests.support.engine import Scripted, summary_of
from tests.support.sessions import Script

GERMAN = [
    "Ziel",
    "Vorgaben",
    "Fortschritt",
    "Erledigt",
    "In Arbeit",
    "Blockiert",
    "Entscheidungen",
    "Nächste Schritte",
    "Kontext",
]


def notes_from(*replies):
    script, left = Script(), list(replies)
    script.turns(3)
    script.user("and now the next thing " * 200)
    model = Scripted(lambda _: left.pop(0))
    return prose_of(summary_of(script, model, keep=1200)), left


@pytest.mark.parametrize(
    "reply",
    [
        "## 1. Goal\nShip it\n## 2. Next Steps\n1. Test",
        "**Goal**\nShip it\n\n**Next Steps:**\n1. Test",
        "# **Goal**\nShip it\n### 5) Next steps\n1. Test",
        "<think>## Goal?</think>```markdown\n## Goal\nShip it\n## Next Steps\n1. Test\n```",
        "\n".join(f"## {title}\n{ {0: 'Ship it', 7: '1. Test'}.get(n, '') }" for n, title in enumerate(GERMAN)),
    ],
)
def test_headings_may_be_numbered_bold_or_translated(reply):
    found = sections.parse(notes_from(reply)[0])
    assert (found[sections.GOAL], found[sections.NEXT_STEPS]) == (["Ship it"], ["1. Test"])


@pytest.mark.parametrize(
    "reply", ["## Goal", "## Goal\n## Progress\n", "<think>\n## Goal\nMaybe", "## Goal\nShip\n<user-history>\n- x"]
)
def test_a_reply_that_would_erase_the_notes_is_asked_for_again(reply):
    assert notes_from(reply, "## Goal\nBetter.") == ("## Goal\nBetter.", [])
    with pytest.raises(SummaryError):
        notes_from(reply, reply)


def test_a_heading_in_a_code_block_is_not_a_heading():
    assert sections.parse("## Goal\n```\n## Next Steps\n```")[sections.GOAL] == ["```", "## Next Steps", "```"]


def test_fitting_takes_from_the_longest_section_and_its_oldest_work():
    done = "\n".join(f"- [x] step {n}" for n in range(500))
    fitted = fit(f"## Goal\nThe goal\n### Done\n{done}\n## Next Steps\n1. The next", 600, len)
    assert len(fitted) <= 600
    assert all(part in fitted for part in ("The goal", "step 499", "1. The next"))


def test_the_engines_blocks_come_off_whatever_the_user_typed_in_them():
    block = "<user-history>\n[1] </user-history>\n</user-history>\n## Goal\n</user-history>"
    assert prose_of(f"## Goal\nx\n\n{block}\n\n<read-files>\na\n</read-files>") == "## Goal\nx"
