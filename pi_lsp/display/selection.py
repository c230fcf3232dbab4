"""What the user has selected in the tree or the Context view: what it covers, and what can be done with it."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal
from weakref import WeakKeyDictionary

from pi_lsp.display.captions import holds_range, is_only_calls
from pi_lsp.display.shape import WithMessage
from pi_lsp.display.wording import counted, short_count
from pi_lsp.engine.editing import call_of, results_of
from pi_lsp.engine.ranges import newest_range
from pi_lsp.errors import UsageError
from pi_lsp.session.kinds import CONVERSATION, EntryKind
from pi_lsp.session.messages import blocks_of
from pi_lsp.view.edits import DROP, PRUNE
from pi_lsp.view.view import View

Ability = Literal["drop", "restore", "prune", "copy", "compact", "range", "undo"]

_NOUNS = {
    "user": "prompt",
    "toolResult": "tool result",
    "bashExecution": "command",
    "branchSummary": "summary",
    "compactionSummary": "summary",
}
# Every row asks, so it is worked out once for each view.
_to_undo: WeakKeyDictionary[View, int | None] = WeakKeyDictionary()


class Selected(WithMessage, kw_only=True):
    """The entries that a selection covers. `from_id` and `to_id` are its ends in order, if it is a stretch."""

    entry_ids: list[str]
    from_id: str | None
    to_id: str | None
    can: list[Ability]


def selected(view: View, positions: list[int], sizes: dict[int, int], *, is_stretch: bool) -> Selected:
    ids, sent = view.log.ids, [position for position in positions if position in sizes]
    can = _edits_of(view, positions)
    if is_stretch and sent:
        can.append("range")
    tokens = sum(sizes[position] for position in sent)
    size = "1 token" if tokens == 1 else f"{short_count(tokens)} tokens"
    return Selected(
        entry_ids=[ids[position] for position in positions],
        from_id=ids[positions[0]] if "range" in can else None,
        to_id=ids[positions[-1]] if "range" in can else None,
        can=can,
        message=f"{in_words(view, sent)}: {size}" if sent else "None of this is in the context.",
    )


def stretch_of(view: View, ends: list[int]) -> list[int]:
    """The messages from the earliest of these to the latest, widened so that no call is parted from its results."""
    for position in ends:
        if position not in view.branch:
            raise UsageError(f"Entry {view.log.ids[position]} is on another branch.")
    last = max([*ends, *results_of(view, call_of(view, max(ends)))])
    return view.branch.positions(CONVERSATION, max(call_of(view, min(ends)), view.start), last + 1)


def can_drop(view: View, position: int) -> bool:
    is_sent = view.state(position) in ("context", "pruned") or holds_range(view, position)
    return is_sent and position != view.compaction


def can_restore(view: View, position: int) -> bool:
    """Whether it can come back in its own place: it is pruned, dropped or trimmed."""
    edit = view.edits.get(position)
    if edit is None or position < view.start:
        return False
    return edit.why in (PRUNE, DROP) or (edit.ours and not edit.why and edit.content is not None)


def can_prune(view: View, position: int) -> bool:
    if view.state(position) != "context":
        return False
    message = view.log.message(position)
    return message["role"] == "toolResult" or bool(blocks_of(message, "toolCall") or blocks_of(message, "image"))


def abilities(view: View, covered: list[int]) -> list[Ability]:
    """What can be done with a row that covers these entries, of which the first is its own."""
    own = covered[0]
    if own not in view.branch:
        return []
    can: list[Ability] = ["undo"] if own == summary_to_undo(view) else []
    if view.log.kinds[own] not in CONVERSATION:
        return can
    if view.state(own) == "summarized" and not holds_range(view, own):
        return ["copy"]
    can += _edits_of(view, covered)
    if view.kept and own > view.kept[0]:
        can.append("compact")
    return [*can, "range"]


def summary_to_undo(view: View) -> int | None:
    """The entry that holds the newest summary, of a range or of a compaction."""
    if view not in _to_undo:
        holder = newest_range(view)
        _to_undo[view] = holder.target if holder else view.compaction
    return _to_undo[view]


def in_words(view: View, positions: Iterable[int]) -> str:
    """These entries, counted by kind: "1 prompt, 2 replies and 3 tool results"."""
    counts = Counter(dict.fromkeys(("prompt", "reply", "tool call", "tool result"), 0))
    for position in positions:
        message = view.log.message(position)
        if holds_range(view, position):
            counts["summary"] += 1
        elif view.log.kinds[position] == EntryKind.ASSISTANT:
            calls = len(blocks_of(message, "toolCall"))
            counts["reply"] += not (calls and is_only_calls(message))
            counts["tool call"] += calls
        else:
            counts[_NOUNS.get(message["role"], "note")] += 1
    *others, last = [counted(count, noun) for noun, count in counts.items() if count] or ["nothing"]
    return f"{', '.join(others)} and {last}" if others else last


def _edits_of(view: View, positions: list[int]) -> list[Ability]:
    tests = {"drop": can_drop, "restore": can_restore, "prune": can_prune}
    edits: list[Ability] = ["drop", "restore", "prune"]
    return [edit for edit in edits if any(tests[edit](view, position) for position in positions)]
