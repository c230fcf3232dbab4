"""Diagnostics, completion and hover in Pi's settings files."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.workspace import TextDocument

from pi_lsp.errors import PiLspError
from pi_lsp.places import agent_dir
from pi_lsp.server.editor import path_of
from pi_lsp.server.folders import Folders
from pi_lsp.server.positions import offset_of, range_of
from pi_lsp.settings.store import SettingsStore

if TYPE_CHECKING:
    from pi_lsp.display.settings_help import HelpContext

_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "info": types.DiagnosticSeverity.Information,
}


class SettingsFeatures:
    """The help module is imported on first use, because tree-sitter would slow the start."""

    def __init__(self, server: LanguageServer, folders: Folders) -> None:
        self._server = server
        self._folders = folders

    async def diagnose(self, uri: str) -> None:
        if found := await self._find(uri):
            from pi_lsp.display.settings_help import diagnostics

            document, context = found
            shown = [
                types.Diagnostic(
                    range_of(document, d.start, d.end), d.message, _SEVERITIES[d.severity], source="pi-lsp"
                )
                for d in diagnostics(document.source, context)
            ]
            self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, shown, document.version))

    def forget(self, uri: str) -> None:
        if _settings_path(uri):
            self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))

    async def complete(self, params: types.CompletionParams) -> list[types.CompletionItem] | None:
        if (found := await self._find(params.text_document.uri)) is None:
            return None
        from pi_lsp.display.settings_help import completions

        document, context = found
        return [
            types.CompletionItem(
                item.label,
                kind=types.CompletionItemKind.Property if item.kind == "key" else types.CompletionItemKind.Value,
                detail=item.detail,
                filter_text=item.text,
                text_edit=types.TextEdit(range_of(document, item.start, item.end), item.text),
            )
            for item in completions(document.source, offset_of(document, params.position), context)
        ]

    async def hover(self, params: types.HoverParams) -> types.Hover | None:
        if (found := await self._find(params.text_document.uri)) is None:
            return None
        from pi_lsp.display.settings_help import hover

        document, context = found
        if (shown := hover(document.source, offset_of(document, params.position), context)) is None:
            return None
        content = types.MarkupContent(types.MarkupKind.Markdown, shown.markdown)
        return types.Hover(content, range_of(document, shown.start, shown.end))

    async def _find(self, uri: str) -> "tuple[TextDocument, HelpContext] | None":
        if (path := _settings_path(uri)) is None:
            return None
        from pi_lsp.display.settings_help import HelpContext

        project = self._folders.holding(path).project
        is_global = path.resolve() == (agent_dir() / "settings.json").resolve()
        store = project.store
        if not is_global and path.resolve() != store.project_path.resolve():
            store = SettingsStore(path.parent.parent, restricted=store.restricted)
        model = None
        with suppress(PiLspError):
            model = (await project.current_agent().reader.snapshot(measured=False)).model
        windows = {m.ref: m.context_window for m in await project.models.available()}
        window = model.context_window if model and model.window_source != "guess" else None
        context = HelpContext(
            store, "global" if is_global else "project", model.ref if model else None, window, windows
        )
        # Looked up last, since the user may have typed on, or closed it, meanwhile.
        documents = self._server.workspace.text_documents.values()
        return next(((document, context) for document in documents if document.uri == uri), None)


def _settings_path(uri: str) -> Path | None:
    """The folder is resolved and the name is not, since dotfile managers make settings.json a link."""
    folder = path_of(uri.rpartition("/")[0]) if uri.endswith("/settings.json") else None
    is_pis = folder is not None and (uri.endswith("/.pi/settings.json") or folder == agent_dir().resolve())
    return folder / "settings.json" if folder and is_pis else None
