"""The tree at real size and while another program works on the session, in real Neovim."""

from tests.support.client import eventually
from tests.support.nvim import save_session
from tests.support.running_pi import claimed_by_pi, pi_reading
from tests.support.sessions import Script

pytest_plugins = ["tests.support.nvim_fixtures"]


def in_tree(nvim, expression):
    call = "local win, text = ...; return vim.api.nvim_win_call(win, function() return vim.fn.eval(text) end)"
    return nvim.lua(call, nvim.window("tree"), expression)


def on_screen(nvim):
    return "\n".join(in_tree(nvim, "getline(line('w0'), line('w0') + winheight(0) - 1)"))


def test_the_cursor_and_the_place_hold_while_real_pi_runs_a_long_turn(nvim, standin, session, project):
    nvim.run("PiLsp tree")
    with pi_reading(project, session, standin, 130) as allow:
        allow(3)
        nvim.go_to("tree", "Read every file")
        eventually(lambda: "▸ Read every file" in nvim.cursor_line("tree"))
        nvim.press("<Tab>")
        nvim.go_to("tree", "read step2.txt")
        nvim.press("kk")
        place = in_tree(nvim, "winline()")
        allow(20)
        nvim.shows("tree", "read step22.txt")
        assert ("read step1.txt" in nvim.cursor_line("tree"), in_tree(nvim, "winline()")) == (True, place)

        nvim.press(".")
        eventually(lambda: "step22" in nvim.cursor_line("tree"))
        nvim.run("wincmd p")
        allow(107)
        eventually(lambda: "▶     • read step129.txt" in on_screen(nvim))


def test_the_newest_reply_stays_selected_when_it_folds_into_its_turn(nvim, project):
    script = Script()
    script.user("Go")
    script.tool("read", path="a.py")
    script.assistant("The newest reply")
    path = save_session(script, project)
    nvim.run("PiLsp tree")
    script.tool("read", path="b.py")
    with path.open("a") as file:
        file.write("".join(f"{line}\n" for line in script.lines()[-2:]))
    nvim.shows("tree", "read b.py")
    assert "The newest reply" in nvim.cursor_line("tree")


def test_after_a_summarised_move_the_current_row_is_in_view_and_the_branch_folds(nvim, standin, project):
    script = Script()
    script.turns(90, words=5)
    save_session(script, project)
    nvim.run("PiLsp tree")
    nvim.press("gg")
    nvim.go_to("tree", "item 4.")
    nvim.press("c", "Summarise the branch")
    eventually(lambda: nvim.cursor_line("tree").startswith("▶   ≡ Branch summary"))
    assert len(nvim.text("tree").split("\n")) == 4

    nvim.go_to("tree", "1 other branch")
    nvim.press("<CR>")
    nvim.go_to("tree", "· │   ↳ Item 8 is in order.")
    nvim.press("<Tab>")
    eventually(lambda: "▸ 1 other branch" in nvim.cursor_line("tree"))


def test_a_slash_searches_all_of_every_entry_and_nothing_scrolls_sideways(nvim, project):
    script = Script()
    script.user("A long request " + "that goes on " * 6 + "to a needle")
    script.turns(200, words=1)
    save_session(script, project)
    nvim.run("PiLsp tree")
    nvim.press("/needle<CR>")
    eventually(lambda: nvim.text("tree").startswith("●   A long request") and "\n" not in nvim.text("tree"))
    nvim.press("$")
    assert in_tree(nvim, "winsaveview().leftcol") == 0
    assert in_tree(nvim, "strwidth(getline(1)) < winwidth(0)")
    nvim.press("<BS>")
    nvim.shows("tree", "item 1.")
    assert "A long request" in nvim.cursor_line("tree")


def test_it_says_that_pi_is_running_the_session(nvim, session):
    nvim.run("PiLsp tree")
    with claimed_by_pi(session):
        eventually(lambda: "running in Pi" in nvim.bar("tree"))
        assert nvim.lua("return require('pi-lsp').statusline()").startswith("running in Pi")
        nvim.press("dd")
        nvim.tells("busy running in Pi")
    eventually(lambda: "running in Pi" not in nvim.bar("tree"))
