"""When to prune. Any change loses the prompt cache, so it is done in batches, and only when it pays."""

from pi_lsp.engine.given import Given
from pi_lsp.engine.prices import Prices
from pi_lsp.engine.pruning.edits import edits_for
from pi_lsp.engine.pruning.parts import Kind, Part, steps_of
from pi_lsp.engine.pruning.staleness import Stale, stale_parts
from pi_lsp.engine.saving import with_saving
from pi_lsp.engine.task import task_of
from pi_lsp.engine.working_set import working_set
from pi_lsp.session.kinds import EntryKind
from pi_lsp.session.lines import Entry
from pi_lsp.session.notes import pins_of
from pi_lsp.tokens.counters import estimate
from pi_lsp.view.edits import RANGE, RESTORE
from pi_lsp.view.exchanges import exchanges

_SPARED_TOKENS = 4000
_SMALLEST_BATCH_TOKENS = 2000
# A warm cache is given up only for this share of the context, and once waiting has cost as much as a rewrite.
_SMALLEST_SHARE = 0.2
# A context that pruning leaves above this share of the threshold will soon be compacted, which is cheaper.
_ROOMY = 0.5
# Past this many times the threshold, a context is not worth going through.
_HOPELESS = 3
_REPLIES_PER_STRIDE = 250


def pruning_that_pays(given: Given, prices: Prices, *, cold: bool, surely: bool = False) -> list[Entry]:
    """The edits to make before the next request. Usually there are none.

    In a long view, batches are far apart. So it is looked through only every few replies, unless `surely` is set.
    """
    view = given.view
    replies = view.log.kinds.count(EntryKind.ASSISTANT, view.start, view.branch.leaf + 1)
    if not (cold or surely) and replies % (1 + replies // _REPLIES_PER_STRIDE):
        return []
    if given.meter.total < _SPARED_TOKENS + _SMALLEST_BATCH_TOKENS:
        return []
    batch = _Batch(given, _SPARED_TOKENS, patient=True)

    def pays() -> bool:
        if batch.saved < _SMALLEST_BATCH_TOKENS or cold:
            return batch.saved >= _SMALLEST_BATCH_TOKENS
        rewrite = batch.left * max(prices.newly_cached - prices.cached, 0)
        worth_it = batch.carried * prices.cached >= rewrite
        return worth_it and batch.saved >= _SMALLEST_SHARE * given.meter.total and batch.is_roomy

    # Finding what must stay is slow, so it is done only for a batch that would otherwise pay.
    return batch.edits(cold=cold) if pays() and batch.protect() and pays() else []


def pruning_for_room(given: Given) -> list[Entry]:
    """The edits that make a compaction needless, if any do. They spare all that it would have kept."""
    if given.meter.total > _HOPELESS * given.budgets.threshold:
        return []
    batch = _Batch(given, given.budgets.keep, patient=False)
    return batch.edits(cold=True) if batch.is_roomy and batch.protect() and batch.is_roomy else []


def pruning_now(given: Given, *, cold: bool) -> list[Entry]:
    """The edits for a user who asks, whether or not they pay."""
    batch = _Batch(given, min(_SPARED_TOKENS, given.budgets.keep), patient=False)
    return batch.edits(cold=cold) if batch.protect() else []


def pruning_of(given: Given, positions: list[int], *, cold: bool) -> list[Entry]:
    """The edits that prune these entries, whatever their age."""
    wanted = set(positions).difference(given.view.in_ranges, pins_of(given.view.log))
    steps = steps_of(given.view, given.traits_of)
    parts = [
        part for step in steps for part in step.parts if part.position in wanted and part.kind is not Kind.THINKING
    ]
    return _edits(given, parts, cold=cold)


def thinking_removed(given: Given) -> list[Entry]:
    """The edits that take all thinking out, for a provider that has refused it."""
    steps = steps_of(given.view, given.traits_of)
    return _edits(given, [part for step in steps for part in step.parts if part.kind is Kind.THINKING], cold=True)


class _Batch:
    """The stale parts of a view, with sizes in the meter's tokens."""

    def __init__(self, given: Given, spared_tokens: int, *, patient: bool) -> None:
        self._given = given
        steps, meter = steps_of(given.view, given.traits_of), given.meter
        estimated = sum(step.tokens for step in steps) + estimate(given.view.summary or "")
        self._scale = min(max((meter.total - meter.overhead) / (estimated or 1), 0.5), 2)
        self._stale: list[Stale] = stale_parts(steps, spared_tokens / self._scale, patient=patient)

    @property
    def saved(self) -> float:
        return sum(one.part.tokens for one in self._stale) * self._scale

    @property
    def carried(self) -> float:
        """The tokens that have been sent for nothing."""
        return sum(one.part.tokens * one.requests for one in self._stale) * self._scale

    @property
    def left(self) -> float:
        return self._given.meter.total - self.saved

    @property
    def is_roomy(self) -> bool:
        return self.left <= _ROOMY * self._given.budgets.threshold

    def protect(self) -> bool:
        """Leave out pins, the working set and what the user brought back. Returns whether anything is left."""
        view = self._given.view
        steps = list(exchanges(view.archive.disclosed(view.kept)))
        items = working_set(view, steps, task_of(view), self._given.traits_of)
        kept = {*pins_of(view.log), *(position for item in items for position in item.sources)}
        kept.update(target for target, edit in view.edits.items() if edit.why in (RESTORE, RANGE))
        self._stale = [one for one in self._stale if one.part.position not in kept]
        return bool(self._stale)

    def edits(self, *, cold: bool) -> list[Entry]:
        return _edits(self._given, [one.part for one in self._stale], cold=cold)


def _edits(given: Given, parts: list[Part], *, cold: bool) -> list[Entry]:
    return with_saving(edits_for(parts, given.view, given.traits_of), given.meter, cold=cold)
