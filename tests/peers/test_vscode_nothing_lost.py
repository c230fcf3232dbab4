"""In real VS Code, nothing that the user made is lost."""

import threading

from playwright.sync_api import expect

from tests.support.local import agent_requests, configure, of_type, summarizing
from tests.support.sessions import stored
from tests.support.standin import Say
from tests.support.vscode import until
from tests.support.vscode_fixtures import session_of

pytest_plugins = ["tests.support.vscode_fixtures"]


def edit(name, old, new):
    return ("edit", {"path": name, "oldText": old, "newText": new})


def test_open_files_keep_their_newest_text(start, project, agent_dir, model):
    configure(agent_dir, languageServer={"approval": "allow"})
    for name in ("both.txt", "echo.txt", "moved.txt"):
        (project / name).write_text("one\ntwo\n")
    with start(project) as window:

        def agent(done, *calls):
            model.respond = [Say(calls=calls), done]
            window.send("Go on.")
            expect(window.chat).to_contain_text(done)
            return model.requests[-1].text

        expect(window.tree).to_contain_text("No session yet")
        window.open_file("both.txt")
        window.page.keyboard.insert_text("typed\n")
        expect(window.page.locator(".tab.dirty")).to_have_count(1)
        (project / "both.txt").write_text("one\ntwo\nappended\n")
        assert "save or reload" in agent("First done.", edit("both.txt", "one", "1"))
        assert (project / "both.txt").read_text() == "one\ntwo\nappended\n"
        expect(window.editor).to_contain_text("typed")

        window.open_file("echo.txt")
        agent("Second done.", ("bash", {"command": "echo X >> echo.txt"}), edit("echo.txt", "one", "1"))
        assert (project / "echo.txt").read_text() == "1\ntwo\nX\n"
        expect(window.editor).to_contain_text("X")

        window.open_file("moved.txt")
        move = ("bash", {"command": "mv moved.txt new.txt"})
        answer = agent("Third done.", move, ("read", {"path": "moved.txt"}), edit("moved.txt", "one", "1"))
        assert (answer.count("does not exist"), (project / "moved.txt").exists()) == (2, False)


def test_prompts_replies_and_the_open_session_survive(start, project, model):
    session_of(2, project, "older")
    session_of(5, project, "newer")
    model.respond = [Say("Half a reply", hold=threading.Event())]
    with start(project) as window:
        window.command("Pi: Open Session…")
        expect(window.page.locator(".quick-input-title")).to_have_text("Open a session")
        window.page.keyboard.press("ArrowDown")
        window.page.keyboard.press("Enter")
        expect(window.row("item 16.")).to_have_count(0)
        ways = {"stop": lambda: window.command("Pi: Abort"), "crash": lambda: window.servers()[0].kill()}
        ways |= {"restart": lambda: window.command("Pi: Restart Server"), "reload": window.reload}
        for number, (way, interrupt) in enumerate(ways.items(), 1):
            window.send(f"Stored before the {way}")
            expect(window.chat.locator(".live")).to_contain_text("Half a reply")
            for text in ("One", "Two", "Three"):
                window.send(text)
            expect(window.chat.locator(".queued")).to_have_count(3)
            interrupt()
            expect(window.input).to_have_value("One\n\nTwo\n\nThree")
            expect(window.chat.locator(".items .assistant", has_text="Half a reply")).to_have_count(number)
            expect(window.row(f"Stored before the {way}")).to_have_count(1)
            expect(window.row("item 16.")).to_have_count(0)
        assert len(agent_requests(model)) == 4


def test_a_crash_after_a_prompt_was_stored_leaves_the_input_and_the_keyboard_alone(start, project, model):
    (project / "notes.txt").write_text("")
    session_of(2, project)
    model.respond = [Say("Half a reply", hold=threading.Event())]
    with start(project) as window:
        window.send("Stored")
        expect(window.chat).to_contain_text("Half a reply")
        window.open_file("notes.txt")
        window.servers()[0].kill()
        expect(window.chat).to_contain_text("Interrupted")
        window.page.keyboard.type("still here\n")
        expect(window.editor).to_contain_text("still here")
        expect(window.input).to_have_value("")
        assert len(model.requests) == 1


def test_an_edited_draft_survives(start, project, model):
    path = session_of(8, project)
    model.respond = summarizing()
    with start(project) as window:

        def draft():
            window.command("Pi: Preview Compaction")
            window.tab.get_by_role("button", name="Draft the Summary").click()

        draft()
        window.editor.click()
        window.page.keyboard.press("Control+Home")
        window.page.keyboard.insert_text("Saved line.\n")
        window.page.keyboard.press("Control+s")
        expect(window.page.locator(".tab.dirty")).to_have_count(0)
        window.page.keyboard.insert_text("Unsaved line.\n")
        draft()
        expect(window.notice("You have edited the draft")).to_be_visible()
        window.command("Pi: Restart Server")
        window.command("Pi: Compact")
        until(lambda: of_type(stored(path), "compaction"))
        window.reload()
        window.tree.get_by_role("button", name="Open", exact=True).click()
        expect(window.editor).to_contain_text("Unsaved line.")
        window.page.get_by_role("button", name="Discard Draft Summary").click()
        expect(window.notice("with your edits?")).to_be_visible()
        window.page.get_by_role("button", name="Accept and compact").click()
        until(lambda: len(of_type(stored(path), "compaction")) == 2)
        assert of_type(stored(path), "compaction")[-1]["summary"].startswith("Saved line.\nUnsaved line.\n## Goal")
        expect(window.page.locator(".tab", has_text="Draft summary")).to_have_count(0)


def test_a_selection_waits_through_a_reload_and_a_busy_notice_offers_to_stop(start, project, model):
    (project / "a.py").write_text("SELECTED = 1")
    model.respond = [Say("Slowly", hold=threading.Event())]
    with start(project) as window:
        window.open_file("a.py")
        window.command("Pi: Prompt with Selection")
        expect(window.chat.get_by_role("button", name="Remove the Selection")).to_be_visible()
        window.reload()
        expect(window.chat.get_by_role("button", name="Remove the Selection")).to_be_visible()
        window.send("Explain")
        expect(window.chat).to_contain_text("Slowly")
        assert "SELECTED = 1" in model.requests[0].text
        window.command("Pi: Prune Now")
        window.notice("busy").get_by_role("button", name="Stop It").click()
        expect(window.chat).to_contain_text("Aborted")
