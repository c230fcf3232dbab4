"""The write tool: a whole file."""

from pi_lsp.engine.digest import Digest
from pi_lsp.errors import ToolError
from pi_lsp.tools.changing import ChangingTool, PathArguments
from pi_lsp.tools.documents import Document
from pi_lsp.tools.replacements import line_ending, with_ending
from pi_lsp.view.exchanges import Action


class WriteArguments(PathArguments):
    content: str


class Write(ChangingTool[WriteArguments]):
    name = "write"
    description = "Create a file, with its folders, or replace all of one."
    arguments = WriteArguments

    def new_text(self, arguments: WriteArguments, document: Document, *, unseen: bool) -> str:
        if unseen:
            raise ToolError(f"{arguments.path} has changes that you have not seen. Read it, and keep them.")
        old = document.text()
        return with_ending(arguments.content, line_ending(old)) if "\n" in old else arguments.content

    def passages(self, action: Action, earlier: list[str]) -> list[str]:
        return [action.text("content")]

    def digest(self, action: Action, digest: Digest) -> str:
        return digest.of_file(action, action.text("path"), action.text("content"))


TOOL = Write()
