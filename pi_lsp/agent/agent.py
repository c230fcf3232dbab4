"""Everything that a user can do to an open session."""

from contextlib import suppress

from pi_lsp.agent.choice import model_named
from pi_lsp.agent.compactor import Compactor, Outcome, Proposal
from pi_lsp.agent.host import Host
from pi_lsp.agent.masking import masked
from pi_lsp.agent.navigation import Move, navigate
from pi_lsp.agent.run import Ending, Prompt, Run
from pi_lsp.compaction.undo import draft_undo
from pi_lsp.errors import Aborted, PiLspError, UsageError
from pi_lsp.session.lines import Entry
from pi_lsp.session.notes import message_entry, model_entry
from pi_lsp.tokens.totals import Totals


class Agent:
    def __init__(self, host: Host) -> None:
        self.host = host
        self.compactor = Compactor(host)
        self.queue: list[Prompt] = []
        self.totals = Totals()
        self._draft: Proposal | None = None

    async def compact(self, instructions: str | None, summarizer: str | None) -> Outcome | None:
        self.discard_draft()
        return await self.host.exclusively("compacting", lambda: self.compactor.compact(instructions, summarizer))

    async def draft(self, instructions: str | None, summarizer: str | None) -> Proposal | None:
        """Write a summary and hold it, for `accept_draft` or `discard_draft`."""
        self.discard_draft()
        propose = self.compactor.propose
        self._draft = await self.host.exclusively("summarising", lambda: propose("manual", instructions, summarizer))
        return self._draft

    async def accept_draft(self, edited: str | None) -> Outcome:
        self.host.require_idle()
        draft = self._draft
        if draft is None:
            raise UsageError("There is no draft summary to accept. Preview the compaction again.")
        if edited is not None:
            if not edited.strip():
                raise UsageError("The summary is empty. Write one, or discard the draft.")
            draft.summary.text = edited.replace("\r\n", "\n").strip()
        outcome = await self.host.exclusively("compacting", lambda: self.compactor.commit(draft))
        self._draft = None
        return outcome

    def discard_draft(self) -> None:
        if self._draft:
            self.host.book_unused(self._draft.summary.summarizer, self._draft.summary.spent)
        self._draft = None

    async def reattach(self) -> Outcome:
        async def append_again() -> Outcome:
            proposal = await self.compactor.stranded()
            if proposal is None:
                raise UsageError("No compaction that fits this branch has been left on a side branch.")
            return await self.compactor.commit(proposal)

        return await self.host.exclusively("compacting", append_again)

    def undo(self) -> None:
        self.host.require_idle()
        with self.host.session.writing() as draft:
            draft_undo(self.host.session.context, draft)
        self.compactor.background.discard()
        self.host.frontend.emit("changed")

    async def navigate(self, target_id: str, summarize: bool, instructions: str | None, summarizer: str | None) -> Move:
        host = self.host
        try:
            return await host.exclusively(
                "moving in the tree",
                lambda: navigate(
                    host, target_id, wants_summary=summarize, instructions=instructions, summarizer=summarizer
                ),
            )
        except Aborted:
            return Move(host.session.log.id_at(host.session.branch.leaf), cancelled=True)

    async def prompt(self, prompt: Prompt) -> Ending:
        """Queue the prompt, and return when the run that takes it in has ended."""
        self.queue.append(prompt)
        self.host.frontend.emit("changed")
        try:
            while prompt.ending is None:
                if self.host.activity:
                    await self.host.idle()
                else:
                    await self.host.exclusively("running", Run(self.host, self.compactor, self.queue).run)
        except Aborted:
            return Ending("aborted")
        finally:
            if prompt in self.queue:
                self.queue.remove(prompt)
        return prompt.ending

    async def run_command(self, command: str, *, exclude: bool) -> Ending:
        """The user's own `!command`. It waits its turn, so it never lands between a call and its result."""

        async def run() -> Ending:
            self.host.frontend.emit("toolStart", callId="user", title=f"$ {command}")
            message = await self.host.toolbox.run_user_command(command, exclude=exclude)
            (entry_id,) = self.host.append(message_entry(masked(message, self.host.models.keys())))
            self.host.frontend.emit("stored", entryId=entry_id)
            return Ending("stop", message["output"])

        try:
            await self.host.await_turn()
            return await self.host.exclusively("running a command", run)
        except Aborted:
            return Ending("aborted")

    async def choose_model(self, ref: str) -> None:
        model = await model_named(self.host.models, ref)
        self.host.model_chosen = True
        self.note(model_entry(model.provider, model.id))

    def note(self, entry: Entry) -> None:
        """Record a choice for the next request: now, or once the reply under way has been stored."""
        if self.host.activity == "running":
            self.host.deferred.append(entry)
        else:
            self.host.append(entry)

    async def close(self) -> None:
        await self.host.abort()
        if self.compactor.background.discard():
            with suppress(PiLspError):
                self.host.append()
        self.host.toolbox.close()
        self.host.tally.save()
