"""In real Neovim, nothing that the user made is lost."""

import threading

import pytest

from tests.support.client import eventually
from tests.support.local import configure, of_type
from tests.support.nvim import Neovim, save_session
from tests.support.sessions import Script, stored
from tests.support.standin import Say

pytest_plugins = ["tests.support.nvim_fixtures"]

EDIT = ("edit", {"path": "a.txt", "oldText": "one", "newText": "1"})


@pytest.fixture
def file(project, standin, agent_dir):
    configure(agent_dir, languageServer={"approval": "allow"})
    (project / "a.txt").write_text("one\ntwo\n")
    return project / "a.txt"


def agent(nvim, standin, *calls):
    standin.respond = [Say(calls=calls), "All done."]
    nvim.run("PiLsp prompt Go on")
    nvim.shows("chat", "All done.")
    return standin.requests[-1].text


@pytest.mark.parametrize("server_first", [True, False])
def test_unsaved_text_is_never_saved_over_a_newer_file(nvim, standin, file, server_first):
    nvim.run("edit a.txt | normal! Gotyped")
    if server_first:
        nvim.run("PiLsp doctor")
    file.write_text("one\ntwo\nappended\n")
    assert ("save or reload" if server_first else "did not save") in agent(nvim, standin, EDIT)
    assert (file.read_text(), "typed" in nvim.rpc.buffers[1][:]) == ("one\ntwo\nappended\n", True)


@pytest.mark.parametrize("before_the_server", [True, False])
def test_an_edit_starts_from_the_newer_text(nvim, standin, file, before_the_server):
    nvim.run("edit a.txt")
    if before_the_server:
        file.write_text("one\ntwo\nX\n")
    agent(nvim, standin, *([] if before_the_server else [("bash", {"command": "echo X >> a.txt"})]), EDIT)
    assert file.read_text() == "1\ntwo\nX\n"


def test_a_moved_file_does_not_come_back(nvim, standin, file):
    nvim.run("edit a.txt")
    answer = agent(nvim, standin, ("bash", {"command": "mv a.txt b.txt"}), ("read", {"path": "a.txt"}), EDIT)
    assert (answer.count("does not exist"), file.exists()) == (2, False)


def queue_three(nvim, standin):
    standin.respond = [Say("Half a reply", hold=threading.Event())]
    for text in ("Stored", "One", "Two", "Three"):
        nvim.run(f"PiLsp prompt {text}")
        nvim.shows("chat", "Half a reply" if text == "Stored" else f"Queued: {text}")


@pytest.mark.parametrize("how", ["stop", "crash"])
def test_queued_prompts_come_back_and_a_stored_one_does_not(nvim, standin, how):
    queue_three(nvim, standin)
    nvim.run("PiLsp abort") if how == "stop" else nvim.process.children()[0].kill()
    assert "Half a reply" in nvim.shows("chat", "Aborted" if how == "stop" else "Interrupted")
    assert nvim.shows("prompt", "Three") == "One\n\nTwo\n\nThree"
    assert (nvim.rpc.eval("get(b:, 'pi_lsp_view', '')"), len(standin.requests)) == ("", 1)


def test_the_session_its_queue_and_its_draft_outlive_neovim(home, project, standin, session):
    newer = Script()
    newer.user("In the newer session")
    save_session(newer, project, "newer")
    with Neovim(project) as nvim:
        nvim.run(f"PiLsp open {session}")
        nvim.run("PiLsp preview")
        nvim.press("<CR>")
        nvim.go_to("draft", "Goal")
        nvim.run("normal! OMy own line.")
        nvim.run("PiLsp preview")
        nvim.press("<CR>")
        nvim.shows("question", "Discard my edits")
        nvim.press(":PiLsp answer<CR>q")
        nvim.run("PiLsp compact")
        queue_three(nvim, standin)
    with Neovim(project) as nvim:
        nvim.run("PiLsp tree")
        nvim.shows("tree", "Stored")
        assert nvim.shows("prompt", "Three") == "One\n\nTwo\n\nThree"
        nvim.tells("draft summary is waiting")
        nvim.run("PiLsp draft")
        nvim.go_to("draft", "My own line.")
        nvim.run("write")
        eventually(lambda: of_type(stored(session), "compaction")[-1]["summary"].startswith("My own line."))


def test_a_reload_is_one_change_that_the_server_hears_of_at_once(nvim, file):
    """Else an edit made from the reloaded text names a version that has passed, and is refused."""
    nvim.run("edit a.txt | PiLsp meter")
    file.write_text("one\ntwo\nX\n")
    sent, version = nvim.lua("""
        local client, sent = vim.lsp.get_clients()[1], {}
        client.notify = function(_, method, params) table.insert(sent, { method, params.textDocument.version }) end
        vim.cmd("checktime 1")
        client.notify = nil
        return { sent, require("pi-lsp.server.mirror").version_of(1) }
    """)
    assert sent == [["textDocument/didChange", version]]
