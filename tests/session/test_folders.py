import os
from pathlib import Path, PureWindowsPath

import pytest

from pi_lsp.errors import SessionError
from pi_lsp.places import cache_dir
from pi_lsp.session import log
from pi_lsp.session.folders import session_folder
from tests.support.local import configure
from tests.support.sessions import Script, stored


def save(folder, name, text, age, cwd="/gone"):
    script = Script(cwd)
    script.user(text)
    script.assistant('This mentions "type":"session_info" in passing.')
    path = script.save(folder / name)
    os.utime(path, (1e9 - age, 1e9 - age))
    return path


def titles(local):
    return [session["title"] for session in local.run("listSessions")["sessions"]]


def test_sessions_live_where_pi_keeps_them(agent_dir, project, monkeypatch):
    assert session_folder(PureWindowsPath("C:\\src\\app"), None).name == "--C--src-app--"
    assert session_folder(Path("/home/dev/app"), None) == agent_dir / "sessions" / "--home-dev-app--"
    assert session_folder(project, "mine") == project / "mine"
    monkeypatch.setenv("PI_CODING_AGENT_SESSION_DIR", str(agent_dir / "elsewhere"))
    assert session_folder(project, "mine") == agent_dir / "elsewhere"


def test_the_list_is_newest_first_and_follows_renames(local, monkeypatch):
    monkeypatch.setattr(log, "_SETTLED_NS", 0)
    folder = local.project.folder
    old, new = save(folder, "b.jsonl", "older", 50), save(folder, "a.jsonl", "newer", 10)
    (folder / "junk.jsonl").write_text("not a session")
    assert titles(local) == ["newer", "older"]
    assert local.run("status")["path"] == str(new)
    local.run("openSession", path=str(old))
    local.run("renameSession", name="First\nname")
    local.run("renameSession", name="Second name")
    assert titles(local) == ["Second name", "newer"]


def test_a_shared_folder_lists_only_this_projects_sessions(local, project, agent_dir, tmp_path):
    configure(agent_dir, sessionDir=str(tmp_path / "all"))
    mine = save(tmp_path / "all", "a.jsonl", "mine", 9, cwd=project)
    save(tmp_path / "all", "b.jsonl", "theirs", 1, cwd=agent_dir)
    assert titles(local) == ["mine"]
    assert local.run("status")["path"] == str(mine)


def test_looking_at_an_empty_project_creates_nothing(local):
    assert local.run("status")["path"] is None
    assert local.run("tree")["rows"] == []
    assert not local.project.folder.exists()


def test_a_fork_holds_the_branch_with_all_that_we_do_not_understand(local):
    script = Script()
    first, second = script.turns(2)[:2]
    script.entries[1]["message"]["novel"] = {"x": 1}
    script.leaf = script.entries[3]["id"]
    script.add("from_the_future", payload=[1, 2])
    asked = script.user("ask again")
    script.add("label", targetId=first, label="start")
    path = local.open(script)
    before = path.read_bytes()

    fork = local.run("forkSession", entryId=asked)

    header, *entries = stored(Path(fork["path"]))
    assert (header["parentSession"], fork["editorText"]) == (str(path), "ask again")
    assert entries[:5] == [*script.entries[:4], script.entries[8]]
    assert second not in [entry["id"] for entry in entries]
    assert local.run("tree")["rows"][0]["label"] == "start"
    assert path.read_bytes() == before


def test_deleting_uses_the_trash_and_clears_the_cached_text(local, monkeypatch, tmp_path):
    monkeypatch.setattr(log, "_SETTLED_NS", 0)
    trashed = []
    monkeypatch.setattr(
        "send2trash.send2trash", lambda paths: trashed.extend(p.replace(tmp_path / p.name) for p in paths)
    )
    path = save(local.project.folder, "a.jsonl", "a private matter", 1)
    path.with_name("a.jsonl.v1.bak").write_text("the original")

    def cached():
        return b"".join(file.read_bytes() for file in cache_dir().rglob("*.*"))

    assert titles(local) == ["a private matter"]
    assert local.run("status")["path"] == str(path)
    assert b"private matter" in cached()
    local.run("deleteSession", path=str(path))
    assert [file.name for file in trashed] == ["a.jsonl", "a.jsonl.v1.bak"]
    assert b"private matter" not in cached()
    assert local.run("status")["path"] is None


def test_only_sessions_can_be_deleted(local, project):
    (project / "notes.txt").write_text("mine")
    with pytest.raises(SessionError, match="not a Pi session"):
        local.run("deleteSession", path="notes.txt")
    assert (project / "notes.txt").exists()
