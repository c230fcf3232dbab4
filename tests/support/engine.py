"""The engine on plain data: no file, no event loop and no server."""

from pi_lsp.engine.compact import compact
from pi_lsp.engine.given import Given
from pi_lsp.engine.summarizer import ModelSummarizer, Summarizer
from pi_lsp.session.memory import MemoryLog
from pi_lsp.session.messages import normalize
from pi_lsp.settings.budgets import Budgets
from pi_lsp.tokens.meter import Meter
from pi_lsp.view.view import View
from tests.support.planning import traits_of
from tests.support.sessions import usage


def log_of(script):
    return MemoryLog(script.header, script.entries)


def given(log, window=100_000, keep=400, reserve=None):
    budgets = Budgets(window, window // 8 if reserve is None else reserve, keep)
    return Given(Meter(View(log.branch), window), budgets, traits_of, set)


class Scripted(ModelSummarizer):
    """A model that answers each query with `respond(query)`, and keeps the queries."""

    def __init__(self, respond="## Goal\nNotes.", window=100_000):
        super().__init__("test/model", self._answer, window, 4000)
        self.respond, self.queries = respond, []

    def _answer(self, query):
        self.queries.append(query)
        text = self.respond(query) if callable(self.respond) else self.respond
        return normalize({"role": "assistant", "content": text, "stopReason": "stop", "usage": usage(10, 1)})


def summary_of(script, summarizer=None, instructions=None, **budgets):
    """The summary of all that the script holds. A last step, which is kept, follows it without ending any task."""
    last = script.entries[-1].get("message", {})
    script.assistant("Tail. " * 400, stop="stop" if last.get("stopReason") == "stop" else "toolUse")
    *_, entry = compact(given(log_of(script), **budgets), summarizer or Summarizer(), instructions)
    script.add(entry.pop("type"), **entry)
    return entry["summary"]


def block_of(summary, tag):
    return summary.partition(f"<{tag}>\n")[2].rpartition(f"</{tag}>")[0]
