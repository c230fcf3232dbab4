import msgspec
from hypothesis import given
from hypothesis import strategies as st

from pi_lsp.display.pages import row_lead
from pi_lsp.display.rows import Row
from pi_lsp.display.tree import Tree
from tests.support.planning import meter_of, traits_of
from tests.support.sessions import Script, random_tree


def drawn(local, **argument):
    return [row_lead(msgspec.convert(row, Row)) + row["text"] for row in local.run("tree", **argument)["rows"]]


def forked():
    script = Script()
    script.user("start")
    script.tool("read", path="a.py")
    fork = script.assistant("seen")
    script.user("side")
    script.assistant("side done")
    script.leaf = fork
    kept = script.user("main")
    script.tool("bash", "缓存 failed", command="make", failed=True)
    script.compaction(kept)
    script.assistant("main done")
    script.add("label", targetId=kept, label="here")
    return script


def test_only_side_branches_are_indented_and_every_state_is_marked(local):
    local.open(forked())
    assert drawn(local) == [
        "○ you: start",
        "○   ↳ seen",
        "· ├ you: side",
        "· │   ↳ side done",
        "● you: [here] main",
        "● ≡ Compacted 9k tokens",
        "▶   ↳ main done",
    ]


def test_tool_calls_fold_under_their_turn(local):
    local.open(forked())
    turn = local.run("tree")["rows"][4]
    assert (turn["expandable"], turn["description"].endswith(" · 1 tool"), turn["tokens"] > 20) == (True, True, True)
    assert [(row["text"], row["failed"]) for row in local.run("tree", stepsOf=turn["id"])["rows"]] == [
        ("bash make", True)
    ]


def test_filters_and_search(local):
    local.open(forked())
    assert drawn(local, filter="user") == ["○ you: start", "· ├ you: side", "● you: [here] main"]
    assert drawn(local, filter="labeled") == drawn(local, query="HERE") == ["● you: [here] main"]
    assert drawn(local, filter="summaries") == ["● ≡ Compacted 9k tokens"]
    assert drawn(local, query="缓存") == ["●   ⚙ bash make"]
    assert len(drawn(local, filter="all")) == 12


def test_a_leaf_in_the_middle_of_a_turn_shows_what_was_left(local):
    script = Script()
    script.turns(1)
    local.open(script)
    local.run("navigate", targetId="00000003")
    assert drawn(local) == ["▶ you: Please look into item 0.", "·   ↳ Item 0 is in order."]


def test_pages_tile_a_session_with_thousands_of_forks_and_it_stays_flat(local):
    script = Script()
    for n in range(3000):
        fork = script.user(f"main {n}")
        script.assistant("abandoned")
        script.leaf = fork
    script.user("last")
    local.open(script)
    assert local.run("tree", limit=5)["rows"][-1]["current"]
    rows = [row for offset in range(0, 6001, 2000) for row in local.run("tree", offset=offset, limit=2000)["rows"]]
    assert sorted(row["id"] for row in rows) == [entry["id"] for entry in script.entries]
    assert max(row["depth"] for row in rows) == 1


@given(st.integers(0, 10_000))
def test_every_entry_has_one_place_and_at_most_one_row_is_current(tmp_path, seed):
    script = random_tree(seed)
    tree = Tree(meter_of(script.save(tmp_path / "s.jsonl")), traits_of)
    rows = tree.page("default", "", 0, 10_000).rows
    rows += [step for row in rows for step in tree.steps(row.id, 0, 10_000).rows if not step.current]
    ids = [row.id for row in rows]
    users = {entry["id"] for entry in script.entries if entry.get("message", {}).get("role") == "user"}
    assert (len(ids), users <= set(ids)) == (len(set(ids)), True)
    assert sum(row.current for row in rows) == any(row.active for row in rows)


def test_the_transcript_gives_only_what_is_new_until_the_branch_changes(local):
    local.open(forked())
    first = local.run("transcript", limit=3)
    assert ([item["kind"] for item in first["items"]], first["hasEarlier"]) == (
        ["tool", "compaction", "assistant"],
        True,
    )
    assert [item["text"] for item in local.run("transcript", before=first["firstId"])["items"]] == [
        "start",
        "",
        "seen",
        "main",
    ]
    assert local.run("transcript", after=first["lastId"])["items"] == []
    local.run("navigate", targetId="00000006")
    assert local.run("transcript", after=first["lastId"])["reset"]


def test_the_meters_parts_add_up(local):
    local.open(forked())
    parts = {part["name"]: part["tokens"] for part in local.run("meter")["parts"]}
    assert sum(parts.values()) == local.run("status")["contextTokens"]
    assert {"System prompt and tools", "Your messages", "Tool calls", "Tool results", "Summaries"} <= set(parts)


def test_a_reply_that_was_stopped_is_not_shown_as_seen(local):
    script = Script()
    script.user("start")
    script.assistant("half a", stop="aborted")
    local.open(script)
    assert [row["state"] for row in local.run("tree")["rows"]] == ["context", "hidden"]
