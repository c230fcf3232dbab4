"""The first run and the chat, in real VS Code."""

import json
import threading

from playwright.sync_api import expect

from tests.support import chat_scenes as scenes
from tests.support.local import Local, agent_requests, configure
from tests.support.resources import put
from tests.support.standin import Say, StandIn
from tests.support.vscode import until, vscode
from tests.support.vscode_fixtures import session_of

pytest_plugins = ["tests.support.vscode_fixtures"]

# Whether the last characters of an element's text are drawn inside every box that could cut them off.
END_IS_IN_VIEW = """(element) => {
  const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), range = document.createRange();
  const text = texts.lastChild();
  range.setStart(text, text.length - 5);
  range.setEnd(text, text.length);
  const { left, right } = range.getBoundingClientRect();
  for (let box = text.parentElement; box; box = box.parentElement) {
    const around = box.getBoundingClientRect();
    if (left < around.left - 1 || right > around.right + 1) return false;
  }
  return true;
}"""


def narrow_the_chat(window):
    bar, mouse = window.page.locator(".part.auxiliarybar"), window.page.mouse
    mouse.move(bar.bounding_box()["x"], 400)
    mouse.down()
    mouse.move(window.page.viewport_size["width"] - 200, 400, steps=5)
    mouse.up()
    assert bar.bounding_box()["width"] < 210


def test_from_an_empty_home_to_a_streamed_reply(installed, home, project, agent_dir, monkeypatch):
    agent_dir.rmdir()
    monkeypatch.setenv("DEEPSEEK_API_KEY", "key-of-1234567890")
    hold = threading.Event()
    with StandIn([Say("The first words", hold=hold)]) as server, vscode(*installed, home, project) as window:
        server.pages["/v1/models"] = {"data": [{"id": "small"}, {"id": "large"}]}
        expect(window.chat).to_contain_text("No model is chosen.")
        tree, chat = (view.bounding_box() for view in (window.tree, window.chat))
        assert tree["x"] + tree["width"] < chat["x"] and chat["height"] > 700

        window.send("Hello")
        expect(window.page.locator(".quick-input-list")).to_contain_text("$DEEPSEEK_API_KEY")
        window.pick("Edit models.json")
        expect(window.editor).to_contain_text("YOUR KEY")
        window.chat.get_by_role("button", name="Set up a model").click()
        window.pick("A server of your own…")
        window.answer("The server's address, such as localhost:11434", server.url)
        window.pick("local/large")
        expect(window.chat.locator(".obstacle")).to_be_hidden()
        expect(window.input).to_have_value("Hello")
        expect(window.input).to_be_focused()
        window.page.keyboard.press("Enter")
        expect(window.chat.locator(".live")).to_contain_text("The first words")
        hold.set()
        expect(window.chat.locator(".items")).to_contain_text("The first words")
        expect(window.page.locator(".squiggly-error, .squiggly-warning, .notification-list-item")).to_have_count(0)
        assert "models.json" not in server.requests[0].text

        expect(window.chat.get_by_role("button", name="Stop")).to_be_hidden()
        window.command("Pi: New Session")
        expect(window.chat).not_to_contain_text("The first words")
        window.send("Again")
        assert until(lambda: server.requests[1:])[0].body["model"] == "large"


def test_mistakes_in_models_json_and_settings(start, project, agent_dir):
    with start(project) as window:
        window.send("/setup file")
        expect(window.editor).to_contain_text("standin")
        for named, document in scenes.BROKEN_MODELS.items():
            (agent_dir / "models.json").write_text(json.dumps(document))
            window.command("Pi: Doctor")
            expect(window.tab).to_contain_text(named)
        window.page.locator(".tab", has_text="models.json").click()
        expect(window.page.locator(".squiggly-warning")).to_have_count(1)
        window.editor.click()
        window.page.keyboard.press("Control+a")
        window.page.keyboard.insert_text('{"providers": {"mine": {"models": [{"id": "m", ')
        window.page.keyboard.press("Control+Space")
        expect(window.page.locator(".suggest-widget")).to_contain_text("contextWindow")

        window.command("Pi: Open Project Settings")
        expect(window.editor).to_contain_text("compaction")
        configure(project / ".pi", compaction={"reserveTokns": 1, "enabled": "yes"})
        expect(window.tree).to_contain_text("settings.json, line 1")
        window.command("Problems: Focus on Problems View")
        expect(window.page.locator(".markers-panel")).to_contain_text("reserveTokens")
        expect(window.page.locator(".notification-list-item")).to_have_count(0)


def test_a_run_in_a_narrow_chat(start, project, agent_dir, model):
    scenes.busy_run(project, agent_dir, model)
    with start(project) as window:
        chat, place = window.chat, window.chat.locator(".composer .attachment")
        narrow_the_chat(window)
        window.open_file("retry_policy.py")
        window.page.keyboard.press("ArrowUp")
        expect(place).to_contain_text(f"{scenes.LONG}:4")
        window.send(scenes.PROMPT)
        approval = chat.locator(".approval")
        expect(approval.locator(".diff .added")).to_have_text("+export A=2")
        approval.get_by_role("button", name="Allow once").click()
        expect(approval).to_contain_text("far too long")
        window.send("!echo later")
        expect(chat.locator(".queued")).to_have_text("!echo later")
        approval.get_by_role("button", name="Deny").click()
        expect(approval).to_contain_text("echo, from the MCP server jobs")
        approval.get_by_role("button", name="Allow once").click()

        expect(chat.locator(".item.bash")).to_contain_text("later")
        assert chat.locator(".typed").inner_text() == scenes.PROMPT
        sizes = ["skill, ", " tokens", "cursor", "not found"]
        expect(chat.locator(".user .attachment .outcome")).to_contain_text(sizes)
        assert f'path="{scenes.LONG}" lines="4-4"' in model.requests[0].text
        for cut in (chat.locator(".tool .path").first, chat.get_by_text("denied", exact=True), place.locator(".path")):
            assert cut.evaluate(END_IS_IN_VIEW)
        assert not chat.locator(".failed summary .text").evaluate(END_IS_IN_VIEW)

        expect(chat.locator(".changes .path")).to_have_text([scenes.LONG, ".envrc"])
        chat.locator(".changes .outcome").first.click()
        expect(chat.locator(".changes :is(.added, .removed)")).to_have_text(["-wait = 1", "+wait = 2"])
        chat.locator(".changes").get_by_role("link", name=".envrc").click()
        expect(place).to_contain_text(".envrc:1")
        chat.get_by_role("link", name=f"{scenes.LONG}:4").last.press("Enter")
        expect(place).to_contain_text(f"{scenes.LONG}:4")

        place.get_by_role("button").click()
        window.send("    indented")
        expect(chat).to_contain_text("The model sent an empty reply.")
        assert chat.locator(".typed").last.inner_text() == "    indented"
        assert model.requests[-1].turns[-1].texts[-1].endswith("\n    indented")

        window.input.fill("half typed")
        window.input.press("Home")
        for key, text in [
            ("Up", "    indented"),
            ("Up", "!echo later"),
            ("Down", "    indented"),
            ("Down", "half typed"),
        ]:
            window.input.press(f"Arrow{key}")
            expect(window.input).to_have_value(text)

        scenes.long_retry(agent_dir, model)
        window.send("Once more")
        expect(chat.locator(".activity")).to_contain_text("Retrying in 50 s")
        assert chat.locator(".activity .text").evaluate(END_IS_IN_VIEW)


def test_a_reply_outlasts_other_folders_models_and_windows(start, project, agent_dir, model):
    other = project.with_name("other")
    other.mkdir()
    workspace = project.with_name("both.code-workspace")
    workspace.write_text(json.dumps({"folders": [{"path": str(project)}, {"path": str(other)}]}))
    model.respond = [Say("From the first word", hold=threading.Event())]
    with start(workspace) as window:

        def show(folder):
            window.command("Pi: Choose Workspace Folder…")
            window.pick(folder.name)
            expect(window.page.locator(".auxiliarybar .title").first).to_contain_text(folder.name)

        window.send("Go")
        live = window.chat.locator(".live")
        expect(live).to_have_text("From the first word")
        scenes.add_model(agent_dir, "m", 60_000)
        expect(window.meter).to_contain_text("/60k")
        scenes.add_model(agent_dir, "second", 200_000)
        window.chat.get_by_role("button", name="standin/m").click()
        window.pick("standin/second")
        expect(window.meter).to_contain_text("/200k")
        expect(window.chat.locator(".model")).to_have_text("standin/second")

        show(other)
        expect(live).to_be_empty()
        show(project)
        expect(live).to_have_text("From the first word")
        show(other)
        expect(live).to_be_empty()
        window.command("Pi: Abort")
        window.notice("project is busy running").get_by_role("button", name="Stop It").click()
        until(model.requests[0].hung_up.is_set)


def test_what_changes_the_context_and_a_pi_at_work(start, project, model):
    path = session_of(12, project)
    with start(project) as window:
        chat = window.chat
        expect(chat).to_contain_text("item 44")
        with Local(project) as terminal:
            terminal.run("compact", fromId="00000005", toId="00000008")
            expect(chat.locator(".set-aside")).to_have_count(3)
            terminal.run("restore", entryIds=["00000007"])
        chat.get_by_text("Summary of the next 4 entries").click()
        expect(chat.locator(".compaction")).to_contain_text("A model wrote this.")
        expect(chat.locator(".custom")).to_have_text("read src/f4.pybrought back")

        with scenes.run_by_pi(path):
            expect(chat.locator(".obstacle")).to_contain_text("busy running in Pi")
            window.send("Not now")
            expect(chat.locator(".refusal")).to_contain_text("busy running in Pi")
            expect(window.input).to_have_value("Not now")
        expect(chat.locator(".obstacle:visible, .refusal:visible")).to_have_count(0)
        assert agent_requests(model) == []

        scenes.recovered_overflow(model)
        window.input.press("Enter")
        expect(chat).to_contain_text("Recovered.")
        expect(chat.locator(".compaction").last).to_contain_text("→")
        expect(chat.locator(".error:visible")).to_have_count(0)

        expect(chat.get_by_role("button", name="Stop")).to_be_hidden()
        window.send("/clone")
        expect(window.page.locator(".statusbar")).to_contain_text("Forked")
        window.send("/resume")
        titles = ["Fork of Please look into item 0.", "Please look into item 0."]
        expect(window.page.locator(".quick-input-list .label-name")).to_have_text(titles)


def test_undo_reverts_an_edit_to_a_tab_that_was_not_clicked_since_a_reload(start, project, model):
    for name in ("behind.txt", "front.txt"):
        put(project / name, f"old {name}\n")
    model.respond = [Say(calls=[scenes.edit("behind.txt", "old", "new")]), "Edited."]
    with start(project, settings={"workbench.editor.enablePreview": False}) as window:
        expect(window.input).to_be_visible()
        window.open_file("behind.txt")
        window.open_file("front.txt")
        window.reload()
        expect(window.editor).to_contain_text("old front.txt")
        window.send("Edit it")
        expect(window.chat).to_contain_text("Edited.")
        assert (project / "behind.txt").read_text() == "new behind.txt\n"
        window.page.locator(".tab", has_text="behind.txt").click()
        expect(window.editor).to_contain_text("new behind.txt")
        window.editor.click()
        window.page.keyboard.press("Control+z")
        expect(window.editor).to_contain_text("old behind.txt")
