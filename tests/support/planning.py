"""Our context and plan for a file, in the terms that Pi's are compared in."""

from pi_lsp.compaction.plan import Room, plan_compaction
from pi_lsp.session.store import Session
from pi_lsp.tokens.meter import Meter
from pi_lsp.tokens.tally import Tally

ROOMY = Room(total=100_000, summary=10_000)


def meter_of(path, method="estimate"):
    return Meter(Session.open(path).context, Tally(str(path)), method, 200_000)


def we_read(path, keep, method="pi"):
    meter = meter_of(path, method)
    plan = plan_compaction(meter, keep, ROOMY)
    return {
        "entryIds": [meter.context.log.ids[position] for position in meter.context.positions],
        "plan": plan
        and {
            "firstKeptEntryId": plan.first_kept_id,
            "isSplitTurn": bool(plan.prefix),
            "tokensBefore": meter.total,
            **plan.files.details,
        },
    }
