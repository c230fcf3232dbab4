import errno
import json
import os
import stat
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from pi_lsp.errors import SessionError
from pi_lsp.session import store
from pi_lsp.session.folders import list_sessions
from pi_lsp.session.notes import name_entry
from pi_lsp.session.store import Session
from pi_lsp.view.view import View
from tests.support.planning import view_of
from tests.support.sessions import Script, append_as_pi, old_format, stored


@pytest.fixture
def path(tmp_path):
    script = Script()
    script.turns(2)
    return script.save(tmp_path / "s.jsonl")


@pytest.mark.parametrize("version", [1, 2])
def test_an_old_file_is_migrated_at_the_first_write_and_not_before(tmp_path, version):
    path = old_format(version).save(tmp_path / "old.jsonl")
    with path.open("ab") as file:
        file.write(b"damaged\n")
    original, session = path.read_bytes(), Session.open(path)
    ids, messages = list(session.log.ids), list(View(session.branch).messages())
    assert [message["role"] for message in messages[:3]] == ["compactionSummary", "user", "assistant"]
    assert Session.open(path).log.ids == ids
    assert path.read_bytes() == original

    session.append(name_entry("new"))

    assert (tmp_path / f"old.jsonl.v{version}.bak").read_bytes() == original
    assert [os.fsdecode(listed.path) for listed in list_sessions(tmp_path, tmp_path)] == [str(path)]
    assert b"\ndamaged\n" in path.read_bytes()
    header, *entries = (json.loads(line) for line in path.read_bytes().splitlines() if line != b"damaged")
    assert (header["version"], header["unknown"]) == (3, "kept")
    assert [entry["id"] for entry in entries[:-1]] == ids
    assert entries[-2]["message"]["role"] == "custom"
    assert entries[-2]["unknown"] == {"kept": [1]}
    assert list(view_of(path).messages()) == messages


def test_a_version_1_boundary_counts_parsed_entries(tmp_path):
    rows = old_format(1).lines()
    path = tmp_path / "old.jsonl"
    path.write_text("\n".join([*rows[:2], "damaged", "", *rows[2:]]))
    assert list(view_of(path).messages())[1]["content"][0]["text"] == "Please look into item 4."


def test_a_failed_migration_leaves_the_file_as_it_was(tmp_path, monkeypatch):
    path = old_format(1).save(tmp_path / "old" / "old.jsonl")
    original = path.read_bytes()
    monkeypatch.setattr(os, "fsync", lambda _: (_ for _ in ()).throw(OSError(errno.ENOSPC, "No space left")))
    with pytest.raises(SessionError, match="No space left"):
        Session.open(path).append(name_entry("new"))
    assert path.read_bytes() == original
    assert list(path.parent.iterdir()) == [path]


def test_a_window_with_an_old_view_appends_at_the_true_leaf(path):
    session = Session.open(path)
    theirs = append_as_pi(path, "newer", stored(path)[-1]["id"])
    session.append(name_entry("late"))
    assert stored(path)[-1]["parentId"] == theirs


def test_writers_never_fork_each_other(path):
    def write(_):
        session = Session.open(path)
        for _ in range(25):
            session.append(name_entry("n"))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    assert len(Session.open(path).branch.positions()) == len(stored(path)) - 1 == 108


@pytest.mark.parametrize(("code", "written"), [(errno.ENOSPC, 20), (errno.EACCES, 0)])
def test_after_a_failed_write_memory_agrees_with_the_disk(path, monkeypatch, code, written):
    session, append = Session.open(path), store.append_bytes

    def fail(path, body):
        append(path, body[:written])
        raise OSError(code, os.strerror(code))

    with monkeypatch.context() as patch, pytest.raises(SessionError, match=os.strerror(code)):
        patch.setattr(store, "append_bytes", fail)
        session.append(name_entry("lost"))
    assert session.log.ids == Session.open(path).log.ids
    session.append(name_entry("kept"))
    assert len(Session.open(path).branch.positions()) == 9


def test_a_deleted_file_is_an_error_and_is_not_created_again(path):
    session = Session.open(path)
    path.unlink()
    with pytest.raises(SessionError, match="does not exist"):
        session.append(name_entry("n"))
    assert not path.exists()


def test_a_replaced_file_is_read_again_before_a_write(path, tmp_path):
    session, other = Session.open(path), Script()
    other.user("another story")
    other.save(tmp_path / "other").replace(path)
    session.append(name_entry("n"))
    assert [entry.get("parentId") for entry in stored(path)] == [None, None, "00000001"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no mode bits")
def test_all_that_we_create_is_private(local, home, project):
    before = set(home.rglob("*"))
    local.run("newSession")
    local.open(old_format(1), local.project.folder / "old.jsonl")
    local.run("compact")
    local.run("trust", trusted=True)
    created = set(home.rglob("*")) - before
    assert len(created) > 6
    assert [path for path in created if stat.S_IMODE(path.stat().st_mode) & 0o077] == []
