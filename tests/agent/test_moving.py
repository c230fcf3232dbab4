import pytest

from pi_lsp.errors import UsageError
from tests.support.local import SUMMARY
from tests.support.sessions import Script, stored


@pytest.fixture
def script():
    script = Script()
    script.turns(3)
    return script


def test_choosing_a_user_message_hands_it_back_and_the_move_outlives_the_process(local, script):
    path = local.open(script)
    move = local.run("navigate", targetId="00000005")
    assert (move["leafId"], move["editorText"], move["summaryEntryId"]) == (
        "00000004",
        "Please look into item 4.",
        None,
    )
    assert (stored(path)[-1]["type"], stored(path)[-1]["parentId"]) == ("custom", "00000004")
    assert local.run("openSession", path=str(path))["leafId"] == "00000004"
    assert len(local.run("context")["entryIds"]) == 4


def test_moving_to_the_first_message_empties_the_context(local, script):
    local.open(script)
    assert local.run("navigate", targetId="00000001")["leafId"] is None
    assert local.run("context")["entryIds"] == []
    assert local.run("navigate", targetId=script.leaf)["editorText"] is None
    assert len(local.run("context")["entryIds"]) == 12


def test_the_leaf_itself_and_unknown_ids_write_nothing(local, script):
    path = local.open(script)
    before = path.read_bytes()
    assert local.run("navigate", targetId=script.leaf, summarize=True)["leafId"] == script.leaf
    with pytest.raises(UsageError, match="no entry 'nope'"):
        local.run("navigate", targetId="nope")
    assert path.read_bytes() == before


def test_a_summary_covers_the_branch_back_to_the_common_ancestor(local, model, script):
    target, script.leaf = script.leaf, "00000004"
    script.user("Try another way. Never use globals.")
    script.tool("write", path="other.py")
    path = local.open(script)

    move = local.run("navigate", targetId=target, summarize=True, instructions="FOCUS")

    entry = stored(path)[-1]
    assert (entry["id"], entry["parentId"], entry["fromId"]) == (move["summaryEntryId"], target, script.leaf)
    assert entry["details"] == {"readFiles": [], "modifiedFiles": ["other.py"]}
    assert entry["summary"].startswith(SUMMARY)
    assert "Never use globals." in entry["summary"]
    assert entry["usage"]["totalTokens"] > 0
    asked = model.requests[0].text
    assert ("Try another way" in asked, "FOCUS" in asked, "look into item" in asked) == (True, True, False)
    assert local.run("recall", query="other.py")["hits"][0]["entryId"] == "0000000e"
