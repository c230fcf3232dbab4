"""Pruning as the settings and the model's prices have it, for any host."""

import time

from pi_lsp.compaction.snapshot import Snapshot
from pi_lsp.engine.prices import cache_is_cold
from pi_lsp.engine.pruning.policy import pruning_for_room, pruning_that_pays
from pi_lsp.session.lines import Entry


def is_cold(now: Snapshot) -> bool:
    """Whether the prompt cache is lost."""
    return cache_is_cold(now.view, time.time(), now.model.ref if now.model else None)


def before_request(now: Snapshot, *, warm: bool = False, surely: bool = False) -> list[Entry]:
    """The edits that pay for themselves. `warm` is for while a request is filling the cache."""
    return (
        pruning_that_pays(now, now.prices, cold=not warm and is_cold(now), surely=surely) if now.settings.prunes else []
    )


def instead_of_summary(now: Snapshot) -> list[Entry]:
    """The edits that put a compaction off for a good while, if any do."""
    return pruning_for_room(now) if now.settings.prunes else []
