"""The part of a session that a branch's model may be shown again."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from pi_lsp.session.branch import Branch, positions_in
from pi_lsp.session.kinds import EntryKind, only
from pi_lsp.session.messages import Message, as_text
from pi_lsp.view.edits import DROP, ContextEdit, edited, edits_at


class Archive:
    """The branch itself, and the abandoned paths that were summarised into it."""

    def __init__(self, branch: Branch) -> None:
        self.branch = branch
        self.log = branch.log
        # Each abandoned path, and the position at which it leaves the branch.
        self._paths: list[tuple[Branch, int]] = []
        # An abandoned path may hold the summary of an earlier one, which then counts too.
        unsearched, found = [(branch, 0)], set()
        while unsearched:
            holder, start = unsearched.pop()
            for entry in self.log.entries(holder.positions(only(EntryKind.BRANCH_SUMMARY), start)):
                leaf = self.log.by_id.get(as_text(entry.get("fromId")))
                if leaf is not None and leaf not in found and not entry.get("fromHook"):
                    found.add(leaf)
                    path = Branch(self.log, leaf)
                    # After an undo, what the path shared with the branch is on the branch as copies.
                    original = self.log.by_id.get(as_text(entry.get("copyOf")), holder.leaf)
                    self._paths.append((path, path.common_ancestor(Branch(self.log, original)) + 1))
                    unsearched.append(self._paths[-1])

    @property
    def end_of_paths(self) -> int:
        """The position after the last entry of any abandoned path."""
        return max((path.leaf + 1 for path, _ in self._paths), default=0)

    def __contains__(self, position: int) -> bool:
        return position in self.branch or any(start <= position and position in path for path, start in self._paths)

    def holds_before(self, position: int, stop: int) -> bool:
        """Whether `positions` would give this one."""
        paths = ((path, start) for path, start in self._paths if path.leaf < stop)
        on_branch = position < stop and position in self.branch
        return on_branch or any(start <= position and position in path for path, start in paths)

    def with_ancestors(self) -> list[int]:
        """Every entry that a copy of the session needs, to have the same reach."""
        return sorted(
            {*self.branch.positions(), *(position for path, _ in self._paths for position in path.positions())}
        )

    def positions(self, kinds: bytes, stop: int) -> list[int]:
        """Those before `stop` on the branch, and on the paths that were summarised before it."""
        found = set(self.branch.positions(kinds, stop=stop))
        for path, start in self._paths:
            found.update(path.positions(kinds, start) if path.leaf < stop else ())
        return sorted(found)

    @cached_property
    def withheld(self) -> dict[int, ContextEdit]:
        """By target, the edits that keep text from the model: the user's drops, and all that other programs made."""
        branch = self.branch
        dropped: dict[int, ContextEdit] = {}
        for edit in self._edits:
            if edit.why == DROP and (edit.position in branch or edit.target not in branch):
                dropped[edit.target] = edit
            elif edit.restores and dropped and (edit.position in branch or edit.target not in branch):
                dropped.pop(edit.target, None)
        return self.redacted | dropped

    @cached_property
    def redacted(self) -> dict[int, ContextEdit]:
        """By target, the edits of other programs, which nothing of ours takes back."""
        branch = self.branch
        return {e.target: e for e in self._edits if not e.ours and (e.position in branch or e.target not in branch)}

    @cached_property
    def _edits(self) -> list[ContextEdit]:
        return edits_at(self.log, positions_in(self.log.kinds, range(len(self.log)), only(EntryKind.EDIT)))

    def disclosed(self, positions: Iterable[int]) -> Iterator[tuple[int, Message]]:
        """Whole messages, as before we shortened any, less whatever was kept from the model."""
        messages = edited(self.log, positions, self.withheld)
        return (item for item in messages if not item[1].get("excludeFromContext"))
