"""Real VS Code with our packaged extension: code-server on loopback, driven through Chromium."""

import json
import os
import re
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress
from urllib.parse import urlencode

import psutil
from playwright.sync_api import Error, expect, sync_playwright

from tests.support.places import RIGS, ROOT, path_with_rigs

VSIX = ROOT / "editors" / "vscode" / "pi-lsp.vsix"
CODE_SERVER = [RIGS / "code" / "bin" / "node", RIGS / "code" / "share" / "code-server" / "out" / "node" / "entry.js"]
PATIENCE_SECONDS = 40
QUIET = {
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.quickOpen.closeOnFocusLost": False,
    "workbench.tips.enabled": False,
    "security.workspace.trust.startupPrompt": "never",
    "chat.disableAIFeatures": True,
    "files.autoSave": "off",
    "git.enabled": False,
    "json.schemaDownload.enable": False,
    "remote.autoForwardPorts": False,
    "telemetry.telemetryLevel": "off",
}


@contextmanager
def chromium():
    flags = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        program = shutil.which("chromium")
        yield playwright.chromium.launch(executable_path=program, args=flags, chromium_sandbox=os.geteuid() != 0)


def install_extension(home):
    """Returns the folder of extensions."""
    command = [*CODE_SERVER, "--extensions-dir", home / "extensions", "--install-extension", VSIX]
    subprocess.run(command, env={"HOME": str(home), "EXTENSIONS_GALLERY": "{}"}, check=True, capture_output=True)
    return home / "extensions"


@contextmanager
def vscode(browser, extensions, home, opened, *, settings=None, restricted=False, path=None):
    """`opened` is a folder or a .code-workspace file."""
    data = home / "code"
    (data / "User").mkdir(parents=True, exist_ok=True)
    (data / "User" / "settings.json").write_text(json.dumps(QUIET | (settings or {})))
    command = [*CODE_SERVER, "--bind-addr", "127.0.0.1:0", "--auth", "none", "--disable-telemetry"]
    command += ["--disable-update-check", "--user-data-dir", data, "--extensions-dir", extensions]
    command += [] if restricted else ["--disable-workspace-trust"]
    environment = os.environ | {"HOME": str(home), "PATH": path or path_with_rigs(), "EXTENSIONS_GALLERY": "{}"}
    # Otherwise a login shell's PATH would replace ours.
    environment["VSCODE_CLI"] = "1"
    log = data / "log"
    with log.open("wb") as output, browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        process = psutil.Popen(command, env=environment, cwd=home, stdout=output, stderr=output)
        try:
            url = until(lambda: re.search(r"listening on (http://\S+)", log.read_text()))[1]
            page = context.new_page()
            page.set_default_timeout(PATIENCE_SECONDS * 1000)
            page.goto(f"{url}?{urlencode({'folder' if opened.is_dir() else 'workspace': opened})}")
            page.locator(".activitybar a[aria-label='Pi']").click()
            yield Window(page, process)
        finally:
            for started in [*process.children(recursive=True), process]:
                with suppress(psutil.NoSuchProcess):
                    started.kill()
            process.wait()


def until(look):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := look()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)
    return found


class Window:
    def __init__(self, page, process):
        self.page = page
        self.meter = page.locator(".statusbar-item", has_text="compacts at")
        self.editor = page.locator(".editor-instance .view-lines")
        self._process = process

    @property
    def tree(self):
        return self._webview("tree")

    @property
    def chat(self):
        return self._webview("chat")

    @property
    def tab(self):
        """The page that shows an entry, a preview or a report."""
        return self._webview("page")

    @property
    def context(self):
        return self._webview("context")

    @property
    def input(self):
        return self.chat.get_by_role("textbox")

    def row(self, text):
        return self.tree.get_by_role("treeitem").filter(has_text=text)

    def notice(self, text):
        return self.page.locator(".notifications-toasts .notification-list-item", has_text=text)

    def command(self, title):
        self.page.locator(".command-center-center").click()
        self.page.locator(".quick-input-box input").fill(f">{title}")
        self.pick(title)

    def reload(self):
        with self.page.expect_navigation():
            self.command("Developer: Reload Window")

    def open_file(self, name):
        self.page.locator(".command-center-center").click()
        self.page.locator(".quick-input-box input").fill(name)
        self.pick(name)
        expect(self.page.locator(".tab.active")).to_contain_text(name)
        self.editor.click()

    def menu(self, row, title):
        row.click(button="right")
        # A menu ignores the mouse for its first moments, but not the keyboard.
        self.page.get_by_role("menuitem", name=title, exact=True).hover()
        self.page.keyboard.press("Enter")

    def choose_theme(self, name):
        self.command("Preferences: Color Theme")
        self.page.get_by_placeholder("Select Color Theme").fill(name)
        self.pick(name)

    def resize_sidebar(self, width):
        box = self.page.locator(".part.sidebar").bounding_box()
        self.page.mouse.move(box["x"] + box["width"], box["y"] + 15)
        self.page.mouse.down()
        self.page.mouse.move(box["x"] + width, box["y"] + 15, steps=5)
        self.page.mouse.up()

    def pick(self, label):
        self.page.locator(".quick-input-list .label-name").get_by_text(label, exact=True).first.click()

    def answer(self, title, text):
        expect(self.page.locator(".quick-input-title")).to_have_text(title)
        self.page.locator(".quick-input-box input").fill(text)
        self.page.locator(".quick-input-box input").press("Enter")

    def send(self, text, key="Enter"):
        self.input.fill(text)
        self.input.press(key)

    def servers(self):
        """The language servers that this VS Code has started."""
        found = []
        for child in self._process.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                found += [child] if "pi-lsp --stdio" in " ".join(child.cmdline()) else []
        return found

    def _webview(self, name):
        def find():
            # Playwright learns of new frames only while it is being called.
            self.page.wait_for_timeout(20)
            bodies = (frame.locator(f"body#{name}") for frame in self.page.frames if "fake.html" in frame.url)
            # VS Code replaces frames as it loads, and one that has gone cannot be asked.
            with suppress(Error):
                return next((body for body in bodies if body.count()), None)
            return None

        return until(find)
