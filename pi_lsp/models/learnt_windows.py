"""Context windows that providers have stated in their errors, remembered across restarts."""

import time
from pathlib import Path

import msgspec

from pi_lsp import state
from pi_lsp.models.endpoint import Endpoint
from pi_lsp.places import state_dir

# Providers raise their limits, and only an overflow would tell us again.
_REMEMBERED_SECONDS = 30 * 24 * 3600


class _Learnt(msgspec.Struct):
    window: int
    # What a local server reported at the time.
    reported: int | None
    when: float


def learn(endpoint: Endpoint, window: int, reported: int | None) -> None:
    state.save(_path(endpoint), _Learnt(window, reported, time.time()))


def learnt(endpoint: Endpoint, reported: int | None) -> int | None:
    """The window, unless the model's address or declared window has changed, or its server reports a new one."""
    known = state.load(_path(endpoint), _Learnt)
    if known is None or time.time() - known.when > _REMEMBERED_SECONDS:
        return None
    return None if reported and known.reported and reported != known.reported else known.window


def _path(endpoint: Endpoint) -> Path:
    key = f"{endpoint.provider} {endpoint.id} {endpoint.base_url} {endpoint.settings.context_window}"
    return state_dir() / "windows" / f"{state.name_for(key)}.json"
