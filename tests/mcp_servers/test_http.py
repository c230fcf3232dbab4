"""Streamable HTTP, against the SDK's own server on loopback."""

import socket
import threading
from contextlib import contextmanager

import pytest

from tests.support.client import eventually
from tests.support.mcp import declared, results, set_servers

TOKEN = "Bearer abcdef-0123456789"
ADD = ("mcp__web__add", {"a": 1, "b": 2})


@contextmanager
def serving(port=0):
    import uvicorn
    from mcp.server.mcpserver import MCPServer
    from starlette.responses import Response

    server = MCPServer("web", log_level="CRITICAL")

    @server.tool()
    def add(a: int, b: int) -> int:
        """Add two numbers."""
        return a + b

    @server.tool()
    def prüfen(größe: int) -> int:
        """Has a parameter name that providers refuse."""
        return größe

    @server.resource("note://one")
    def note() -> str:
        return "A note."

    application = server.streamable_http_app()

    async def guarded(scope, receive, send):
        allowed = scope["type"] != "http" or (b"authorization", TOKEN.encode()) in scope["headers"]
        await (application if allowed else Response(status_code=401))(scope, receive, send)

    web = uvicorn.Server(uvicorn.Config(guarded, log_level="critical", timeout_graceful_shutdown=0))
    with socket.create_server(("127.0.0.1", port)) as listener:
        thread = threading.Thread(target=web.run, args=([listener],), daemon=True)
        thread.start()
        eventually(lambda: web.started)
        try:
            yield listener.getsockname()[1]
        finally:
            web.should_exit = True
            thread.join()


def entry(port, **fields):
    return {"url": f"http://127.0.0.1:{port}/mcp", "headers": {"Authorization": f"!echo {TOKEN}"}, **fields}


@pytest.mark.parametrize("protocol", ["auto", "2026-07-28"])
def test_tools_and_resources(local, model, agent_dir, protocol):
    with serving() as port:
        set_servers(agent_dir, web=entry(port, exposure="direct", protocol=protocol))
        read = ("read_mcp_resource", {"server": "web", "uri": "note://one"})
        calls = [ADD, ("tool_search", {"query": "parameter"}), ("list_mcp_resources", {}), read]
        added, found, listed, note = results(local, model, *calls)
    assert (added, "größe" in found, "note://one" in listed, note) == ("3", True, True, "A note.")
    assert declared(model) == ["mcp__web__add"]


def test_a_restart_goes_unnoticed_and_a_refusal_or_an_outage_is_explained(local, model, agent_dir):
    with serving() as port:
        set_servers(agent_dir, web=entry(port), locked=entry(port, headers={}))
        added, refused = results(local, model, ADD, ("mcp__locked__add", {}))
        assert (added, "HTTP 401" in refused) == ("3", True)
    with serving(port):
        assert results(local, model, ADD) == ["3"]
    assert ["cannot be reached" in text for text in results(local, model, ADD, ADD)] == [True, True]
