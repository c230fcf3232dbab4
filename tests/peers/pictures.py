"""Takes the pictures in docs/images. `make pictures` runs it, and `make test-peers` does not."""

import pytest
from playwright.sync_api import expect

from pi_lsp.session.folders import session_folder
from tests.support.chat_scenes import edit
from tests.support.local import Local, configure
from tests.support.places import ROOT, SESSIONS, needs_sessions
from tests.support.resources import put
from tests.support.standin import Say, StandIn
from tests.support.terminal_picture import nvim_on_screen, save_picture
from tests.support.vscode import vscode

pytest_plugins = ["tests.support.vscode_fixtures"]
pytestmark = needs_sessions

IMAGES = ROOT / "docs" / "images"
SETTINGS = {"workbench.colorTheme": "Default Dark Modern", "editor.minimap.enabled": False}
PROMPT = "Why does this hide failures? Mend it, and add a test."
CODE = """import time


def retry(work, attempts=3):
    for attempt in range(attempts):
        try:
            return work()
        except OSError:
            time.sleep(1)
"""
MENDED = "if attempt == attempts - 1:\n                raise\n            time.sleep(2**attempt)"
TEST = "def test_the_last_failure_is_raised():\n    with raises(OSError):\n        retry(fail, attempts=1)\n"


@pytest.fixture
def project(tmp_path, agent_dir):
    """The start of a real session, compacted, and a model that is ready to make one more change."""
    project = tmp_path.resolve() / "pi-mono"
    put(project / "src" / "retry.py", CODE)
    session = (SESSIONS / "before-compaction.jsonl").read_text(encoding="utf-8")
    before_compacting = session[: session.index('\n{"type":"compaction"') + 1]
    put(session_folder(project, None) / "session.jsonl", before_compacting)
    calls = [edit("src/retry.py", "time.sleep(1)", MENDED), ("write", {"path": "test_retry.py", "content": TEST})]
    replies = [Say("The last failure is swallowed.", calls), "`src/retry.py:9` now raises it, and the wait doubles."]
    with StandIn(replies, window=200_000) as model:
        model.install(agent_dir)
        configure(agent_dir, compaction={"keepRecentTokens": 30_000})
        with Local(project) as local:
            local.run("setModel", model="standin/m")
            local.run("compact", summarizer="builtin")
        yield project


def test_vscode(installed, home, project):
    with vscode(*installed, home, project, settings=SETTINGS) as window:
        page = window.page
        expect(window.chat).to_contain_text("Compacted")
        page.set_viewport_size({"width": 1440, "height": 860})
        window.open_file("retry.py")
        for bar, side, to in ((".part.sidebar", "width", 480), (".part.auxiliarybar", None, 1010)):
            box = page.locator(bar).bounding_box()
            page.mouse.move(box["x"] + box.get(side, 0), 400)
            page.mouse.down()
            page.mouse.move(to, 400, steps=5)
            page.mouse.up()
        window.editor.get_by_text("OSError").click()
        expect(window.chat).to_contain_text("retry.py:8")
        window.send(PROMPT)
        expect(window.chat).to_contain_text("Changed 2 files")
        expect(window.row("now raises it")).to_be_in_viewport()
        expect(window.chat.get_by_role("button", name="Stop")).to_be_hidden()
        page.screenshot(path=IMAGES / "vscode.png")


def test_context_view(installed, home, tmp_path):
    project = tmp_path.resolve() / "auth-go"
    project.mkdir()
    put(session_folder(project, None) / "session.jsonl", (SESSIONS / "go-library.jsonl").read_text(encoding="utf-8"))
    with vscode(*installed, home, project, settings=SETTINGS) as window:
        window.page.set_viewport_size({"width": 1360, "height": 700})
        expect(window.input).to_be_visible()
        window.page.get_by_role("button", name="Hide Secondary Side Bar").click()
        window.resize_sidebar(440)
        window.meter.click()
        window.context.get_by_role("button", name="Prune Now").click()
        expect(window.context).to_contain_text("Pruning keeps")
        window.row("yeah let's do 1").click()
        window.row("Issues / concerns").click(modifiers=["Shift"])
        expect(window.tree.locator(".stretch")).to_contain_text("3 prompts")
        window.meter.click()
        expect(window.context).to_contain_text("Pruning keeps")
        window.page.screenshot(path=IMAGES / "context.png")


def test_neovim(installed, project):
    with nvim_on_screen(project, 170, 42) as terminal:
        terminal.keys(":edit +8 src/retry.py", "Enter", ":PiLsp tree", "Enter")
        terminal.shows("Compacted")
        terminal.keys(":PiLsp chat", "Enter", PROMPT, "C-s")
        terminal.shows("Changed 2 files")
        terminal.shows("↳ `src/retry.py:9`")
        terminal.shows("<C-s> send")
        save_picture(terminal, installed[0], IMAGES / "neovim.png")
