"""A strict, scripted model server on loopback, for our client and for real Pi."""

import json
import select
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.standin_apis import APIS, Bill
from tests.support.standin_request import Received, argument_text

__all__ = ["APIS", "Fail", "Raw", "Received", "Say", "StandIn", "install_provider"]


@dataclass
class Say:
    text: str = ""
    # (name, arguments). Arguments given as a string are sent as they are, valid JSON or not.
    calls: Sequence[tuple[str, dict | str]] = ()
    thinking: str = ""
    # "length", or None for the natural stop.
    stop: str | None = None
    # Seconds before the first byte.
    delay: float = 0.0
    # Cut the connection after the content, before the reply is finished.
    drop: bool = False
    # Pause at that same point until the event is set or the client hangs up.
    hold: threading.Event | None = None
    # The prompt tokens to bill in place of the request's size, and how many of them were cached.
    prompt_tokens: int | None = None
    cached: int = 0


@dataclass
class Fail:
    status: int
    message: str = "The stand-in failed on purpose."
    headers: dict[str, str] = field(default_factory=dict)


@dataclass
class Raw:
    """A response sent byte for byte."""

    body: bytes
    status: int = 200
    content_type: str = "text/event-stream"


def four_bytes_a_token(text):
    return -(-len(text.encode(errors="replace")) // 4)


def install_provider(agent_dir, name, provider, default):
    """Make it the only provider in models.json and, if `default`, choose its first model in settings."""
    agent_dir.mkdir(parents=True, exist_ok=True)
    (agent_dir / "models.json").write_text(json.dumps({"providers": {name: provider}}))
    if default:
        path = agent_dir / "settings.json"
        settings = json.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
        chosen = {"defaultProvider": name, "defaultModel": provider["models"][0]["id"]}
        path.write_text(json.dumps(settings | chosen))


class StandIn:
    """`respond` is a function of the request, or a list of answers whose last one repeats."""

    def __init__(self, respond=None, window=None, count=four_bytes_a_token):
        self.respond = respond or ["OK"]
        self.window = window
        self.count = count
        # Every request, the refused ones too.
        self.requests: list[Received] = []
        self.refused: list[Received] = []
        # JSON by path, for what a local server says about itself, and the paths that were asked for.
        self.pages: dict[str, object] = {}
        self.visited: list[str] = []
        self.visit_headers: list[dict[str, str]] = []
        # Functions by path, for a POST that is no request to a model. Each is given the body.
        self.actions: dict[str, Callable[[dict], object]] = {}
        self._lock = threading.Lock()
        self._script = (None, 0)
        self._errors: list[Exception] = []
        self._closing = threading.Event()

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.standin = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()
        if self._errors:
            raise self._errors[0]

    def install(self, agent_dir, api="openai-completions", window=None, default=True, **model_fields):
        """Declare standin/m, with `window` or else the window that the server enforces."""
        model = {"id": "m", **model_fields}
        if window or self.window:
            model["contextWindow"] = window or self.window
        provider = {"baseUrl": self.url + APIS[api].base, "api": api, "apiKey": "standin-key"}
        install_provider(agent_dir, "standin", {**provider, "models": [model]}, default)
        return self

    def _answer(self, api, request):
        self.requests.append(request)
        if self.window and request.tokens > self.window:
            request.refusal, body = "overflow", api.overflow(request.tokens, self.window)
        elif fault := request.fault():
            request.refusal, body = fault, api.error(400, fault)
        else:
            return self._scripted(request)
        self.refused.append(request)
        return Raw(json.dumps(body).encode(), 400, "application/json")

    def _scripted(self, request):
        if callable(self.respond):
            try:
                return self.respond(request)
            except Exception as error:
                self._errors.append(error)
                return Fail(400, f"The test's respond function raised {error!r}")
        with self._lock:
            script, position = self._script
            position = position if script is self.respond else 0
            self._script = (self.respond, position + 1)
        return self.respond[min(position, len(self.respond) - 1)]


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        standin, path = self.server.standin, self.path.partition("?")[0]
        standin.visited.append(path)
        standin.visit_headers.append({name.lower(): value for name, value in self.headers.items()})
        self._send(200 if path in standin.pages else 404, json.dumps(standin.pages.get(path, {})).encode())

    def do_POST(self):
        standin, sent = self.server.standin, self.rfile.read(int(self.headers["Content-Length"]))
        arrived, body = time.perf_counter(), json.loads(sent)
        api = next((api for api in APIS.values() if api.route in self.path), None)
        if action := standin.actions.get(self.path):
            return self._send(200, json.dumps(action(body)).encode())
        if api is None:
            return self.do_GET()
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = api.receive(self.path, headers, body, standin.count)
        request.arrived = arrived
        match standin._answer(api, request):
            case Fail(status, message, headers):
                self._send(status, json.dumps(api.error(status, message)).encode(), headers)
            case Raw(body, status, content_type):
                self._send(status, body, {"Content-Type": content_type})
            case answer:
                self._stream(api, request, Say(answer) if isinstance(answer, str) else answer)
        return None

    def _send(self, status, body, headers=None):
        self._begin(status, {"Content-Type": "application/json", "Content-Length": len(body)} | (headers or {}))
        self.wfile.write(body)

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _stream(self, api, request, say):
        said = say.text + say.thinking + "".join(name + argument_text(args) for name, args in say.calls)
        prompt = request.tokens if say.prompt_tokens is None else say.prompt_tokens
        content, ending = api.events(say, Bill(prompt, say.cached, self.server.standin.count(said)))
        deadline = time.monotonic() + say.delay
        if not self._wait(request, lambda: time.monotonic() >= deadline):
            return
        self._begin(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        self._chunk(api.encode(content))
        if say.drop or (say.hold and not self._wait(request, say.hold.is_set)):
            self.close_connection = True
            return
        request.answered = time.perf_counter()
        self._chunk(api.encode(ending), last=True)

    def _chunk(self, data, last=False):
        chunk = b"%x\r\n%s\r\n" % (len(data), data) if data else b""
        self.wfile.write(chunk + b"0\r\n\r\n" * last)

    def _wait(self, request, done):
        """False if the client hung up, or the server closed, before `done()`."""
        while not done():
            if select.select([self.connection], [], [], 0.005)[0] or self.server.standin._closing.is_set():
                request.hung_up.set()
                self.close_connection = True
                return False
        return True
