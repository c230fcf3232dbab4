import pytest

from pi_lsp.agent.frontend import Frontend
from pi_lsp.agent.tools.toolbox import Toolbox
from pi_lsp.session.messages import text_of
from pi_lsp.settings.store import SettingsStore


class Editor(Frontend):
    def __init__(self):
        self.buffers = {}
        self.answer = "Allow once"
        self.while_asking = lambda: None
        self.can_save = False
        self.questions, self.streamed, self.told = [], [], []

    def emit(self, event, **fields):
        self.streamed.append((event, fields["callId"], fields["text"]))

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
    def __init__(self, toolbox):
        self.toolbox = toolbox

    async def call(self, name, max_bytes=50_000, **arguments):
        call = {"type": "toolCall", "id": "c1", "name": name, "arguments": arguments}
        return await self.toolbox.run(call, max_bytes=max_bytes)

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
    toolbox = Toolbox(store, editor)
    yield Agent(toolbox)
    toolbox.close()


@pytest.fixture
def outside(project):
    """A file beside the workspace."""
    path = project.with_name("outside.txt")
    path.write_bytes(b"private\n")
    return path
