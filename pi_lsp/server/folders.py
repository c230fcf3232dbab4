"""The workspace folders. Each has its own settings and sessions, and is watched for outside changes."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path

from pygls.lsp.server import LanguageServer

from pi_lsp.agent.project import Project
from pi_lsp.buffers import Buffers
from pi_lsp.engine.stranded_turns import stranded_turns
from pi_lsp.engine.undo import stranded_compaction
from pi_lsp.errors import PiLspError, UsageError
from pi_lsp.server.editor import ClientOptions, Editor, path_of
from pi_lsp.tokens import vocabulary


class Folder:
    def __init__(self, server: LanguageServer, root: Path, options: ClientOptions, buffers: Buffers) -> None:
        self.editor = Editor(server, root, options, buffers)
        self.project = Project(root, self.editor, restricted=options.restricted, resumes=True)
        self._seen: tuple[object, ...] | None = None
        self._changed = False
        self._told: set[str] = set()

    async def poll(self) -> None:
        """Take in what other programs have done, and tell the client."""
        project, agent = self.project, self.project.open_agent
        store = project.store
        notices = project.notices()
        log = owner = None
        if agent:
            try:
                agent.recover()
                agent.reader.refine()
                owner = agent.operations.claim.other_owner()
                view = await agent.reader.view()
                log = view.log
                if agent.session.shared and stranded_compaction(view):
                    notices.append("Another program wrote past the last compaction. Compact again to re-attach it.")
                if agent.session.shared and stranded_turns(view):
                    notices.append(
                        "Pi wrote past a turn or an edit that was made here, so it no longer counts. "
                        "The re-attach command brings it across."
                    )
                if not self.editor.has_chat and project.outbox.unsent(agent.session):
                    notices.append("Some of your prompts were not sent. pi-lsp.takeUnsent shows them.")
            except PiLspError as error:
                notices.append(str(error))
        self._tell([notice for notice in notices if notice not in self._told])
        self._told = set(notices)
        listing = None
        with suppress(OSError):
            listing = project.folder.stat().st_mtime_ns
        configuration = store.current(), store.trusted, project.models.stamp()
        seen = (configuration, notices, log and log.stamp, owner, listing, vocabulary.is_loaded())
        changed, self._seen = self._seen is not None and seen != self._seen, seen
        if changed:
            self.editor.changed()
            self._changed = True

    def _tell(self, notices: list[str]) -> None:
        """A file's mistakes make one notice, and none while it is open: a notice would cover its diagnostics."""
        store = self.project.store
        for path in (store.global_path, store.project_path, self.project.models.path):
            mistakes = [notice for notice in notices if notice.startswith((f"{path}:", f"{path},"))]
            notices = [notice for notice in notices if notice not in mistakes]
            if mistakes and self.editor.buffer(path.resolve()) is None:
                more = f" Open the file to see {len(mistakes) - 1} more." if mistakes[1:] else ""
                self.editor.tell("warning", mistakes[0] + more)
        for notice in notices:
            self.editor.tell("warning", notice)

    def take_change(self) -> bool:
        changed, self._changed = self._changed, False
        return changed


class Folders:
    def __init__(self, server: LanguageServer) -> None:
        self.options = ClientOptions()
        self.buffers = Buffers()
        self.open: dict[Path, Folder] = {}
        self._server = server

    def get(self, name: object = None) -> Folder:
        """The named workspace folder, or the first."""
        roots = self._roots()
        root = roots[0] if name is None else Path(os.path.realpath(str(name).replace("\0", "")))
        if root not in roots:
            raise UsageError(f"{name} is not a workspace folder. The folders are {', '.join(map(str, roots))}.")
        if root not in self.open:
            self.open[root] = Folder(self._server, root, self.options, self.buffers)
        return self.open[root]

    def holding(self, path: Path) -> Folder:
        roots = [root for root in self._roots() if path.is_relative_to(root)]
        return self.get(max(roots, key=lambda root: len(root.parts), default=None))

    async def close(self, *, only_removed: bool = False) -> None:
        kept = self._roots() if only_removed else []
        await asyncio.gather(*(self.open.pop(root).project.close() for root in list(self.open) if root not in kept))

    def _roots(self) -> list[Path]:
        workspace = self._server.workspace
        uris = [folder.uri for folder in workspace.folders.values()] or [workspace.root_uri or ""]
        return [root for root in map(path_of, uris) if root] or [Path.cwd().resolve()]
