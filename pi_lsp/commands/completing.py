"""Completion in the chat's input: commands, templates and skills after a slash, and paths after an @."""

import asyncio
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pi_lsp.agent.mentions import mention_of, unfinished_mention
from pi_lsp.agent.project import Project
from pi_lsp.commands.registry import Arguments, command
from pi_lsp.display.shape import Shape, WithMessage
from pi_lsp.display.wording import printable
from pi_lsp.engine.excerpts import one_line
from pi_lsp.resources.skills import SKILL_PREFIX
from pi_lsp.tools.ls import entries_of
from pi_lsp.tools.paths import is_foreign_share, resolve

MAX_PATHS = 50
_DESCRIPTION_CHARS = 120
_UNFINISHED_COMMAND = re.compile(r"\s*(/[^\s/]*)")

Kind = Literal["command", "template", "skill", "file", "folder"]


class Complete(Arguments):
    text: str


class Completion(Shape):
    kind: Kind
    label: str
    description: str
    insert: str


class Completions(WithMessage):
    """Best first. An item's `insert` takes the place of `replaces`, which is the end of the text."""

    items: list[Completion]
    replaces: str


@command("complete")
async def complete(project: Project, args: Complete) -> Completions:
    items, replaces = [], ""
    if started := _UNFINISHED_COMMAND.fullmatch(args.text):
        items, replaces = _commands(project, started[1][1:].lower()), started[1]
    elif replaces := unfinished_mention(args.text):
        paths = await _paths(project, replaces[1:].removeprefix('"'))
        items = [_path_item(path) for path in paths if path.isprintable() and '"' not in path]
    return Completions(items, replaces, message=" ".join(item.insert.strip() for item in items) or "No completions.")


def _commands(project: Project, typed: str) -> list[Completion]:
    from pi_lsp.commands.slash import SLASH_COMMANDS

    # Read again once for each menu, and not for each letter.
    resources = project.library.current() if typed else project.library.reload()
    offered: list[tuple[Kind, str, str]] = [
        ("command", name, f"{one.argument_hint} {one.description}") for name, one in SLASH_COMMANDS.items()
    ]
    offered += [
        ("template", name, f"{one.argument_hint} {one.description}")
        for name, one in resources.templates.items()
        if name not in SLASH_COMMANDS
    ]
    if project.store.current().enable_skill_commands:
        offered += [("skill", SKILL_PREFIX + name, one.description) for name, one in resources.skills.items()]
    items = [
        Completion(kind, f"/{name}", printable(one_line(about, _DESCRIPTION_CHARS)), f"/{name} ")
        for kind, name, about in offered
        if typed in name.lower() and name.isprintable() and " " not in name
    ]
    return sorted(
        items, key=lambda item: (item.label[1:].lower() != typed, not item.label[1:].lower().startswith(typed))
    )


async def _paths(project: Project, typed: str) -> list[str]:
    """From the project's index, unless the text spells out a place by itself."""
    if os.path.isabs(typed) or typed.startswith(("/", "~/", "./", "../")):
        return await asyncio.to_thread(_beside, typed, project.root)
    return await project.paths.matching(typed, MAX_PATHS)


def _beside(typed: str, root: Path) -> list[str]:
    folder, slash, start = typed.rpartition("/")
    with suppress(OSError, ValueError):
        if not is_foreign_share(place := resolve(folder + slash, root), root):
            names = [name for name in entries_of(place) if name.lower().startswith(start.lower())]
            return [folder + slash + name for name in names if start or not name.startswith(".")][:MAX_PATHS]
    return []


def _path_item(path: str) -> Completion:
    """A folder is left unfinished, so that completion goes on inside it."""
    is_folder = path.endswith("/")
    name = path[path.rfind("/", 0, -1) + 1 :]
    insert = mention_of(path).removesuffix('"') if is_folder else f"{mention_of(path)} "
    return Completion("folder" if is_folder else "file", name, path.removesuffix(name), insert)
