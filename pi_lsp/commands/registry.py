"""How a command is declared, and how its argument is checked."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any, TypeVar

import msgspec

from pi_lsp.agent.project import Project
from pi_lsp.display.shape import Shape
from pi_lsp.errors import UsageError

PREFIX = "pi-lsp."

Text = Annotated[str, msgspec.Meta(min_length=1)]
FilePath = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]+$")]
Offset = Annotated[int, msgspec.Meta(ge=0, le=2**53)]
Limit = Annotated[int, msgspec.Meta(ge=1, le=2**53)]


class Arguments(msgspec.Struct, kw_only=True, rename="camel", forbid_unknown_fields=True):
    """The base of every command's argument."""


A = TypeVar("A", bound=Arguments)
R = TypeVar("R", bound=Shape | None)
Handler = Callable[[Project, A], Awaitable[R]]


class Command(msgspec.Struct, frozen=True):
    """A command with the types of its argument and its result."""

    name: str
    arguments: type[Arguments]
    result: Any
    handler: Handler[Any, Shape | None]
    # The title of its progress report, if it can take long.
    progress: str | None

    def parse(self, argument: object) -> Arguments:
        try:
            return msgspec.convert(argument, self.arguments)
        except (msgspec.ValidationError, UnicodeError) as error:
            fields = [f"{f.encode_name}{'' if f.required else '?'}" for f in msgspec.structs.fields(self.arguments)]
            raise UsageError(f"{PREFIX}{self.name} takes {{{', '.join(fields)}}}. {error}.") from None


COMMANDS: dict[str, Command] = {}


def command(name: str, progress: str | None = None) -> Callable[[Handler[A, R]], Handler[A, R]]:
    """Declare the function as a command. Its annotations give the types."""

    def declare(handler: Handler[A, R]) -> Handler[A, R]:
        types = handler.__annotations__
        COMMANDS[name] = Command(name, types["args"], types["return"], handler, progress)
        return handler

    return declare


async def execute(project: Project, name: str, argument: object) -> Any:
    """Run a command on plain JSON, and return its result as plain JSON."""
    chosen = COMMANDS[name]
    return msgspec.to_builtins(await chosen.handler(project, chosen.parse(argument)))
