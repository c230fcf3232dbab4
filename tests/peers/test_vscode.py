"""The packaged extension in real VS Code, with the real server. A window is slow to open, so tests are tours."""

import json
import os
import re
import shutil
import sys
import threading
import time
from pathlib import Path

from playwright.sync_api import expect

from pi_lsp.session.folders import session_folder
from tests.support.local import agent_requests, configure, of_type, summarizing, summary_requests
from tests.support.sessions import Script, append_as_pi, stored
from tests.support.standin import Fail, Say
from tests.support.vscode import until
from tests.support.vscode_fixtures import has_class, save, session_of

LINK = "[click](command:workbench.action.terminal.new)"
HOSTILE = f"{LINK} $(flame) <b id=raw>raw</b> <img src=x onerror=alert(1)> ![pixel](https://example.invalid/p.png)"

pytest_plugins = ["tests.support.vscode_fixtures"]


def test_compact_undo_and_draft(start, project, model):
    path = session_of(8, project)
    untouched = path.read_bytes()
    with start(project) as window:
        first = window.row("item 0.")
        expect(first).to_have_class(has_class("context"))
        window.meter.click()
        expect(window.context).to_contain_text("Tool results")
        assert path.read_bytes() == untouched

        window.command("Pi: Compact")
        expect(window.row("Compacted")).to_have_attribute("aria-current", "true")
        expect(first).to_have_class(has_class("summarized"))
        window.notice("tokens with standin/m").get_by_role("button", name="Undo").click()
        expect(first).to_have_class(has_class("context"))

        window.command("Pi: Preview Compaction")
        window.tab.get_by_role("button", name="Draft the Summary").click()
        expect(window.editor).to_contain_text("A model wrote this.")
        window.page.get_by_role("button", name="Discard Draft Summary").click()
        expect(window.page.locator(".tab")).to_have_text(["Pi: Context"])
        assert len(of_type(stored(path), "compaction")) == 1

        window.command("Pi: Preview Compaction")
        window.tab.get_by_role("button", name="Draft with Instructions").click()
        window.answer("What should the summary focus on?", "only the parser")
        window.editor.click()
        window.page.keyboard.press("Control+Home")
        window.page.keyboard.insert_text("My own line.\n")
        window.page.get_by_role("button", name="Accept and compact").click()
        window.notice("Compacted").get_by_role("button", name="Show Summary").click()
        expect(window.tab).to_contain_text("My own line.")
        assert of_type(stored(path), "compaction")[-1]["summary"].startswith("My own line.\n## Goal")
        assert "only the parser" in json.dumps(summary_requests(model)[-1].body)

        window.command("Pi: Recall Compacted Text…")
        window.page.get_by_placeholder("Type to search").fill("into item 4.")
        window.pick("Please look into item 4.")
        expect(window.tab).to_contain_text("Entry 00000005")

        append_as_pi(path, "Pi goes on from its own leaf", stored(path)[-1]["parentId"])
        expect(first).to_have_class(has_class("context"))
        window.tree.get_by_role("button", name="Re-attach").click()
        expect(first).to_have_class(has_class("summarized"))


def test_select_mark_and_move(start, project, agent_dir, model):
    path = session_of(5, project)
    untouched = path.read_bytes()
    with start(project) as window:
        window.row("item 8.").click()
        window.page.keyboard.press("ArrowRight")
        expect(window.row("read src/f8.py")).to_be_visible()
        window.page.keyboard.press("ArrowDown")
        expect(window.tab).to_contain_text('"path": "src/f8.py"')
        assert path.read_bytes() == untouched

        window.menu(window.row("item 4."), "Label Entry…")
        window.answer("Label", "keep")
        expect(window.row("item 4.")).to_contain_text("keep")
        window.menu(window.row("item 4."), "Pin Entry")
        expect(window.row("item 4.").locator(".codicon-pinned")).to_be_visible()

        window.row("item 12.").hover()
        window.row("item 12.").get_by_role("button", name="Continue from Here").click()
        window.pick("Summarise")
        expect(window.row("Branch summary: A model wrote this.")).to_have_attribute("aria-current", "true")
        expect(window.row("1 other branch: Please look into item 12.")).to_have_class(has_class("otherBranch"))
        expect(window.input).to_have_value("Please look into item 12.")
        expect(window.chat).not_to_contain_text("Item 16 is in order.")

        # The notice about the mistake shows when the change of settings has arrived.
        configure(agent_dir, branchSummary={"skipPrompt": True, "skipPromt": True})
        expect(window.tree).to_contain_text("skipPromt")
        window.command("Pi: Go to Entry…")
        window.pick("Please look into item 16.")
        expect(window.input).to_have_value("Please look into item 16.")
        expect(window.row("Item 12 is in order.")).to_have_attribute("aria-current", "true")
        assert len(summary_requests(model)) == 1


def test_paging_search_and_following(start, project):
    path = session_of(400, project)
    with start(project) as window:
        expect(window.row("Item 1596 is in order.")).to_be_in_viewport()
        append_as_pi(path, "Typed in a terminal", stored(path)[-1]["id"])
        expect(window.row("Typed in a terminal")).to_be_in_viewport()
        expect(window.chat.get_by_text("Typed in a terminal")).to_be_in_viewport()

        rows = window.tree.get_by_role("tree")
        until(lambda: rows.evaluate("rows => rows.scrollTo(0, 0)") or window.row("item 0.").count())
        expect(window.row("item 1596.")).to_have_count(0)
        until(lambda: rows.evaluate("rows => rows.scrollTo(0, 1e6)") or window.row("Typed in a terminal").count())

        window.tree.get_by_label("Search").fill("src/f800.py")
        window.row("read src/f800.py").click()
        window.tree.get_by_label("Search").fill("")
        expect(window.row("item 800.")).to_have_attribute("aria-expanded", "true")
        expect(window.row("Item 800 is in order.")).to_be_in_viewport()

        turn = window.row("item 800.")
        turn.click()
        place = turn.bounding_box()
        append_as_pi(path, "A branch from an earlier reply", "00000310")
        expect(turn).to_have_class(has_class("otherBranch"))
        expect(turn).to_have_attribute("aria-selected", "true")
        expect(turn).to_have_attribute("aria-expanded", "true")
        assert turn.bounding_box() == place

        window.tree.get_by_label("Filter").select_option("Summaries")
        expect(window.tree).to_contain_text("No entry matches.")


def test_prompt_edits_an_unsaved_buffer_and_asks_before_a_command(start, project, model):
    (project / "note.txt").write_text("saved\n")
    command = f"cat note.txt # {LINK} {'x' * 1200} END"
    streaming = threading.Event()
    edit = {"path": "note.txt", "edits": [{"oldText": "unsaved", "newText": "edited"}]}
    model.respond = [
        Say("I am **on it**.", [("edit", edit)], thinking="A hidden thought.", hold=streaming),
        Say(calls=[("bash", {"command": command})]),
        "Finished.",
        Say("Endless", calls=[("bash", {"command": "touch never"})]),
    ]
    with start(project) as window:
        expect(window.tree).to_contain_text("No session yet")
        window.open_file("note.txt")
        window.page.keyboard.insert_text("unsaved")
        window.command("Pi: Prompt with Selection")
        expect(window.chat).to_contain_text("note.txt:2")
        window.send("Change it")
        expect(window.chat.locator("strong")).to_have_text("on it")
        window.send("And afterwards", "Alt+Enter")
        expect(window.chat.locator(".queued")).to_have_text("And afterwards")

        window.command("View: Show Explorer")
        streaming.set()
        approval = window.chat.get_by_role("alert")
        expect(approval).to_contain_text(command)
        expect(window.editor).to_contain_text("edited")
        approval.get_by_role("button", name="Allow once").click()
        expect(window.chat).to_contain_text("Finished.")
        expect(window.chat.locator(".diff .added")).to_have_text("+edited")
        expect(window.chat.get_by_text("A hidden thought.")).to_have_count(0)
        window.chat.get_by_text("Thinking", exact=True).click()
        expect(window.chat.get_by_text("A hidden thought.")).to_be_visible()

        expect(approval).to_contain_text("touch never")
        window.chat.get_by_role("button", name="Stop").click()
        expect(approval).to_have_count(0)
        assert not (project / "never").exists()
        sent = [request.body["messages"][-1] for request in agent_requests(model)]
        assert "Lines 2 to 2" in json.dumps(sent[0])
        assert sent[2]["content"].strip() == "saved\nedited"
        assert "And afterwards" in json.dumps(sent[3])

        window.editor.click()
        window.page.keyboard.press("Control+z")
        expect(window.editor).to_contain_text("unsaved")


def test_hostile_text_stays_text(start, project, agent_dir, model):
    script = Script()
    script.turns(6)
    script.user(HOSTILE)
    script.assistant(f"Reply {HOSTILE} [script](javascript:alert(1)) [file](file:///notes)")
    path = save(script, project)
    model.respond = summarizing(summary=Fail(400, LINK))
    with start(project) as window:
        window.row("Reply").click()
        for view in (window.tree, window.chat, window.tab):
            expect(view).to_contain_text(f"Reply {LINK} $(flame) <b id=raw>raw</b>")
            expect(view.locator("img, #raw, .codicon-flame, a:not([href^='https:'])")).to_have_count(0)

        window.command("Pi: Go to Entry…")
        picks = window.page.locator(".quick-input-list")
        expect(picks).to_contain_text("Reply [click]")
        expect(picks.locator(".codicon-flame")).to_have_count(0)
        window.page.get_by_placeholder("Type to search").press("Escape")

        window.command("Pi: Compact")
        failure = window.notice("command:workbench")
        expect(failure).to_be_visible()
        expect(failure.locator(".notification-list-item-message a")).to_have_count(0)
        failure.get_by_role("button", name="Use Built-in Summariser").click()
        expect(window.notice("with the built-in summariser")).to_be_visible()
        assert len(of_type(stored(path), "compaction")) == 1

        # This one comes as the server's own window/showMessage.
        configure(agent_dir, languageServer={LINK: 1})
        warning = window.notice("settings.json")
        expect(warning).to_contain_text("command:workbench")
        expect(warning.locator(".notification-list-item-message a")).to_have_count(0)


def test_settings_help_and_restricted_mode(start, project, agent_dir, model):
    configure(project / ".pi", compaction={"keepRecentToken": 5}, shellCommandPrefix="true")
    (agent_dir / "trust.json").write_text(json.dumps({str(project): True}))
    with start(project, restricted=True) as window:
        expect(window.tree).to_contain_text("Ignored until trusted: shellCommandPrefix")
        window.command("Pi: Open Project Settings")
        expect(window.page.locator(".squiggly-warning")).to_have_count(1)
        window.command("Pi: Prompt with Selection")
        expect(window.chat).to_contain_text("settings.json:1")
        window.send("Mend this")
        expect(window.chat).to_contain_text("Done.")
        assert re.search("Diagnostic: Warning, line 1: [^\n]*keepRecentTokens", json.dumps(model.requests[0].body))

        window.command("Workspaces: Manage Workspace Trust")
        window.page.locator(".workspace-trust-editor").get_by_role("button", name="Trust", exact=True).click()
        expect(window.tree).not_to_contain_text("Ignored until trusted")
        window.page.get_by_role("button", name="Close Modal Editor").click()
        window.command("Pi: Trust Project…")
        window.page.get_by_role("button", name="Do Not Trust").click()
        expect(window.tree).to_contain_text("Ignored until trusted")
        assert json.loads((agent_dir / "trust.json").read_text()) == {str(project): False}


def test_folders_sessions_and_a_crash(start, project, model):
    other = project.with_name("other")
    other.mkdir()
    configure(other / ".pi", compaction={"reserveTokens": 30_000})
    session_of(1, project)
    older = Script()
    older.user("The older session")
    older.assistant("Yes.")
    os.utime(save(older, other, "older"), (1, 1))
    session_of(2, other)
    workspace = project.with_name("both.code-workspace")
    workspace.write_text(json.dumps({"folders": [{"path": str(project)}, {"path": str(other)}]}))
    model.respond = [Say(calls=[("bash", {"command": "true"})]), "Back again."]
    with start(workspace) as window:
        expect(window.meter).to_contain_text("compacts at 84k")
        window.command("Pi: Choose Workspace Folder…")
        window.pick("other")
        expect(window.meter).to_contain_text("compacts at 70k")
        expect(window.row("item 4.")).to_be_visible()
        window.command("Pi: Open Session…")
        window.pick("The older session")
        expect(window.row("The older session")).to_be_visible()

        window.send("Run it")
        expect(window.chat.get_by_role("alert")).to_be_visible()
        session_of(3, other, "newest")
        (server,) = window.servers()
        # It dies with a status request unanswered, which must not pass for lasting trouble.
        server.suspend()
        window.command("Pi: Choose Workspace Folder…")
        window.pick("other")
        time.sleep(0.5)
        server.kill()
        expect(window.chat.get_by_role("alert")).to_have_count(0)
        # The prompt had reached the session, so it is not offered again.
        expect(window.chat).to_contain_text("interrupted")
        expect(window.input).to_have_value("")
        window.send("Are you there?")
        expect(window.row("Back again.")).to_be_visible()
        expect(window.row("The older session")).to_be_visible()

        window.command("Pi: Fork Session")
        expect(window.page.locator(".statusbar")).to_contain_text("Forked")
        window.command("Pi: Rename Session…")
        window.answer("Name of the session", "My fork")
        expect(window.page.locator(".sidebar .title-label")).to_contain_text("other · My fork")
        window.command("Pi: Delete Session…")
        window.pick("My fork")
        window.page.get_by_role("button", name="Move to Trash").click()
        expect(window.page.locator(".statusbar")).to_contain_text("to the trash")
        assert len(list(session_folder(other, None).glob("*.jsonl"))) == 3


def test_first_run_finds_the_server_but_never_in_the_workspace(start, project, home):
    planted = project / "bin" / "pi-lsp"
    planted.parent.mkdir()
    planted.write_text(f"#!/bin/sh\n: > '{project}/ran'\n")
    planted.chmod(0o755)
    configure(project / ".vscode", **{"piLsp.serverPath": str(planted)})
    with start(project, path=f"{planted.parent}:bin:.:/bin") as window:
        welcome = window.page.locator(".welcome-view-content")
        expect(welcome).to_contain_text("uv tool install .")
        (home / ".local" / "bin").mkdir(parents=True)
        (home / ".local" / "bin" / "pi-lsp").symlink_to(Path(sys.executable).with_name("pi-lsp"))
        welcome.get_by_role("button", name="Try Again").click()
        expect(window.tree).to_contain_text("No session yet")
        assert not (project / "ran").exists()

        (home / ".local" / "bin" / "pi-lsp").unlink()
        (home / ".local" / "bin" / "pi-lsp").symlink_to(shutil.which("false"))
        window.command("Pi: Restart Server")
        expect(welcome).to_contain_text("keeps stopping")
