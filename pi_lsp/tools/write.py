"""The write tool: a whole file."""

from pi_lsp.engine.tool_traits import FileUse, Material
from pi_lsp.errors import ToolError
from pi_lsp.tools.changing import ChangingTool, PathArguments
from pi_lsp.tools.describing import file_material
from pi_lsp.tools.documents import Document
from pi_lsp.tools.replacements import line_ending, with_ending
from pi_lsp.tools.seen import Seen
from pi_lsp.view.exchanges import Action


class WriteArguments(PathArguments):
    content: str


class Write(ChangingTool[WriteArguments]):
    name = "write"
    description = "Create a file, with its folders, or replace all of one."
    arguments = WriteArguments

    def new_text(self, arguments: WriteArguments, document: Document, seen: Seen) -> str:
        old, new = document.text(), arguments.content
        if not seen.covers(with_ending(old, "\n")):
            raise ToolError(
                f"{arguments.path} holds text that you have not seen. Read all of it and keep what is wanted, "
                "or change part of it with edit."
            )
        # A read does not show line endings, so they change only when nothing else does.
        kept_endings = with_ending(new, line_ending(old)) if "\n" in old else new
        if with_ending(old, "\n") != with_ending(new, "\n"):
            return kept_endings
        if document.in_editor and kept_endings != new:
            raise ToolError(f"The editor sets the line endings of {arguments.path}. Change them with a command.")
        return new

    def passages(self, action: Action, earlier: list[str]) -> list[str]:
        return [action.text("content")]

    def file_use(self, action: Action) -> FileUse:
        return FileUse(action.text("path"), modifies=True, whole=True)

    def digest(self, action: Action) -> Material:
        return file_material(action.text("path"), action.text("path"), action, action.text("content"))


TOOL = Write()
