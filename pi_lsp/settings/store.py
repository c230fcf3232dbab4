"""The settings in force for one project: the user's file under the project's, as far as trust allows."""

import os
import threading
from pathlib import Path

from pi_lsp.errors import SettingsError, UsageError
from pi_lsp.places import agent_dir
from pi_lsp.settings import trust
from pi_lsp.settings.schema import DECLARED, Scope, Settings, declared_as, settings_from
from pi_lsp.settings.settings_file import SettingsFile, Values
from pi_lsp.settings.validation import check_scope, key_name

SYSTEM_PROMPT_FILES = ("SYSTEM.md", "APPEND_SYSTEM.md")
_NEEDS_TRUST = (*SYSTEM_PROMPT_FILES, "mcp.json", "skills", "prompts")


class SettingsStore:
    """Every answer reflects the files as they are now. `restricted` is the editor's Restricted Mode.

    Inside Pi, trust is already `decided`, and an untrusted project's settings count for as little as they do there.
    """

    def __init__(self, project: Path, *, restricted: bool = False, decided: bool | None = None) -> None:
        self._decided = decided
        self.project = Path(os.path.realpath(project))
        self.restricted = restricted
        self.global_path = agent_dir() / "settings.json"
        self.project_path = self.project / ".pi" / "settings.json"
        self._trust_path = agent_dir() / "trust.json"
        self._user_file = SettingsFile(self.global_path)
        self._project_file = SettingsFile(self.project_path)
        self._refreshing = threading.Lock()
        self._built: tuple[Values, Settings] = {}, Settings()

    def current(self) -> Settings:
        user, project = self.layers()
        values = user | admitted(project, trusted=self._trusted())
        if values != self._built[0]:
            self._built = values, settings_from(values)
        return self._built[1]

    def layers(self) -> tuple[Values, Values]:
        """The good values of the user's file and of the project's, before trust is applied."""
        self._refresh()
        return self._user_file.values, {} if self._decided is False else self._project_file.values

    def problems(self) -> list[str]:
        """Mistakes and warnings, each with its file, line and key."""
        _, project = self.layers()
        misplaced = [problem for item in project.items() if (problem := check_scope(*item, trusted=True))]
        problems = self._user_file.describe(self._user_file.problems)
        if self._decided is not False:
            problems += self._project_file.describe(self._project_file.problems + misplaced)
        try:
            trust.saved_decision(self._trust_path, self.project)
        except SettingsError as error:
            problems.append(str(error))
        return problems

    def require_valid(self) -> None:
        """Refuse to go on with defaults in place of what the user meant."""
        self._refresh()
        for file in [self._user_file] if self._decided is False else [self._user_file, self._project_file]:
            errors = [problem for problem in file.problems if problem.is_error and not file.was_good]
            if errors and file is self._project_file:
                # A key that would be ignored anyway stops nothing.
                trusted = self._trusted()
                errors = [error for error in errors if not check_scope(error.path, True, trusted=trusted)]
            if errors:
                raise SettingsError("\n".join(file.describe(errors)))

    @property
    def trusted(self) -> bool:
        return self.trust_decision is True

    @property
    def trust_decision(self) -> bool | None:
        """None if it is for the user to say: nothing is saved, and `defaultProjectTrust` is "ask"."""
        self._refresh()
        return self._decision()

    def awaiting_trust(self) -> list[str]:
        """The keys and files of the project that are ignored until it is trusted."""
        if self.trusted:
            return []
        keys = [
            key_name(path)
            for path, value in self._project_file.values.items()
            if check_scope(path, value, trusted=False) and DECLARED[declared_as(path)].scope is not Scope.USER
        ]
        folder = self.project_path.parent
        files = [folder / name for name in _NEEDS_TRUST if os.path.lexists(folder / name)]
        if os.path.isdir(folder / "extensions"):
            files += sorted((folder / "extensions").glob("*.py"))
        files += self.shared_skill_folders()
        names = [Path(os.path.relpath(file, self.project)).as_posix() for file in files]
        return keys + [name if name.isprintable() else ascii(name) for name in names]

    def shared_skill_folders(self) -> list[Path]:
        """Each `.agents/skills` from the project up to its repository's root. The one at home is the user's own."""
        found = []
        for folder in (self.project, *self.project.parents):
            skills = os.path.join(folder, ".agents", "skills")
            if os.path.isdir(skills) and folder != Path.home().resolve():
                found.append(Path(skills))
            if os.path.lexists(os.path.join(folder, ".git")):
                break
        return found

    def set_trust(self, trusted: bool) -> None:
        if trusted and self.restricted:
            raise UsageError("The editor is in Restricted Mode. Trust the workspace in the editor first.")
        trust.save_decision(self._trust_path, self.project, trusted)

    def _refresh(self) -> None:
        with self._refreshing:
            self._user_file.refresh()
            self._project_file.refresh()

    def _trusted(self) -> bool:
        return self._decision() is True

    def _decision(self) -> bool | None:
        if self.restricted or self._decided is not None:
            return bool(self._decided)
        try:
            saved = trust.saved_decision(self._trust_path, self.project)
        except SettingsError:
            return False  # The damaged file may hold a refusal. `problems` reports it.
        fallback = str(self._user_file.values.get(("defaultProjectTrust",)))
        return {"always": True, "never": False}.get(fallback) if saved is None else saved


def admitted(project: Values, *, trusted: bool) -> Values:
    """Those of a project's values that it may set."""
    return {path: value for path, value in project.items() if not check_scope(path, value, trusted=trusted)}
