"""Seeded walks of a user, an editor and two real servers, checking the four rules of docs/architecture.md."""

import random
import threading
from collections import Counter
from contextlib import suppress

import psutil
import pytest

from pi_lsp.session.folders import session_folder
from tests.support.client import Client, LspError, eventually
from tests.support.editor import TypingEditor
from tests.support.local import configure, summarizing
from tests.support.sessions import Script, stored
from tests.support.standin import Say

KEY = "sk-canary-0123456789abcdef"


class Walk:
    def __init__(self, project, model, seed):
        self.project, self.model, self.rng = project, model, random.Random(seed)
        script = Script(project)
        script.turns(4)
        self.path = script.save(session_folder(project, None) / "s.jsonl")
        self.editor = TypingEditor(project, project / "f")
        self.chosen, self.asked = "m", 0
        # All that the user or another program wrote in the file, and all the prompts that were sent or handed back.
        self.lines, self.sent, self.returned = [], [], []
        self.draft = None
        self.count = 0

    def fresh(self, word):
        self.count += 1
        return f"{word}-{self.count}."

    def run(self, name, **argument):
        return self.editor.client.run(name, **argument)

    def start_prompt(self, *replies):
        steps = iter(replies)
        self.model.respond = summarizing(lambda request: step(request) if (step := next(steps, None)) else "Done.")
        return self.queue_prompt()

    def queue_prompt(self):
        self.sent.append(self.fresh("prompt"))
        return self.editor.client.start("prompt", text=self.sent[-1])

    def type(self):
        self.lines.append(self.fresh("typed"))
        self.editor.type(self.lines[-1])

    def save(self):
        self.editor.save()

    def other_program(self):
        self.lines.append(self.fresh("appended"))
        with self.editor.file.open("a") as file:
            file.write(self.lines[-1] + "\n")

    def move_file(self):
        if self.editor.file.exists():
            self.editor.file.rename(self.project / f"moved{self.count}{self.fresh('')}")

    def reload(self):
        self.editor.reload()

    def refuse_saves(self):
        self.editor.refuses = not self.editor.refuses

    def agent_changes_the_file(self):
        """The agent may read first. Its write keeps every line of the user's that it has been shown."""

        def call(name, **arguments):
            return lambda request: Say(calls=[(name, {"path": "f", **arguments})])

        def write(request):
            shown = [line for line in self.lines if line in request.text]
            return call("write", content="\n".join([self.fresh("top"), *shown, ""]))(request)

        looks = [[], [call("read")], [call("read", limit=1)], [lambda _: Say(calls=[("bash", {"command": "env"})])]]
        change = self.rng.choice([write, call("edit", oldText="top", newText=self.fresh("top"))])
        self.start_prompt(*self.rng.choice(looks), change).result(60)

    def switch_model(self):
        self.chosen = self.fresh("model")
        self.run("setModel", model=f"standin/{self.chosen}")

    def move_in_tree(self):
        self.run("navigate", targetId=self.rng.choice(stored(self.path)[1:])["id"])

    def edit_a_draft(self):
        self.model.respond = summarizing()
        with suppress(LspError):
            self.draft = self.run("draftCompaction")["summary"] + self.fresh("note")
            self.run("editDraft", summary=self.draft)

    def interrupt_a_run(self):
        text, release = self.fresh("streamed"), threading.Event()
        self.start_prompt(lambda _: Say(text, hold=release))
        eventually(lambda: text in "".join(event["text"] for event in self.editor.client.events("text")))
        queued = [self.queue_prompt() for _ in range(self.rng.randint(0, 2))]
        eventually(lambda: len(self.run("status")["queued"]) == len(queued))
        if self.rng.random() < 0.3:
            with Client(self.project) as second:
                second.run("status")
                assert second.start("prompt", text="From the second").exception(30).error["data"]["code"] == "busy"
        how = self.rng.choice(["abort", "crash", "reload"])
        self.run("abort") if how == "abort" else self.editor.restart(how)
        eventually(lambda: all(prompt.done() for prompt in queued))
        assert self.run("transcript")["items"][-1]["text"] == text

    def undo_on_a_full_disk(self):
        self.model.respond = summarizing()
        with suppress(LspError):
            self.run("compact")
        self.start_prompt().result(60)
        before, server = self.run("context")["entryIds"], psutil.Process(self.editor.client.process.pid)
        server.rlimit(psutil.RLIMIT_FSIZE, (self.path.stat().st_size + self.rng.randint(1, 600), psutil.RLIM_INFINITY))
        with pytest.raises(LspError):
            self.run("undoCompaction")
        server.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))
        assert self.run("context")["entryIds"] == before

    def check(self):
        files = "".join(path.read_text() for path in self.project.iterdir() if path.is_file())
        assert [line for line in self.lines if line not in files + self.editor.text] == [], "a line was overwritten"

        requests, self.asked = self.model.requests[self.asked :], len(self.model.requests)
        assert {request.body["model"] for request in requests} <= {self.chosen}
        assert not any(KEY in request.text for request in requests)

        status = self.run("status")
        assert (status["path"], status["activity"], status["elsewhere"]) == (str(self.path), None, None)
        assert (status["problems"], self.model.refused) == ([], [])

        self.returned += [prompt["text"] for prompt in self.run("takeUnsent")["prompts"]]
        said = [entry["message"]["content"][0]["text"] for entry in stored(self.path) if "promptId" in entry]
        assert Counter(said + self.returned) == Counter(self.sent), "a prompt was lost or repeated"
        assert self.draft is None or self.run("openDraft")["summary"] == self.draft


@pytest.mark.parametrize("seed", range(6))
def test_any_sequence_keeps_the_four_rules(project, model, agent_dir, monkeypatch, seed):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    configure(agent_dir, compaction={"keepRecentTokens": 200}, languageServer={"approval": "allow"})
    walk = Walk(project, model, seed)
    steps = [walk.agent_changes_the_file] * 6 + [walk.type, walk.save, walk.other_program, walk.reload] * 2
    steps += [walk.move_file, walk.refuse_saves, walk.switch_model, walk.move_in_tree, walk.edit_a_draft]
    steps += [walk.interrupt_a_run] + [walk.undo_on_a_full_disk] * hasattr(psutil, "RLIMIT_FSIZE")
    try:
        for _ in range(60):
            walk.rng.choice(steps)()
            walk.check()
    finally:
        walk.editor.client.close()
