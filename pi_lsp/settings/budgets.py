"""Token budgets, fitted to a model's window."""

import msgspec
from msgspec.structs import replace

# After an automatic compaction the context is at most this share of the threshold.
HEADROOM = 0.6
# Below this, a system prompt and a summary alone would cross the threshold.
_SMALLEST_THRESHOLD = 1024
_ROOMY_THRESHOLD = 8192


class Budgets(msgspec.Struct, frozen=True):
    window: int
    reserve: int
    keep: int
    # The size at which the user wants compaction to start, if that is sooner.
    compact_at: int | None = None

    @property
    def capacity(self) -> int:
        """The largest context that leaves the reserve free."""
        return self.window - self.reserve

    @property
    def threshold(self) -> int:
        return min(self.capacity, self.compact_at) if self.compact_at else self.capacity

    @property
    def ceiling(self) -> int:
        """The most that an automatic compaction may leave."""
        return int(self.threshold * HEADROOM)

    @property
    def summary(self) -> int:
        """The room planned for a whole summary: prose, the user's words and file lists."""
        return min(self.threshold // 4, 4000 + self.window // 16)

    def fitted(self) -> "Budgets":
        """These budgets if they can work, else the nearest that can."""
        if self.threshold >= _SMALLEST_THRESHOLD and self.keep <= self.ceiling:
            return self
        roomy = self.capacity >= min(_ROOMY_THRESHOLD, self.window // 2)
        fitted = replace(self, reserve=self.reserve if roomy else self.window // 4)
        if fitted.keep <= fitted.ceiling:
            return fitted
        return replace(fitted, keep=fitted.ceiling // 2)
