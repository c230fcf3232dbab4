"""What hooks receive and return. They get copies, made on first use, so they cannot damage the session."""

import copy
import threading
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from pi_lsp.engine.plan import Plan
from pi_lsp.engine.span import Span
from pi_lsp.events import CompactionReason
from pi_lsp.session.branch import Branch
from pi_lsp.session.lines import Entry
from pi_lsp.session.messages import Message


@dataclass(frozen=True)
class Cancel:
    pass


@dataclass(frozen=True)
class Compaction:
    summary: str
    details: Any = None
    first_kept_entry_id: str | None = None
    tokens_before: int | None = None


@dataclass(frozen=True)
class BranchSummary:
    summary: str
    details: Any = None


class Context(Protocol):
    """The `ctx` that a handler receives."""

    cwd: Path
    session_path: Path

    async def complete(
        self, prompt: str, *, model: str | None = None, system: str = "", max_tokens: int | None = None
    ) -> str:
        """Ask a configured model, given as "provider/modelId". The default is the one that summarises."""

    def notify(self, text: str) -> None:
        """Show the user a message."""


class Signal(threading.Event):
    """Set when the user cancels. An async handler is cancelled too; a plain one has to look."""

    @property
    def aborted(self) -> bool:
        return self.is_set()


@dataclass(frozen=True)
class SettingsInForce:
    enabled: bool
    reserve_tokens: int
    keep_recent_tokens: int


@dataclass(frozen=True)
class FileOperations:
    read: list[str]
    modified: list[str]


class CompactionPreparation:
    def __init__(self, plan: Plan, span: Span, tokens_before: int, settings: SettingsInForce) -> None:
        self._span = span
        self.first_kept_entry_id = plan.first_kept_id
        self.is_split_turn = bool(plan.prefix)
        self.previous_summary = plan.view.summary
        self.tokens_before = tokens_before
        self.settings = settings

    @cached_property
    def messages_to_summarize(self) -> list[Message]:
        return self._copies(self._span.history)

    @cached_property
    def turn_prefix_messages(self) -> list[Message]:
        return self._copies(self._span.prefix)

    @cached_property
    def file_ops(self) -> FileOperations:
        return FileOperations(self._span.files.read, self._span.files.modified)

    def _copies(self, positions: list[int]) -> list[Message]:
        messages = self._span.view.messages(positions)
        return [copy.deepcopy(message) for message in messages if not message.get("excludeFromContext")]


@dataclass
class BeforeCompact:
    preparation: CompactionPreparation
    custom_instructions: str | None
    reason: CompactionReason
    will_retry: bool
    _branch: Branch
    signal: Signal = field(default_factory=Signal)

    @cached_property
    def branch_entries(self) -> list[Entry]:
        return list(self._branch.log.entries(self._branch.positions()))


class TreePreparation:
    def __init__(self, branch: Branch, target_id: str, ancestor: int, user_wants_summary: bool) -> None:
        self._branch = branch
        self._ancestor = ancestor
        self.target_id = target_id
        self.old_leaf_id = branch.log.id_at(branch.leaf)
        self.common_ancestor_id = branch.log.id_at(ancestor)
        self.user_wants_summary = user_wants_summary

    @cached_property
    def entries_to_summarize(self) -> list[Entry]:
        return list(self._branch.log.entries(self._branch.positions(start=self._ancestor + 1)))


@dataclass
class BeforeTree:
    preparation: TreePreparation
    custom_instructions: str | None
    signal: Signal = field(default_factory=Signal)


@dataclass(frozen=True)
class Compacted:
    compaction_entry: Entry
    reason: CompactionReason
    will_retry: bool
    from_hook: bool


@dataclass(frozen=True)
class CompactFailed:
    reason: CompactionReason
    error_message: str | None
    aborted: bool
    will_retry: bool


@dataclass(frozen=True)
class Moved:
    new_leaf_id: str | None
    old_leaf_id: str | None
    summary_entry: Entry | None
    from_hook: bool


EVENTS: dict[type, str] = {
    BeforeCompact: "session_before_compact",
    BeforeTree: "session_before_tree",
    Compacted: "session_compact",
    CompactFailed: "session_compact_failed",
    Moved: "session_tree",
}
