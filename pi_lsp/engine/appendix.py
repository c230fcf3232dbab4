"""The parts of a summary that the engine writes itself: the user's words, the working set and the file lists."""

import msgspec

from pi_lsp.engine.given import Given
from pi_lsp.engine.said import pins_said, users_history
from pi_lsp.engine.span import Span
from pi_lsp.engine.task import Task, task_of
from pi_lsp.engine.user_words import history_block
from pi_lsp.engine.working_set import Item, working_set, working_set_block
from pi_lsp.session.messages import as_list
from pi_lsp.tokens.counters import estimate
from pi_lsp.view.exchanges import exchanges
from pi_lsp.view.view import View

# Shares of the room planned for a summary. The notes have the rest, and whatever these leave unused.
_WORDS_SHARE = 0.45
_WORKING_SET_SHARE = 0.3
_FILES_SHARE = 0.08


class Appendix(msgspec.Struct, frozen=True):
    """The blocks that follow the notes."""

    text: str
    task: Task
    # The user's words before this position did not fit. 0 if they all did.
    words_dropped_before: int
    # The ids of the entries that the working set was read from, for the next compaction to start from.
    working_set_ids: list[str]


def appendix_of(span: Span, given: Given, pin_budget: int) -> Appendix:
    """`given` may be of a view that has grown since the span was chosen."""
    view, room, count = given.view, given.allowance.summary, given.meter.fragment
    task = task_of(view) if span.kind == "compaction" else Task()
    items = _carried(span, view, task) if span.kind == "compaction" else []
    texts = "".join(item.text[: item.most_chars] for item in items)
    chars_per_token = len(texts) / (estimate(texts) * given.meter.scale or 1)
    carried = working_set_block(view, items, int(room * _WORKING_SET_SHARE * chars_per_token))
    # The user's words may use half of what the working set leaves.
    spare = max(int(room * _WORKING_SET_SHARE) - count(carried), 0) // 2
    words = users_history(span, view, task, int(room * _WORDS_SHARE) + spare, pin_budget, count)
    files = span.files.render(int(room * _FILES_SHARE), count)
    sources = dict.fromkeys(view.log.ids[position] for item in items for position in item.sources)
    return Appendix("\n\n".join(filter(None, [words.text, carried, files])), task, words.dropped_before, list(sources))


def pins_block(given: Given, pins: list[int]) -> str:
    """A block that carries only these pins, or nothing if there are none."""
    return history_block([], {}, pins_said(given.view, pins), 0, given.allowance.summary, given.meter.fragment).text


def _carried(span: Span, view: View, task: Task) -> list[Item]:
    """The working set, less what the kept entries still hold."""
    ids = as_list(span.base.compaction_entry.get("workingSet")) if span.base else []
    earlier = sorted({position for one in ids if (position := view.branch.find(one)) is not None})
    kept = [position for position in view.kept if position >= span.covers.stop]
    steps = [*exchanges(span.read(earlier)), *span.exchanges, *exchanges(view.archive.disclosed(kept))]
    return [item for item in working_set(view, steps, task, span.traits_of) if item.sources[0] < span.covers.stop]
