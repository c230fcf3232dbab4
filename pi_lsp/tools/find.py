"""The find tool: the files and folders whose paths match a glob."""

from collections.abc import Iterator
from functools import cache
from typing import Annotated

import msgspec

from pi_lsp.search.deadline import Deadline, in_thread
from pi_lsp.search.globs import file_matcher
from pi_lsp.search.listing import files_under, folders_of
from pi_lsp.tools.searching import SearchScope, approve_search, bounded, existing_folder, shown_name
from pi_lsp.tools.tool import Invocation, Tool, ToolResult
from pi_lsp.view.exchanges import Action

DEFAULT_LIMIT = 1000


class FindArguments(msgspec.Struct):
    pattern: Annotated[str, msgspec.Meta(min_length=1, max_length=10_000)]
    path: str | None = None
    limit: Annotated[int, msgspec.Meta(ge=0)] | None = None


class Find(Tool[FindArguments]):
    name = "find"
    description = "Find files by a glob such as *.py or src/**/*.ts. Skips what grep skips."
    arguments = FindArguments

    async def approve(self, arguments: FindArguments, invocation: Invocation) -> None:
        await approve_search(invocation.workspace, arguments.path or ".")

    async def run(self, arguments: FindArguments, invocation: Invocation) -> ToolResult:
        folder = existing_folder(invocation.workspace, arguments.path or ".")

        def paths(deadline: Deadline) -> Iterator[str]:
            wanted, may_list = (
                file_matcher(arguments.pattern),
                cache(SearchScope(invocation.workspace, folder).includes),
            )
            files = files_under(folder, deadline)
            for path in sorted(files + folders_of(files)):
                deadline.seconds_left()
                bare = path.removesuffix("/")
                if wanted(bare) and may_list(bare.rpartition("/")[0]):
                    yield shown_name(path)

        limit = arguments.limit or DEFAULT_LIMIT
        text = await in_thread(lambda deadline: bounded(paths(deadline), limit, invocation.max_bytes, "paths"))
        return ToolResult.of_text(text or "No files found.")

    def subject(self, action: Action) -> str:
        return " in ".join(filter(None, map(action.text, ("pattern", "path"))))


TOOL = Find()
