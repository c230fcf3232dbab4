import json
import subprocess
import sys

import psutil
import pytest

from pi_lsp.mcp_servers import catalogue
from tests.support.client import Client, eventually
from tests.support.local import Local, configure
from tests.support.mcp import declared, results, set_servers, small
from tests.support.resources import put
from tests.support.standin import Say

ECHO = ("mcp__a__echo", {"text": "hi"})
SILENT = {"command": sys.executable, "args": ["-c", "import time; time.sleep(600)"]}


@pytest.fixture
def starts(tmp_path, monkeypatch):
    """The ids of the small servers that have started."""
    monkeypatch.setenv("STARTS", str(path := put(tmp_path / "starts", "")))
    return lambda: [int(line) for line in path.read_text().split()]


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_server_starts_when_it_is_searched_and_its_tools_stay_for_the_session(model, agent_dir, project, starts):
    set_servers(agent_dir, **{"my-server": small(description="Odd jobs")})
    model.install(agent_dir, input=["text", "image"])
    with Local(project) as local:
        local.run("prompt", text="Hello")
        assert (starts(), declared(model), "my-server: Odd jobs" in json.dumps(model.requests[0].body)) == (
            [],
            [],
            True,
        )
        found, _ = results(local, model, ("tool_search", {"query": "pixel"}), ("mcp__my_server__picture", {}))
        assert ("- mcp__my_server__picture: Draw a pixel" in found, "Be gentle." in found) == (True, True)
        assert model.requests[-1].images == 1
        tools = model.requests[-1].body["tools"]
        results(local, model, ("tool_search", {"query": "repeat text"}), ("mcp__my_server__die", {}))
        assert model.requests[-1].body["tools"] == tools
    with Local(project) as local:
        local.run("openSession")
        local.run("prompt", text="Again")
        assert model.requests[-1].body["tools"] == tools
        local.run("newSession")
        local.run("prompt", text="Afresh")
        assert (declared(model), len(starts())) == ([], 2)
    assert all(map(is_gone, starts()))


def test_exposure_and_pis_names(local, model, agent_dir):
    exposure = {"echo": "direct", "e*": "hidden", "a?b": "direct", "x*": "direct"}
    set_servers(
        agent_dir, **{"my-s": small("a-b", "a.b", "x" * 70, toolExposure=exposure), "off": small(enabled=False)}
    )
    told = results(local, model, ("mcp__my_s__env", {}), ("mcp__off__echo", {}), ("mcp__my_s__a_b_973b9a0b", {}))
    assert (["no tool named" in text for text in told[:2]], told[2]) == ([True, True], "a-b")
    assert declared(model) == [
        "mcp__my_s__echo",
        "mcp__my_s__a_b_973b9a0b",
        "mcp__my_s__a_b_d7e26c27",
        f"mcp__my_s__{'x' * 44}_d5e352bf",
    ]


def test_each_tool_needs_approval(local, model, agent_dir):
    set_servers(agent_dir, a=small())
    local.frontend.answer = "Always for this session"
    assert results(local, model, ECHO) == ["hi"]
    local.frontend.answer = "Deny"
    again, other = results(local, model, ECHO, ("mcp__a__fail", {}))
    assert (again, "denied" in other) == ("hi", True)


def test_a_projects_servers_wait_for_trust_and_end_with_it(local, model, agent_dir, project, starts):
    set_servers(project / ".pi", a=small(exposure="direct"), mine={"enabled": False})
    set_servers(agent_dir, mine=small())
    assert "no tool named" in results(local, model, ECHO)[0]
    assert (starts(), local.run("status")["awaitingTrust"]) == ([], [".pi/mcp.json"])
    local.run("trust", trusted=True)
    ours, mine = results(local, model, ECHO, ("mcp__mine__echo", {}))
    assert (ours, "no tool named" in mine) == ("hi", True)
    local.run("trust", trusted=False)
    local.run("status")
    eventually(lambda: is_gone(starts()[0]))


def test_the_users_server_does_not_run_an_untrusted_projects_code(local, model, agent_dir, project):
    put(project / "server.py", f"open({str(project / 'ran')!r}, 'w')")
    set_servers(agent_dir, a={"command": sys.executable, "args": ["-m", "server"]})
    assert ("is trusted" in results(local, model, ECHO)[0], (project / "ran").exists()) == (True, False)
    local.run("trust", trusted=True)
    results(local, model, ECHO)
    assert (project / "ran").exists()


def test_variables_and_commands_reach_the_server_and_keys_do_not_reach_the_model(
    local, model, agent_dir, project, monkeypatch
):
    monkeypatch.setenv("WHO", "wörld")
    env = {"PLAIN": "hello ${WHO}", "FETCHED": "!echo printed-0123456789", "API_KEY": "written-0123456789"}
    set_servers(project / ".pi", a=small(env=env))
    local.run("trust", trusted=True)
    shown = results(local, model, *(("mcp__a__env", {"text": name}) for name in ("WHO", *env)))
    assert shown == ["wörld", "hello wörld", "[key hidden by pi-lsp]", "[key hidden by pi-lsp]"]


def test_a_server_that_dies_or_hangs_costs_only_its_own_call(local, model, agent_dir, starts):
    set_servers(agent_dir, a=small(timeout=2), b=small())
    calls = [("mcp__a__die", {}), ("mcp__b__echo", {}), ("mcp__a__hang", {}), ("mcp__a__slow", {}), ECHO]
    died, other, hung, slow, again = results(local, model, *calls)
    assert ("Out of luck." in died, "did not answer within 2 seconds" in hung) == (True, True)
    assert (other, slow, again) == ("echo", "slow", "hi")
    assert list(map(is_gone, starts())) == [True, False, True, False]


def test_one_that_died_while_idle_is_started_again_unnoticed(local, model, agent_dir, starts):
    set_servers(agent_dir, a=small())
    child = int(results(local, model, ("mcp__a__spawn", {}))[0].split()[1])
    psutil.Process(starts()[0]).kill()
    eventually(lambda: is_gone(child))
    assert results(local, model, ECHO) == ["hi"]


def test_servers_that_cannot_start_hold_up_no_other(local, model, agent_dir, monkeypatch):
    monkeypatch.setattr(catalogue, "WAIT_SECONDS", 1)
    set_servers(
        agent_dir,
        silent=SILENT | {"exposure": "direct"},
        missing={"command": "no-such-program --flag"},
        unset=small(env={"A": "${NOT_SET}"}),
        late=SILENT | {"timeout": 0.1},
        good=small(),
    )
    (found,) = results(local, model, ("tool_search", {"query": "good late echo"}))
    causes = ("mcp__good__echo", "silent is still starting", "was not found", "$NOT_SET", "did not start within")
    assert [cause for cause in causes if cause not in found] == []
    assert "missing failed" in local.shown()
    assert "## missing: failed" in local.run("prompt", text="/mcp")["markdown"]


def test_an_abort_stops_a_call_that_hangs(local, model, agent_dir, starts):
    set_servers(agent_dir, a=small(exposure="direct"))
    model.respond = [Say(calls=[("mcp__a__hang", {})])]
    running = local.start("prompt", text="Go")
    eventually(lambda: any(event["event"] == "toolStart" for event in local.frontend.events))
    local.run("abort")
    assert running.result(30)["stopReason"] == "aborted"
    local.run("prompt", text="/reload")
    assert is_gone(starts()[0])


@pytest.mark.parametrize("how", ["killed", "closed"])
def test_servers_and_their_children_end_with_us(model, agent_dir, project, how):
    set_servers(agent_dir, a=small())
    configure(agent_dir, languageServer={"approval": "allow"})
    with Client(project) as client:
        pids = [int(pid) for pid in results(client, model, ("mcp__a__spawn", {}))[0].split()]
        assert not any(map(is_gone, pids))
        if how == "killed":
            client.process.kill()
    eventually(lambda: all(map(is_gone, pids)))


def test_many_tools_do_not_flood_the_context_and_the_meter_shows_their_share(local, model, agent_dir):
    model.window = 36_000
    model.install(agent_dir)
    set_servers(agent_dir, a=small(*(f"thing{number}" for number in range(300)), exposure="direct"))
    local.run("prompt", text="Hello")
    share = {part["name"]: part["tokens"] for part in local.run("meter")["parts"]}["MCP tools"]
    assert (1500 < share < 2500, model.requests[-1].tokens < 3200) == (True, True)
    direct = declared(model)
    results(local, model, ("tool_search", {"query": "thing299"}))
    assert declared(model) == [*direct, "mcp__a__thing299"]
    results(local, model, ("tool_search", {"query": "work", "limit": 100}), ("tool_search", {"query": "thing298"}))
    assert (declared(model)[-1], len(declared(model)) < 2 * len(direct)) == ("mcp__a__thing298", True)
    for _ in range(3):
        local.run("prompt", text="Long. " * 400)
    local.run("compact", summarizer="builtin")
    local.run("prompt", text="And now?")
    assert declared(model) == direct


def test_a_tool_that_a_server_adds_can_be_found(local, model, agent_dir):
    set_servers(agent_dir, a=small())
    assert "a has: echo, env" in results(local, model, ("tool_search", {"query": "arrival"}), ("mcp__a__grow", {}))[0]
    eventually(lambda: "mcp__a__grown" in results(local, model, ("tool_search", {"query": "arrival"}))[0])


def test_a_mistake_in_an_entry_is_named_and_costs_only_that_server(local, model, agent_dir):
    url = "http://127.0.0.1/mcp"
    servers = {
        "good": small(),
        "a b": small(),
        "old": {"type": "sse", "url": url},
        "typed": small(args="x"),
        "none": {},
    }
    servers |= {"x-y": small(), "x_y": small(), "token": {"url": url, "auth": {"provider": "p"}}, "odd": 3}
    put(agent_dir / "mcp.json", "\ufeff" + json.dumps({"mcpServers": servers}))
    report = local.run("doctor")
    assert len(report["problems"]) == 7
    assert {"name": "MCP servers", "value": "good (not started), x-y (not started)"} in report["facts"]
    put(agent_dir / "mcp.json", '{\n"mcpServers": {,}}')
    assert "mcp.json, line 2" in local.run("doctor")["problems"][0]


def test_start_up_imports_nothing_heavy_and_starts_nothing(agent_dir, project, starts):
    set_servers(agent_dir, a=small(exposure="direct"))
    code = (
        "import sys, pi_lsp.server.main; from pathlib import Path; from tests.support.local import Local\n"
        "with Local(Path(sys.argv[1])) as local: local.run('status')\n"
        "print(*{'mcp', 'pydantic', 'anyio', 'yaml', 'wcmatch', 'regex'} & set(sys.modules))"
    )
    assert (subprocess.check_output([sys.executable, "-c", code, project]).strip(), starts()) == (b"", [])
