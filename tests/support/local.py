"""The commands, run in this process on a loop of their own. Quicker than a server, with the same calls."""

import asyncio
import json
import threading

import msgspec

from pi_lsp.agent.project import Project
from pi_lsp.commands.declared import execute
from pi_lsp.frontend import Frontend

SUMMARY = "## Goal\nA model wrote this.\n\n## Next Steps\n1. Go on."


class Watcher(Frontend):
    def __init__(self):
        self.told = []
        self.events = []
        self.answer = "Allow once"

    def emit(self, event):
        self.events.append(msgspec.to_builtins(event))

    def tell(self, level, text):
        self.told.append(text)

    async def ask(self, question, choices):
        return self.answer


class Local:
    def __init__(self, root):
        self.frontend = Watcher()
        self.project = Project(root, self.frontend)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for closing in (self.project.close(), self._loop.shutdown_asyncgens(), self._loop.shutdown_default_executor()):
            asyncio.run_coroutine_threadsafe(closing, self._loop).result(30)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def run(self, name, /, **argument):
        return self.start(name, **argument).result(120)

    def start(self, name, /, **argument):
        return asyncio.run_coroutine_threadsafe(execute(self.project, name, argument), self._loop)

    def open(self, script, path=None):
        path = script.save(path or self.project.root.parent / "session.jsonl")
        self.run("openSession", path=str(path))
        return path

    def shown(self):
        return "\n".join(self.frontend.told)


def configure(folder, **settings):
    """Merge keys into a settings.json."""
    path = folder / "settings.json"
    folder.mkdir(exist_ok=True)
    path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | settings))


def summarizing(agent=lambda request: "Done.", summary=SUMMARY):
    """A stand-in's `respond` that tells summary requests, which offer no tools, from the agent's."""
    return lambda request: agent(request) if request.tools else summary(request) if callable(summary) else summary


def summary_requests(standin):
    return [request for request in standin.requests if not request.tools]


def agent_requests(standin):
    return [request for request in standin.requests if request.tools]


def of_type(entries, type):
    return [entry for entry in entries if entry["type"] == type]
