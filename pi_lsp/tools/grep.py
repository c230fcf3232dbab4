"""The grep tool: the lines of files that match a pattern."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import msgspec

from pi_lsp.errors import ToolError
from pi_lsp.search.deadline import Deadline, in_thread
from pi_lsp.search.globs import file_matcher
from pi_lsp.search.lines import MAX_FILE_BYTES, LinePattern, searchable_text
from pi_lsp.session.secrets import masked
from pi_lsp.tools.searching import SearchScope, approve_search, bounded, existing_folder, shown_name
from pi_lsp.tools.tool import Invocation, Tool, ToolResult
from pi_lsp.tools.workspace import Workspace
from pi_lsp.view.exchanges import Action

DEFAULT_LIMIT = 100
MAX_LINE_CHARS = 500


class GrepArguments(msgspec.Struct, rename="camel"):
    pattern: Annotated[str, msgspec.Meta(min_length=1, max_length=10_000)]
    path: str | None = None
    glob: str | None = None
    ignore_case: bool | None = None
    literal: bool | None = None
    context: Annotated[int, msgspec.Meta(ge=0, description="Lines around each match")] | None = None
    limit: Annotated[int, msgspec.Meta(ge=0)] | None = None


class Grep(Tool[GrepArguments]):
    name = "grep"
    description = "Search files for a regular expression. Skips ignored files and tool configuration."
    arguments = GrepArguments

    async def approve(self, arguments: GrepArguments, invocation: Invocation) -> None:
        await approve_search(invocation.workspace, arguments.path or ".")

    async def run(self, arguments: GrepArguments, invocation: Invocation) -> ToolResult:
        workspace, keys = invocation.workspace, invocation.workspace.keys()

        def matches(deadline: Deadline) -> Iterator[str]:
            literal, ignore_case = bool(arguments.literal), bool(arguments.ignore_case)
            pattern = LinePattern(arguments.pattern, literal=literal, ignore_case=ignore_case)
            for name, text in _files_that_match(workspace, arguments, pattern, deadline):
                # Masked first, or a line that is cut short could show half a key.
                lines = masked(text, keys).removesuffix("\n").split("\n")
                found = (index for index, line in enumerate(lines) if pattern.occurs_in(line, deadline))
                yield from _with_context(shown_name(name), lines, found, arguments.context or 0)

        limit = arguments.limit or DEFAULT_LIMIT
        text = await in_thread(lambda deadline: bounded(matches(deadline), limit, invocation.max_bytes, "matches"))
        return ToolResult.of_text(text or "No matches found.")

    def subject(self, action: Action) -> str:
        where = " ".join(filter(None, map(action.text, ("path", "glob"))))
        return f"{action.text('pattern')} in {where}" if where else action.text("pattern")


TOOL = Grep()


def _files_that_match(
    workspace: Workspace, arguments: GrepArguments, pattern: LinePattern, deadline: Deadline
) -> Iterator[tuple[str, str]]:
    """The name and text of each."""
    path = workspace.resolve(arguments.path or ".")
    if path.is_file():
        yield path.name, _named_file(path)
        return
    folder = existing_folder(workspace, arguments.path or ".")
    scope, wanted = SearchScope(workspace, folder), file_matcher(arguments.glob) if arguments.glob else None
    for name in filter(wanted, pattern.candidates(folder, deadline)):
        text = None
        with suppress(OSError):
            text = searchable_text(folder / name)
        if text and pattern.occurs_in(text, deadline) and scope.includes(name):
            yield name, text


def _named_file(path: Path) -> str:
    text = searchable_text(path)
    if text is None:
        raise ToolError(f"{path} is binary, or over {MAX_FILE_BYTES:,} bytes. Search it with a command.")
    return text


def _with_context(name: str, lines: list[str], found: Iterator[int], context: int) -> Iterator[str]:
    """Each match with the lines round it. No line is shown twice."""
    shown_to, match = 0, next(found, None)
    while match is not None:
        following = next(found, None)
        start = max(shown_to, match - context)
        shown_to = min(match + context + 1, len(lines) if following is None else following)
        yield "\n".join(_line(name, index, lines[index], index == match) for index in range(start, shown_to))
        match = following


def _line(name: str, index: int, text: str, matches: bool) -> str:
    mark = ":" if matches else "-"
    shown = text if len(text) <= MAX_LINE_CHARS else f"{text[:MAX_LINE_CHARS]} [cut short]"
    return f"{name}{mark}{index + 1}{mark} {shown}"
