"""What the engine needs to know of a tool. Each tool brings its own; the defaults serve one that is unknown."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from pi_lsp.session.messages import compact_json
from pi_lsp.view.exchanges import Action

if TYPE_CHECKING:
    from pi_lsp.engine.digest import Digest

_TITLE_CHARS = 200


class FileUse(NamedTuple):
    """The file that a call reads or modifies, as the model named it."""

    path: str
    modifies: bool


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

    def subject(self, action: Action) -> str:
        """What the call is about: its main argument, or else all of them."""
        main = (action.text(name) for name in ("path", "command", "query"))
        return next(filter(None, main), "") or compact_json(action.arguments)

    def title(self, action: Action) -> str:
        """The tool and its subject, on one line."""
        return " ".join(f"{action.tool} {self.subject(action)[: 2 * _TITLE_CHARS]}".split())[:_TITLE_CHARS]

    def digest(self, action: Action, digest: "Digest") -> str:
        """What a summariser reads of the call and its result."""
        return digest.of_run(action, self.command(action) or compact_json(action.arguments))

    def stub(self, action: Action) -> str:
        """What stands in for the result once it has left the context."""
        return f"[The result of {self.title(action)} was removed. Repeat the call to see it.]"


TraitsOf = Callable[[str], ToolTraits]

UNKNOWN_TOOL = ToolTraits()
