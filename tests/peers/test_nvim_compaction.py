"""Compacting from real Neovim."""

import subprocess

from tests.support.client import eventually
from tests.support.local import SUMMARY
from tests.support.nvim import nvim_command
from tests.support.pi import Pi
from tests.support.places import copy_session, needs_sessions, path_with_rigs
from tests.support.sessions import stored
from tests.support.standin import Fail, Say, StandIn

pytest_plugins = ["tests.support.nvim_fixtures"]


def compactions(path):
    return [entry for entry in stored(path) if entry["type"] == "compaction"]


def test_a_compaction_shows_in_the_tree_and_can_be_undone(nvim, standin, session):
    nvim.run("PiLsp tree")
    assert "○" not in nvim.text("tree")
    nvim.run("PiLsp compact keep the | item numbers")

    assert "keep the | item numbers" in standin.requests[0].text
    tree = nvim.shows("tree", "≡ Compacted")
    assert "○ ▸ Please look into item 0." in tree and "● ▸ Please look into item 44." in tree
    report = nvim.text("page")
    assert "tokens with standin/m" in report and "Look into every item." in report

    nvim.go_to("page", "Goal")
    nvim.press("U")
    nvim.shows("tree", "● ▸ Please look into item 0.")
    eventually(lambda: nvim.window("page") is None)


def test_the_report_takes_the_focus_only_from_someone_who_waited_for_it(nvim, standin, session):
    nvim.run("PiLsp context")
    nvim.rpc.ui_attach(200, 50, ext_linegrid=True)  # With no screen, a command blocks until it is done.
    standin.respond = [Say(SUMMARY, delay=1)]
    nvim.press(":PiLsp compact<CR>")
    nvim.shows("page", "Goal")
    assert nvim.rpc.call("win_getid") == nvim.window("page")
    nvim.press("U")
    eventually(lambda: nvim.window("page") is None)

    nvim.press(":PiLsp compact<CR>j")
    nvim.shows("page", "Goal")
    assert nvim.rpc.call("win_getid") != nvim.window("page")


def test_a_script_compacts_and_reads_the_tree(standin, session, project, monkeypatch):
    monkeypatch.setenv("PATH", path_with_rigs())
    command = nvim_command("+PiLsp! compact", "+PiLsp tree", "+write tree.txt", "+qall")
    subprocess.run(command, cwd=project, stdin=subprocess.DEVNULL, check=True)
    assert compactions(session)[0]["summarizer"] == "builtin" and not standin.requests
    assert "≡ Compacted" in (project / "tree.txt").read_text(encoding="utf-8")


def test_an_edited_draft_is_stored_when_written(nvim, standin, session):
    nvim.run("PiLsp preview")
    assert "Kept word for word" in nvim.text("page") and not standin.requests
    nvim.press("i", "the parser")
    nvim.go_to("draft", "Carry on.")
    assert "the parser" in standin.requests[0].text and not compactions(session)

    nvim.press("o2. Keep the naïve cache.<Esc>:wq<CR>")
    nvim.shows("page", "tokens with standin/m")
    assert "1. Carry on.\n2. Keep the naïve cache." in compactions(session)[0]["summary"]


def test_a_refused_draft_comes_back_and_a_closed_one_is_discarded(nvim, standin, session):
    nvim.run("PiLsp preview")
    nvim.press("<CR>")
    nvim.go_to("draft", "Goal")
    nvim.press("ggdG:w<CR>")
    nvim.tells("The summary is empty")
    nvim.rpc.call("win_gotoid", nvim.window("draft"))
    nvim.run("bwipeout!")
    nvim.tells("Discarded the draft.")
    assert not compactions(session)


def test_the_builtin_summariser_is_offered_when_the_model_fails(nvim, standin, session):
    standin.respond = [Fail(401, "No such key.")]
    nvim.run("PiLsp compact")
    assert "No such key." in nvim.text("question") and not compactions(session)
    nvim.press(":PiLsp answer<CR><CR>")
    nvim.shows("page", "with the built-in summariser")
    assert compactions(session)[0]["summarizer"] == "builtin"


def test_recall_finds_what_was_summarised_away(nvim, standin, session):
    nvim.run("PiLsp compact")
    nvim.run("PiLsp recall Item 8 is in order")
    nvim.go_to("page", "Item 8 is in order")
    nvim.press("<CR>")
    nvim.shows("page", "# Assistant")


def test_the_meter_joins_only_an_untouched_status_line(nvim, standin, session):
    def status_line():
        return nvim.rpc.api.eval_statusline(nvim.rpc.options["statusline"], {})["str"]

    assert nvim.lua("return require('pi-lsp').statusline()") == ""
    nvim.run("PiLsp meter")
    assert any("Tool results" in "".join(window.buffer) for window in nvim.rpc.windows)
    eventually(lambda: "/100k · compacts at 84k" in status_line())

    nvim.run("set statusline=mine")
    nvim.run("PiLsp compact")
    assert status_line() == "mine"
    assert nvim.lua("return require('pi-lsp').statusline()").endswith("/100k · compacts at 84k")


@needs_sessions
def test_pi_continues_from_a_real_session_compacted_in_neovim(nvim, agent_dir, project):
    session = copy_session("large-session.jsonl", project)
    nvim.run(f"PiLsp open {session.name}")
    nvim.run("PiLsp compact")
    (compaction,) = compactions(session)
    assert compaction["tokensBefore"] > 170_000 and "Compacted 178k" in nvim.text("page")

    # Pi does not open a session whose folder is missing.
    header, rest = session.read_bytes().split(b"\n", 1)
    session.write_bytes(header.replace(stored(session)[0]["cwd"].encode(), project.as_posix().encode()) + b"\n" + rest)
    with StandIn(["Carrying on."], window=100_000) as standin:
        standin.install(agent_dir)
        with Pi(project, "--session", str(session), "--model", "standin/m") as pi:
            pi.prompt("What is left to do?")
    (request,) = standin.requests
    assert not standin.refused and compaction["summary"] in request.text and request.tokens < 50_000
    nvim.run("PiLsp tree")
    nvim.shows("tree", "Carrying on.")
