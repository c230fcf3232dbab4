"""What a tool is. To add one, write a module that defines `TOOL`, and name it in `toolbox.BUILT_IN`."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any, Generic, TypeVar

import msgspec

from pi_lsp.engine.tool_traits import ToolTraits, TraitsOf
from pi_lsp.errors import ToolError
from pi_lsp.models.model import ToolSpec
from pi_lsp.session.messages import Block, text_block
from pi_lsp.settings.budgets import Budgets
from pi_lsp.tools.workspace import Workspace
from pi_lsp.view.view import View

A = TypeVar("A")

MAX_OUTPUT_BYTES = 50_000


class Invocation(msgspec.Struct, frozen=True):
    """One call of a tool: where it runs, and what the model knew when it made it."""

    workspace: Workspace
    view: View
    traits_of: TraitsOf
    call_id: str
    # Shows the user more of the output while the call runs.
    stream: Callable[[str], None]
    max_bytes: int = MAX_OUTPUT_BYTES


class ToolResult(msgspec.Struct, frozen=True):
    content: list[Block]
    failed: bool = False
    # Stored with the result, and never sent to the model.
    details: dict[str, Any] | None = None

    @classmethod
    def of_text(cls, text: str, *, failed: bool = False) -> "ToolResult":
        return cls([text_block(text)], failed)


class Tool(ToolTraits, ABC, Generic[A]):
    """A tool's name, schema, approval and work. From `ToolTraits` come its title, digest and stub."""

    name: str
    description: str
    # A msgspec struct, which gives both the schema and the check.
    arguments: type[A]

    @cached_property
    def spec(self) -> ToolSpec:
        schema = msgspec.json.schema(self.arguments)
        return ToolSpec(self.name, self.description, _plain_schema(schema, schema.get("$defs", {})))

    def parse(self, arguments: dict[str, Any]) -> A:
        """The checked arguments. Raises a msgspec error if they do not fit."""
        return msgspec.convert(arguments, self.arguments, strict=False)

    async def approve(self, arguments: A, invocation: Invocation) -> None:
        """Return if the call may go ahead, and raise ToolError if not. By default the user is asked."""
        await invocation.workspace.approvals.call(self.name, msgspec.to_builtins(arguments))

    @abstractmethod
    async def run(self, arguments: A, invocation: Invocation) -> ToolResult:
        """Do the work. A ToolError or OSError becomes a failed result."""

    async def call(self, arguments: dict[str, Any], invocation: Invocation) -> ToolResult:
        """Check, approve and run."""
        try:
            parsed = self.parse(arguments)
        except msgspec.MsgspecError as error:
            raise ToolError(f"Wrong arguments for {self.name}: {error}.") from None
        await self.approve(parsed, invocation)
        return await self.run(parsed, invocation)


def _plain_schema(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """The schema in the few keywords that every provider accepts. `parse` checks the rest."""
    if "$ref" in schema:
        return _plain_schema(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:
        return _plain_schema(next(one for one in schema["anyOf"] if one.get("type") != "null"), definitions)
    plain = {key: schema[key] for key in ("type", "enum", "description", "required") if schema.get(key)}
    if "items" in schema:
        plain["items"] = _plain_schema(schema["items"], definitions)
    if "properties" in schema:
        plain["properties"] = {name: _plain_schema(one, definitions) for name, one in schema["properties"].items()}
    return plain


def result_bytes(budgets: Budgets) -> int:
    """The most that one result may hold: about a fifth of the threshold, so that it cannot fill a small window."""
    return max(min(MAX_OUTPUT_BYTES, budgets.threshold * 4 // 5), 1000)
