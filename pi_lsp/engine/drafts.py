"""A compaction that waits for the user, in a form that outlives the process."""

import secrets

import msgspec
from msgspec.structs import replace

from pi_lsp.engine.appendix import pins_block
from pi_lsp.engine.compact import Proposal
from pi_lsp.engine.given import Given
from pi_lsp.engine.headroom import cut_as_planned
from pi_lsp.engine.plan import Plan
from pi_lsp.engine.ranges import RangeProposal, range_between
from pi_lsp.engine.summary import Summary
from pi_lsp.errors import SessionError, UsageError
from pi_lsp.session.notes import pins_of


class Draft(msgspec.Struct):
    """A summary with the ids that say what it covers."""

    id: str
    summary: Summary
    # The summary's text as the user has it now.
    text: str
    leaf_id: str
    first_kept_id: str | None
    pinned_ids: list[str]
    # The first and last entries, if it is the summary of a range.
    range_ids: tuple[str, str] | None = None

    @classmethod
    def of(cls, proposal: Proposal | RangeProposal) -> "Draft":
        view = proposal.cut.plan.view if isinstance(proposal, Proposal) else proposal.given.view
        ids, summary = view.log.ids, proposal.summary
        pinned = [ids[position] for position in pins_of(view.log)]
        draft = cls(secrets.token_hex(4), summary, summary.text, ids[view.branch.leaf], None, pinned)
        if isinstance(proposal, Proposal):
            draft.first_kept_id = proposal.cut.plan.first_kept_id
        else:
            draft.range_ids = ids[proposal.positions[0]], ids[proposal.positions[-1]]
        return draft

    @property
    def is_edited(self) -> bool:
        return self.text.split() != self.summary.text.split()

    def proposal(self, given: Given) -> Proposal | RangeProposal:
        """The draft as a compaction of the present view. It takes the place of any made since."""
        view, text = given.view, self.text.replace("\r\n", "\n").strip()
        if not text:
            raise UsageError("The summary is empty. Write one, or discard the draft.")
        leaf = view.branch.find(self.leaf_id)
        if leaf is None:
            raise SessionError("The draft is of another branch. Go back there to accept it. Your text is kept.")
        kept = view.branch.find(self.first_kept_id)
        cut = next(iter(view.branch.positions(start=leaf + 1)), leaf + 1) if kept is None else kept
        members = range_between(view, *map(view.log.position, self.range_ids)) if self.range_ids else []
        covered = range(members[0], members[-1] + 1) if members else range(cut)
        if any(edit.position > leaf and edit.target in covered for edit in view.archive.withheld.values()):
            raise SessionError("Text that the draft covers has left the context since. Draft again. Your text is kept.")
        written = set(map(str.strip, self.summary.text.split("\n")))
        notes = "\n".join(line for line in text.split("\n") if line.strip() not in written)
        late = [one for one in pins_of(view.log) if view.log.ids[one] not in self.pinned_ids]
        pins = pins_block(given, [one for one in late if one in covered or (one not in view.branch and not members)])
        summary = replace(self.summary, text=f"{text}\n\n{pins}".strip(), user_notes=notes)
        if members:
            return RangeProposal(given, members, summary)
        return Proposal(given, cut_as_planned(Plan(view, cut, [], []), given), summary)
