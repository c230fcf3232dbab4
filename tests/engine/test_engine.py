"""The engine as a host drives it, on plain data."""

import pytest

from pi_lsp.engine.compact import compact
from pi_lsp.engine.summarizer import QueryTooLarge, Summarizer
from pi_lsp.engine.triggers import is_due, is_near, plan_ahead
from pi_lsp.errors import NothingToCompact
from pi_lsp.session.marks import packed_for_pi
from pi_lsp.view.view import View
from tests.support.engine import Scripted, given, log_of
from tests.support.sessions import Script


def session(turns=8):
    script = Script()
    script.turns(turns)
    return script


def with_a_huge_result():
    script = session()
    script.user("Show the log.")
    script.tool("bash", "line of the log\n" * 2000 + "quince\n" + "line of the log\n" * 2000, command="cat log")
    return script


def test_it_returns_the_entries_to_append_and_changes_nothing():
    log, model = log_of(session()), Scripted()
    before = bytes(log.data)

    (entry,) = compact(given(log), model, "Mind the parser.")

    assert bytes(log.data) == before
    assert (entry["type"], entry["summarizer"], entry["usage"]["input"]) == ("compaction", "test/model", 10)
    assert entry["summary"].startswith("## Goal\nNotes.")
    assert "Mind the parser." in model.queries[0].text
    log.append(entry)
    assert given(log).meter.total == pytest.approx(entry["tokensAfter"], abs=5)
    assert log.ids[View(log.branch).kept[0]] == entry["firstKeptEntryId"]
    with pytest.raises(NothingToCompact):
        compact(given(log), model)


def test_a_query_that_is_too_large_is_asked_again_in_pieces():
    def respond(query):
        if len(query.text) > 5000:
            raise QueryTooLarge
        return "## Goal\nNotes."

    model = Scripted(respond)
    compact(given(log_of(session(200))), model)
    answered = "".join(query.text for query in model.queries if len(query.text) <= 5000)
    assert all(f"item {4 * turn}." in answered for turn in range(190))


def test_when_to_compact_is_read_from_the_view_alone():
    log = log_of(session(20))
    total = given(log).meter.total
    far, near, over = (given(log, window=total + spare, reserve=0, keep=900) for spare in (5000, 300, -1))
    assert [(is_near(one), is_due(one)) for one in (far, near, over)] == [(False, False), (True, False), (False, True)]
    assert plan_ahead(near).history


def test_a_compaction_that_left_no_headroom_is_not_repeated_at_once_even_by_a_new_process():
    log = log_of(session(20))
    (entry,) = compact(given(log, window=4000, reserve=0), Summarizer())
    log.append(entry | {"summary": "word " * 3300, "tokensAfter": 4600})
    assert given(log).meter.total > 4000
    assert not is_due(given(log, window=4000, reserve=0))
    assert is_due(given(log, window=3000, reserve=0))


def as_pi_writes(entry):
    """Pi keeps only the fields that it knows, and marks every summary as a hook's."""
    known = ("type", "customType", "data", "targetId", "replacement", "summary", "firstKeptEntryId", "details", "usage")
    kept = {name: entry[name] for name in known if name in entry}
    return kept | ({"fromHook": True, "tokensBefore": entry["tokensBefore"]} if "summary" in entry else {})


@pytest.mark.parametrize("details", [{"readFiles": ["a.py"], "modifiedFiles": []}, ["a hook's own"]])
def test_our_marks_are_read_from_entries_that_pi_wrote_for_us(details):
    ours, theirs = log_of(with_a_huge_result()), log_of(with_a_huge_result())
    trim, entry = compact(given(ours, window=8000), Summarizer(), automatic=True)
    entries = [trim, entry | {"details": details}]
    ours.append(*entries)
    theirs.append(*map(as_pi_writes, packed_for_pi(entries)))

    def read_back(log):
        stored = log.entries(range(len(log) - 2, len(log)))
        return [{k: v for k, v in one.items() if v and k not in ("id", "parentId", "timestamp")} for one in stored]

    assert read_back(theirs) == read_back(ours)
    assert [edit.ours for edit in View(theirs.branch).edits.values()] == [True]


def test_another_programs_edit_after_ours_is_not_taken_for_ours():
    log = log_of(with_a_huge_result())
    trim, _ = compact(given(log, window=8000), Summarizer(), automatic=True)
    log.append(*map(as_pi_writes, packed_for_pi([trim])), as_pi_writes(trim | {"replacement": None}))
    assert [edit.ours for edit in View(log.branch).edits.values()] == [False]
