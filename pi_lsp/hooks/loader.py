"""Loading extensions and calling their handlers. A faulty one is reported by name and passed over."""

import asyncio
import inspect
import json
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from pi_lsp.hooks.events import (
    EVENTS,
    BeforeCompact,
    BeforeTree,
    BranchSummary,
    Cancel,
    Compaction,
    Context,
)
from pi_lsp.places import agent_dir
from pi_lsp.session.lines import encode
from pi_lsp.settings.store import SettingsStore

Handler = TypeVar("Handler", bound=Callable[..., Any])
Answer = TypeVar("Answer", Compaction, BranchSummary)


class Registry:
    """What an extension's `register` function receives."""

    def __init__(self) -> None:
        self.handlers: list[tuple[str, Callable[..., Any]]] = []

    def on(self, event: str) -> Callable[[Handler], Handler]:
        if event not in EVENTS.values():
            raise ValueError(f"there is no event {event!r}; the events are {', '.join(EVENTS.values())}")

        def add(handler: Handler) -> Handler:
            self.handlers.append((event, handler))
            return handler

        return add


class Hooks:
    def __init__(self, store: SettingsStore, report: Callable[[str], None]) -> None:
        self._store = store
        self._report = report
        self._loaded: dict[Path, tuple[bytes, Registry]] = {}

    def files(self) -> list[Path]:
        folders = [agent_dir(), *([self._store.project / ".pi"] if self._store.trusted else [])]
        return [file for folder in folders for file in sorted(folder.glob("extensions/*.py")) if file.is_file()]

    def syntax_errors(self) -> list[str]:
        """Found without running anything."""
        errors = []
        for file in self.files():
            try:
                compile(file.read_bytes(), file, "exec", dont_inherit=True)
            except (SyntaxError, ValueError, OSError) as error:
                errors.append(f"The hook {file} cannot be loaded: {error}.")
        return errors

    async def ask(
        self,
        event: BeforeCompact | BeforeTree,
        ctx: Context,
        expected: type[Answer],
        check: Callable[[Answer], object] = lambda answer: None,
    ) -> tuple[Cancel | Answer, str] | None:
        """A cancel if any handler gives one, else the last sound answer, with its file's name."""
        chosen: tuple[Cancel | Answer, str] | None = None
        try:
            for file, handler in self._handlers(event):
                with self._blaming(file):
                    answer = await _call(handler, event, ctx)
                    if isinstance(answer, Cancel):
                        return answer, file.name
                    if answer is not None:
                        check(sound := _sound(answer, expected))
                        chosen = sound, file.name
        except asyncio.CancelledError:
            event.signal.set()
            raise
        return chosen

    async def tell(self, event: object, ctx: Context) -> None:
        """What it reports has already happened, so a cancellation only stops the handlers."""
        with suppress(asyncio.CancelledError):
            for file, handler in self._handlers(event):
                with self._blaming(file):
                    await _call(handler, event, ctx)

    def _handlers(self, event: object) -> list[tuple[Path, Callable[..., Any]]]:
        found = []
        for file in self.files():
            with self._blaming(file):
                found += [(file, h) for name, h in self._registry(file).handlers if name == EVENTS[type(event)]]
        return found

    def _registry(self, file: Path) -> Registry:
        source = file.read_bytes()
        if file not in self._loaded or self._loaded[file][0] != source:
            self._loaded[file] = source, Registry()
            module = sys.modules[f"pi_lsp_extension:{file}"] = ModuleType(f"pi_lsp_extension:{file}")
            module.__file__ = str(file)
            # Compiled from source, so that no stale or planted bytecode can stand in for it.
            exec(compile(source, file, "exec", dont_inherit=True), module.__dict__)
            registry = Registry()
            module.register(registry)
            self._loaded[file] = source, registry
        return self._loaded[file][1]

    @contextmanager
    def _blaming(self, file: Path) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)]
            where = f"{file}:{lines[-1]}" if lines else file
            self._report(f"The hook {where} failed and was passed over. {type(error).__name__}: {error}")


async def _call(handler: Callable[..., Any], event: object, ctx: Context) -> object:
    # A plain handler may block, and the server has to keep answering.
    is_async = inspect.iscoroutinefunction(handler)
    result = handler(event, ctx) if is_async else await asyncio.to_thread(handler, event, ctx)
    return await result if inspect.isawaitable(result) else result


def _sound(answer: object, expected: type[Answer]) -> Answer:
    if not isinstance(answer, expected):
        raise TypeError(f"it returned {type(answer).__name__}, not {expected.__name__}, Cancel or None")
    if not isinstance(answer.summary, str) or not answer.summary.strip():
        raise ValueError("its summary is not a text with something in it")
    json.dumps(answer.details, allow_nan=False)
    encode({"details": answer.details})
    return answer
