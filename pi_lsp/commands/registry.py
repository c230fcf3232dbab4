"""How a command is declared, and how its argument is checked."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

import msgspec

from pi_lsp.agent.project import Project
from pi_lsp.errors import UsageError

PREFIX = "pi-lsp."

Result = dict[str, Any]
Text = Annotated[str, msgspec.Meta(min_length=1)]
FilePath = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]+$")]
Offset = Annotated[int, msgspec.Meta(ge=0, le=2**53)]
Limit = Annotated[int, msgspec.Meta(ge=1, le=2**53)]


class Arguments(msgspec.Struct, kw_only=True, rename="camel", forbid_unknown_fields=True):
    pass


A = TypeVar("A", bound=Arguments)
Handler = Callable[[Project, A], Awaitable[Result | None]]


@dataclass(frozen=True)
class Command:
    name: str
    arguments: type[Arguments]
    handler: Handler[Any]
    # The title of its progress report, if it can take long.
    progress: str | None

    def parse(self, argument: object) -> Arguments:
        try:
            return msgspec.convert(argument, self.arguments)
        except (msgspec.ValidationError, UnicodeError) as error:
            fields = [f"{f.encode_name}{'' if f.required else '?'}" for f in msgspec.structs.fields(self.arguments)]
            raise UsageError(f"{PREFIX}{self.name} takes {{{', '.join(fields)}}}. {error}.") from None


COMMANDS: dict[str, Command] = {}


def command(name: str, progress: str | None = None) -> Callable[[Handler[A]], Handler[A]]:
    def declare(handler: Handler[A]) -> Handler[A]:
        COMMANDS[name] = Command(name, handler.__annotations__["args"], handler, progress)
        return handler

    return declare


async def execute(project: Project, name: str, argument: object) -> Result | None:
    chosen = COMMANDS[name]
    return await chosen.handler(project, chosen.parse(argument))
