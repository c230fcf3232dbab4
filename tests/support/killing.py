"""Killing the server at a random moment of its work."""

import json
import random
import time
from contextlib import suppress

from pi_lsp.session.store import Session
from tests.support.client import Client, LspError
from tests.support.local import summarizing
from tests.support.sessions import old_format
from tests.support.standin import Say


def kill_once(project, model, seed):
    """Returns the session's path and the ids of all that the server had acknowledged."""
    rng = random.Random(seed)
    script = old_format(rng.choice([1, 2, 3]))
    # Large enough that a migration takes a while.
    script.entries[0]["padding"] = "x" * rng.choice([0, 4_000_000])
    path = script.save(project.parent / f"kill{seed}" / "s.jsonl")
    model.respond = summarizing(lambda request: Say("x " * rng.randint(1, 3000), calls=[("read", {"path": "a"})]))
    model.requests.clear()
    client = Client(project)
    client.run("openSession", path=str(path))
    acknowledged = list(Session.open(path).log.ids)
    if rng.random() < 0.7:
        client.run("draftCompaction")  # Loads all that a write needs, so that the kill lands in the work.
    compacting = client.start("compact") if rng.random() < 0.6 else None
    client.start("prompt", text="Go on for ever.")
    time.sleep(rng.uniform(0, rng.choice([0.03, 0.1, 0.4])))
    client.process.kill()
    client.close()
    with suppress(ConnectionError, LspError):
        acknowledged += [compacting.result(30)["entryId"]] if compacting else []
    return path, acknowledged + [event["entryId"] for event in client.events("stored")]


def assert_nothing_lost(path, acknowledged):
    session = Session.open(path)
    assert set(acknowledged) <= {session.log.ids[at] for at in session.branch.positions()}
    assert len(session.log.problems) <= session.log.index.torn
    assert json.loads(path.read_bytes().split(b"\n")[0])["type"] == "session"
