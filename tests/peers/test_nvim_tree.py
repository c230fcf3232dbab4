"""The sidebar and the session subcommands, in real Neovim."""

import json

from tests.support.client import eventually
from tests.support.nvim import save_session
from tests.support.sessions import Script, append_as_pi, stored

pytest_plugins = ["tests.support.nvim_fixtures"]


def test_looking_around_changes_nothing(nvim, session):
    before = session.read_bytes()
    nvim.run("PiLsp tree")
    assert nvim.cursor_line("tree") == "▶   ↳ Item 44 is in order." and "src/f8.py" not in nvim.text("tree")

    nvim.go_to("tree", "item 8.")
    nvim.press("<Tab>")
    nvim.go_to("tree", "src/f8.py")
    nvim.press("<CR>")
    nvim.shows("page", "w8 w9 w10")
    nvim.press("<Tab>")
    eventually(lambda: nvim.cursor_line("tree") == "● ▸ Please look into item 8.")

    nvim.press("f", "user")
    eventually(lambda: "is in order" not in nvim.text("tree"))
    nvim.press("s", "item 36")
    eventually(lambda: nvim.text("tree").endswith("item 36.") and "/item 36" in nvim.bar("tree"))
    nvim.press("<BS>g?")
    nvim.shows("tree", "Item 0 is in order.")
    assert session.read_bytes() == before


def test_a_move_with_a_summary_hands_the_message_back(nvim, standin, session):
    nvim.run("PiLsp tree")
    nvim.go_to("tree", "item 36.")
    nvim.press("c", "with instructions", "only the failures")

    assert nvim.shows("prompt", "item 36.") == "Please look into item 36."
    tree = nvim.shows("tree", "≡ Branch summary: Look into every item.")
    assert "· ▸ 1 other branch: Please look into item" in tree and "Item 44 is in order." not in tree
    assert "only the failures" in standin.requests[0].text and stored(session)[-1]["type"] == "branch_summary"


def test_the_question_is_skipped_if_settings_say_so(nvim, session, agent_dir):
    (agent_dir / "settings.json").write_text(json.dumps({"branchSummary": {"skipPrompt": True}}))
    nvim.run("PiLsp goto 00000008")
    assert nvim.lua("return offered") == [] and stored(session)[-1]["parentId"] == "00000008"


def test_a_mistyped_id_is_refused_before_the_question(nvim, session):
    nvim.run("PiLsp goto deadbeef")
    assert nvim.lua("return offered") == [] and "deadbeef" in nvim.told()


def test_labels_and_pins(nvim, session):
    nvim.run("PiLsp tree")
    nvim.go_to("tree", "item 4.")
    nvim.press("r", "good")
    nvim.shows("tree", "[good] Please look into item 4.")
    nvim.run("wincmd p | PiLsp pin", "item 8.")
    nvim.shows("tree", "◆ Please look into item 8.")
    nvim.run("PiLsp tree labeled")
    assert len(nvim.text("tree").split("\n")) == 2


def test_it_follows_another_writer_and_keeps_the_cursor(nvim, session):
    nvim.run("PiLsp tree")
    nvim.go_to("tree", "item 8.")
    first = append_as_pi(session, "Typed in a terminal", stored(session)[-1]["id"])
    nvim.shows("tree", "▶   Typed in a terminal")
    assert "item 8." in nvim.cursor_line("tree")

    nvim.go_to("tree", "Typed in a terminal")
    nvim.run("wincmd p")
    append_as_pi(session, "And again", first)
    eventually(lambda: nvim.cursor_line("tree") == "▶   And again")


def test_a_long_session_is_paged(nvim, project):
    script = Script()
    script.turns(500, words=1)
    save_session(script, project)
    nvim.run("PiLsp tree")
    lines = nvim.text("tree").split("\n")
    assert len(lines) == 121 and lines[0] == "↑ 880 earlier"

    nvim.press(":2<CR>k")
    nvim.shows("tree", "↑ 820 earlier")
    assert "Item 1756 is in order." in nvim.cursor_line("tree")
    nvim.press("gg")
    eventually(lambda: nvim.cursor_line("tree").endswith("item 0."))
    nvim.press("G")
    eventually(lambda: nvim.cursor_line("tree").startswith("▶"))
    nvim.press("gg")
    eventually(lambda: nvim.cursor_line("tree").endswith("item 0."))
    nvim.press(".")
    eventually(lambda: nvim.cursor_line("tree").startswith("▶"))


def test_sessions_are_started_named_forked_opened_and_deleted(nvim, session):
    nvim.run("PiLsp tree")
    nvim.run("PiLsp rename Items")
    nvim.go_to("tree", "Item 4 is")
    nvim.press("F")
    eventually(lambda: nvim.text("tree").endswith("Item 4 is in order."))
    nvim.run("PiLsp rename Short")
    nvim.run("PiLsp new")
    nvim.shows("tree", ":PiLsp chat")
    nvim.run("PiLsp open", "Items")
    nvim.shows("tree", "item 44.")
    nvim.run("PiLsp delete", "Short", "trash")
    nvim.tells("to the trash")
    assert len(list(session.parent.glob("*.jsonl"))) == 2 and session.exists()


def test_each_folder_has_its_own_session(nvim, session, tmp_path):
    other = tmp_path.resolve() / "other | project %"
    other.mkdir()
    script = Script()
    script.user("Work on the other project")
    save_session(script, other)
    nvim.run("PiLsp tree")
    nvim.run("tabnew | tcd " + nvim.rpc.call("fnameescape", str(other)))
    nvim.run("PiLsp tree")
    assert nvim.text("tree") == "▶   Work on the other project"
    nvim.run("tabprevious")
    assert "item 44." in nvim.text("tree") and len(nvim.process.children()) == 1


def test_session_text_stays_text(nvim, project):
    name = "%{setreg('a','ran')} 100%"
    script = Script()
    script.user("Hello\nvim: set shiftwidth=7 :")
    script.add("session_info", name=name)
    save_session(script, project)
    nvim.run("set modeline | PiLsp tree")
    nvim.press("<CR>")
    nvim.go_to("page", "shiftwidth")
    nvim.run("doautocmd User")
    assert nvim.rpc.eval("&shiftwidth") != 7
    assert name in nvim.bar("tree") and nvim.rpc.call("getreg", "a") == ""
