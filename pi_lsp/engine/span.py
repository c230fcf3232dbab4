"""The stretch of a session that one summary replaces, whether by compaction, as a range or by leaving a branch."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Literal

import msgspec

from pi_lsp.engine.files import FileLists
from pi_lsp.engine.plan import Plan
from pi_lsp.engine.sections import prose_of
from pi_lsp.engine.tool_traits import TraitsOf
from pi_lsp.session.branch import Branch
from pi_lsp.session.kinds import CONVERSATION, EntryKind, only
from pi_lsp.session.messages import Message
from pi_lsp.view.exchanges import Action, Exchange, exchanges
from pi_lsp.view.view import View

_HOLDERS_OF_FILES = only(EntryKind.ASSISTANT, EntryKind.BRANCH_SUMMARY)


class Span(msgspec.Struct, frozen=True, dict=True):
    """The entries that one summary replaces, and the summary that it builds on."""

    view: View
    traits_of: TraitsOf
    history: list[int]
    prefix: list[int]
    # The view whose summary it builds on, if there is one.
    base: View | None
    # The positions on the branch whose user messages the summary answers for.
    covers: range
    kind: Literal["compaction", "abandoned", "range"] = "compaction"

    @classmethod
    def compacted_by(cls, plan: Plan, traits_of: TraitsOf) -> "Span":
        view, base = plan.view, _last_sound_view(plan.view)
        # A summary is made from the originals, and so not from that of a range.
        whole = plan.history + plan.prefix
        whole = sorted({*whole, *(one for one in view.in_ranges if one < plan.cut)}) if view.in_ranges else whole
        split = bisect_left(whole, plan.prefix[0]) if plan.prefix else len(whole)
        history = view.branch.positions(CONVERSATION, base.start, view.start) + whole[:split]
        return cls(view, traits_of, history, whole[split:], base, range(plan.cut))

    @classmethod
    def of_range(cls, view: View, positions: list[int], traits_of: TraitsOf) -> "Span":
        return cls(view, traits_of, positions, [], None, range(positions[0], positions[-1] + 1), "range")

    @classmethod
    def abandoned_after(cls, view: View, ancestor: int, traits_of: TraitsOf) -> "Span":
        """The branch from just after `ancestor`. A compaction on it stands in for what it summarised."""
        base = _last_sound_view(view)
        seen = view.branch.positions(CONVERSATION, max(base.start, ancestor + 1), view.start)
        later = sorted({*view.kept, *view.in_ranges})
        seen += [position for position in later if position > ancestor and view.log.kinds[position] in CONVERSATION]
        covers = range(ancestor + 1, view.branch.leaf + 1)
        return cls(view, traits_of, seen, [], base if base.start > ancestor + 1 else None, covers, "abandoned")

    @property
    def cwd(self) -> str:
        return self.view.log.index.header.cwd

    @cached_property
    def previous(self) -> str:
        """The notes that it builds on."""
        return prose_of(self.base.summary or "") if self.base else ""

    @cached_property
    def exchanges(self) -> list[Exchange]:
        return list(exchanges(self.read(self.history + self.prefix)))

    @cached_property
    def files(self) -> FileLists:
        files, view = FileLists(self.cwd), self.view
        if self.kind == "abandoned":
            positions = view.branch.positions(CONVERSATION, self.covers.start)
        else:
            files.inherit(view.compaction_entry if self.base else {})
            positions = self.history[bisect_left(self.history, view.start) :] + self.prefix
        files.collect(view.log, reversed(list(self._newest_uses(positions))), self.traits_of)
        return files

    def _newest_uses(self, positions: list[int]) -> Iterator[Exchange]:
        """Newest first. The index names each reply's calls, so one that only repeats later ones is not read."""
        kinds, calls = self.view.log.kinds, self.view.log.index.calls
        settled, stop = {""}, len(positions)
        for start in reversed([n for n, position in enumerate(positions) if kinds[position] in _HOLDERS_OF_FILES]):
            if (named := calls.get(positions[start])) not in settled:
                for step in exchanges(self.read(positions[start:stop])):
                    yield step
                    if named and step.actions and all(map(self._says_all, step.actions)):
                        settled.add(named)
                    break
            stop = start

    def _says_all(self, action: Action) -> bool:
        """Whether an earlier call of the same tool and path could add nothing to the lists."""
        use = self.traits_of(action.tool).file_use(action)
        return use is None or (use.path == action.text("path") and not action.failed)

    def read(self, positions: Iterable[int]) -> Iterator[tuple[int, Message]]:
        """The messages as they were before we shortened any, less what was kept from the model."""
        return self.view.archive.disclosed(positions)


def _last_sound_view(view: View) -> View:
    """The view under the newest summary that covers no text which has since been kept from the model."""
    withheld = view.archive.withheld.values()
    while view.compaction is not None and any(e.position > view.compaction and e.target < view.start for e in withheld):
        view = View(Branch(view.log, view.log.parent(view.compaction)))
    return view
