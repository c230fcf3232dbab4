"""What pruning has saved on a branch. Each batch of edits carries the running totals, so that none is read twice."""

from itertools import islice

import msgspec

from pi_lsp.engine.prices import Prices
from pi_lsp.session.kinds import EntryKind, only
from pi_lsp.session.lines import Entry
from pi_lsp.session.messages import as_dict, as_number
from pi_lsp.tokens.meter import Meter
from pi_lsp.view.edits import PRUNE
from pi_lsp.view.view import View

_MOST_EDITS_SEARCHED = 2000


class Saving(msgspec.Struct, frozen=True):
    """In tokens: out of the context now, left out of all requests so far, and cached anew because of it."""

    pruned: int = 0
    unsent: int = 0
    recached: int = 0

    def dollars(self, prices: Prices) -> float | None:
        """At least this much, since a request on a cold cache saves more. It is negative until a batch has paid."""
        units = self.unsent * prices.cached - self.recached * max(prices.newly_cached - prices.cached, 0)
        return None if prices.dollars is None else units * prices.dollars


def saving_of(view: View) -> Saving:
    branch, log = view.branch, view.log
    last = branch.last(only(EntryKind.EDIT)) or 0
    recent = list(islice(branch.backwards(only(EntryKind.EDIT), stop=last + 1), _MOST_EDITS_SEARCHED))
    for position, entry in zip(recent, log.entries(recent), strict=True):
        if totals := as_dict(entry.get("saving")):
            pruned, unsent, recached = (int(as_number(totals.get(name))) for name in ("pruned", "unsent", "recached"))
            # A compaction would have taken those tokens out anyway.
            end = next(iter(branch.positions(only(EntryKind.COMPACTION), position)), None)
            replies = log.messages(branch.positions(only(EntryKind.ASSISTANT), position, end))
            requests = sum(reply["stopReason"] != "error" for reply in replies)
            return Saving(pruned if end is None else 0, unsent + pruned * requests, recached)
    return Saving()


def with_saving(edits: list[Entry], meter: Meter, *, cold: bool) -> list[Entry]:
    """The edits, with the totals on the last. Those that prune add to them, and those that restore take away."""
    view, quick, removed = meter.view, meter.quick(), 0
    counted = {view.log.by_id[edit["targetId"]]: edit for edit in edits if edit["replacement"]}
    for position, message in view.read(counted):
        if counted[position].get("why") == PRUNE or view.state(position) == "pruned":
            content = counted[position]["replacement"]["content"]
            removed += quick.message(message) - quick.message({**message, "content": content})
    if not removed:
        return edits
    before = saving_of(view)
    recached = before.recached + (0 if cold else max(meter.total - removed, 0))
    totals = {"pruned": max(before.pruned + removed, 0), "unsent": before.unsent, "recached": recached}
    return [*edits[:-1], edits[-1] | {"saving": totals}]
