"""Slash commands and completion, in real VS Code."""

import re

from playwright.sync_api import expect

from tests.support.mcp import set_servers, small
from tests.support.resources import put, skill
from tests.support.standin import Say
from tests.support.vscode_fixtures import session_of

pytest_plugins = ["tests.support.vscode_fixtures"]


def test_completion_and_a_narrow_approval(start, project, agent_dir, model):
    skill(agent_dir / "skills" / "release")
    put(project / "src" / "naïve.py", "the file's text")
    model.respond = [Say(calls=[("bash", {"command": f"echo -{word}"})]) for word in "ab"] + ["Both ran."]
    with start(project) as window:
        options = window.chat.get_by_role("option")
        window.input.press_sequentially("/re")
        expect(options).to_contain_text(["/resume", "/reload", "/tree", "/skill:release"])
        expect(options).to_have_count(4)
        window.input.press("ArrowUp")
        window.input.press("Enter")
        window.input.press_sequentially("🙂 @sr")
        expect(options).to_have_count(2)
        window.input.press("Tab")
        expect(options).to_have_count(1)
        options.click()
        expect(window.input).to_have_value("/skill:release 🙂 @src/naïve.py ")
        window.input.press("Enter")
        expect(window.chat.locator(".approval")).to_be_visible()
        window.chat.get_by_role("button", name='Always "echo …"').click()
        expect(window.chat).to_contain_text("Both ran.")
        expect(window.chat.locator(".typed")).to_have_text("/skill:release 🙂 @src/naïve.py")
        assert all(text in model.requests[0].text for text in ("Do it well.", "the file's text"))
        window.input.press("@")
        expect(options).to_have_count(2)
        window.input.press("Escape")
        expect(options).to_have_count(0)


def test_each_command_does_the_matching_thing(start, project, agent_dir, model):
    session_of(3, project)
    set_servers(agent_dir, jobs=small(), broken={"command": "no-such-program"})
    with start(project) as window:
        expect(window.chat).to_contain_text("item 8")
        window.send("/name Items")
        expect(window.page.locator(".statusbar")).to_contain_text("Renamed")
        window.send("/model")
        window.pick("standin/m")
        expect(window.page.locator(".statusbar")).to_contain_text("The model is now")
        window.input.fill("/new")
        expect(window.chat.get_by_role("option")).to_have_count(1)
        window.input.press("Enter")
        expect(window.chat).not_to_contain_text("item 8")
        window.send("/resume")
        window.pick("Items")
        expect(window.chat).to_contain_text("item 8")
        window.send("/fork")
        expect(window.page.locator(".quick-input-title")).to_contain_text("Fork")
        window.page.keyboard.press("Enter")
        expect(window.input).to_have_value(re.compile("item 8"))
        window.send("/nonsense")
        expect(window.chat.locator(".refusal")).to_contain_text("Unknown command /nonsense")
        expect(window.input).to_have_value("/nonsense")
        window.send("/mcp")
        expect(window.tab).to_contain_text("jobs: running")
        window.command("View: Show Explorer")
        title = window.page.locator(".sidebar .title-label")
        expect(title).to_contain_text("Explorer")
        window.send("/tree")
        expect(title).to_contain_text("Pi")
    assert model.requests == []
