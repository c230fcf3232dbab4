"""What the extension sends. `pi_scripts/wire.ts` has the same shapes, and those of the answers."""

from typing import Any

import msgspec

from pi_lsp.events import CompactionReason
from pi_lsp.models.config import Rates
from pi_lsp.session.lines import Entry

# It goes up with any change that an older extension could not follow.
VERSION = 1


class PiModel(msgspec.Struct, rename="camel", frozen=True):
    """A model as Pi describes it. `local` is whether its server is on this machine."""

    provider: str
    id: str
    context_window: float
    max_tokens: float
    api: str = ""
    reasoning: bool = False
    cost: Rates | None = None
    local: bool = False


class Place(msgspec.Struct, rename="camel"):
    """Where Pi stands. For a session that has no file, the entries not yet sent come along."""

    cwd: str
    trusted: bool
    header: Entry
    leaf_id: str | None
    path: str | None = None
    model: PiModel | None = None
    entries: list[Entry] | None = None


class Call(msgspec.Struct, rename="camel"):
    """A request. Each name uses only some of the other fields."""

    id: int
    name: str
    place: Place
    text: str = ""
    reason: CompactionReason = "manual"
    arguments: dict[str, Any] = {}
