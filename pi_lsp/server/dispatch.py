"""`workspace/executeCommand`: from a request to a command, for our clients and for plain editors."""

import asyncio
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec
from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer

from pi_lsp.commands.chat import Stopped
from pi_lsp.commands.declared import COMMANDS
from pi_lsp.commands.registry import PREFIX, Command
from pi_lsp.display.shape import Shape
from pi_lsp.errors import NoModel, PiLspError, UsageError
from pi_lsp.server.folders import Folder, Folders
from pi_lsp.server.progress import showing_progress
from pi_lsp.server.protocol import unexpected

if TYPE_CHECKING:
    from pi_lsp.server.plain_editor import PlainEditor


class Dispatcher:
    def __init__(self, server: LanguageServer, folders: Folders) -> None:
        self._server = server
        self._folders = folders
        self._detached: set[asyncio.Task[None]] = set()

    @cached_property
    def plain(self) -> "PlainEditor":
        from pi_lsp.server.plain_editor import PlainEditor  # The start does not wait for it.

        return PlainEditor(self._server)

    async def __call__(self, params: types.ExecuteCommandParams) -> Any:
        return msgspec.to_builtins(await self._run(params))

    async def _run(self, params: types.ExecuteCommandParams) -> Shape | None:
        command = COMMANDS.get(params.command.removeprefix(PREFIX)) if params.command.startswith(PREFIX) else None
        if command is None:
            raise JsonRpcInvalidParams(f"There is no command {params.command}. There are: {', '.join(COMMANDS)}.")
        given: list[Any] = list(params.arguments or [])
        if len(given) > 1 or (given and not isinstance(given[0], dict)):
            raise JsonRpcInvalidParams(f"{params.command} takes one JSON object as its argument.")
        argument: dict[str, Any] = dict(given[0]) if given else {}
        detach = argument.pop("detach", not given)
        try:
            folder = self._folders.get(argument.pop("folder", None))
            parsed = command.parse(argument) if given else None
        except UsageError as error:
            raise JsonRpcInvalidParams(str(error)) from None
        await folder.poll()
        if parsed is not None and detach is not True:
            with showing_progress(self._server, command.progress, params.work_done_token):
                return self._with_other_folders(await command.handler(folder.project, parsed))
        if command.progress or self.plain.needs_input(command):
            task = asyncio.create_task(self._detach(folder, command, argument))
            self._detached.add(task)
            task.add_done_callback(self._detached.discard)
            return None
        return await self._report(folder, command, argument)

    def _with_other_folders(self, result: Shape | None) -> Shape | None:
        """A command knows only its own folder, and the run that the user wants stopped may be in another."""
        if isinstance(result, Stopped) and not result.aborted:
            for root, folder in self._folders.open.items():
                if (agent := folder.project.open_agent) and agent.operations.activity:
                    message = f"Nothing is running in this folder, but {root.name} is busy {agent.operations.activity}."
                    return Stopped(aborted=False, running_in=str(root), message=message)
        return result

    async def _detach(self, folder: Folder, command: Command, argument: dict[str, Any]) -> None:
        try:
            await self._report(folder, command, argument)
        except asyncio.CancelledError:
            folder.editor.tell("info", "Cancelled.")
        except PiLspError:
            pass  # Already shown.
        except Exception as error:
            folder.editor.tell("error", unexpected(error))

    async def _report(self, folder: Folder, command: Command, argument: dict[str, Any]) -> Shape | None:
        """Run the command and show how it went, since a plain editor shows neither a result nor an error."""
        try:
            completed = argument or await self.plain.ask_for_input(folder, command)
            if completed is None:
                return None
            asked = command.parse(completed)
            with showing_progress(self._server, command.progress, None):
                result = self._with_other_folders(await command.handler(folder.project, asked))
            await self.plain.show(folder, command, asked, result)
        except PiLspError as error:
            folder.editor.tell("error", str(error))
            if isinstance(error, NoModel) and command.name == "prompt":
                await self.plain.offer_set_up(folder)
            raise
        return result
