"""What the tools of one session work on."""

from pathlib import Path

from pi_lsp.frontend import Frontend
from pi_lsp.resources.library import Library
from pi_lsp.session.secrets import Keys
from pi_lsp.settings.store import SettingsStore
from pi_lsp.tools.approval import Approvals
from pi_lsp.tools.documents import Documents
from pi_lsp.tools.paths import resolve
from pi_lsp.tools.shell import Shell


class Workspace:
    """The project's files and shell, and the user's approvals for them."""

    def __init__(
        self, store: SettingsStore, frontend: Frontend, library: Library | None = None, keys: Keys = set
    ) -> None:
        self.store = store
        self.frontend = frontend
        self.keys = keys
        self.approvals = Approvals(store, frontend, (library or Library(store)).is_skill_file)
        self.documents = Documents(frontend)
        self.shell = Shell(store)

    def resolve(self, given: str) -> Path:
        return resolve(given, self.store.project)

    def name_of(self, path: Path) -> str:
        """The path as the user would write it: relative if it is in the project."""
        project = self.store.project
        return (path.relative_to(project) if path.is_relative_to(project) else path).as_posix()
