"""The cost of summaries that have no entry to carry it."""

from pi_lsp.session.lines import Entry
from pi_lsp.session.messages import Usage, sum_usage


class Ledger:
    """Holds usage entries until the session's next write. They alone are no reason to touch its file."""

    def __init__(self) -> None:
        self.unwritten: list[Entry] = []

    def record_unused(self, summarizer_name: str, spent: list[Usage]) -> None:
        self.record("unused_summary", summarizer_name, spent)

    def record(self, kind: str, summarizer_name: str, spent: list[Usage]) -> None:
        """Count these requests in the session's totals. The list is emptied, so that none counts twice."""
        usage = sum_usage(*spent)
        spent.clear()
        if usage["totalTokens"]:
            provider, _, model = summarizer_name.partition("/")
            entry = {"type": "usage", "kind": kind, "provider": provider, "model": model}
            self.unwritten.append(entry | {"usage": usage})
