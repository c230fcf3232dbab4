"""Finding, losing and configuring the server, in real Neovim."""

import re
import shutil
import sys

import pytest

from tests.support.client import eventually
from tests.support.nvim import save_session
from tests.support.places import ROOT, path_with_rigs
from tests.support.sessions import Script, append_as_pi, stored

pytest_plugins = ["tests.support.nvim_fixtures"]

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="It makes programs from links and shell scripts")


@pytest.mark.parametrize("place", ["project", "home"])
def test_settings_get_help_before_any_command(nvim, project, home, place):
    path = project / ".pi" / "settings.json" if place == "project" else home / ".pi" / "agent" / "settings.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text('{\n  "compaction": {"reserveTokns": 1}\n}\n')
    nvim.run(f"edit {path}")
    (found,) = eventually(lambda: nvim.lua("return vim.diagnostic.get(0)"))
    assert found["lnum"] == 1 and "reserveTokens" in found["message"]
    assert nvim.rpc.eval("&omnifunc") == "v:lua.vim.lsp.omnifunc"


def test_other_settings_files_start_nothing(nvim):
    nvim.run("edit .vscode/settings.json")
    assert nvim.process.children() == []


def test_the_views_come_back_after_a_crash(nvim, standin, session, project):
    script = Script()
    script.user("A newer session")
    save_session(script, project, "newer")
    (project / "a.txt").write_text("saved\n")
    nvim.run("edit a.txt | normal! ounsaved")
    nvim.run(f"PiLsp open {session}")
    nvim.run("PiLsp tree")
    append_as_pi(session.with_name("newer.jsonl"), "Newer still", "00000001")

    (server,) = nvim.process.children()
    server.kill()
    eventually(lambda: nvim.process.children() not in ([], [server]))
    nvim.run("PiLsp prompt Look at @a.txt")
    assert "item 44." in nvim.shows("tree", "Look at @a.txt")
    assert "saved\nunsaved" in eventually(lambda: standin.requests)[0].text
    assert len(stored(session)) > 49


@posix_only
def test_the_server_is_found_in_the_tool_folder_and_never_in_the_workspace(nvim, home, project):
    (project / "pi-lsp").write_text(f"#!/bin/sh\n: > {project}/ran\n")
    (project / "pi-lsp").chmod(0o755)
    nvim.rpc.call("setenv", "PATH", ".::/nowhere")
    nvim.run("PiLsp tree")
    assert "uv tool install ." in nvim.text("tree")

    (home / ".local" / "bin").mkdir(parents=True)
    (home / ".local" / "bin" / "pi-lsp").symlink_to(shutil.which("pi-lsp", path=path_with_rigs()))
    nvim.run("PiLsp tree")
    assert "No conversation here yet." in nvim.text("tree") and not (project / "ran").exists()


def test_a_server_that_cannot_start_is_reported(nvim):
    nvim.rpc.vars["pi_lsp"] = {"cmd": [sys.executable, "-c", "raise SystemExit(3)"]}
    nvim.run("PiLsp compact")
    nvim.tells("The server stopped. Its log is")


def test_models_thinking_trust_and_settings(nvim, standin, session, project):
    def completed(line):
        return nvim.rpc.call("getcompletion", line, "cmdline")

    assert completed("PiLsp re") == ["reattach", "recall", "rename", "restore", "revert"]
    assert completed("PiLsp model m") == ["standin/m"] and completed("PiLsp thinking h") == ["high"]
    nvim.run("PiLsp model", "standin/m")
    nvim.tells("The model is now standin/m.")
    nvim.run("PiLsp thinking high")
    nvim.run("PiLsp trust yes")
    status = "local status = require('pi-lsp').status(); return { status.thinkingLevel, status.trusted }"
    eventually(lambda: nvim.lua(status) == ["high", True])
    nvim.run("PiLsp settings")
    assert nvim.rpc.current.buffer.name == str(project / ".pi" / "settings.json")
    nvim.run("PiLsp frobnicate")
    nvim.tells("There is no subcommand frobnicate.")


def test_doctor_and_checkhealth(nvim, standin):
    nvim.run("PiLsp doctor")
    assert "standin/m: ready" in nvim.text("page")
    nvim.run("checkhealth pi-lsp")
    assert "Model: standin/m: ready" in "\n".join(nvim.rpc.current.buffer)


def test_the_help_has_a_tag_for_every_subcommand_and_highlight(nvim):
    plugin = ROOT / "editors" / "nvim"
    tags = set(re.findall(r"\*([^*\s]+)\*", (plugin / "doc" / "pi-lsp.txt").read_text(encoding="utf-8")))
    # Plugin managers build tags only for a doc folder at the top of a repository, so ours are kept in it.
    assert tags == {line.split()[0] for line in (plugin / "doc" / "tags").read_text().splitlines()}
    subcommands = nvim.rpc.call("getcompletion", "PiLsp ", "cmdline")
    assert {f":PiLsp-{name}" for name in subcommands} == {tag for tag in tags if tag.startswith(":PiLsp-")}
    nvim.run("PiLsp doctor")
    assert set(nvim.rpc.call("getcompletion", "PiLsp", "highlight")) <= tags
    assert all(nvim.rpc.call("maparg", f"<Plug>(pi-lsp-{name})", "n") for name in subcommands)
