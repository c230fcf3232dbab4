"""The run loop: take in prompts, get a reply, run its tools, and again, compacting on the way."""

import asyncio

import msgspec

from pi_lsp.agent.calls import Calls
from pi_lsp.agent.compactions import Compactions
from pi_lsp.agent.mentions import NOT_FOUND, attachments, missing_files
from pi_lsp.agent.prompts import Ending, Expansion, Mode, Prompt
from pi_lsp.agent.reader import Reader
from pi_lsp.agent.replies import Replies
from pi_lsp.agent.writer import Writer
from pi_lsp.compaction.snapshot import Snapshot
from pi_lsp.models.client import Models
from pi_lsp.session.choices import model_entry, model_of, thinking_entry, thinking_level_of
from pi_lsp.session.kinds import EntryKind, only
from pi_lsp.session.lines import Entry
from pi_lsp.session.messages import blocks_of, text_block, text_of, user_message
from pi_lsp.session.notes import message_entry
from pi_lsp.session.secrets import masked
from pi_lsp.tools.tool import result_bytes
from pi_lsp.tools.workspace import Workspace


class RunLoop(msgspec.Struct):
    """Takes prompts from the queue for as long as there are any."""

    reader: Reader
    writer: Writer
    replies: Replies
    calls: Calls
    compactions: Compactions
    workspace: Workspace
    models: Models
    queue: list[Prompt] = msgspec.field(default_factory=list)
    # The prompts that the run under way has taken in.
    _taken: list[Prompt] = msgspec.field(default_factory=list)

    async def run(self) -> None:
        """One run. Every prompt that it takes in gets its ending."""
        ending, start = Ending("error", error_message="The run failed."), len(self.reader.last_view.log)
        self._taken = []
        try:
            self.models.require_reachable((await self.reader.snapshot_for_work()).model)
            with self.writer.on_one_branch():
                ending = await self._converse()
        except asyncio.CancelledError:
            branch = self.reader.last_view.branch
            last = branch.last(only(EntryKind.ASSISTANT), start)
            ending = Ending("aborted", "" if last is None else text_of(branch.log.message(last)))
            self._taken += self.queue
            self.queue.clear()
        finally:
            for prompt in self._taken:
                prompt.ending = ending

    async def _converse(self) -> Ending:
        await self.reader.prepare_for_run()
        await self.compactions.if_due()
        while self.queue and not self._taken:
            await self._deliver(self.queue[:1])
        while True:
            message, now = await self.replies.next()
            if message["stopReason"] == "error":
                return Ending("error", text_of(message), message["errorMessage"])
            calls = blocks_of(message, "toolCall")
            await self.calls.run(calls, now)
            await self.compactions.if_due()
            prompts = self._waiting("steer") or ([] if calls else self._waiting("followUp"))
            if not calls and not prompts:
                return Ending("length" if message["stopReason"] == "length" else "stop", text_of(message))
            await self._deliver(prompts)

    def _waiting(self, mode: Mode) -> list[Prompt]:
        """The queued prompts of this mode that go in together."""
        settings = self.workspace.store.current()
        waiting = [prompt for prompt in self.queue if prompt.mode == mode]
        together = (settings.steering_mode if mode == "steer" else settings.follow_up_mode) == "all"
        return waiting if together else waiting[:1]

    async def _deliver(self, prompts: list[Prompt]) -> None:
        for prompt in prompts:
            said = prompt.expansion or Expansion(prompt.text, mentions=prompt.text)
            files = await attachments(
                said.mentions, self.workspace, 2 * result_bytes((await self.reader.snapshot()).budgets)
            )
            now = await self.reader.snapshot()
            if prompt not in self.queue:
                continue  # Its request was cancelled meanwhile.
            message = user_message(text_block(said.text), *prompt.attached, *files)
            entry = message_entry(message, prompt.id)
            if missing := missing_files(said.mentions, self.workspace):
                entry[NOT_FOUND] = missing
            self.writer.append(*self._choices_to_record(now), entry)
            if missing and not self.workspace.frontend.has_chat:
                self.workspace.frontend.tell("warning", f"Not found, so not attached: {', '.join(missing)}.")
            if masked(said.text, self.workspace.keys()) != said.text:
                self.workspace.frontend.tell(
                    "warning", "A key in your prompt was hidden from the model and the session."
                )
            prompt.stored = True
            self.queue.remove(prompt)
            self._taken.append(prompt)
        if prompts:
            # A large prompt must not use up the room for the answer.
            await self.compactions.if_due(margin=now.budgets.reserve // 2)

    def _choices_to_record(self, now: Snapshot) -> list[Entry]:
        """Entries for the model and the thinking level, where they come from the settings."""
        model, branch, entries = self.models.require_reachable(now.model), now.view.branch, []
        if model_of(branch) != (model.provider, model.id):
            entries.append(model_entry(model.provider, model.id))
        if model.reasoning and thinking_level_of(branch) is None:
            entries.append(thinking_entry(now.thinking_level))
        return entries
