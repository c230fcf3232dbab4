"""The protocol's reference server from npm, here and in installed Pi."""

import os
import socket
import subprocess

import pytest

from tests.support.client import eventually
from tests.support.local import Local
from tests.support.mcp import declared, results, set_servers, small
from tests.support.pi import Pi
from tests.support.places import NODE, RIGS
from tests.support.standin import Say

EVERYTHING = RIGS / "mcp" / "node_modules" / ".bin" / "mcp-server-everything"
STDIO = {"command": str(NODE), "args": [str(EVERYTHING), "stdio"]}


@pytest.fixture(params=["stdio", "http"])
def entry(request, tmp_path):
    if request.param == "stdio":
        yield STDIO
        return
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # It has no option for its address, so this keeps it on loopback.
    loopback = (
        "data:text/javascript,import net from 'node:net'; const listen = net.Server.prototype.listen;"
        "net.Server.prototype.listen = function (port, done) { return listen.call(this, port, '127.0.0.1', done) }"
    )
    command, log = [NODE, "--import", loopback, EVERYTHING, "streamableHttp"], tmp_path / "log"
    with log.open("w") as output:
        server = subprocess.Popen(command, env=os.environ | {"PORT": str(port)}, stdout=output, stderr=output)
    try:
        eventually(lambda: "listening" in log.read_text())
        yield {"url": f"http://127.0.0.1:{port}/mcp"}
    finally:
        server.kill()
        server.wait()


def test_search_call_image_progress_error_and_resources(model, agent_dir, project, entry):
    set_servers(agent_dir, every=entry)
    model.install(agent_dir, input=["text", "image"])
    with Local(project) as local:
        found, added, _, slow, wrong, listed, read = results(
            local,
            model,
            ("tool_search", {"query": "sum of two numbers", "limit": 1}),
            ("mcp__every__get_sum", {"a": 2, "b": 40}),
            ("mcp__every__get_tiny_image", {}),
            ("mcp__every__trigger_long_running_operation", {"duration": 1, "steps": 2}),
            ("mcp__every__get_sum", {"a": "two"}),
            ("list_mcp_resource_templates", {}),
            ("read_mcp_resource", {"server": "every", "uri": "demo://resource/dynamic/text/1"}),
        )
    assert found.splitlines()[1].startswith("- mcp__every__get_sum:") and "mcp__every__get_sum" in declared(model)
    assert ("42" in added, "completed" in slow, "Invalid" in wrong, model.requests[-1].images) == (True, True, True, 1)
    assert ("demo://resource/dynamic/text" in listed, "Resource 1" in read) == (True, True)


def test_the_tools_have_pis_names_and_what_pi_loaded_stays_loaded(model, agent_dir, project):
    odd = small("a-b", "a.b", "a_b", "x" * 70, "é/z", exposure="direct")
    set_servers(
        agent_dir, **{"every-thing": STDIO | {"exposure": "direct"}, "odd": odd, "b": small(exposure="deferred")}
    )
    model.respond = [Say(calls=[("tool_search", {"query": "pixel"})]), "Done."]
    with Pi(project) as pi:
        pi.prompt("Go")
    theirs = {name for name in declared(model) if name.startswith("mcp__")}
    with Local(project) as local:
        local.run("openSession")
        local.run("prompt", text="Go on")
        # The reference server adds its last tool a moment after the handshake.
        eventually(lambda: local.run("prompt", text="And on") and set(declared(model)) == theirs, seconds=5)
    assert {"mcp__every_thing__get_sum", "mcp__b__picture"} < theirs
