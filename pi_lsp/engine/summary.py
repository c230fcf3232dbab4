"""A finished summary."""

from typing import Any

import msgspec

from pi_lsp.session.lines import Entry
from pi_lsp.session.messages import Usage, sum_usage


class Summary(msgspec.Struct):
    """A whole summary, with who wrote it and what it cost."""

    text: str
    summarizer: str
    details: Any
    spent: list[Usage] = msgspec.field(default_factory=list)
    from_hook: bool = False
    # The lines that the user wrote into it.
    user_notes: str = ""
    working_set_ids: list[str] = msgspec.field(default_factory=list)

    def fields(self) -> Entry:
        """The fields that compactions and branch summaries share."""
        fields = {"summary": self.text, "usage": sum_usage(*self.spent), "summarizer": self.summarizer}
        marks = {"fromHook": self.from_hook, "userNotes": self.user_notes, "workingSet": self.working_set_ids}
        details = {} if self.details is None else {"details": self.details}
        return fields | details | {name: value for name, value in marks.items() if value}
