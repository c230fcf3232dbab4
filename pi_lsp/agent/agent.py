"""An open session: its parts put together, and the operations that take turns on it."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from pi_lsp.agent.calls import Calls
from pi_lsp.agent.choice import ModelChoice
from pi_lsp.agent.compactions import Compactions, StoredCompaction
from pi_lsp.agent.drafts import Drafts
from pi_lsp.agent.navigation import Move, Navigator
from pi_lsp.agent.operations import Operations
from pi_lsp.agent.prompts import Ending, Prompt
from pi_lsp.agent.reader import Reader
from pi_lsp.agent.replies import Replies
from pi_lsp.agent.run import RunLoop
from pi_lsp.agent.streaming import Streaming
from pi_lsp.agent.writer import Writer
from pi_lsp.compaction.compactor import Compactor
from pi_lsp.compaction.hook_context import HookContext
from pi_lsp.compaction.ledger import Ledger
from pi_lsp.compaction.scope import USUAL, Scope
from pi_lsp.compaction.session_hooks import SessionHooks
from pi_lsp.compaction.snapshot import Snapshot
from pi_lsp.compaction.summarizers import Summarizers
from pi_lsp.engine.drafts import Draft
from pi_lsp.engine.stranded_turns import add_reattached_turns
from pi_lsp.errors import Aborted, PiLspError, SessionError
from pi_lsp.frontend import Frontend
from pi_lsp.hooks.loader import Hooks
from pi_lsp.mcp_servers.servers import Servers, ServerTools
from pi_lsp.models.client import Models
from pi_lsp.resources.library import Library
from pi_lsp.session.choices import shown_leaf
from pi_lsp.session.claim import Claim
from pi_lsp.session.lines import Entry
from pi_lsp.session.store import Session
from pi_lsp.settings.store import SettingsStore
from pi_lsp.tokens.totals import Totals
from pi_lsp.tools.toolbox import Toolbox
from pi_lsp.tools.workspace import Workspace


class Agent:
    """What commands act on. No part holds it: each is given only the parts that it uses."""

    def __init__(
        self,
        session: Session,
        store: SettingsStore,
        models: Models,
        hooks: Hooks,
        library: Library,
        servers: Servers,
        frontend: Frontend,
        *,
        foreign: bool = False,
    ) -> None:
        def new_hook_context() -> HookContext:
            return HookContext(store.project, session.path, reader.snapshot_for_work, self.summarizers, frontend)

        ledger, keys, claim = Ledger(), servers.keys, Claim(session.path)
        self.session = session
        self.totals = Totals()
        self.toolbox = toolbox = Toolbox(ServerTools(servers))
        self._frontend = frontend
        self.choice = ModelChoice(models, store, session, foreign=foreign)
        self.reader = reader = Reader(session, store, library, self.choice, toolbox, keys)
        self.writer = writer = Writer(session, claim, ledger, keys, frontend)
        self.streaming = Streaming(session, writer, keys, frontend)
        self.operations = Operations(claim, self.streaming.recover, frontend)
        self.summarizers = Summarizers(models, ledger, frontend)
        self._compactor = Compactor(self.summarizers, SessionHooks(hooks, new_hook_context, ledger), ledger)
        self._compactions = Compactions(reader, writer, self._compactor, frontend)
        self.drafts = Drafts(session.path, reader, self._compactions, self._compactor)
        self._navigator = Navigator(reader, writer, self._compactor)
        self._workspace = Workspace(store, frontend, library, keys)
        self._calls = Calls(reader, self.streaming, toolbox, self._workspace)
        replies = Replies(reader, writer, self._compactions, models, toolbox, self.streaming, frontend)
        self._loop = RunLoop(reader, writer, replies, self._calls, self._compactions, self._workspace, models)
        self.queue = self._loop.queue
        # The commands that the user has typed and that wait their turn.
        self.waiting_commands: list[Prompt] = []

    @property
    def leaf_id(self) -> str | None:
        return self.session.log.id_at(shown_leaf(self.session.branch))

    async def compact(
        self, instructions: str | None, summarizer: str | None, scope: Scope = USUAL
    ) -> StoredCompaction | None:
        """None if a hook cancels it."""
        stored = await self.operations.exclusively(
            "compacting", lambda: self._compactions.manual(instructions, summarizer, scope)
        )
        self.drafts.discard_unless_edited()
        return stored

    async def draft(
        self, instructions: str | None, summarizer: str | None, scope: Scope, *, replace: bool
    ) -> Draft | None:
        """Write a summary and hold it, to be accepted or discarded."""
        return await self.operations.exclusively(
            "summarising", lambda: self.drafts.write(instructions, summarizer, scope, replace=replace)
        )

    async def accept_draft(self, edited: str | None, draft_id: str | None) -> StoredCompaction:
        return await self.operations.exclusively("compacting", lambda: self.drafts.accept(edited, draft_id))

    async def reattach(self) -> StoredCompaction:
        return await self.operations.exclusively("compacting", self._compactions.reattach)

    async def reattach_turns(self) -> int:
        """Bring across the turns that Pi wrote past. Returns how many prompts they hold."""

        async def copy() -> int:
            with self.writer.writing() as batch:
                return add_reattached_turns(self.reader.last_view, batch)

        return await self.operations.exclusively("re-attaching", copy)

    async def undo(self, entry_id: str | None) -> None:
        await self.operations.exclusively("undoing", lambda: self._compactions.undo(entry_id))

    async def edit_context(self, plan: Callable[[Snapshot], list[Entry]]) -> tuple[Snapshot, list[Entry]]:
        """Append what `plan` makes of the session. Returns the session as it was, and those entries."""

        async def edit() -> tuple[Snapshot, list[Entry]]:
            now = await self.reader.snapshot()
            entries = await asyncio.to_thread(plan, now)
            if entries and not self.writer.append_to(now.view, entries):
                raise SessionError("Another program changed the context meanwhile. Nothing was written. Try again.")
            return now, entries

        return await self.operations.exclusively("editing the context", edit)

    async def navigate(self, target_id: str, summarize: bool, instructions: str | None, summarizer: str | None) -> Move:
        try:
            return await self.operations.exclusively(
                "moving in the tree", lambda: self._navigator.move(target_id, summarize, instructions, summarizer)
            )
        except Aborted:
            return Move(self.leaf_id, cancelled=True)

    async def prompt(self, prompt: Prompt) -> Ending:
        """Queue the prompt, and return when the run that takes it in has ended."""
        self.queue.append(prompt)
        self._frontend.changed()
        try:
            while prompt.ending is None:
                if self.operations.activity:
                    await self.operations.idle()
                else:
                    await self.operations.exclusively("running", self._loop.run)
        except Aborted:
            return Ending("aborted")
        finally:
            if prompt in self.queue:
                self.queue.remove(prompt)
        return prompt.ending

    async def run_command(self, prompt: Prompt, command: str, *, exclude: bool) -> Ending:
        """Run the user's own `!command`. It waits its turn, so it never lands between a call and its result."""
        with suppress(Aborted):
            await self.await_turn(prompt)
            await self.operations.exclusively(
                "running a command", lambda: self._calls.run_for_user(prompt, command, exclude=exclude)
            )
        return prompt.ending or Ending("aborted")

    async def await_turn(self, prompt: Prompt) -> None:
        """Show a typed command as queued until nothing is running. Raises Aborted."""
        self.waiting_commands.append(prompt)
        self._frontend.changed()
        try:
            await self.operations.await_turn()
        finally:
            self.waiting_commands.remove(prompt)

    def recover(self) -> None:
        """Store what a server was streaming when it was killed, unless the session is in use."""
        if self.streaming.was_interrupted and not self.operations.activity and not self.operations.claim.other_owner():
            with suppress(PiLspError):
                self.operations.claim.take("recovering")
                try:
                    self.streaming.recover()
                finally:
                    self.operations.claim.release()

    async def choose_model(self, ref: str) -> None:
        await self.choice.choose(ref, self.writer.append)

    async def close(self) -> None:
        """End what is running, and what commands left running."""
        await self.operations.abort()
        if await self._compactor.background.discard():
            with suppress(PiLspError):
                self.writer.append()
        self._workspace.shell.close()
