"""The page of one entry."""

import pytest
from markdown_it import MarkdownIt

from tests.support.sessions import Script

TYPED = "Open __init__.py, a*b*c\n\n    indented()\n```\n# not a heading"


def blocks(page):
    return [token.content for token in MarkdownIt().parse(page["markdown"]) if token.type == "fence"]


def test_all_but_a_reply_is_shown_as_it_was_written(local):
    script = Script()
    ids = [
        script.user(TYPED),
        script.add("custom_message", customType="note", content=TYPED, display=True),
        script.tool("write", path="a.py", content=TYPED),
        script.add("branch_summary", fromId="00000001", summary=TYPED),
        script.compaction("00000001", TYPED),
    ]
    local.open(script)
    for entry_id in ids:
        assert TYPED + "\n" in blocks(local.run("entry", entryId=entry_id))


@pytest.mark.parametrize("as_argument", [False, True])
@pytest.mark.parametrize(("query", "text"), [("rare NEEDLE", "Rare needle"), ("needle, hay", "needle")])
def test_a_query_finds_its_line(local, as_argument, query, text):
    lines = "\n".join("İİ a Rare needle" if n == 480 else f"İİİİ hay {n}" for n in range(600))
    script = Script()
    script.user("Go")
    entry_id = script.tool("write", path="a", content=lines) if as_argument else script.tool("read", lines, path="a")
    local.open(script)
    local.run("prune", entryIds=[entry_id])
    page = local.run("entry", entryId=entry_id, query=query)
    assert page["markdown"].split("\n")[page["match"]["line"] - 1] == "İİ a Rare needle"
    assert page["match"]["text"] == text
    assert "match" not in local.run("entry", entryId=entry_id, query="absent")
