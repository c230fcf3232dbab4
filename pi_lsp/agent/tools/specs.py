"""The tools as the model sees them. Names and arguments are Pi's, so that sessions carry over."""

from typing import Annotated, Any

import msgspec

from pi_lsp.errors import PiLspError
from pi_lsp.models.model import ToolSpec


class ToolError(PiLspError):
    """A call that was refused or failed. The message tells the model what to do next."""


class Read(msgspec.Struct):
    path: str
    offset: Annotated[int, msgspec.Meta(ge=0)] | None = None
    limit: Annotated[int, msgspec.Meta(ge=0)] | None = None


class Write(msgspec.Struct):
    path: str
    content: str


class Replacement(msgspec.Struct, rename="camel"):
    old_text: str
    new_text: str


class Edit(msgspec.Struct):
    path: str
    edits: Annotated[list[Replacement], msgspec.Meta(min_length=1)]


class Bash(msgspec.Struct):
    command: Annotated[str, msgspec.Meta(min_length=1)]
    timeout: Annotated[float, msgspec.Meta(ge=0, le=1e9)] | None = None


Arguments = Read | Write | Edit | Bash

_SHAPES: dict[str, type[Arguments]] = {"read": Read, "write": Write, "edit": Edit, "bash": Bash}
_TEXT = {"type": "string"}


def parse_arguments(tool: str, arguments: dict[str, Any]) -> Arguments:
    if tool not in _SHAPES:
        raise ToolError(f"There is no tool named {tool!r}. Use one of the tools that you were given.")
    try:
        return msgspec.convert(_as_edits(arguments) if tool == "edit" else arguments, _SHAPES[tool], strict=False)
    except msgspec.MsgspecError as error:
        raise ToolError(f"Wrong arguments for {tool}: {error}.") from None


def _as_edits(arguments: dict[str, Any]) -> dict[str, Any]:
    """Models copy the single oldText and newText of older sessions, and some send the list as a string."""
    edits = arguments.get("edits") or []
    if isinstance(edits, str):
        edits = msgspec.json.decode(edits)
    if isinstance(edits, list) and ("oldText" in arguments or "newText" in arguments):
        edits = [*edits, arguments]
    return arguments | {"edits": edits}


def _object(required: dict[str, Any], **optional: Any) -> dict[str, Any]:
    return {"type": "object", "properties": required | optional, "required": list(required)}


def _number(description: str) -> dict[str, str]:
    return {"type": "number", "description": description}


SPECS = [
    ToolSpec(
        "read",
        "Read a text file or an image, or list a folder. Long files come in parts.",
        _object({"path": _TEXT}, offset=_number("First line, from 1"), limit=_number("Most lines to read")),
    ),
    ToolSpec(
        "write",
        "Create a file, with its folders, or replace all of one.",
        _object({"path": _TEXT, "content": _TEXT}),
    ),
    ToolSpec(
        "edit",
        "Replace text in a file. Each oldText must occur exactly once in the file as it is before the call, "
        "and none may overlap.",
        _object(
            {
                "path": _TEXT,
                "edits": {"type": "array", "items": _object({"oldText": _TEXT, "newText": _TEXT})},
            }
        ),
    ),
    ToolSpec(
        "bash",
        "Run a command in a new shell in the workspace, with no input. Long output loses its middle.",
        _object({"command": _TEXT}, timeout=_number("Seconds; no limit if omitted")),
    ),
]
