"""The tools that a session offers."""

from importlib import import_module
from typing import Any

from pi_lsp.engine.stubs import STUB_REFUSED, holds_a_stub
from pi_lsp.engine.tool_traits import UNKNOWN_TOOL, ToolTraits
from pi_lsp.errors import PiLspError, ToolError
from pi_lsp.models.model import ToolSpec
from pi_lsp.session.messages import Block, Message, compact_json, tool_result
from pi_lsp.session.secrets import MASK
from pi_lsp.tools.output import clip
from pi_lsp.tools.tool import Invocation, Tool, ToolResult
from pi_lsp.view.view import View

# Modules of this package that define `TOOL`.
BUILT_IN = ("read", "write", "edit", "bash", "grep", "find", "ls", "recall")


class ToolSource:
    """Tools that come and go with the context. This one has none."""

    async def prepare(self, view: View) -> None:
        """Get ready for a run."""

    def declared(self, view: View, threshold: int) -> list[Tool[Any]]:
        """The tools that a request with this view tells the model of. Compaction starts at `threshold` tokens."""
        return []

    async def undeclared(self, name: str) -> Tool[Any] | None:
        """A tool that may be called all the same."""
        return None


class Toolbox:
    """A set of tools by name. It may change between two requests."""

    def __init__(self, source: ToolSource | None = None) -> None:
        self.source = source or ToolSource()
        self.from_source: list[Tool[Any]] = []
        self._tools: dict[str, Tool[Any]] = {}
        for module in BUILT_IN:
            self.add(import_module(f"pi_lsp.tools.{module}").TOOL)

    def add(self, tool: Tool[Any]) -> None:
        self._tools[tool.name] = tool

    def remove(self, name: str) -> None:
        self._tools.pop(name, None)

    def follow(self, view: View, threshold: int) -> None:
        self.from_source = self.source.declared(view, threshold)

    @property
    def specs(self) -> list[ToolSpec]:
        return [tool.spec for tool in (*self._tools.values(), *self.from_source)]

    def traits_of(self, name: str) -> ToolTraits:
        return self._tools.get(name, UNKNOWN_TOOL)

    async def run(self, call: Block, invocation: Invocation) -> Message:
        """The call's result, whatever goes wrong. Cancelling it ends all that a command started."""
        try:
            tool = await self._named(call["name"])
            if MASK in compact_json(call["arguments"]):
                raise ToolError(f"{MASK} stands for a key, so writing it would destroy the key. Work around it.")
            if holds_a_stub(compact_json(call["arguments"])):
                raise ToolError(STUB_REFUSED)
            result = await tool.call(call["arguments"], invocation)
        # A ValueError is a NUL in a path, or half a surrogate pair in a text.
        except (PiLspError, OSError, ValueError) as error:
            result = ToolResult.of_text(str(error), failed=True)
        for block in result.content:
            if block["type"] == "text":
                block["text"] = clip(block["text"], invocation.max_bytes)
        message = tool_result(call, result.content, failed=result.failed)
        return message | {"details": result.details} if result.details else message

    async def _named(self, name: str) -> Tool[Any]:
        declared = self._tools | {tool.name: tool for tool in self.from_source}
        tool = declared.get(name) or await self.source.undeclared(name)
        if tool is None:
            raise ToolError(f"There is no tool named {name!r}. Use one of the tools that you were given.")
        return tool
