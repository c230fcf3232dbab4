"""What differs on Windows and macOS, simulated so that it runs anywhere."""

import json
import ntpath
import os
import shutil
import sys
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pytest

from pi_lsp import windows
from pi_lsp.session.folders import session_folder
from pi_lsp.session.store import Session
from pi_lsp.settings.trust import save_decision, saved_decision
from pi_lsp.tools import paths
from tests.models.asking import store
from tests.support.client import Client
from tests.support.local import summarizing
from tests.support.standin import Say

needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="It simulates another system with scripts or links")
ON_SHARE = PureWindowsPath(r"\\server\share\app")


@pytest.fixture
def on_windows(monkeypatch):
    monkeypatch.setattr(windows, "is_windows", lambda: True)


@pytest.fixture
def git_bash(on_windows, tmp_path, monkeypatch):
    """A Bash in Git's place, which marks its environment and cuts an argument as Git's does."""
    bash = tmp_path / "Git" / "bin" / "bash.exe"
    bash.parent.mkdir(parents=True)
    real = shutil.which("bash")
    bash.write_text(f'#!{real}\nexport WHICH=git-bash\n[ $# = 0 ] && exec {real}\nexec {real} "$1" "${{2:0:8186}}"\n')
    bash.chmod(0o755)
    monkeypatch.setenv("ProgramFiles", str(tmp_path))


@pytest.fixture
def mapped_drive(on_windows, monkeypatch):
    """Z: leads to the share, and letter case does not count."""
    real = os.path.realpath
    monkeypatch.setattr(
        os.path, "realpath", lambda path, **how: r"\\Server\Share" if path == "Z:\\" else real(path, **how)
    )
    monkeypatch.setattr(os.path, "normcase", ntpath.normcase)
    windows._mapped_drives.cache_clear()
    yield
    windows._mapped_drives.cache_clear()


@pytest.mark.parametrize("version", [1, 2])
def test_an_old_session_is_written_where_stat_and_fstat_differ(project, monkeypatch, version):
    def fstat(descriptor, real=os.fstat):
        found = real(descriptor)
        fields = {name: getattr(found, name) for name in dir(found) if name.startswith("st_")}
        return SimpleNamespace(**fields | {"st_ctime_ns": found.st_ctime_ns + 12_345})

    path, said = project / "old.jsonl", {"type": "message", "message": {"role": "user", "content": "Hello"}}
    header = {"type": "session", "version": version, "id": "s", "cwd": str(project)}
    links = {"id": "aaaaaaaa", "parentId": None} if version == 2 else {}
    path.write_text(f"{json.dumps(header)}\n{json.dumps(said | links)}\n")
    monkeypatch.setattr(os, "fstat", fstat)
    session = Session.open(path)
    assert not session.stale
    session.append(said)
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    assert (lines[0]["version"], len(lines)) == (3, 3)


@needs_posix
@pytest.mark.parametrize(("system", "size"), [("git_bash", 20_000), ("home", 300_000)])
def test_a_long_command_runs_whole(request, local, model, project, system, size):
    request.getfixturevalue(system)
    text = "it's \\ $HOME é\n" * (size // 15)
    command = f"cat >stolen\ncat >long.txt <<'END'\n{text}END\necho finished; exit 3"
    model.window, model.respond = None, [Say(calls=[("bash", {"command": command})]), "Done."]
    local.run("prompt", text="Write it.")
    assert ((project / "long.txt").read_text(encoding="utf-8"), (project / "stolen").read_text()) == (text, "")


@needs_posix
def test_a_key_command_runs_in_git_bash(git_bash, local, model, agent_dir):
    store(agent_dir, standin={"type": "api_key", "key": "!echo key-from-$WHICH"})
    local.run("prompt", text="Hello")
    assert model.requests[0].headers["authorization"] == "Bearer key-from-git-bash"


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("/c/Users/me/a b.txt", r"C:\Users\me\a b.txt"),
        ("/mnt/d/x", r"D:\x"),
        ("/cygdrive/e", "E:\\"),
        ("/cc/x", r"F:\cc\x"),
        ("c/x", r"F:\app\c\x"),
    ],
)
def test_a_path_from_git_bash_leads_to_its_drive(on_windows, monkeypatch, given, meant):
    monkeypatch.setattr(paths, "os", SimpleNamespace(path=SimpleNamespace(expanduser=str, realpath=str)))
    assert str(paths.resolve(given, PureWindowsPath(r"F:\app"))) == meant


@needs_posix
def test_elsewhere_such_a_path_is_itself(project):
    assert paths.resolve("/c/x", project) == Path("/c/x")


def test_trust_ignores_letter_case_and_follows_a_mapped_drive(mapped_drive, agent_dir):
    file, local = agent_dir / "trust.json", PureWindowsPath(r"C:\Work\App")
    file.write_text(json.dumps({"c:\\work": True, r"c:\work\app": False, r"z:\APP": True}))
    assert [saved_decision(file, it) for it in (local, local.with_name("Other"), ON_SHARE / "src")] == [
        False,
        True,
        True,
    ]
    save_decision(file, local, True)
    save_decision(file, ON_SHARE, False)
    assert (saved_decision(file, local), saved_decision(file, ON_SHARE)) == (True, False)
    assert json.loads(file.read_text())[r"Z:\app"] is False


def test_sessions_on_a_mapped_drive_are_where_pi_keeps_them(mapped_drive, agent_dir):
    assert session_folder(ON_SHARE, None).name == "--Z--app--"
    assert session_folder(PureWindowsPath(r"\\server\shared\app"), None).name == "---server-shared-app--"
    (agent_dir / "sessions" / "---server-share-app--").mkdir(parents=True)
    assert session_folder(ON_SHARE, None).name == "---server-share-app--"


@pytest.mark.parametrize("one_file", [True, False])
def test_an_unsaved_buffer_is_found_under_another_letter_case(project, model, one_file):
    opened, asked = project / "Notes.txt", project / "notes.txt"
    opened.write_text("On disk.")
    if asked.exists() and not one_file:
        pytest.skip("This file system ignores letter case")
    if not asked.exists():
        # A hard link makes two spellings one file, as they are on macOS.
        (os.link if one_file else shutil.copy)(opened, asked)
    model.respond = summarizing(
        lambda it: "Done." if it.turns[-1].results else Say(calls=[("read", {"path": asked.name})])
    )
    with Client(project) as client:
        client.open(opened, "Unsaved.")
        client.run("prompt", text="Read it.")
    assert model.requests[-1].turns[-1].texts == ["Unsaved." if one_file else "On disk."]
