"""Diagnostics, completion and hover in Pi's settings.json and models.json."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.workspace import TextDocument

from pi_lsp.agent.project import Project
from pi_lsp.errors import PiLspError
from pi_lsp.places import agent_dir
from pi_lsp.server.editor import path_of
from pi_lsp.server.folders import Folders
from pi_lsp.server.positions import offset_of, range_of
from pi_lsp.settings.store import SettingsStore

if TYPE_CHECKING:
    from pi_lsp.display.json_help import Completion, Diagnostic, Hover

_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "info": types.DiagnosticSeverity.Information,
}


class FileHelp(msgspec.Struct, frozen=True):
    """The help for one file, as functions of its text and of an offset in it."""

    diagnostics: Callable[[str], "list[Diagnostic]"]
    completions: Callable[[str, int], "list[Completion]"]
    hover: Callable[[str, int], "Hover | None"]


class SettingsFeatures:
    """The help modules are imported on first use, because tree-sitter would slow the start."""

    def __init__(self, server: LanguageServer, folders: Folders) -> None:
        self._server = server
        self._folders = folders

    async def diagnose(self, uri: str) -> None:
        if found := await self._find(uri):
            document, file_help = found
            shown = [
                types.Diagnostic(
                    range_of(document, d.start, d.end), d.message, _SEVERITIES[d.severity], source="pi-lsp"
                )
                for d in file_help.diagnostics(document.source)
            ]
            self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, shown, document.version))

    def forget(self, uri: str) -> None:
        if _configuration_path(uri):
            self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))

    async def complete(self, params: types.CompletionParams) -> list[types.CompletionItem] | None:
        if (found := await self._find(params.text_document.uri)) is None:
            return None
        document, file_help = found
        return [
            types.CompletionItem(
                item.label,
                kind=types.CompletionItemKind.Property if item.kind == "key" else types.CompletionItemKind.Value,
                detail=item.detail,
                filter_text=item.text,
                text_edit=types.TextEdit(range_of(document, item.start, item.end), item.text),
            )
            for item in file_help.completions(document.source, offset_of(document, params.position))
        ]

    async def hover(self, params: types.HoverParams) -> types.Hover | None:
        if (found := await self._find(params.text_document.uri)) is None:
            return None
        document, file_help = found
        if (shown := file_help.hover(document.source, offset_of(document, params.position))) is None:
            return None
        content = types.MarkupContent(types.MarkupKind.Markdown, shown.markdown)
        return types.Hover(content, range_of(document, shown.start, shown.end))

    async def _find(self, uri: str) -> tuple[TextDocument, FileHelp] | None:
        if (path := _configuration_path(uri)) is None:
            return None
        project = self._folders.holding(path).project
        file_help = _for_models(project) if path.name == "models.json" else await _for_settings(project, path)
        # Looked up last, since the user may have typed on, or closed it, meanwhile.
        documents = self._server.workspace.text_documents.values()
        return next(((document, file_help) for document in documents if document.uri == uri), None)


def _for_models(project: Project) -> FileHelp:
    from pi_lsp.display.models_help import completions, diagnostics, hover

    return FileHelp(partial(diagnostics, checker=project.models.checker()), completions, hover)


async def _for_settings(project: Project, path: Path) -> FileHelp:
    from pi_lsp.display.settings_help import HelpContext, completions, diagnostics, hover

    is_global = path.resolve() == (agent_dir() / "settings.json").resolve()
    store = project.store
    if not is_global and path.resolve() != store.project_path.resolve():
        store = SettingsStore(path.parent.parent, restricted=store.restricted)
    model = None
    with suppress(PiLspError):
        model = (await project.current_agent().reader.snapshot(measured=False)).model
    windows = {m.ref: m.context_window for m in await project.models.available()}
    window = model.context_window if model and model.window_source != "guess" else None
    context = HelpContext(store, "global" if is_global else "project", model.ref if model else None, window, windows)
    return FileHelp(
        partial(diagnostics, context=context), partial(completions, context=context), partial(hover, context=context)
    )


def _configuration_path(uri: str) -> Path | None:
    """The folder is resolved and the name is not, since dotfile managers make these files links."""
    start, _, name = uri.rpartition("/")
    folder = path_of(start) if name in ("settings.json", "models.json") else None
    is_pis = folder is not None and (uri.endswith("/.pi/settings.json") or folder == agent_dir().resolve())
    return folder / name if folder and is_pis else None
