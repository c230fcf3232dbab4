"""Our view and plan for a file, in the terms that Pi's are compared in."""

from pi_lsp.engine.given import Allowance
from pi_lsp.engine.plan import plan_compaction
from pi_lsp.engine.span import Span
from pi_lsp.session.store import Session
from pi_lsp.tokens import vocabulary
from pi_lsp.tokens.counters import estimate
from pi_lsp.tokens.meter import Meter
from pi_lsp.tools.toolbox import Toolbox
from pi_lsp.view.view import View

ROOMY = Allowance(total=100_000, summary=10_000)
traits_of = Toolbox().traits_of


def view_of(path):
    return View(Session.open(path).branch)


def meter_of(path, method="estimate"):
    count = vocabulary.count if method == "tiktoken" else estimate
    return Meter(view_of(path), 200_000, "", method, count)


def we_read(path, keep, method="pi"):
    meter = meter_of(path, method)
    plan = plan_compaction(meter, keep, ROOMY)
    return {
        "entryIds": [meter.view.log.ids[position] for position in meter.view.positions],
        "plan": plan
        and {
            "firstKeptEntryId": plan.first_kept_id,
            "isSplitTurn": bool(plan.prefix),
            "tokensBefore": meter.total,
            **Span.compacted_by(plan, traits_of).files.details,
        },
    }
