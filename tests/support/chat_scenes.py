"""Scenes that the chat's tests play in both editors."""

import json
from contextlib import contextmanager

from pi_lsp.session.claim import PI, Claim
from tests.support.local import configure, summarizing
from tests.support.mcp import set_servers, small
from tests.support.resources import put, skill
from tests.support.standin import Fail, Say

LONG = "src/services/payments/providers/stripe/webhooks/retry_policy.py"
PROMPT = f"/skill:release mend __init__.py and a*b*c in @{LONG} and @nosuch.py"
# Each lacks something, and doctor must say what.
BROKEN_MODELS = {
    'inside "providers"': {"mine": {"api": "openai-completions"}},
    "It has no models": {"providers": {"mine": {"baseUrl": "http://localhost:1", "api": "openai-completions"}}},
    "no such API": {"providers": {"mine": {"baseUrl": "http://localhost:1", "api": "chat", "models": [{"id": "m"}]}}},
}


def edit(path, old, new):
    return ("edit", {"path": path, "oldText": old, "newText": new})


def busy_run(project, agent_dir, model):
    """It edits twice, then asks about a protected file, a command and an MCP tool. A second run gets an empty reply."""
    put(project / LONG, "import time\n\ntries = 3\nwait = 1\n")
    put(project / ".envrc", "export A=1\n")
    skill(agent_dir / "skills" / "release")
    set_servers(agent_dir, jobs=small(exposure="direct"))
    edits = [edit(LONG, "wait = 1", "wait = 9"), edit(LONG, "wait = 9", "wait = 2"), edit(".envrc", "A=1", "A=2")]
    command = ("bash", {"command": "echo a command that is far too long for one line of a narrow chat"})
    calls = [*edits, command, ("mcp__jobs__echo", {"text": "hello"})]
    model.respond = [Say(calls=calls), f"Mended in `{LONG}:4`.", ""]


def long_retry(agent_dir, model):
    configure(agent_dir, retry={"baseDelayMs": 50_000})
    model.respond = [Fail(503, "The upstream server is overloaded at the moment, and says so at some length.")]


def recovered_overflow(model):
    answers = [Fail(400, "prompt is too long: 200000 tokens > 100000 maximum"), "Recovered."]
    model.respond = summarizing(lambda _: answers.pop(0))


def add_model(agent_dir, model_id, window):
    """Declare another model of the stand-in's, or give one another window."""
    path = agent_dir / "models.json"
    document = json.loads(path.read_text())
    provider = document["providers"]["standin"]
    others = [model for model in provider["models"] if model["id"] != model_id]
    provider["models"] = [*others, {"id": model_id, "contextWindow": window}]
    path.write_text(json.dumps(document))


@contextmanager
def run_by_pi(session):
    """To the server, this process is a Pi at work on the session."""
    claim = Claim(session, PI)
    claim.take("running")
    try:
        yield
    finally:
        claim.release()
