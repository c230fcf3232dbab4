"""What a prompt means when it starts with a slash: a command, a skill, a template, a mistake, or only a path."""

import os
import re
from difflib import get_close_matches

import msgspec

from pi_lsp.agent.project import Project
from pi_lsp.agent.prompts import Expansion
from pi_lsp.commands.slash import SLASH_COMMANDS, SlashCommand
from pi_lsp.errors import UsageError
from pi_lsp.resources.library import Resources
from pi_lsp.resources.skills import SKILL_PREFIX

_TYPED = re.compile(r"/(\S+)\s*(.*)", re.DOTALL)
_LIKE_A_NAME = re.compile(r"\w[\w:.-]*")


class Called(msgspec.Struct, frozen=True):
    """A built-in command, and what followed its name."""

    command: SlashCommand
    text: str


def meaning_of(text: str, project: Project) -> Called | Expansion | None:
    """None for a prompt that is sent as it is. Raises UsageError for a name that stands for nothing."""
    found = _TYPED.fullmatch(text.strip())
    if not found:
        return None
    name, rest = found.groups()
    if command := SLASH_COMMANDS.get(name):
        if rest and not command.argument_hint:
            raise UsageError(f"/{name} takes nothing after its name. Send it alone.")
        return Called(command, rest)
    resources = project.library.reload()
    if name.startswith(SKILL_PREFIX) and (skill := resources.skills.get(name.removeprefix(SKILL_PREFIX))):
        return Expansion(skill.invoked(rest), mentions=rest)
    if template := resources.templates.get(name):
        if not (expanded := template.invoked(rest)).strip():
            raise UsageError(f"/{name} gives an empty prompt. Give it arguments, or fill in {template.path}.")
        return Expansion(expanded, mentions=expanded)
    if not _LIKE_A_NAME.fullmatch(name) or os.path.lexists(f"/{name.rstrip('.:')}"):
        return None
    raise UsageError(_unknown(name, resources, project))


def _unknown(name: str, resources: Resources, project: Project) -> str:
    names = [*SLASH_COMMANDS, *resources.templates, *(SKILL_PREFIX + skill for skill in resources.skills)]
    near = [SKILL_PREFIX + name] if name in resources.skills else get_close_matches(name[:100], names, 1, 0.8)
    hints = [f"Did you mean /{near[0]}?"] if near else ["Type / to see the commands."]
    if any(waiting.endswith(("skills", "prompts", "packages")) for waiting in project.store.awaiting_trust()):
        hints.append("This project's skills and templates are ignored until you trust it.")
    hints += [problem for problem in resources.problems if name.removeprefix(SKILL_PREFIX) in problem][:1]
    return " ".join([f"Unknown command /{name[:100]}, so nothing was sent.", *hints])
