"""The skills and templates of one project."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from pi_lsp.errors import SettingsError
from pi_lsp.resources.origin import Origin
from pi_lsp.resources.skills import Skill, load_skill
from pi_lsp.settings.store import SettingsStore

if TYPE_CHECKING:
    from pi_lsp.resources.templates import Template

R = TypeVar("R", bound="Skill | Template")


class Resources(NamedTuple):
    """What was loaded, by name, and why some was not."""

    skills: dict[str, Skill]
    templates: "dict[str, Template]"
    problems: list[str]


class Library:
    """Reads the files on first need, when settings or trust change, and when it is told to."""

    def __init__(self, store: SettingsStore) -> None:
        self._store = store
        self._loaded: tuple[object, Resources] | None = None

    def current(self) -> Resources:
        loaded = self._loaded
        return loaded[1] if loaded and loaded[0] == (self._store.trusted, self._store.layers()) else self.reload()

    def reload(self) -> Resources:
        store = self._store
        trusted, (user, project) = basis = store.trusted, store.layers()
        origins = [Origin(store.global_path.parent, user, [Path.home() / ".agents" / "skills"])]
        if trusted:
            origins.insert(0, Origin(store.project_path.parent, project, store.shared_skill_folders()))
        resources = Resources({}, {}, []) if all(origin.is_empty for origin in origins) else _load(origins)
        self._loaded = basis, resources
        return resources

    def is_skill_file(self, path: Path) -> bool:
        return any(skill.holds(path) for skill in self.current().skills.values())


def _load(origins: list[Origin]) -> Resources:
    from pi_lsp.resources.discovery import Discovery
    from pi_lsp.resources.templates import load_template

    skill_files, template_files = Discovery("skills", origins), Discovery("prompts", origins)
    problems = list(dict.fromkeys(skill_files.problems + template_files.problems))
    skills = _by_name(skill_files.files, load_skill, problems)
    return Resources(skills, _by_name(template_files.files, load_template, problems), problems)


def _by_name(files: list[Path], load: Callable[[Path], R | None], problems: list[str]) -> dict[str, R]:
    """Of two with one name, the first is kept."""
    found: dict[str, R] = {}
    for file in files:
        try:
            if resource := load(file):
                found.setdefault(resource.name, resource)
        except SettingsError as error:
            problems.append(str(error))
    return found
