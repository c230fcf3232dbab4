"""What a selection covers, and taking edits back."""

import json
import random
from contextlib import suppress

import pytest

from pi_lsp.errors import UsageError
from pi_lsp.session.store import Session
from pi_lsp.view.edits import DROP
from pi_lsp.view.view import View
from tests.support.editing import worked_session
from tests.support.sessions import Script


def ids(turn):
    """The turn's prompt, call, result and reply."""
    return [f"{4 * turn + n:08x}" for n in range(1, 5)]


@pytest.fixture
def path(local):
    script = Script()
    script.turns(10, words=400)
    return local.open(script)


def rows(local):
    return {row["id"]: row for row in local.run("tree", unfolded=[])["rows"]}


def test_a_stretch_takes_its_ends_in_any_order_and_keeps_calls_with_results(local, path):
    chosen = local.run("selection", entryIds=[ids(3)[1], ids(1)[2]], between=True)
    assert (chosen["fromId"], chosen["toId"], len(chosen["entryIds"])) == (ids(1)[1], ids(3)[2], 10)
    assert chosen["message"].startswith("2 prompts, 2 replies, 3 tool calls and 3 tool results: ")
    apart = local.run("selection", entryIds=[ids(3)[0], ids(1)[0]])
    assert (apart["fromId"], apart["can"], len(apart["entryIds"])) == (None, ["drop"], 2)


def test_a_turn_is_dropped_whole_or_only_its_message_and_its_row_says_which(local, path):
    turn = rows(local)[ids(2)[0]]
    assert (turn["lastId"], turn["can"]) == (ids(2)[3], ["drop", "prune", "compact", "range"])
    local.run("drop", entryIds=[turn["id"], turn["lastId"]], between=True)
    local.run("drop", entryIds=[ids(3)[0]])
    local.run("prune", entryIds=[ids(4)[0], ids(4)[3]], between=True)
    shown = rows(local)
    notes = [shown[ids(n)[0]]["description"].rpartition(" · ")[2] for n in (2, 3, 4)]
    assert (notes, shown[ids(4)[0]]["pruned"]) == (["dropped", "message dropped", "1 pruned"], 1)
    local.run("restore", entryIds=[ids(0)[0], ids(9)[3]], between=True)
    assert local.run("request")["total"] == 40
    assert not any("restore" in row["can"] for row in rows(local).values())


def test_a_range_has_rows_of_its_own_and_one_holds_its_summary(local, path):
    local.run("compact", fromId=ids(2)[1], toId=ids(6)[2], summarizer="builtin")
    shown = rows(local)
    states = [shown[one]["state"] for one in (ids(2)[0], ids(2)[1], ids(6)[0], ids(6)[3])]
    assert states == ["context", "summary", "summarized", "context"]
    assert shown[ids(2)[1]]["text"].startswith("Summary of 18 entries, from: ")
    assert ("undo" in shown[ids(2)[1]]["can"], shown[ids(4)[0]]["can"]) == (True, ["copy"])
    assert [row["id"] for row in local.run("tree", filter="summaries")["rows"]] == [ids(2)[1]]


def test_the_request_is_paged_with_what_was_dropped_in_its_place_or_last(local, path):
    local.run("drop", entryIds=[ids(5)[0]])
    page = local.run("request", withDropped=True, around=ids(5)[0], selected=ids(5)[1], limit=4)
    assert (page["offset"], page["total"], page["selectedAt"], page["dropped"]) == (18, 40, 21, [])
    assert [(item["role"], item["state"]) for item in page["items"][2:]] == [("you", "dropped"), ("call", "context")]
    last = local.run("request", withDropped=True, order="largest", offset=900, limit=1)
    assert (last["offset"], last["items"][0]["entryId"]) == (39, ids(5)[0])


def test_undo_is_exact_and_refuses_what_is_no_longer_the_last_change(local, path):
    pruned = local.run("prune")
    dropped = local.run("drop", entryIds=[ids(0)[2]])
    with pytest.raises(UsageError, match="no longer the last"):
        local.run("undoEdit", editId=pruned["editId"])
    assert local.run("request")["undoable"] == "dropping 1 tool result"
    local.run("undoEdit", editId=dropped["editId"])
    assert local.run("request")["items"][2]["state"] == "pruned"
    assert local.run("recall", entryId=ids(0)[2])["hits"]
    local.run("undoEdit")
    assert local.run("status")["saved"]["prunedTokens"] == 0
    with pytest.raises(UsageError, match="Nothing to undo"):
        local.run("undoEdit")
    assert local.run("prune")["entryIds"] == pruned["entryIds"]


def test_undo_leaves_alone_a_compaction_that_was_there_before(local):
    script = Script()
    script.compaction(script.turns(3)[1])
    local.open(script)
    with pytest.raises(UsageError, match="Nothing to undo"):
        local.run("undoEdit")


@pytest.mark.parametrize("seed", [*range(5), 28, 33, 77, 80, 85])
def test_any_mix_of_edits_is_undone_step_by_step(local, seed):
    rng = random.Random(seed)
    path = local.open(worked_session(rng))
    every = [item["entryId"] for item in local.run("request")["items"]]

    def state():
        view = View(Session.open(path).branch)
        withheld = (view.log.ids[one] for one, edit in view.archive.withheld.items() if edit.why == DROP)
        return json.dumps(list(view.messages())), set(withheld).intersection(every)

    states = [state()]
    for _ in range(10):
        first, last = (every[n] for n in sorted(rng.choices(range(len(every)), k=2)))
        some = {"entryIds": [first, last], "between": rng.random() < 0.5}
        summary = {"summarizer": "builtin"} | rng.choice([{"keepFromId": first}, {"fromId": first, "toId": last}])
        name, argument = rng.choice([("prune", some), ("drop", some), ("restore", some), ("compact", summary)])
        with suppress(UsageError):
            if local.run(name, **argument).get("entryIds") != []:
                states.append(state())
    assert len(states) > 2
    for before in reversed(states[:-1]):
        local.run("undoEdit")
        assert state() == before
