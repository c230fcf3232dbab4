"""The reply or the output that the user is watching. It reaches the session even if the server is killed."""

from collections.abc import Collection
from contextlib import suppress
from itertools import groupby
from typing import IO

import msgspec

from pi_lsp import state
from pi_lsp.agent.writer import Writer
from pi_lsp.events import Rejoined, Retrying, RunEvent, Stored, TextDelta, ThinkingDelta, ToolPrinted
from pi_lsp.frontend import Frontend
from pi_lsp.session.batch import new_entry_id
from pi_lsp.session.branch import Branch
from pi_lsp.session.index import ROOT
from pi_lsp.session.kinds import CONVERSATION
from pi_lsp.session.lines import Entry, decode_entry, encode
from pi_lsp.session.messages import Block, Message, normalize, text_block
from pi_lsp.session.notes import message_entry, move_entry
from pi_lsp.session.secrets import Keys, masked
from pi_lsp.session.store import Session
from pi_lsp.tools.output import clip
from pi_lsp.tools.tool import MAX_OUTPUT_BYTES

RAN_IN_PART = "It may have run in part, or not at all."
_KILLED = "Interrupted: the server stopped."


class Streaming:
    """Passes on the events of one message at a time, and keeps a journal of them until the message is stored."""

    def __init__(self, session: Session, writer: Writer, keys: Keys, frontend: Frontend) -> None:
        # The events of the message under way, for a client that joins late.
        self.events: list[RunEvent] = []
        self._session = session
        self._writer = writer
        self._keys = keys
        self._frontend = frontend
        self._path = state.folder_of(session.path) / "streaming.jsonl"
        self._journal: IO[bytes] | None = None
        self._entry: Entry = {}
        self._known_keys: Collection[str] = ()

    def begin(self, empty: Message, prompt_id: str | None = None) -> None:
        """`empty` is the message before any of it has arrived."""
        if not self._session.exists:
            self._writer.append()  # Else nothing would lead back to the journal.
        log = self._session.log
        links = {"id": new_entry_id(log), "parentId": log.id_at(self._session.branch.leaf)}
        self._entry = message_entry(empty, prompt_id) | links
        self._known_keys = self._keys()
        self.end()
        with suppress(OSError):
            self._journal = self._path.open("wb", buffering=0)
            self._journal.write(encode(masked(self._entry, self._known_keys)))

    def emit(self, event: RunEvent) -> None:
        self.events = [] if isinstance(event, Retrying) else self.events
        self.events.append(event)
        if self._journal:
            with suppress(OSError):
                self._journal.write(encode(masked(msgspec.to_builtins(event), self._known_keys)))
        self._frontend.emit(event)

    def repeat(self) -> None:
        """Report the message under way again from its start. As events, it cannot cross those that follow."""
        self._frontend.emit(Rejoined())
        for _, run in groupby(self.events, type):
            *earlier, last = run
            if isinstance(last, TextDelta | ThinkingDelta | ToolPrinted):
                texts = (event.text for event in (*earlier, last) if isinstance(event, type(last)))
                last = msgspec.structs.replace(last, text="".join(texts))
            self._frontend.emit(last)

    def store(self, message: Message) -> str:
        """Append the finished message, and return its id. If that fails, the journal stays for `recover`."""
        try:
            with self._writer.writing() as batch:
                entry_id = batch.add(self._entry | {"message": message}, self._entry["id"])
        finally:
            self.end()
        state.remove(self._path)
        self._frontend.emit(Stored(entry_id))
        return entry_id

    def end(self) -> None:
        """Stop the journal, and leave it as it is."""
        journal, self._journal, self.events = self._journal, None, []
        if journal:
            journal.close()

    def discard(self) -> None:
        """Drop the journal of a message that never began."""
        self.end()
        state.remove(self._path)

    @property
    def was_interrupted(self) -> bool:
        return self._path.exists()

    def recover(self) -> None:
        """Store what an operation left in the journal. The caller holds the session's claim."""
        self.end()
        try:
            first, *lines = self._path.read_bytes().split(b"\n")
        except OSError:
            return
        self._session.refresh()
        entry, log = decode_entry(first), self._session.log
        if entry and entry["id"] not in log.by_id and (entry["parentId"] is None or entry["parentId"] in log.by_id):
            entry["message"] = interrupted(normalize(entry["message"]), _events_in(lines), _KILLED)
            with self._writer.writing() as batch:
                leaf_id, parent = batch.parent_id, log.by_id.get(entry["parentId"], ROOT)
                went_on = _went_on_from(parent, self._session.branch)
                if went_on:
                    batch.move_to(entry["parentId"])
                batch.add(entry, entry["id"])
                if went_on:
                    batch.move_to(leaf_id)
                    batch.add(move_entry())
        state.remove(self._path)


def interrupted(empty: Message, events: list[RunEvent], cause: str, output: str | None = None) -> Message:
    """The message with as much as had arrived, marked as cut short. `output` is a command's, if it is known."""
    if empty["role"] == "assistant":
        thinking = "".join(event.text for event in events if isinstance(event, ThinkingDelta))
        text = "".join(event.text for event in events if isinstance(event, TextDelta))
        content: list[Block] = [{"type": "thinking", "thinking": thinking}] if thinking else []
        content += [text_block(text)] if text else []
        return {**empty, "content": content, "stopReason": "aborted", "errorMessage": cause}
    if output is None:
        output = clip("".join(event.text for event in events if isinstance(event, ToolPrinted)), MAX_OUTPUT_BYTES)
    if empty["role"] == "bashExecution":
        return {**empty, "output": output}
    note = f"{cause} {RAN_IN_PART}"
    return {**empty, "content": [text_block(f"{output.rstrip()}\n\n{note}".lstrip())]}


def _went_on_from(position: int, branch: Branch) -> bool:
    """Whether the conversation has left this entry behind, as when Pi carried on meanwhile."""
    return (position != ROOT and position not in branch) or branch.last(CONVERSATION, position + 1) is not None


def _events_in(lines: list[bytes]) -> list[RunEvent]:
    """Those since the last retry. The last line may be cut short."""
    events: list[RunEvent] = []
    for line in lines:
        with suppress(msgspec.DecodeError):
            event = msgspec.json.decode(line, type=RunEvent)
            events = [] if isinstance(event, Retrying) else events
            events.append(event)
    return events
