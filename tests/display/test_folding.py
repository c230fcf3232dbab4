"""The tree as a list in which turns and other branches fold."""

from hypothesis import given
from hypothesis import strategies as st

from pi_lsp.display.tree import Tree
from tests.support.cli import cli
from tests.support.planning import meter_of, traits_of
from tests.support.sessions import Script, random_tree


def drawn(local, unfolded=(), **argument):
    rows = local.run("tree", unfolded=list(unfolded), **argument)["rows"]
    return [f"{row['guide']}{'  ' if row.get('isStep') else ''}{row['text']}" for row in rows]


def three_tries():
    script = Script()
    script.user("start")
    fork = script.assistant("seen")
    for name in ("first", "second", "third"):
        script.leaf = fork
        script.user(f"{name} try")
        script.tool("read", path=f"{name}.py")
        script.assistant(f"{name} done")
    return script


def test_a_fork_counts_its_branches_and_each_folds(local):
    local.open(three_tries())
    assert drawn(local) == ["start", "seen", "2 other branches", "third try", "third done"]
    assert drawn(local, ["fork:00000003", "branch:00000007", "00000007"])[2:-2] == [
        "2 other branches",
        "│ first try",
        "│ second try",
        "│ │ second try",
        "│ │   read second.py",
        "│ │ second done",
    ]
    assert drawn(local, filter="user") == ["start", "2 other branches", "third try"]
    assert len(local.run("tree")["rows"]) == 8


def test_the_command_line_folds_if_asked(project):
    path = three_tries().save(project / "s.jsonl")
    assert "first try" in cli("tree", path, cwd=project).stdout
    folded = cli("tree", path, "--fold", cwd=project).stdout
    assert ("▸ 2 other branches" in folded, "first try" in folded) == (True, False)


def test_what_a_move_leaves_behind_folds_and_the_move_is_reported(local):
    script = Script()
    script.turns(80, words=1)
    local.open(script)
    assert "lastMove" not in local.run("tree", unfolded=[])
    local.run("navigate", targetId="00000005")
    page = local.run("tree", unfolded=[])
    assert (page["currentAt"], page["total"], page["rows"][2]["description"]) == (1, 3, "79 turns")
    assert page["rows"][2]["text"] == "1 other branch: Please look into item 4."
    local.run("navigate", targetId="00000100")
    local.run("navigate", targetId="00000005", summarize=True, summarizer="builtin")
    moved = local.run("tree", unfolded=[])
    assert (moved["currentAt"], moved["total"], moved["lastMove"]) == (3, 4, moved["rows"][3]["id"])


def test_a_selected_entry_is_revealed_and_a_bare_call_gives_way_to_its_result(local):
    local.open(three_tries())
    page = local.run("tree", unfolded=["fork:00000003"], selected="00000004")
    assert page["revealed"] == ["00000003", "branch:00000003"]
    assert page["rows"][page["selectedAt"]]["text"] == "read first.py"
    assert "selectedAt" not in local.run("tree", unfolded=[], selected="gone", around="fork:gone")


def test_a_long_turn_is_paged_with_the_rest(local):
    script = Script()
    turn = script.user("Read them all")
    for n in range(300):
        script.tool("read", path=f"f{n}.py")
    local.open(script)
    page = local.run("tree", unfolded=[turn], limit=20)
    assert (page["total"], page["currentAt"], page["rows"][-1]["text"]) == (301, 300, "read f299.py")
    assert [row["current"] for row in local.run("tree", unfolded=[turn], offset=0, limit=1)["rows"]] == [False]


@given(st.integers(0, 10_000))
def test_folding_hides_only_other_branches_and_every_row_can_be_reached(tmp_path, seed):
    tree = Tree(meter_of(random_tree(seed).save(tmp_path / "s.jsonl")), traits_of)
    folded = tree.folded("default", "", [], 10_000)
    assert all(row.active or row.kind == "fork" for row in folded.rows)
    assert [n for n, row in enumerate(folded.rows) if row.current] == [n for n in [folded.current_at] if n is not None]
    for row in tree.page("default", "", 0, 10_000).rows:
        page = tree.folded("default", "", [], 10_000, selected=row.id)
        listed = [one.id for one in page.rows]
        assert len(set(listed)) == len(listed)
        assert listed[page.selected_at] == row.id
        assert all(one.parent is None or one.parent in listed[:n] for n, one in enumerate(page.rows))


def test_only_pins_are_listed_as_pinned_and_only_they_are_unpinned(local):
    local.open(three_tries())
    local.run("label", entryId="00000001", label="try")
    local.run("pin", entryId="00000003")
    assert drawn(local, filter="pinned") == drawn(local, filter="pinned", query="try") == ["├ first try"]
    assert local.run("pin", entryId="00000001", pinned=False)["message"] == "That entry is not pinned."
