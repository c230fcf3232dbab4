"""What a whole session has cost, on every branch, summaries included."""

from pi_lsp.session.branch import positions_in
from pi_lsp.session.kinds import EntryKind, only
from pi_lsp.session.log import Log
from pi_lsp.session.messages import Usage, as_dict, normalize_usage, sum_usage

_SPENDERS = only(
    EntryKind.ASSISTANT, EntryKind.TOOL_RESULT, EntryKind.COMPACTION, EntryKind.BRANCH_SUMMARY, EntryKind.USAGE
)


class Totals:
    """Reads each entry once, however often it is asked."""

    def __init__(self) -> None:
        self._state: tuple[Log | None, int, Usage] = None, 0, sum_usage()

    def of(self, log: Log) -> Usage:
        known, read, total = self._state
        if known is not log:
            read, total = 0, sum_usage()
        size = len(log)
        entries = log.entries(positions_in(log.kinds, range(read, size), _SPENDERS))
        stored = (entry.get("usage") or as_dict(entry.get("message")).get("usage") for entry in entries)
        total = sum_usage(total, *(normalize_usage(usage) for usage in stored if usage))
        self._state = log, size, total
        return total
