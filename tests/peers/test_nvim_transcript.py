"""What the chat shows of a day's work, in real Neovim."""

import threading

from tests.support import chat_scenes as scenes
from tests.support.client import eventually
from tests.support.local import agent_requests, summarizing
from tests.support.resources import put
from tests.support.standin import Say
from tests.support.terminal_picture import nvim_on_screen
from tests.support.tmux import needs_tmux

pytest_plugins = ["tests.support.nvim_fixtures"]


def answer(nvim, asked, choice):
    question = nvim.shows("question", asked)
    nvim.go_to("question", f"› {choice}")
    nvim.press("<CR>")
    return question


def cursor(nvim):
    return nvim.rpc.eval("expand('%:.') .. ':' .. line('.')")


def test_a_run_with_its_place_questions_changes_and_links(nvim, standin, project, agent_dir):
    scenes.busy_run(project, agent_dir, standin)
    nvim.press(f":edit +3 {scenes.LONG}<CR>:PiLsp chat<CR>")
    eventually(lambda: nvim.window("prompt") and f"at {scenes.LONG}:3" in nvim.bar("prompt"))
    nvim.press(f"{scenes.PROMPT}<C-s>")
    nvim.shows("question", ".envrc")
    nvim.press("!echo later<C-s><Esc>")
    nvim.shows("chat", "Queued: !echo later")
    assert "-export A=1\n+export A=2" in answer(nvim, ".envrc", "Allow once")
    answer(nvim, "far too long", "Deny")
    assert 'text: "hello"' in answer(nvim, "echo, from the MCP server jobs", "Allow once")
    chat = nvim.shows("chat", "\nlater\n")
    for shown in (
        "`release` skill, ",
        "tokens\n",
        "`nosuch.py` not found",
        "(denied)",
        "`jobs: echo",
        "Changed 2 files",
    ):
        assert shown in chat
    assert f'path="{scenes.LONG}" lines="3-3"' in standin.requests[0].text

    nvim.go_to("chat", f"± `{scenes.LONG}`")
    nvim.press("<Tab>")
    nvim.shows("chat", "-wait = 1\n+wait = 2")
    nvim.go_to("chat", "± `.envrc`")
    nvim.press("<CR>")
    eventually(lambda: cursor(nvim) == ".envrc:1")
    nvim.go_to("chat", "Mended in")
    nvim.press("gf")
    eventually(lambda: cursor(nvim) == f"{scenes.LONG}:4")

    nvim.press(":PiLsp chat<CR><Esc>gp")
    eventually(lambda: "(no place)" in nvim.bar("prompt"))
    nvim.press("i    indented<C-s>")
    nvim.shows("chat", "The model sent an empty reply.")
    assert standin.requests[-1].turns[-1].texts[-1].endswith("\n    indented")

    nvim.press("half typed")
    steps = ["    indented", "!echo later", scenes.PROMPT, "!echo later", "    indented", "half typed"]
    for key, text in zip(["<Up>"] * 3 + ["<Down>"] * 3, steps, strict=True):
        nvim.press(key)
        eventually(lambda text=text: nvim.text("prompt") == text)


@needs_tmux
def test_a_narrow_screen_shows_the_users_text_as_typed_and_the_whole_wait(project, agent_dir, standin):
    scenes.long_retry(agent_dir, standin)
    put(project / "a.txt", "a whole line of the user's file\n")
    with nvim_on_screen(project, 80, 24) as terminal:
        terminal.keys(":edit a.txt", "Enter", ":PiLsp tree", "Enter")
        terminal.shows("No conversation")
        terminal.keys(":PiLsp chat", "Enter", "!printf '1 ```\\n2'", "C-s")
        terminal.shows("▾")
        terminal.keys("__init__.py a*b*c `x` [y](z)", "C-s")
        screen = terminal.shows("of 3)")
        assert all(text in screen for text in ("__init__.py a*b*c `x` [y](z)", "a whole line of the user's file"))


def test_a_reply_outlasts_its_chat_other_folders_and_models(nvim, standin, project, agent_dir):
    standin.respond = [Say("From the first word", hold=threading.Event())]
    nvim.run("PiLsp prompt Go")
    nvim.shows("chat", "From the first word")
    scenes.add_model(agent_dir, "m", 60_000)
    eventually(lambda: "/60k" in nvim.bar("chat"))
    scenes.add_model(agent_dir, "second", 200_000)
    nvim.run("PiLsp model standin/second")
    eventually(lambda: "standin/second" in nvim.bar("chat") and "/200k" in nvim.bar("chat"))

    nvim.run(f"bwipeout! {nvim.rpc.call('winbufnr', nvim.window('chat'))}")
    project.with_name("other").mkdir()
    nvim.run(f"tabnew | tcd {project.with_name('other')} | PiLsp abort")
    nvim.tells("project is busy running")
    nvim.run("tabclose | PiLsp chat")
    assert nvim.shows("chat", "From the first word").count("From the first word") == 1


def test_what_changes_the_context_and_a_pi_at_work(nvim, standin, session, local):
    standin.respond = summarizing()
    nvim.press(":PiLsp chat<CR>")
    nvim.shows("chat", "item 44")
    local.run("compact", fromId="00000005", toId="00000008")
    assert nvim.shows("chat", "≡ Summary of the next 4 entries").count("(set aside)") == 2
    local.run("restore", entryIds=["00000007"])
    nvim.shows("chat", "`read src/f4.py` (brought back) ▸")

    with scenes.run_by_pi(session):
        nvim.shows("chat", "busy running in Pi")
        nvim.press("Not now<C-s>")
        nvim.tells("busy running in Pi")
        nvim.shows("prompt", "Not now")
    eventually(lambda: "busy" not in nvim.text("chat"))
    assert agent_requests(standin) == []

    scenes.recovered_overflow(standin)
    nvim.press("<C-s>")
    nvim.shows("chat", "Recovered.")
    assert "too long" not in nvim.shows("chat", " → ") + nvim.told()
    eventually(lambda: "send" in nvim.bar("prompt"))

    nvim.press("/clone<C-s>")
    nvim.tells("Forked")
    nvim.run("PiLsp open")
    assert ["Fork of" in line for line in nvim.lua("return offered")] == [True, False]


def test_undo_reverts_an_edit_to_a_buffer_that_was_only_listed(nvim, standin, project):
    put(project / "a.txt", "old\n")
    standin.respond = [Say(calls=[scenes.edit("a.txt", "old", "new")]), "Edited."]
    nvim.run("badd a.txt | PiLsp prompt Edit it")
    nvim.shows("chat", "Edited.")
    assert (project / "a.txt").read_text() == "new\n"
    nvim.run("buffer a.txt | undo")
    assert nvim.rpc.current.buffer[:] == ["old"]
