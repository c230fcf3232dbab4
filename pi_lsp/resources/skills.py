"""A skill: instructions that the model reads when a task calls for them, or that the user gives with /skill:name."""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import msgspec

from pi_lsp.errors import SettingsError
from pi_lsp.places import agent_dir

SKILL_FILE = "SKILL.md"
SKILL_PREFIX = "skill:"
MAX_DESCRIPTION_CHARS = 1024

_INTRODUCTION = (
    "Skills are instructions for particular tasks. When a task fits one, read its file first and follow it. "
    "Paths in a skill are relative to its folder."
)


class Skill(msgspec.Struct, frozen=True, dict=True):
    name: str
    description: str
    path: Path
    body: str
    # Whether the model is told of it.
    advertised: bool

    def invoked(self, request: str) -> str:
        """The message for `/skill:name request`, in the form that Pi stores and shows."""
        opening = f'<skill name="{self.name}" location="{self.path}">\nReferences are relative to {self.path.parent}.'
        return "\n\n".join(filter(None, [f"{opening}\n\n{self.body}\n</skill>", request]))

    def holds(self, path: Path) -> bool:
        """Whether a resolved path is the skill, or a file that comes with it and is not hidden."""
        file, folder = self._real_places
        if folder is None or not path.is_relative_to(folder):
            return path == file
        return not any(part.startswith(".") for part in path.relative_to(folder).parts)

    @cached_property
    def _real_places(self) -> tuple[Path, Path | None]:
        """The file, and the folder if the skill has one to itself."""
        file, folder = Path(os.path.realpath(self.path)), Path(os.path.realpath(self.path.parent))
        shared = any(other.resolve().is_relative_to(folder) for other in (Path.home(), agent_dir()))
        return file, folder if self.path.name == SKILL_FILE and not shared else None


def load_skill(path: Path) -> Skill | None:
    """None for a Markdown file that is not meant as a skill. Raises SettingsError."""
    from pi_lsp.resources.markdown import read_markdown

    markdown = read_markdown(path)
    description = markdown.fields.get("description", "").strip()
    if not description:
        if path.name == SKILL_FILE:
            raise SettingsError(f"{path} was not loaded: its front matter has no description.")
        return None
    advertised = markdown.fields.get("disable-model-invocation", "").lower() != "true"
    return Skill(markdown.fields.get("name") or path.parent.name, description, path, markdown.body.strip(), advertised)


def skills_section(skills: Iterable[Skill]) -> str:
    """What the system prompt says of the skills."""
    lines = [
        " ".join(f"- {skill.name}: {skill.description[:MAX_DESCRIPTION_CHARS]}".split()) + f" ({skill.path})"
        for skill in skills
        if skill.advertised
    ]
    return "\n".join(["<skills>", _INTRODUCTION, *lines, "</skills>"]) if lines else ""
