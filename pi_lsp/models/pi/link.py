"""Asking a running Pi for replies and models, over JSON lines. `pi_scripts/serve_models.ts` is the other end."""

import asyncio
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

import msgspec

from pi_lsp.models.child import within
from pi_lsp.models.failures import Reported, Transient, explain
from pi_lsp.models.model import MAX_REPLY_BYTES, Model, Policy, ProviderError, Request
from pi_lsp.models.reply import SIGNATURE_FIELDS, Reply
from pi_lsp.session.messages import as_dict, as_number, as_text, normalize, normalize_usage, well_formed

Event = dict[str, Any]

# How Pi words a refusal whose status it did not see itself: "413 …", or "OpenAI API error (413): …".
_STATUS = re.compile(r"(?:[^{(\n]{0,60}\()?([45]\d\d)\b\)?:? ?(?:status code \(no body\))?")
# Pi reads these back from an earlier reply.
_KEPT_FIELDS = ("responseModel", "providerThinkingLevel")


class PiSilent(Transient):
    """Nothing came in time, from the provider or from Pi itself."""


class PiLink:
    """One end of a line-by-line connection. Its owner moves the lines, and says when the connection is lost."""

    def __init__(self, send: Callable[[str], None]) -> None:
        self._send = send
        self._ids = count(1)
        self._inboxes: dict[int, asyncio.Queue[Event]] = {}
        self._lost: str | None = None

    def receive(self, line: str | bytes) -> None:
        """Take in one line from Pi."""
        event = parse_line(line)
        if inbox := self._inboxes.get(int(as_number(event.get("id")))):
            inbox.put_nowait(event)

    def lose(self, cause: str) -> None:
        """Fail every request, now and later, with this sentence."""
        self._lost = cause
        for inbox in self._inboxes.values():
            inbox.put_nowait({"type": "lost"})

    async def models(self) -> Event:
        """Pi's registry: `models`, and the providers that come `fromExtensions`."""
        with self._asking({"type": "models"}) as inbox:
            event = await self._next(inbox)
        if event.get("type") != "models":
            raise ProviderError("Pi could not list its models. Update Pi.", "refused")
        return event

    async def stream(
        self, model: Model, request: Request, reply: Reply, policy: Policy, secrets: Iterable[str] = ()
    ) -> None:
        """Fill `reply`, or raise a `ProviderError`. It is one attempt: `Attempts.run` repeats it."""
        size = 0
        with self._asking(_stream_request(model, request, policy)) as inbox:
            while size <= MAX_REPLY_BYTES:
                try:
                    event = await within(policy.idle_timeout, self._next(inbox))
                except TimeoutError:
                    cause = f"{model.ref} sent nothing through Pi for {policy.idle_timeout:g} seconds."
                    raise PiSilent(cause, "Try again, or raise httpIdleTimeoutMs in settings.json.") from None
                index, text = as_number(event.get("index")), as_text(event.get("text"))
                size += len(text)
                match event.get("type"):
                    case "delta":
                        reply.write("thinking" if event.get("kind") == "thinking" else "text", index, text)
                    case "call":
                        reply.call(index, "", as_text(event.get("name")))
                    case "usage":
                        reply.usage = normalize_usage(event.get("usage"))
                    case "done":
                        return _finish(reply, as_dict(event.get("message")), model)
                    case "error":
                        raise explain(_report(event), model.ref, "Pi, or sign in again with its /login", secrets)
        cause = f"{model.ref} sent a reply of more than {MAX_REPLY_BYTES >> 20} MiB."
        raise ProviderError(f"{cause} Lower the model's maxTokens.", "refused")

    @contextmanager
    def _asking(self, request: Event) -> Iterator[asyncio.Queue[Event]]:
        """Send a request, and abort it if the block is left early."""
        if self._lost:
            raise Transient(self._lost)
        request_id = next(self._ids)
        self._inboxes[request_id] = asyncio.Queue()
        try:
            self._send(well_formed(json.dumps({"id": request_id, **request}, ensure_ascii=False)))
            yield self._inboxes[request_id]
        except BaseException:
            if not self._lost:
                self._send(json.dumps({"id": request_id, "type": "abort"}))
            raise
        finally:
            del self._inboxes[request_id]

    async def _next(self, inbox: asyncio.Queue[Event]) -> Event:
        event = await inbox.get()
        if self._lost and event.get("type") == "lost":
            raise Transient(self._lost)
        return event


def parse_line(line: str | bytes) -> Event:
    """Empty unless the line is a JSON object."""
    try:
        return as_dict(json.loads(line))
    except (ValueError, RecursionError):
        return {}


def _stream_request(model: Model, request: Request, policy: Policy) -> Event:
    options: Event = {"maxTokens": max(1, min(request.max_tokens, model.max_tokens))}
    options |= {"sessionId": request.cache_key} if request.cache_key else {"cacheRetention": "none"}
    if policy.idle_timeout:
        options["timeoutMs"] = round(policy.idle_timeout * 1000)
    tools = [msgspec.structs.asdict(tool) for tool in request.tools]
    return {
        "type": "stream",
        "provider": model.provider,
        "model": model.id,
        "thinking": request.thinking,
        "context": {"systemPrompt": request.system, "messages": request.messages, "tools": tools},
        "options": options,
    }


def _finish(reply: Reply, final: Event, model: Model) -> None:
    """Pi's final message takes the place of the deltas, since only it has the signatures and the arguments."""
    message = normalize(final | {"role": "assistant"})
    if message["stopReason"] not in ("stop", "toolUse", "length"):
        raise Transient(f"{model.ref} broke off in the middle of its reply.")
    blocks: list[Any] = [block for block in message["content"] if block["type"] in SIGNATURE_FIELDS]
    cut_off = message["stopReason"] == "length"
    if cut_off and blocks and blocks[-1]["type"] == "toolCall":
        # Pi completes half a call's JSON, so it would look whole.
        blocks.pop()
    reply.drop_parts()
    for index, block in enumerate(blocks):
        kind = block["type"]
        part = reply.part(kind, index)
        part.signature, part.redacted = as_text(block.get(SIGNATURE_FIELDS[kind])), bool(block.get("redacted"))
        if kind == "toolCall":
            part.name = well_formed(block["name"])
            reply.call(index, block["id"], part.name)
            part.pieces = ["not JSON" if block.get("argumentsError") else json.dumps(block["arguments"])]
        else:
            part.pieces = [well_formed(block[kind])]
    reply.api, reply.usage = well_formed(message["api"]), message["usage"]
    reply.response_id = as_text(final.get("responseId"))
    reply.extras = {name: well_formed(final[name]) for name in _KEPT_FIELDS if as_text(final.get(name))}
    reply.stop = "length" if cut_off else "stop"
    if reply.message()["stopReason"] == "error":
        raise Transient(f"{model.ref} wrote a tool call that is not valid JSON.")


def error_in(text: str, model: Model) -> ProviderError:
    """What the error message of one of Pi's own replies means."""
    return explain(_report({"text": text}), model.ref, "Pi", ())


def _report(event: Event) -> Reported:
    text, status = as_text(event.get("text")), int(as_number(event.get("status")))
    # A status of 200 belongs to a stream that failed later.
    status = status if status >= 300 else 0
    if stated := _STATUS.match(text):
        text, status = text[stated.end() :], int(stated[1])
    report = Reported(text, status, {name: as_text(value) for name, value in as_dict(event.get("headers")).items()})
    report.overflow, report.lasting = bool(event.get("overflow")), not event.get("retryable")
    return report
