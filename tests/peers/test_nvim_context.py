"""The Context view, and editing the context from it and from the tree, in real Neovim."""

import re

import pytest

from tests.support.cli import cli
from tests.support.client import eventually
from tests.support.llama import SUMMARY_FORM, llama_server
from tests.support.local import configure, of_type
from tests.support.nvim import save_session
from tests.support.sessions import Script, append_as_pi, stored

pytest_plugins = ["tests.support.nvim_fixtures"]


def test_entries_are_dropped_pruned_and_restored_and_each_is_undone(nvim, standin, project):
    script = Script()
    script.user("Read the big one")
    script.tool("read", "many words\n" * 2000, path="big.txt")
    script.turns(12)
    path = save_session(script, project)
    nvim.run("PiLsp context")
    assert "Tool results" in nvim.text("context") and nvim.cursor_line("context") == "● result  read big.txt"

    nvim.press("dd")
    nvim.shows("context", "u undoes dropping 1 tool result.")
    assert "big.txt" not in nvim.cursor_line("context")
    nvim.press("u")
    eventually(lambda: nvim.cursor_line("context") == "● result  read big.txt")

    nvim.press("X")
    nvim.shows("context", "Pruning keeps")
    assert re.search(r"compacts at 84k · pruned [\d.]+k$", nvim.lua("return require('pi-lsp').statusline()"))
    nvim.go_to("context", "◐ result  read big.txt")
    nvim.press("<CR>")
    nvim.shows("page", "What the model sees")
    nvim.press("R")
    nvim.shows("context", "● result  read big.txt")
    eventually(lambda: "What the model sees" not in nvim.text("page"))

    nvim.go_to("context", "● result  read big.txt")
    nvim.press("Vjjd")
    nvim.tells("Dropped 3 tool results")
    nvim.press("f")
    eventually(lambda: "In order" in nvim.bar("context"))
    append_as_pi(path, "Typed in a terminal", stored(path)[-1]["id"])
    eventually(lambda: nvim.text("context").endswith("you     Typed in a terminal"))


def test_a_turn_is_dropped_whole_or_only_its_message(nvim, session):
    nvim.run("PiLsp tree")
    nvim.go_to("tree", "item 4.")
    nvim.press("dd")
    nvim.shows("tree", "◌   ↳ Item 4 is in order.")
    nvim.tells("Dropped 1 prompt, 1 reply, 1 tool call and 1 tool result")
    nvim.press("R")
    nvim.shows("tree", "●   ↳ Item 4 is in order.")
    nvim.press("D")
    assert "●   ↳ Item 4 is in order." in nvim.shows("tree", "◌ ▸ Please look into item 4.")
    nvim.press("jjx")
    nvim.shows("tree", "◐ ▸ Please look into item 8.")

    nvim.run("wincmd p | PiLsp restore", "item 4.")
    nvim.shows("tree", "● ▸ Please look into item 4.")


@pytest.mark.parametrize("by", ["marks", "visual", "mouse"])
def test_a_range_is_picked_from_either_end_and_summarised(nvim, standin, session, by):
    nvim.run("PiLsp tree")
    nvim.go_to("tree", "item 24.")
    if by == "mouse":
        nvim.rpc.ui_attach(200, 50, ext_linegrid=True)
        nvim.rpc.command("redraw")
        for action, screen_row in [("press", 13), ("drag", 5), ("release", 5)]:
            nvim.rpc.api.input_mouse("left", action, "", 0, screen_row, 10)
    else:
        nvim.press("S8k" if by == "marks" else "V8k")
    nvim.shows("note", "5 prompts, 5 replies, 5 tool calls and 5 tool results")
    nvim.press("S")
    tree = nvim.shows("tree", "● ▸ ≡ Summary of 20 entries")
    assert "○   ↳ Item 24 is in order." in tree and "● ▸ Please look into item 28." in tree
    assert nvim.window("note") is None

    nvim.go_to("tree", "Summary of 20")
    nvim.press("U")
    nvim.shows("tree", "● ▸ Please look into item 8.")


def test_a_range_may_be_longer_than_a_page_and_is_drafted_first(nvim, standin, project):
    script = Script()
    script.turns(150, words=20)
    save_session(script, project)
    nvim.run("PiLsp tree")
    nvim.press("kkkVgg")
    nvim.shows("note", "149 prompts")
    nvim.press("P")
    nvim.shows("page", "a range of 596 entries")
    nvim.press("<CR>")
    nvim.go_to("draft", "Goal")
    nvim.press(":wq<CR>")
    nvim.shows("tree", "Summary of 596 entries")


def test_compacting_up_to_a_row_and_undoing_only_that_compaction(nvim, standin, session, project):
    nvim.run("PiLsp context sent")
    nvim.go_to("context", "item 20.")
    nvim.press("C")
    assert "item 16." not in nvim.shows("context", "≡ summary Compacted")
    assert of_type(stored(session), "compaction")[0]["firstKeptEntryId"] == "00000015"

    assert cli("compact", session, "--keep-from", "00000029", "--summarizer", "builtin", cwd=project).returncode == 0
    written = session.read_bytes()
    nvim.go_to("page", "Goal")
    nvim.press("U")
    nvim.tells("no longer the one in force")
    assert session.read_bytes() == written
    nvim.run("PiLsp undo")
    nvim.run("PiLsp revert")
    nvim.shows("context", "item 16.")


def test_the_meter_is_drawn_without_markdown(nvim, standin, session):
    nvim.run("PiLsp meter")
    assert re.search(r"^Tool results +[\d,]+$", nvim.text("popup"), re.MULTILINE)
    assert not set("|*\\") & set(nvim.text("popup"))
    nvim.press("l")
    eventually(lambda: nvim.window("popup") is None)


def test_an_entry_is_shown_as_typed_and_a_recall_hit_at_its_match(nvim, standin, project):
    script = Script()
    script.user("Open __init__.py and a*b*c")
    script.tool("read", "\n".join("the rare needle" if n == 480 else f"hay {n}" for n in range(600)), path="a.txt")
    script.compaction(script.turns(2)[0])
    save_session(script, project)
    nvim.run("PiLsp tree")
    nvim.go_to("tree", "__init__")
    nvim.press("<CR>")
    nvim.go_to("page", "__init__")
    nvim.rpc.ui_attach(200, 50, ext_linegrid=True)
    screen = """vim.cmd.redraw()
    local cells = {}
    for row = 1, 12 do for column = 1, 200 do table.insert(cells, vim.fn.screenstring(row, column)) end end
    return table.concat(cells)"""
    assert "Open __init__.py and a*b*c" in nvim.lua(screen)

    nvim.run("PiLsp recall rare needle")
    nvim.go_to("page", "## result of read a.txt, 2026-01-01 00:00 UTC")
    nvim.press("<CR>")
    nvim.shows("page", "hay 599")
    assert nvim.cursor_line("page") == "the rare needle"


@pytest.mark.timeout(600)
def test_llama_server_writes_the_summary_of_a_range(nvim, project, agent_dir):
    script = Script(model=("llama", "smol"))
    for n in range(4):
        script.user(f"Question {n} about the garden.")
        script.assistant("The roses need water and sun. " * 25)
    path = save_session(script, project)
    configure(agent_dir, retry={"enabled": False})
    with llama_server(window=4096, flags=SUMMARY_FORM) as llama:
        llama.install(agent_dir, maxTokens=300)
        nvim.run("PiLsp tree")
        nvim.run("1,6PiLsp summarise")
        assert "tokens with llama/smol" in nvim.text("page"), nvim.text("question")
    nvim.shows("tree", "Summary of 6 entries")
    assert of_type(stored(path), "context_edit")[-1]["summarizer"] == "llama/smol"
