"""An LSP client that is not pygls: literal JSON to and from a real server process."""

import itertools
import json
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import suppress

CAPABILITIES = {"window": {"workDoneProgress": True}, "workspace": {"workspaceEdit": {"documentChanges": True}}}


class LspError(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.error = error


class Client:
    def __init__(self, *folders, capabilities=CAPABILITIES, options=None, **popen):
        command = [sys.executable, "-m", "pi_lsp"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **popen)
        self.received = []
        # Answers to the server's requests, by method. Others are refused.
        self.handlers = {"window/workDoneProgress/create": lambda params: None}
        self._ids = itertools.count(1)
        self._pending = {}
        self._writing = threading.Lock()
        threading.Thread(target=self._read, daemon=True).start()
        listed = [{"uri": folder.as_uri(), "name": folder.name} for folder in folders]
        params = {"capabilities": capabilities, "workspaceFolders": listed, "initializationOptions": options}
        self.capabilities = self.request("initialize", {"processId": None, **params}).result(60)["capabilities"]
        self.notify("initialized", {})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        try:
            self.process.stdin.close()
        except BrokenPipeError:
            pass
        finally:
            self.process.wait(20)

    def run(self, name, /, **argument):
        return self.start(name, **argument).result(120)

    def start(self, name, /, **argument):
        return self.request("workspace/executeCommand", {"command": f"pi-lsp.{name}", "arguments": [argument]})

    def request(self, method, params=None):
        future = Future()
        future.id = next(self._ids)
        self._pending[future.id] = future
        self.send({"id": future.id, "method": method} | ({} if params is None else {"params": params}))
        return future

    def notify(self, method, params):
        self.send({"method": method, "params": params})

    def open(self, path, text):
        document = {"uri": path.as_uri(), "languageId": "text", "version": 1, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": document})

    def send(self, message):
        self.send_bytes(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def send_bytes(self, body):
        with self._writing:
            self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
            self.process.stdin.flush()

    def sent(self, method):
        return [message.get("params") for message in list(self.received) if message.get("method") == method]

    def shown(self):
        return "\n".join(params["message"] for params in self.sent("window/showMessage"))

    def events(self, name):
        return [event for event in self.sent("pi-lsp/event") if event["event"] == name]

    def _read(self):
        stream = self.process.stdout
        while header := stream.readline():
            assert header.startswith(b"Content-Length: "), header
            stream.readline()
            try:
                message = json.loads(stream.read(int(header.split()[1])))
            except ValueError:
                break
            if "method" in message or message["id"] not in self._pending:
                self.received.append(message)
                if "id" in message and "method" in message:
                    threading.Thread(target=self._answer, args=(message,), daemon=True).start()
            elif "error" in message:
                self._pending.pop(message["id"]).set_exception(LspError(message["error"]))
            else:
                self._pending.pop(message["id"]).set_result(message["result"])
        stream.close()
        for future in list(self._pending.values()):
            future.set_exception(ConnectionError("The server exited."))

    def _answer(self, message):
        handler = self.handlers.get(message["method"])
        refusal = {"error": {"code": -32601, "message": "Not supported"}}
        # The test may end, and close the pipe, while a handler is at work.
        with suppress(OSError, ValueError):
            self.send({"id": message["id"], **({"result": handler(message["params"])} if handler else refusal)})


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.01)
    return value
