"""Seeded walks over everything that changes a session, checking the invariants of docs/architecture.md."""

import random
import threading
from contextlib import suppress

import pytest

from pi_lsp.errors import UsageError
from pi_lsp.session.messages import text_of
from pi_lsp.session.store import Session
from pi_lsp.view.view import View
from tests.support.client import eventually
from tests.support.local import agent_requests, summarizing
from tests.support.sessions import append_as_pi, random_tree, stored
from tests.support.standin import Say


class Walk:
    def __init__(self, local, model, seed):
        self.local, self.model, self.rng = local, model, random.Random(seed)
        self.path = local.open(random_tree(seed))
        self.count = 0

    def said(self):
        session = Session.open(self.path)
        messages = session.log.messages(session.branch.positions())
        return [text_of(message) for message in messages if message["role"] == "user"]

    def prompt(self):
        self.count += 1
        steps = iter([Say("x " * self.rng.randint(1, 900), calls=[("read", {"path": "a"})])] * self.rng.randint(0, 4))
        self.model.respond = summarizing(lambda request: next(steps, "Done."))
        before = self.said()
        assert self.local.run("prompt", text=f"Never forget {'ab' * self.count}.")["stopReason"] == "stop"
        assert self.said() == [*before, f"Never forget {'ab' * self.count}."]
        assert all(text in agent_requests(self.model)[-1].text for text in self.said() if text.startswith("Never"))

    def abort(self):
        self.model.respond = [Say("## Goal\nhalf", hold=threading.Event())]
        asked = len(self.model.requests)
        running = self.local.start("compact") if self.count % 2 else None
        running = running or self.local.start("prompt", text="Interrupted")
        eventually(lambda: running.done() or len(self.model.requests) > asked)
        self.local.run("abort")
        with suppress(UsageError):
            running.result()

    def compact(self):
        self.model.respond = summarizing()
        with suppress(UsageError):
            result = self.local.run("compact")
            assert self.local.run("context")["entryIds"][0] == result["entryId"]

    def compact_and_undo(self):
        before = self.local.run("context")["entryIds"]
        size = self.path.stat().st_size
        self.compact()
        if self.path.stat().st_size > size:
            self.local.run("undoCompaction")
        assert self.local.run("context")["entryIds"] == before

    def undo(self):
        before = self.said()
        with suppress(UsageError):
            self.local.run("undoCompaction")
        assert self.said() == before

    def move(self):
        self.model.respond = summarizing()
        target = self.rng.choice(stored(self.path)[1:][-30:])["id"]
        move = self.local.run("navigate", targetId=target, summarize=self.rng.random() < 0.5)
        assert self.local.run("status")["leafId"] == move["leafId"]

    def reopen(self):
        self.local.run("openSession", path=str(self.path))

    def foreign_append(self):
        theirs = append_as_pi(self.path, "From Pi", self.rng.choice(stored(self.path)[1:][-4:])["id"])
        assert self.local.run("status")["leafId"] == theirs


@pytest.mark.parametrize("seed", range(12))
def test_any_sequence_keeps_the_invariants(local, model, agent_dir, seed):
    model.window = 12_000
    model.install(agent_dir)
    walk = Walk(local, model, seed)
    steps = [walk.prompt] * 4 + [walk.abort, walk.compact, walk.compact_and_undo, walk.undo, walk.move]
    for _ in range(40):
        before = walk.path.read_bytes()
        walk.rng.choice([*steps, walk.reopen, walk.foreign_append])()

        assert walk.path.read_bytes().startswith(before), "a byte of a version 3 file changed"
        fresh = Session.open(walk.path)
        assert fresh.log.problems == []
        assert local.run("context")["entryIds"] == [fresh.log.ids[at] for at in View(fresh.branch).positions]
        assert (model.refused, local.run("status")["activity"]) == ([], None)
