"""What the model has been shown of a file. It is read from the view, so it holds across restarts and hosts."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from pi_lsp.engine.user_message import UserMessage
from pi_lsp.session.messages import Message, blocks_of
from pi_lsp.tools.tool import Invocation
from pi_lsp.view.exchanges import exchanges

# The note with which a read, ours or Pi's, says where to continue.
_CLOSING_NOTE = re.compile(r"\n\n\[[^\n]*offset=\d+[^\n]*\]\s*\Z")


class Seen:
    """The passages of one file that the model's context holds, brought up to date with its own changes."""

    def __init__(self, path: Path, invocation: Invocation) -> None:
        # All that the model was shown, and the part of it that has not been pruned or trimmed since.
        self._shown: list[str] = []
        self._passages: list[str] = []
        view, resolve = invocation.view, cache(invocation.workspace.resolve)
        for exchange in exchanges(view.archive.disclosed(view.kept)):
            attached = [text for name, text in _attachments(exchange.message) if resolve(name) == path]
            self._shown += attached
            self._passages += attached if view.shows_whole(exchange.position) else []
            # The results of the reply under way are stored, but the model made this call without them.
            pending = any(call["id"] == invocation.call_id for call in blocks_of(exchange.message, "toolCall"))
            for action in exchange.actions:
                traits = invocation.traits_of(action.tool)
                use = traits.file_use(action) if action.result and not action.failed else None
                if use and (use.modifies or not pending) and "\0" not in use.path and resolve(use.path) == path:
                    self._shown = traits.passages(action, self._shown)
                    holder = exchange.position if use.modifies else action.result_position or 0
                    if view.shows_whole(holder) or (use.modifies and not use.whole):
                        self._passages = traits.passages(action, self._passages)

    def is_outdated_by(self, text: str) -> bool:
        """Whether the text has changed in some part that the model was shown."""
        return len(list(_places_in(f"\n{text}\n", self._shown))) < len(set(self._shown))

    def covers(self, text: str, start: int = 0, end: int | None = None) -> bool:
        """Whether every line of the text between these offsets lies in a passage that it still holds whole."""
        padded = f"\n{text}\n"
        end = len(text) if end is None else end
        for found, found_end in sorted(_places_in(padded, self._passages)):
            if text[start:found].strip():
                break
            start = max(start, found_end)
        return not text[start:end].strip()


def _places_in(padded: str, passages: list[str]) -> Iterator[tuple[int, int]]:
    """Where each passage first stands as whole lines, as offsets into the text without its padding."""
    for passage in set(passages):
        lines = passage.replace("\r\n", "\n").removeprefix("\ufeff").strip("\n")
        if (found := padded.find(f"\n{lines}\n")) >= 0:
            yield found, found + len(lines)


def passage_in(read_output: str) -> str:
    """The file's own text in the result of a read."""
    return read_output[:-400] + _CLOSING_NOTE.sub("", read_output[-400:])


def stops_short(read_output: str) -> bool:
    """Whether the result of a read says that more follows."""
    return _CLOSING_NOTE.search(read_output[-400:]) is not None


def _attachments(message: Message) -> Iterator[tuple[str, str]]:
    for attachment in UserMessage(message).attachments if message["role"] == "user" else ():
        if not attachment.is_skill and "\0" not in attachment.name:
            yield attachment.name, passage_in(attachment.text)
