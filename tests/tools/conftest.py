import msgspec
import pytest

from pi_lsp.buffers import Buffers
from pi_lsp.events import ToolPrinted
from pi_lsp.frontend import Frontend
from pi_lsp.session.memory import MemoryLog
from pi_lsp.session.messages import text_of
from pi_lsp.session.notes import message_entry
from pi_lsp.settings.store import SettingsStore
from pi_lsp.tools.tool import Invocation
from pi_lsp.tools.toolbox import Toolbox
from pi_lsp.tools.workspace import Workspace
from pi_lsp.view.view import View
from tests.support.sessions import Script


class OpenBuffers(dict):
    """Texts by path, followed as the server follows an editor's."""

    def __init__(self):
        self.followed = Buffers()

    def __setitem__(self, path, text):
        super().__setitem__(path, text)
        self.followed.changed(path, text)


class Editor(Frontend):
    def __init__(self):
        self.buffers = OpenBuffers()
        self.answer = "Allow once"
        self.while_asking = lambda: None
        self.refuses_to_save = False
        self.questions, self.streamed, self.told = [], [], []

    def emit(self, event):
        self.streamed.append(tuple(msgspec.to_builtins(event).values()))

    def tell(self, level, text):
        self.told.append(text)

    async def ask(self, question, choices):
        assert list(choices[:3]) == ["Allow once", "Always for this session", "Deny"]
        self.questions.append(question)
        self.narrower_choices = list(choices[3:])
        self.while_asking()
        return self.answer

    def buffer(self, path):
        return self.buffers.get(path)

    def standing(self, path, disk):
        return self.buffers.followed.standing(path, self.buffers[path], disk)

    async def edit_buffer(self, path, old, new):
        if self.buffers[path] != old:
            return False
        self.buffers[path] = new
        return True

    async def save_buffer(self, path):
        if not self.refuses_to_save:
            path.write_bytes(self.buffers[path].encode())
        return not self.refuses_to_save


class Agent:
    """Calls tools as a run does: each call and its result join a session."""

    def __init__(self, workspace):
        self.workspace, self.toolbox, self.log = workspace, Toolbox(), MemoryLog(Script().header)

    async def call(self, name, max_bytes=50_000, **arguments):
        call = {"type": "toolCall", "id": f"c{len(self.log) + 1}", "name": name, "arguments": arguments}
        self.log.append(message_entry({"role": "assistant", "content": [call], "stopReason": "toolUse"}))
        invocation = Invocation(
            self.workspace, View(self.log.branch), self.toolbox.traits_of, call["id"], self.stream, max_bytes
        )
        result = await self.toolbox.run(call, invocation)
        self.log.append(message_entry(result))
        return result

    def stream(self, text):
        self.workspace.frontend.emit(ToolPrinted("c1", text))

    async def does(self, name, **arguments):
        result = await self.call(name, **arguments)
        assert not result["isError"], text_of(result)
        return text_of(result)

    async def fails(self, name, **arguments):
        result = await self.call(name, **arguments)
        assert result["isError"], text_of(result)
        return text_of(result)


@pytest.fixture
def editor():
    return Editor()


@pytest.fixture
def store(project):
    return SettingsStore(project)


@pytest.fixture
def agent(store, editor):
    workspace = Workspace(store, editor)
    yield Agent(workspace)
    workspace.shell.close()


@pytest.fixture
def outside(project):
    """A file beside the workspace."""
    path = project.with_name("outside.txt")
    path.write_bytes(b"private\n")
    return path
