"""Pruning as the settings and the model's prices have it, for any host."""

import time

from pi_lsp.compaction.snapshot import Snapshot
from pi_lsp.engine.prices import cache_is_cold
from pi_lsp.engine.pruning.policy import pruning_for_room, pruning_that_pays
from pi_lsp.session.lines import Entry


def is_cold(now: Snapshot, at: float | None = None) -> bool:
    """Whether the prompt cache is lost at that time, by default the present."""
    return cache_is_cold(now.view, time.time() if at is None else at, now.model.ref if now.model else None)


def before_request(now: Snapshot, at: float | None = None) -> list[Entry]:
    """The edits that pay for themselves."""
    return pruning_that_pays(now, now.prices, cold=is_cold(now, at)) if now.settings.prunes else []


def instead_of_summary(now: Snapshot) -> list[Entry]:
    """The edits that put a compaction off for a good while, if any do."""
    return pruning_for_room(now) if now.settings.prunes else []
