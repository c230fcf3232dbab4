"""An editor with no plugin, which like Helix can neither show a document nor ask a question."""

import itertools
import re
from contextlib import suppress
from pathlib import Path

import pytest
from pygls.uris import to_fs_path

from pi_lsp.session.folders import session_folder
from tests.support.client import Client, LspError, eventually
from tests.support.sessions import Script, append_as_pi, stored
from tests.support.standin import StandIn


class PlainEditor(Client):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.buffers = {}
        self._versions = itertools.count(2)
        self.handlers["workspace/applyEdit"] = self._apply

    def pick(self, name):
        return self.request("workspace/executeCommand", {"command": f"pi-lsp.{name}"}).result(60)

    def uri(self, page):
        return eventually(lambda: next((uri for uri in list(self.buffers) if uri.endswith(f".{page}.md")), None))

    def shows(self, page, text):
        return eventually(lambda: text in (shown := self.buffers[self.uri(page)]) and shown)

    def tells(self, text):
        eventually(lambda: text in self.shown())

    def change(self, uri, text):
        document = {"uri": uri, "version": next(self._versions)}
        self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]})
        self.buffers[uri] = text

    def actions(self, page, text, typed="", lines_selected=0):
        """Those of the line that holds the text, after typing at its end or selecting from it on."""
        lines = self.shows(page, text).split("\n")
        number = next(number for number, line in enumerate(lines) if text in line)
        if typed:
            lines[number] += f" {typed}"
            self.change(self.uri(page), "\n".join(lines))
        at = {"line": number, "character": 0}
        end = at | {"line": number + lines_selected}
        params = {"textDocument": {"uri": self.uri(page)}, "range": {"start": at, "end": end}}
        found = self.request("textDocument/codeAction", params | {"context": {"diagnostics": []}}).result(60)
        return {action["title"]: action["command"] for action in found}

    def act(self, command):
        self.request("workspace/executeCommand", {key: command[key] for key in ("command", "arguments")}).result(60)

    def _apply(self, params):
        for uri in params["edit"].get("changes", {}):
            text = Path(to_fs_path(uri)).read_text(encoding="utf-8")
            self.open(Path(to_fs_path(uri)), text)
            self.buffers[uri] = text
        for change in params["edit"].get("documentChanges", []):
            uri, (edit,) = change["textDocument"]["uri"], change["edits"]
            lines = self.buffers[uri].splitlines(keepends=True)
            lines[edit["range"]["start"]["line"] : edit["range"]["end"]["line"]] = [edit["newText"]]
            # The test may have ended, and closed the stream, in the middle of a refresh.
            with suppress(ValueError, BrokenPipeError):
                self.change(uri, "".join(lines))
        return {"applied": True}


@pytest.fixture
def session(project, agent_dir):
    (agent_dir / "settings.json").write_text('{"compaction": {"keepRecentTokens": 1000}}')
    script = Script(project)
    script.turns(12)
    return script.save(session_folder(project, None) / "session.jsonl")


@pytest.fixture
def editor(project, session):
    with PlainEditor(project) as editor:
        yield editor


def test_the_tree_is_a_page_whose_rows_have_actions(editor, project, session):
    before = session.read_bytes()
    editor.pick("tree")
    assert re.search(
        r"^- ● you: Please look into item 4\. \(\d+ · 1 tool\) `00000005`$", editor.shows("tree", ""), re.M
    )
    editor.tells("Switch to the buffer tree.md.")
    assert editor.actions("tree", "Context:") == {}

    actions = editor.actions("tree", "item 4.")
    assert actions["Continue from here"] == {
        "title": "Continue from here",
        "command": "pi-lsp.navigate",
        "arguments": [{"targetId": "00000005", "folder": str(project), "detach": True}],
    }
    editor.act(actions["Show the entry"])
    assert editor.shows("entry", "# You").endswith("```\nPlease look into item 4.\n```\n")
    assert session.read_bytes() == before


def test_typed_text_becomes_a_label_and_actions_fit_the_row(editor):
    editor.pick("label")
    assert "Remove its label" not in editor.actions("tree", "item 4.")
    editor.act(editor.actions("tree", "item 4.", typed="naïve `x`")["Label it “naïve `x`”"])
    editor.act(editor.actions("tree", "[naïve 'x'] Please look into item 4.")["Pin it"])
    assert {"Remove its label", "Unpin it"} <= editor.actions("tree", "[pinned]").keys()


def test_typed_text_steers_the_summary_of_a_move(editor, agent_dir):
    with StandIn(["## Goal\nItems."], window=100_000) as standin:
        standin.install(agent_dir)
        editor.pick("tree")
        actions = editor.actions("tree", "item 36.", typed="only failures")
        editor.act(actions["Continue from here and summarise the branch left, with the instructions “only failures”"])
        assert "item 40." not in editor.shows("tree", "▶ ≡ Branch summary: Items.")
    editor.act(editor.actions("tree", "▸ 1 other branch: Please look into item 36. (3 turns)")["Unfold it"])
    editor.shows("tree", "- · │ you: Please look into item 40.")
    assert "only failures" in standin.requests[0].text
    editor.tells("You had written: Please look into item 36.")


def test_open_pages_follow_the_session_and_leave_other_lines_alone(editor, session):
    editor.pick("tree")
    editor.pick("transcript")
    assert "w0 w1" not in editor.shows("transcript", "- read src/f0.py")
    on_disk = Path(to_fs_path(editor.uri("tree"))).read_bytes()
    append_as_pi(session, "From `00000001` a terminal", stored(session)[-1]["id"])

    editor.shows("transcript", "## You\n\nFrom `00000001` a terminal")
    assert "00000001" not in str(editor.actions("tree", "a terminal"))
    assert "item 20." not in str(editor.sent("workspace/applyEdit"))
    assert Path(to_fs_path(editor.uri("tree"))).read_bytes() == on_disk


def test_the_context_is_a_page_to_edit_from(editor):
    editor.pick("drop")
    assert "Tool results" in editor.shows("context", "The next request holds 48 entries")
    editor.act(editor.actions("context", "result: read src/f4.py")["Drop it from the context"])
    editor.shows("context", "· dropped) `00000007`")
    editor.pick("undoEdit")
    eventually(lambda: "dropped" not in editor.shows("context", ""))

    editor.pick("tree")
    editor.act(editor.actions("tree", "item 0.")["Drop the whole turn from the context"])
    editor.tells("Dropped 1 prompt, 1 reply, 1 tool call and 1 tool result")
    editor.act(editor.actions("tree", "item 8.", lines_selected=11)["Summarise the selected lines"])
    editor.act(editor.actions("tree", "Summary of 24 entries, from: Please look into item 8.")["Undo this summary"])
    editor.shows("tree", "● you: Please look into item 8.")
    editor.act(editor.actions("context", "you: Please look into item 4.")["List the largest first"])
    editor.shows("context", "lines.\n\n- result: read")


def test_sessions_are_opened_and_deleted_from_their_page(editor, session):
    editor.pick("tree")
    editor.pick("newSession")
    editor.shows("tree", "The session is empty.")
    editor.pick("listSessions")
    editor.act(editor.actions("sessions", "item 0.")["Open it"])
    editor.shows("tree", "item 44.")
    editor.act(editor.actions("sessions", "(empty session)")["Move it to the trash"])
    eventually(lambda: list(session.parent.glob("*.jsonl")) == [session])


def test_the_draft_page_is_accepted_as_edited(editor, session):
    editor.pick("previewCompaction")
    editor.shows("preview", "## Kept word for word")
    editor.pick("draftCompaction")
    editor.change(editor.uri("draft"), editor.shows("draft", "## Goal") + "Mind the cache.\n")
    editor.pick("acceptDraft")
    assert stored(session)[-1]["summary"].endswith("Mind the cache.")

    editor.run("recall", query="Item 8 is in order", detach=True)
    editor.shows("recall", "Item 8 is in order.")


def test_failures_and_missing_arguments_are_told(editor):
    with pytest.raises(LspError) as failure:
        editor.pick("undoCompaction")
    editor.tells(str(failure.value))
    editor.pick("prompt")
    editor.tells('Give pi-lsp.prompt an argument, such as {"text":"Fix the build","detach":true}')
    editor.pick("setThinkingLevel")
    editor.tells('such as {"level":"off","detach":true}')


def test_an_editor_that_can_ask_and_show_is_made_to(project, session):
    with Client(project, capabilities={"window": {"showDocument": {"support": True}}}) as client:
        client.handlers["window/showMessageRequest"] = lambda params: {"title": "high"}
        client.handlers["window/showDocument"] = lambda params: {"success": True}
        client.request("workspace/executeCommand", {"command": "pi-lsp.setThinkingLevel"})
        eventually(lambda: "The thinking level is now high." in client.shown())
        client.request("workspace/executeCommand", {"command": "pi-lsp.tree"}).result(60)
        (shown,) = client.sent("window/showDocument")
    assert shown["takeFocus"] and "item 44." in Path(to_fs_path(shown["uri"])).read_text(encoding="utf-8")


def test_an_editor_that_cannot_load_a_page_is_given_its_path(project, session):
    with Client(project) as client:
        client.request("workspace/executeCommand", {"command": "pi-lsp.doctor"}).result(60)
        path = re.match(r"Open (.*\.doctor\.md)\.", client.shown())[1]
    assert Path(path).read_text(encoding="utf-8").startswith("# pi-lsp doctor")


def test_a_slash_command_gives_a_page_to_choose_from(project, session):
    with PlainEditor(project) as editor:
        editor.run("prompt", text="/fork", detach=True)
        editor.act(editor.actions("menu", "item 40")["Choose it"])
        editor.tells("You had written: Please look into item 40")
        editor.run("prompt", text="/tree", detach=True)
        assert "item 40" not in editor.shows("tree", "item 36")
        editor.run("prompt", text="/nonsense", detach=True)
        editor.tells("Unknown command /nonsense")
