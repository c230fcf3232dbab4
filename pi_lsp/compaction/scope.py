"""What the user asks a compaction to cover."""

import msgspec

from pi_lsp.engine.compact import cut_at, require_cut
from pi_lsp.engine.given import Given
from pi_lsp.engine.headroom import Cut
from pi_lsp.engine.ranges import range_between
from pi_lsp.errors import UsageError


class Scope(msgspec.Struct, frozen=True):
    """With no ids, whatever the settings choose."""

    keep_from_id: str | None = None
    from_id: str | None = None
    to_id: str | None = None

    def __post_init__(self) -> None:
        if (self.from_id is None) != (self.to_id is None) or (self.from_id and self.keep_from_id):
            raise UsageError("Give either keepFromId, or both fromId and toId.")

    def range_in(self, given: Given) -> list[int]:
        """The entries of the range, or none if this is not one."""
        if not self.from_id or not self.to_id:
            return []
        return range_between(given.view, given.view.log.position(self.from_id), given.view.log.position(self.to_id))

    def cut_in(self, given: Given, *, automatic: bool) -> Cut:
        """Raises NothingToCompact."""
        if self.keep_from_id:
            return cut_at(given, given.view.log.position(self.keep_from_id))
        return require_cut(given, automatic=automatic)


USUAL = Scope()
