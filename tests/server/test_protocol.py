"""The server as a process, and the traps in pygls."""

import asyncio
import json
import signal
import threading

import psutil
import pytest

from pi_lsp.server.main import Server
from tests.support.client import Client, LspError, eventually
from tests.support.local import SUMMARY, configure
from tests.support.sessions import Script, append_as_pi, stored
from tests.support.standin import Say


@pytest.fixture
def path(tmp_path, agent_dir):
    configure(agent_dir, compaction={"keepRecentTokens": 400})
    script = Script()
    script.turns(6)
    return script.save(tmp_path / "s.jsonl")


@pytest.fixture
def client(project, path, model, tmp_path):
    with (tmp_path / "log").open("wb") as log, Client(project, stderr=log) as client:
        client.run("openSession", path=str(path))
        yield client


@pytest.mark.parametrize("how", ["request", "button"])
def test_cancelling_really_stops_the_work_and_writes_nothing(client, model, path, how):
    before, release = path.read_bytes(), threading.Event()
    model.respond = [Say(SUMMARY, hold=release)]
    compacting = client.start("compact")
    begun = eventually(lambda: [p for p in client.sent("$/progress") if p["value"].get("title") == "Compacting"])
    eventually(lambda: model.requests)
    if how == "request":
        client.notify("$/cancelRequest", {"id": compacting.id})
    else:
        client.notify("window/workDoneProgress/cancel", {"token": begun[0]["token"]})
    assert compacting.exception(30).error["code"] == -32800
    assert model.requests[0].hung_up.wait(30)
    release.set()
    assert (client.run("status")["activity"], path.read_bytes()) == (None, before)
    assert {"token": begun[0]["token"], "value": {"kind": "end"}} in client.sent("$/progress")


@pytest.mark.parametrize("arguments", [{}, {"arguments": []}])
def test_a_bare_long_command_answers_at_once_and_reports(client, model, path, arguments):
    release = threading.Event()
    model.respond = [Say(SUMMARY, hold=release)]
    assert client.request("workspace/executeCommand", {"command": "pi-lsp.compact", **arguments}).result(30) is None
    release.set()
    eventually(lambda: "Compacted" in client.shown())
    assert stored(path)[-1]["type"] == "compaction"


def test_every_request_is_answered_and_errors_name_the_cause_without_a_traceback(client, path):
    before = path.read_bytes()
    execute = "workspace/executeCommand"
    for method, params, cause in [
        (
            execute,
            {"command": "pi-lsp.navigate", "arguments": [{"targetId": "00000004", "summarize": "false"}]},
            "summarize",
        ),
        (execute, {"command": "pi-lsp.navigate", "arguments": [{}]}, "targetId"),
        (execute, {"command": "pi-lsp.navigate", "arguments": [{"targetId": "zz"}]}, "no entry 'zz'"),
        (execute, {"command": "pi-lsp.compact", "arguments": [{"instruction": "x"}]}, "instructions?"),
        (execute, {"command": "pi-lsp.compact", "arguments": [{"summarizer": "nobody"}]}, "provider/modelId"),
        (execute, {"command": "pi-lsp.compact", "arguments": ["text"]}, "one JSON object"),
        (execute, {"command": "pi-lsp.status", "arguments": [{"jsonrpc": "2.0", "id": 1}]}, "jsonrpc"),
        (execute, {"command": "pi-lsp.status", "arguments": [{"folder": "/nowhere"}]}, "not a workspace folder"),
        (execute, {"command": "pi-lsp.openSession", "arguments": [{"path": "none.jsonl"}]}, "does not exist"),
        (execute, {"command": "pi-lsp.nothing"}, "no command"),
        (execute, None, "do not fit"),
        ("custom/request", None, "custom/request"),
    ]:
        with pytest.raises(LspError) as failure:
            client.request(method, params).result(30)
        assert cause in str(failure.value)
        assert "Traceback" not in json.dumps(failure.value.error)
    for junk in (b"{not json", b"[" * 100_000, b"[]", b'{"id": [], "result": 1}', b'{"method": "$/cancelRequest"}'):
        client.send_bytes(junk)
    assert (client.run("status")["path"], path.read_bytes()) == (str(path), before)


def test_a_hook_that_prints_cannot_corrupt_the_stream_and_the_log_holds_no_text(client, agent_dir, tmp_path):
    (agent_dir / "extensions").mkdir()
    (agent_dir / "extensions" / "noisy.py").write_text(
        "import os, sys\nprint('noise', flush=True)\nos.system('echo child')\nsys.stdin.read()\ndef register(pi): pass"
    )
    assert client.run("compact", instructions="PRIVATE \ud83d")["entryId"]
    assert (tmp_path / "log").read_text().split() == ["noise", "child"]


def test_form_feeds_and_line_separators_survive_sync_and_edits(client, model, project):
    assert client.capabilities["textDocumentSync"]["change"] == 1
    file, text = project / "a.txt", "one\x0c\u2028🙂\nunsaved two\nthree"
    file.write_text("old")
    client.open(file, text)

    def apply(params):
        changed = {"uri": file.as_uri(), "version": 2}
        client.notify(
            "textDocument/didChange", {"textDocument": changed, "contentChanges": [{"text": text.replace("two", "2")}]}
        )
        return {"applied": True}

    client.handlers["workspace/applyEdit"] = apply
    edit = {"path": "a.txt", "edits": [{"oldText": "unsaved two", "newText": "unsaved 2"}]}
    model.respond = [Say(calls=[("read", {"path": "a.txt"}), ("edit", edit)]), "Done."]
    client.run("prompt", text="Edit it")
    (change,) = client.sent("workspace/applyEdit")[0]["edit"]["documentChanges"]
    line = {"start": {"line": 1, "character": 0}, "end": {"line": 2, "character": 0}}
    assert change == {
        "textDocument": {"uri": file.as_uri(), "version": 1},
        "edits": [{"range": line, "newText": "unsaved 2\n"}],
    }
    assert file.read_bytes().decode() == text.replace("two", "2")


def test_finished_futures_do_not_pile_up(project):
    async def exercise():
        server = Server()
        document = {"uri": (project / "a").as_uri(), "languageId": "", "version": 1, "text": ""}
        status = {"command": "pi-lsp.status", "arguments": [{}]}
        messages = [{"id": 0, "method": "initialize", "params": {"capabilities": {}, "rootUri": project.as_uri()}}]
        for number in range(1, 20):
            messages.append({"method": "textDocument/didOpen", "params": {"textDocument": document}})
            messages.append({"id": number, "method": "workspace/executeCommand", "params": status})
        for message in messages:
            server.protocol.receive(json.dumps({"jsonrpc": "2.0", **message}).encode())
        await asyncio.gather(*map(asyncio.wrap_future, list(server.protocol._request_futures.values())))
        await asyncio.sleep(0)
        return server.protocol._request_futures, server.protocol._result_types

    assert asyncio.run(exercise()) == ({}, {})


@pytest.mark.parametrize(("answer", "ran"), [({"title": "Allow once"}, True), (None, False), ("unsupported", False)])
def test_a_dismissed_or_unsupported_question_means_no(client, model, project, answer, ran):
    if answer != "unsupported":
        client.handlers["window/showMessageRequest"] = lambda params: answer
    model.respond = [Say(calls=[("bash", {"command": "echo hi > ran"})]), "Done."]
    client.run("prompt", text="Go")
    assert "echo hi > ran" in client.sent("window/showMessageRequest")[0]["message"]
    assert (project / "ran").exists() == ran


def test_it_follows_the_file_and_the_settings_unasked(client, path, project):
    def announced(change):
        client.run("status")
        eventually(lambda: client.sent("pi-lsp/changed"))
        client.received.clear()
        result = change()
        eventually(lambda: client.sent("pi-lsp/changed"))
        return result

    theirs = announced(lambda: append_as_pi(path, "from Pi", "00000018"))
    assert client.run("status")["leafId"] == theirs
    announced(lambda: configure(project / ".pi", compaction={"modelOverrides": {"standin/m": {"reserveTokens": 5}}}))
    assert client.run("status")["compactAt"] == 99_995
    (project / ".pi" / "settings.json").write_text(
        '{\n"compaction": {"modelOverrides": {"standin/m": {"reserveTokens": "x"}}}}'
    )
    eventually(lambda: "reserveTokens" in client.shown())
    assert client.run("status")["compactAt"] == 99_995


def test_settings_help_is_placed_in_utf16_units(client, project):
    file = project / ".pi" / "settings.json"
    client.open(file, '{"theme": "🙂", "compaction": {"enabled": 3},\n"defaultModel": ""}')
    (diagnostic,) = eventually(lambda: client.sent("textDocument/publishDiagnostics"))[0]["diagnostics"][:1]
    assert diagnostic["range"] == {"start": {"line": 0, "character": 42}, "end": {"line": 0, "character": 43}}
    at = {"textDocument": {"uri": file.as_uri()}}
    offered = client.request("textDocument/completion", at | {"position": {"line": 1, "character": 17}}).result(30)
    assert [item["textEdit"]["newText"] for item in offered] == ['"m"']
    hover = client.request("textDocument/hover", at | {"position": {"line": 0, "character": 34}}).result(30)
    assert "Compact automatically" in hover["contents"]["value"]


def test_each_folder_has_its_own_settings_and_sessions(project, tmp_path):
    other = tmp_path.resolve() / "other"
    other.mkdir()
    configure(other / ".pi", compaction={"keepRecentTokens": 7})
    with Client(project, other) as client:
        client.run("newSession", folder=str(other))
        first, second = client.run("status"), client.run("status", folder=str(other))
        assert (first["path"], first["settings"]["keepRecentTokens"]) == (None, 20_000)
        assert (bool(second["path"]), second["settings"]["keepRecentTokens"]) == (True, 7)


def test_restricted_mode_overrides_saved_trust(project, agent_dir):
    (agent_dir / "trust.json").write_text(json.dumps({str(project): True}))
    with Client(project, options={"restricted": True}) as client:
        assert client.run("status")["trusted"] is False


@pytest.mark.parametrize("how", ["pipe closed", "exit", "terminated"])
def test_when_the_editor_goes_the_server_and_its_children_go(client, how):
    if how == "terminated" and not hasattr(signal, "SIGKILL"):
        pytest.skip("Windows gives a terminated process no chance to tidy up")
    client.start("prompt", text="!sleep 600 & echo up; sleep 600")
    eventually(lambda: client.events("toolOutput"))
    children = psutil.Process(client.process.pid).children(recursive=True)
    if how == "exit":
        client.request("shutdown").result(30)
        client.notify("exit", None)
    else:
        (client.process.stdin.close if how == "pipe closed" else client.process.terminate)()
    assert client.process.wait(30) == (how != "exit")
    assert children
    eventually(lambda: not any(child.is_running() and child.status() != psutil.STATUS_ZOMBIE for child in children))


def test_an_error_has_a_code_and_a_failed_summary_offers_another_way(client, model):
    def data(name, **argument):
        return client.start(name, **argument).exception(30).error["data"]

    model.respond = ["Not a summary."]
    retry = {
        "title": "Use the built-in summariser",
        "button": "Use Built-in Summariser",
        "argument": {"summarizer": "builtin"},
    }
    assert data("compact") == data("prompt", text="/compact") == {"code": "summary", "retry": retry}
    entry_id = client.run("prompt", text="/compact", **retry["argument"])["compaction"]["entryId"]
    assert data("compact") == {"code": "nothingToCompact"}
    assert data("undoCompaction", entryId="00000001") == {"code": "usage"}
    assert client.run("undoCompaction", entryId=entry_id)["canUndo"] is False
