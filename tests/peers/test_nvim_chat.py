"""Prompts, approvals and edits, in real Neovim."""

import threading

import pytest

from tests.support.client import eventually
from tests.support.nvim import save_session
from tests.support.sessions import Script
from tests.support.standin import Fail, Say

pytest_plugins = ["tests.support.nvim_fixtures"]


def edit(old, new):
    return Say(calls=[("edit", {"path": "a.txt", "edits": [{"oldText": old, "newText": new}]})])


def bash(command):
    return Say(calls=[("bash", {"command": command})])


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_an_edit_to_unsaved_text_is_seen_by_a_command_and_can_be_undone(nvim, standin, project, ending):
    file = project / "a.txt"
    file.write_bytes(f"🙂 naïve{ending}缓存 old{ending}".encode())
    read = Say(calls=[("read", {"path": "a.txt"})])
    standin.respond = [read, edit("缓存 old", "缓存 né"), edit("typed\n", "typed\nend\n"), bash("cat a.txt"), "Done."]
    nvim.run("edit a.txt")
    buffer = nvim.rpc.current.buffer
    nvim.run("PiLsp meter")
    nvim.press("Gotyped<Esc>:PiLsp prompt Mend it<CR>")

    nvim.shows("question", "cat a.txt")
    assert "typed" in standin.requests[1].turns[-1].texts[0]
    nvim.press(":PiLsp answer<CR><CR>")
    chat = nvim.shows("chat", "Done.")
    assert "-缓存 old\n+缓存 né" in chat
    assert file.read_bytes().decode() == ending.join(["🙂 naïve", "缓存 né", "typed", "end", ""])
    assert "缓存 né" in standin.requests[-1].turns[-1].texts[0]

    assert nvim.rpc.current.buffer == buffer and not buffer.options["modified"]
    nvim.run("undo | undo")
    assert buffer[:] == ["🙂 naïve", "缓存 old", "typed"]
    assert buffer.options["omnifunc"] == "" and nvim.rpc.call("maparg", "K") == ""
    assert nvim.lua("return vim.lsp.get_clients({ bufnr = 0 })") == []


def test_a_buffer_that_is_not_utf8_still_reaches_the_agent(nvim, standin, project):
    (project / "a.txt").write_bytes(b"caf\xe9\n")
    nvim.run("edit ++enc=utf-8 ++bad=keep a.txt | set noreadonly | normal! otyped")
    nvim.run("PiLsp prompt Look at @a.txt")
    assert "caf\ufffd\ntyped" in eventually(lambda: standin.requests)[0].text


def test_an_edit_never_lands_on_newer_text(nvim, project):
    (project / "a.txt").write_text("saved\n")
    nvim.run("edit a.txt | PiLsp meter")
    whole_line = {"start": {"line": 0, "character": 0}, "end": {"line": 1, "character": 0}}
    version = nvim.lua("return require('pi-lsp.server.mirror').version_of(1)")
    document = {"uri": (project / "a.txt").as_uri(), "version": version}
    nvim.run("normal! otyped")
    change = {"textDocument": document, "edits": [{"range": whole_line, "newText": "stale\n"}]}
    assert nvim.lua("return require('pi-lsp.server.edits').apply(...)", change) is False
    assert "stale" not in nvim.rpc.current.buffer[:]


def test_typing_cannot_approve_and_the_whole_command_is_shown(nvim, standin, project):
    command = "touch ran # " + "long " * 100 + "\necho last line"
    standin.respond = [bash(command), "Refused."]
    nvim.press(":PiLsp chat<CR>Run it<C-s>")
    question = nvim.shows("question", "echo last line")
    assert command.split("\n")[0] in question

    nvim.press("y1a<CR><CR>")
    assert nvim.shows("prompt", "y1a") == "y1a\n\n" and nvim.window("question")
    nvim.press("<Esc>gajj<CR>")
    nvim.shows("chat", "Refused.")
    assert "denied" in standin.requests[-1].text and not (project / "ran").exists()


def test_stopping_withdraws_the_question(nvim, standin, project):
    standin.respond = [bash("touch ran"), "Still here."]
    nvim.run("PiLsp prompt Run it")
    nvim.shows("question", "touch ran")
    nvim.run("PiLsp abort")
    eventually(lambda: nvim.window("question") is None)
    nvim.run("PiLsp prompt Hello")
    nvim.shows("chat", "Still here.")
    assert not (project / "ran").exists()


def test_a_reply_streams_while_prompts_queue(nvim, standin):
    hold = threading.Event()
    standin.respond = [Say("So far", thinking="Hmm.", hold=hold), "Steered.", "Followed."]
    nvim.press(":PiLsp chat<CR>Start<C-s>")
    nvim.shows("chat", "So far")
    nvim.press("Afterwards<Esc>g<CR>iMeanwhile<C-s>")
    nvim.shows("chat", "Queued: Afterwards\n\nQueued: Meanwhile")
    hold.set()

    def said():
        return [line for line in nvim.text("chat").split("\n") if line[:1].isalpha()]

    expected = ["Start", "Thinking ▸", "So far", "Meanwhile", "Steered.", "Afterwards", "Followed."]
    eventually(lambda: said() == expected)


def test_a_range_sends_its_text_and_diagnostics(nvim, standin, project):
    (project / "a.py").write_text("one\ntwo\nthree\n")
    nvim.run("edit a.py")
    found = [{"lnum": 1, "col": 0, "message": "two is undefined"}, {"lnum": 0, "col": 0, "message": "elsewhere"}]
    nvim.lua("vim.diagnostic.set(vim.api.nvim_create_namespace('lint'), 0, ...)", found)
    nvim.run("2,3PiLsp prompt Why?")
    sent = eventually(lambda: standin.requests)[0].text
    assert "two\nthree" in sent and "line 2, error: two is undefined" in sent and "elsewhere" not in sent


def test_a_prompt_that_cannot_be_sent_goes_back_in_the_input(nvim):
    nvim.run("PiLsp prompt Nobody is there")
    nvim.shows("chat", "No model is chosen.")
    assert nvim.shows("prompt", "Nobody") == "Nobody is there"


def test_a_provider_failure_shows_in_the_transcript(nvim, standin):
    standin.respond = [Fail(401, "No such key.")]
    nvim.run("PiLsp prompt Hello")
    nvim.shows("chat", "No such key.")
    assert nvim.text("prompt") == ""


def test_tool_output_is_folded_and_earlier_messages_load(nvim, project):
    script = Script()
    script.turns(40, words=3)
    save_session(script, project)
    nvim.run("PiLsp chat")
    nvim.press("<Esc>")
    nvim.go_to("chat", "src/f156.py")
    assert "w59 w60 w61" not in nvim.text("chat") and "item 0." not in nvim.text("chat")
    nvim.press("<Tab>")
    nvim.shows("chat", "w59 w60 w61")
    assert "src/f156.py" in nvim.cursor_line("chat")
    nvim.press("gg<CR>")
    assert nvim.shows("chat", "item 0.").count("Please look") == 40


def test_a_file_that_a_command_rewrites_is_reloaded(nvim, project):
    (project / "a.txt").write_text("old\n")
    nvim.run("edit a.txt")
    nvim.run("PiLsp prompt !echo rewritten > a.txt")
    eventually(lambda: nvim.rpc.current.buffer[:] == ["rewritten"])
