"""What the engine needs to know of a tool. Each tool brings its own; the defaults serve one that is unknown."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import msgspec

from pi_lsp.engine import foreign_tools
from pi_lsp.engine.excerpts import both_ends, output_within, prose_within
from pi_lsp.engine.stubs import ending_of, outline_of, size_of, stub
from pi_lsp.session.messages import compact_json
from pi_lsp.view.exchanges import Action

_TITLE_CHARS = 200
_SUBJECT_CHARS = 60
_CALL_ENDS = (500, 150)

# A question put to the user, a list of things to do, work handed to another agent, or a skill being loaded.
Purpose = Literal["question", "todo", "delegation", "skill"]


class FileUse(NamedTuple):
    """The file that a call reads or modifies, as the model named it."""

    path: str
    modifies: bool
    # Whether the call shows or writes all of the file.
    whole: bool = False


class Material(msgspec.Struct):
    """What a summariser may read of one step: all of `head`, and as much of `body` as its weight earns."""

    head: str
    body: str = ""
    weight: float = 1
    shorten: Callable[[str, int], str] = output_within


class ToolTraits:
    """Describes the calls of one tool."""

    def file_use(self, action: Action) -> FileUse | None:
        return None

    def passages(self, action: Action, earlier: list[str]) -> list[str]:
        """The pieces of its file that the model knows after this call, given those that it knew before."""
        return earlier

    def command(self, action: Action) -> str:
        """The shell command that the call runs, if any."""
        return ""

    def purpose(self, action: Action) -> Purpose | None:
        if self.command(action) or self.file_use(action):
            return None
        if foreign_tools.is_question(action):
            return "question"
        if foreign_tools.is_todo(action):
            return "todo"
        if foreign_tools.is_skill(action):
            return "skill"
        return "delegation" if foreign_tools.is_delegation(action) else None

    def subject(self, action: Action) -> str:
        """What the call is about: its main argument, or else all of them."""
        main = (action.text(name) for name in ("path", "command", "query"))
        return next(filter(None, main), "") or compact_json(action.arguments)

    def title(self, action: Action) -> str:
        """The tool and its subject, on one line."""
        return " ".join(f"{action.tool} {self.subject(action)[: 2 * _TITLE_CHARS]}".split())[:_TITLE_CHARS]

    def digest(self, action: Action) -> Material:
        """What a summariser reads of the call and its result."""
        call = both_ends(self.command(action) or compact_json(action.arguments), *_CALL_ENDS)
        if self.purpose(action) in ("delegation", "skill"):
            return Material(call, action.output.strip(), 12, prose_within)
        return Material(call, action.output.strip(), 1.5)

    def stub(self, action: Action, entry_id: str) -> str:
        """What stands in for the result once it is pruned."""
        output, use = action.output, self.file_use(action)
        if use and not use.modifies and not action.failed:
            what = f"{size_of(output)} of {use.path[-_SUBJECT_CHARS:]}{outline_of(output)}."
            return stub(what, "Read it again", entry_id)
        ended = f"{'Failed' if action.failed else 'Ended'}: {ending_of(output)}"
        what = f"{size_of(output)} of {action.tool} output{outline_of(output, with_files=True)}."
        return stub(f"{what} {ended}.", "Run it again if safe", entry_id)

    def dead_arguments(self) -> tuple[str, ...]:
        """The arguments that mean nothing once the call is made, such as the text that an edit replaced."""
        return ()


TraitsOf = Callable[[str], ToolTraits]

UNKNOWN_TOOL = ToolTraits()
