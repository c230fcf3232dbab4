"""pygls, with its traps mended. Each has a regression test."""

import asyncio
import json
import logging
import re
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any, BinaryIO

import msgspec
from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcRequestCancelled
from pygls.protocol import LanguageServerProtocol, lsp_method
from pygls.protocol.json_rpc import JsonRPCNotification, JsonRPCRequestMessage, JsonRPCResponseMessage

from pi_lsp.errors import ErrorData, PiLspError
from pi_lsp.session.messages import well_formed

logger = logging.getLogger(__name__)

MAX_MESSAGE_BYTES = 256 << 20
_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")


class Protocol(LanguageServerProtocol):
    run_command: Callable[[types.ExecuteCommandParams], Awaitable[Any]]

    @lsp_method(types.WORKSPACE_EXECUTE_COMMAND)
    async def lsp_workspace__execute_command(self, params: types.ExecuteCommandParams) -> Any:  # type: ignore[override]
        """A coroutine, so that a cancellation reaches the command. It takes the arguments as they were sent."""
        return await self.run_command(params)

    def receive(self, body: bytes) -> None:
        """pygls would treat any nested object with a "jsonrpc" key as a message, and leave bad ones unanswered."""
        try:
            # Neovim sends a buffer's bytes as they are, UTF-8 or not.
            data = json.loads(body.decode(errors="replace"))
            if _SURROGATE.search(body):
                data = json.loads(well_formed(json.dumps(data, ensure_ascii=False)))
        except (ValueError, RecursionError):
            self._refuse(None, types.ErrorCodes.ParseError, "The message is not JSON, or it nests too deeply.")
            return
        try:
            self.handle_message(self._structure(data))
        except Exception:
            if isinstance(data, dict) and "id" in data and "method" in data:
                self._refuse(data["id"], types.ErrorCodes.InvalidParams, f"The parameters do not fit {data['method']}.")
            elif isinstance(data, dict) and "id" in data:
                self._handle_response(
                    data["id"], None, types.ResponseError(types.ErrorCodes.InvalidParams, "Bad reply")
                )

    def _structure(self, data: dict[str, Any]) -> Any:
        """Messages that LSP does not define keep their plain JSON."""
        method = data.get("method")
        if method is None and "error" not in data and not self._result_types.get(data["id"]):
            return JsonRPCResponseMessage(data["id"], self.VERSION, data.get("result"))
        if method is not None and self.get_message_type(method) is None:
            if "id" in data:
                return JsonRPCRequestMessage(data["id"], method, self.VERSION, data.get("params"))
            return JsonRPCNotification(method, self.VERSION, data.get("params"))
        return self.structure_message(data)  # type: ignore[no-untyped-call,unused-ignore]

    def _execute_handler(self, msg_id: int | str, *args: Any, **kwargs: Any) -> None:
        """pygls keeps the future of every notification it has handled."""
        super()._execute_handler(msg_id, *args, **kwargs)
        if future := self._request_futures.get(msg_id):
            future.add_done_callback(lambda _: self._request_futures.pop(msg_id, None))

    def _send_handler_result(self, future: Future[Any], *, msg_id: int | str) -> None:
        """Errors carry a message for the user and no traceback, and every request gets an answer."""
        self._result_types.pop(msg_id, None)
        if future.cancelled():
            self._refuse(msg_id, JsonRpcRequestCancelled.CODE, "The request was cancelled.")
            return
        try:
            self._send_data({"jsonrpc": self.VERSION, "id": msg_id, "result": future.result()})
        except JsonRpcException as error:
            self._refuse(msg_id, error.code, error.message)
        except PiLspError as error:
            self._refuse(msg_id, types.LSPErrorCodes.RequestFailed, str(error), ErrorData(error.code, error.retry))
        except Exception as error:
            self._refuse(msg_id, types.ErrorCodes.InternalError, unexpected(error))

    def _refuse(self, msg_id: object, code: int, message: str, data: ErrorData | None = None) -> None:
        error = {"code": code, "message": message} | ({"data": msgspec.to_builtins(data)} if data else {})
        self._send_data({"jsonrpc": self.VERSION, "id": msg_id, "error": error})

    def _send_data(self, data: Any) -> None:
        """pygls would log the whole body, and swallow a failure to serialise it."""
        body = json.dumps(data, default=self._serialize_message).encode()
        if self.writer is not None:
            try:
                self.writer.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
            except (OSError, ValueError):
                self.writer = None  # The editor has gone, and the reader is about to find that out.


def read_messages(stream: BinaryIO, loop: asyncio.AbstractEventLoop, protocol: Protocol, ended: asyncio.Event) -> None:
    """Runs in a daemon thread, so that a blocked read never keeps the process alive."""
    length = 0
    try:
        while line := stream.readline(1024):
            if found := _LENGTH.match(line):
                length = int(found[1])
            elif not line.strip() and length:
                if length > MAX_MESSAGE_BYTES:
                    logger.error("A message of %d bytes is over the limit of %d.", length, MAX_MESSAGE_BYTES)
                    break
                loop.call_soon_threadsafe(protocol.receive, stream.read(length))
                length = 0
    finally:
        loop.call_soon_threadsafe(ended.set)


def unexpected(error: BaseException) -> str:
    logger.error("Unexpected failure", exc_info=error)
    return f"pi-lsp failed unexpectedly ({type(error).__name__}). The server's log has the details."
