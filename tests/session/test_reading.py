import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pi_lsp.errors import SessionError
from pi_lsp.session import index, lines
from pi_lsp.session.messages import text_of
from pi_lsp.session.notes import name_entry
from pi_lsp.session.store import Session
from pi_lsp.view.view import View
from tests.support.planning import view_of
from tests.support.sessions import Script


def sample():
    script = Script()
    script.user("one\u2028two")
    script.assistant("缓存")
    script.user("three")
    script.assistant("four")
    return script.lines()


def said(path):
    return [text_of(message) for message in view_of(path).messages()]


def write(tmp_path, text):
    path = tmp_path / "s.jsonl"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


CLEAN = ["one\u2028two", "缓存", "three", "four"]
SAME_AS_CLEAN = {
    "crlf": lambda lines: "\r\n".join(lines) + "\r\n",
    "byte-order mark": lambda lines: "\ufeff" + "\n".join(lines) + "\n",
    "blank lines": lambda lines: "\n \n" + "\n\n".join(lines) + "\n\r\n  ",
    "no final newline": "\n".join,
    "escaped and spaced": lambda lines: "\n".join(json.dumps(json.loads(line), sort_keys=True) for line in lines),
    "epoch timestamps": lambda lines: "\n".join(lines).replace('"2026-01-01T00:00:00.000Z"', "1767225600000"),
}
OPENS_WITH_A_REPORT = {
    "torn last line": (lambda lines: "\n".join([*lines, '{"type":"message","id":"9']), "line 6"),
    "repeated line": (lambda lines: "\n".join([*lines[:3], *lines[1:]]), "line 4"),
    "second header": (lambda lines: "\n".join([*lines[:3], lines[0], *lines[3:]]), "line 4"),
    "not JSON": (lambda lines: "\n".join([*lines[:2], "\0\0\0", *lines[2:]]), "line 3"),
    "deep nesting": (lambda lines: "\n".join([*lines[:2], "[" * 100_000 + "]" * 100_000, *lines[2:]]), "line 3"),
    "parent cycle": (lambda lines: "\n".join(lines).replace('"parentId":null', '"parentId":"00000004"'), "line 2"),
}


@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, form):
    path = write(tmp_path, SAME_AS_CLEAN[form](sample()))
    assert said(path) == CLEAN
    assert Session.open(path).log.problems == []


@pytest.mark.parametrize("form", OPENS_WITH_A_REPORT)
def test_one_bad_line_costs_nothing_else(tmp_path, form):
    spoil, place = OPENS_WITH_A_REPORT[form]
    path = write(tmp_path, spoil(sample()))
    assert said(path) == CLEAN
    assert place in Session.open(path).log.problems[0]


@pytest.mark.parametrize("form", [*SAME_AS_CLEAN, *OPENS_WITH_A_REPORT])
def test_the_next_entry_starts_its_own_line_and_no_byte_is_removed(tmp_path, form):
    path = write(tmp_path, (SAME_AS_CLEAN.get(form) or OPENS_WITH_A_REPORT[form][0])(sample()))
    before, session = path.read_bytes(), Session.open(path)
    (entry_id,) = session.append(name_entry("named"))
    assert path.read_bytes().startswith(before)
    last = json.loads(path.read_bytes().split(b"\n")[-2])
    assert (last["id"], last["parentId"]) == (entry_id, "00000004")
    fresh = Session.open(path).log
    assert (session.log.ids, session.log.problems) == (fresh.ids, fresh.problems)


@pytest.mark.parametrize("left", [0, 10, 70])
def test_a_gap_is_bridged_to_the_entry_before_it(tmp_path, left):
    rows = sample()
    rows[3] = rows[3][:left] + "###"
    path = write(tmp_path, "\n".join(rows))
    assert said(path) == ["one\u2028two", "缓存", "four"]
    assert "line 4" in Session.open(path).log.problems[0]


def test_a_damaged_first_kept_entry_does_not_take_the_kept_tail_with_it(tmp_path):
    script = Script()
    ids = [script.user("old"), script.user("first kept"), script.assistant("also kept")]
    script.compaction(ids[1], "summary")
    rows = script.lines()
    rows[2] = rows[2][:-9]
    assert said(write(tmp_path, "\n".join(rows))) == ["summary", "also kept"]


def test_lone_surrogates_bad_bytes_and_null_content_are_read(tmp_path):
    text = "\n".join(sample()).replace("three", r"thr\ud83d").replace('[{"type":"text","text":"four"}]', "null")
    path = write(tmp_path, text.encode().replace("缓".encode(), b"\xff"))
    assert said(path) == ["one\u2028two", "\ufffd存", "thr\ufffd", ""]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a Pi session"),
        (b"# Notes\n", "not a Pi session"),
        (b'{"name": "package"}\n', "not a Pi session"),
        ("\n".join(sample()).encode("utf-16"), "UTF-8"),
        (b'{"type":"session","version":4,"id":"x"}\n', "version 4"),
    ],
)
def test_a_foreign_file_is_refused_untouched(tmp_path, content, cause):
    path = write(tmp_path, content)
    with pytest.raises(SessionError, match=cause):
        Session.open(path)
    assert path.read_bytes() == content


def test_what_is_not_a_file_is_refused(tmp_path):
    with pytest.raises(SessionError, match="does not exist"):
        Session.open(tmp_path / "none.jsonl")
    with pytest.raises(SessionError, match="not a file"):
        Session.open(tmp_path)
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe")
        with pytest.raises(SessionError, match="not a file"):
            Session.open(tmp_path / "pipe")


@pytest.mark.parametrize(
    ("module", "limit", "tail", "cause"),
    [
        (lines, "MAX_FILE_BYTES", "", "limit for a session file"),
        (index, "MAX_LINE_BYTES", "x" * (index.CHUNK_BYTES + 99), "a line of over"),
        (index, "MAX_ENTRIES", "", "entries"),
        (index, "MAX_DAMAGED_LINES", "x\n" * 9, "damaged lines"),
    ],
    ids=["file", "line", "entries", "damage"],
)
def test_limits_are_refused_by_name(tmp_path, monkeypatch, module, limit, tail, cause):
    monkeypatch.setattr(module, limit, 3)
    with pytest.raises(SessionError, match=cause):
        Session.open(write(tmp_path, "\n".join([*sample(), tail])))


@given(st.lists(st.integers(1, 200), min_size=1), st.sampled_from(["\n", "\r\n"]))
def test_following_a_file_written_in_any_pieces_matches_opening_it(tmp_path, sizes, newline):
    header, *rest = (line.encode() + newline.encode() for line in sample())
    path, rest = write(tmp_path, header), b"".join(rest)
    session = Session.open(path)
    for size in [*sizes, len(rest)]:
        with path.open("ab") as file:
            file.write(rest[:size])
        rest = rest[size:]
        session.refresh()
        fresh = Session.open(path).log
        assert (session.log.ids, session.log.problems) == (fresh.ids, fresh.problems)
    assert [text_of(message) for message in View(session.branch).messages()] == CLEAN
