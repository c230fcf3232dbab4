"""What a token costs, and when a provider's cache of the prompt is lost."""

import msgspec

from pi_lsp.session.batch import time_of
from pi_lsp.session.kinds import EntryKind, only
from pi_lsp.session.messages import Usage
from pi_lsp.view.view import View

CACHE_SECONDS = 300


class Prices(msgspec.Struct, frozen=True):
    """The price of each kind of token, in fresh input tokens. The defaults are the usual ones."""

    cached: float = 0.1
    newly_cached: float = 1.25
    output: float = 5
    # Of one fresh input token, if that is known.
    dollars: float | None = None


def cache_is_cold(view: View, now: float, model_ref: str | None) -> bool:
    """Whether a request sent now would be paid for in full, whatever is done to it first."""
    branch, log = view.branch, view.log
    reply = branch.last(only(EntryKind.ASSISTANT))
    if reply is None or view.last_change > reply:
        return True
    message = log.message(reply)
    if model_ref and model_ref != f"{message['provider']}/{message['model']}":
        return True
    # Pi can keep an idle cache warm, and records each time that it does.
    later = log.entries(branch.positions(only(EntryKind.USAGE), reply)[-3:])
    requests = [log.entry(reply), *(entry for entry in later if entry.get("kind") == "cache_warm")]
    return now - (time_of(requests[-1]) or now) > CACHE_SECONDS


def prices_paid(spent: Usage) -> Prices | None:
    """The prices that this usage was billed at, if it says."""
    cost = spent["cost"]
    if not spent["input"] or not cost["input"]:
        return None
    fresh, usual = cost["input"] / spent["input"], Prices()

    def share(dollars: float, tokens: int, otherwise: float) -> float:
        return dollars / tokens / fresh if dollars and tokens else otherwise

    cached = share(cost["cacheRead"], spent["cacheRead"], usual.cached)
    newly_cached = share(cost["cacheWrite"], spent["cacheWrite"], 1)
    return Prices(cached, newly_cached, share(cost["output"], spent["output"], usual.output), fresh)
