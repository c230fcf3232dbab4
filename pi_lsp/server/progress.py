"""Progress reports whose cancel button stops the command."""

import asyncio
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

_reporter: ContextVar[Callable[[str], None] | None] = ContextVar("reporter", default=None)


def report_progress(text: str) -> None:
    """Reaches the report of the command that the calling task works for."""
    if report := _reporter.get():
        report(text)


@contextmanager
def showing_progress(server: LanguageServer, title: str | None, token: types.ProgressToken | None) -> Iterator[None]:
    progress, task, window = (
        server.work_done_progress,
        asyncio.current_task(),
        server.client_capabilities.window,
    )
    if title is None or task is None or (token is None and not (window and window.work_done_progress)):
        yield
        return
    name = os.urandom(8).hex() if token is None else token
    latest: str | None = None
    begun = ended = False

    def begin() -> None:
        nonlocal begun
        begun = True
        progress.begin(name, types.WorkDoneProgressBegin(title, cancellable=True, message=latest))
        progress.tokens[name].add_done_callback(lambda _: task.cancel())
        if ended:
            end()

    def end() -> None:
        progress.end(name, types.WorkDoneProgressEnd())
        progress.tokens.pop(name, None)

    def report(text: str) -> None:
        nonlocal latest
        latest = text
        if begun and not ended:
            progress.report(name, types.WorkDoneProgressReport(cancellable=True, message=text))

    def created(reply: "asyncio.Future[None]") -> None:
        with suppress(JsonRpcException, asyncio.CancelledError):
            reply.result()
            begin()

    if token is None:
        # The command does not wait for the client's answer.
        params = types.WorkDoneProgressCreateParams(name)
        server.protocol.send_request_async(types.WINDOW_WORK_DONE_PROGRESS_CREATE, params).add_done_callback(created)
    else:
        begin()
    reset = _reporter.set(report)
    try:
        yield
    finally:
        _reporter.reset(reset)
        ended = True
        if begun:
            end()
