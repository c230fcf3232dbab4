import msgspec
import pytest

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


class Editor(Frontend):
    def __init__(self):
        self.buffers = {}
        self.answer = "Allow once"
        self.while_asking = lambda: None
        self.can_save = False
        self.questions, self.streamed, self.told = [], [], []

    def emit(self, event):
        self.streamed.append(tuple(msgspec.to_builtins(event).values()))

    def tell(self, level, text):
        self.told.append(text)

    async def ask(self, question, choices):
        assert list(choices) == ["Allow once", "Always for this session", "Deny"]
        self.questions.append(question)
        self.while_asking()
        return self.answer

    def buffer(self, path):
        return self.buffers.get(path)

    async def edit_buffer(self, path, old, new):
        if self.buffers[path] != old:
            return False
        self.buffers[path] = new
        return True

    async def save_buffer(self, path):
        if self.can_save:
            path.write_bytes(self.buffers[path].encode())
        return self.can_save


class Agent:
    """Calls tools as a run does: each call and its result join a session."""

    def __init__(self, workspace):
        self.workspace, self.toolbox, self.log = workspace, Toolbox(), MemoryLog(Script().header)

    async def call(self, name, max_bytes=50_000, **arguments):
        call = {"type": "toolCall", "id": f"c{len(self.log) + 1}", "name": name, "arguments": arguments}
        self.log.append(message_entry({"role": "assistant", "content": [call], "stopReason": "toolUse"}))
        invocation = Invocation(self.workspace, View(self.log.branch), self.toolbox.traits_of, call["id"], max_bytes)
        result = await self.toolbox.run(call, invocation)
        self.log.append(message_entry(result))
        return result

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
