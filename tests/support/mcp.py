"""Setting up MCP servers, and having the agent call them."""

import sys
from pathlib import Path

from tests.support.resources import put
from tests.support.standin import Say


def small(*tools, **fields):
    """An entry for `mcp_server.py`, with these further tools."""
    return {"command": sys.executable, "args": [str(Path(__file__).with_name("mcp_server.py")), *tools], **fields}


def set_servers(folder, **servers):
    put(folder / "mcp.json", {"mcpServers": servers})


def results(host, model, *calls):
    """What the model is told after making each call in a reply of its own."""
    model.respond = [*(Say(calls=[call]) for call in calls), "Done."]
    assert host.run("prompt", text="Go")["text"] == "Done."
    return ["\n".join(turn.texts) for turn in model.requests[-1].turns if turn.role == "tool"][-len(calls) :]


def declared(model):
    return [name for name in model.requests[-1].tools if "mcp_" in name]
