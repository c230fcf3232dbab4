"""The part of a session that a branch's model may be shown again."""

from collections.abc import Iterable, Iterator

from pi_lsp.session.branch import Branch, positions_in
from pi_lsp.session.kinds import EntryKind, only
from pi_lsp.session.messages import Message, as_text
from pi_lsp.view.edits import edited, edits_at


class Archive:
    """The branch itself, and the abandoned paths that were summarised into it."""

    def __init__(self, branch: Branch) -> None:
        self.branch = branch
        self.log = branch.log
        # Each abandoned path, and the position at which it leaves the branch.
        self._paths: list[tuple[Branch, int]] = []
        for entry in self.log.entries(branch.positions(only(EntryKind.BRANCH_SUMMARY))):
            leaf = self.log.by_id.get(as_text(entry.get("fromId")))
            if leaf is not None and not entry.get("fromHook"):
                path = Branch(self.log, leaf)
                # After an undo, what the path shared with the branch is on the branch as copies.
                original = self.log.by_id.get(as_text(entry.get("copyOf")), branch.leaf)
                self._paths.append((path, path.common_ancestor(Branch(self.log, original)) + 1))

    @property
    def end_of_paths(self) -> int:
        """The position after the last entry of any abandoned path."""
        return max((path.leaf + 1 for path, _ in self._paths), default=0)

    def __contains__(self, position: int) -> bool:
        return position in self.branch or any(start <= position and position in path for path, start in self._paths)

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

    def disclosed(self, positions: Iterable[int]) -> Iterator[tuple[int, Message]]:
        """Whole messages, as before our own trims, less whatever anyone else kept from the model."""
        branch = self.branch
        everywhere = positions_in(self.log.kinds, range(len(self.log)), only(EntryKind.EDIT))
        edits = {
            edit.target: edit
            for edit in edits_at(self.log, everywhere)
            if not edit.ours and (edit.position in branch or edit.target not in branch)
        }
        messages = edited(self.log, positions, edits)
        return (item for item in messages if not item[1].get("excludeFromContext"))
