"""The edit tool: exact replacements in a file."""

from contextlib import suppress
from typing import Annotated, Any

import msgspec

from pi_lsp.engine.excerpts import prose_within
from pi_lsp.engine.tool_traits import Material
from pi_lsp.errors import ToolError
from pi_lsp.tools.changing import ChangingTool, PathArguments, has_unread_changes
from pi_lsp.tools.documents import Document
from pi_lsp.tools.replacements import Replacement, replace, with_ending
from pi_lsp.tools.seen import Seen
from pi_lsp.view.exchanges import Action


class EditArguments(PathArguments):
    edits: Annotated[list[Replacement], msgspec.Meta(min_length=1)]


class Edit(ChangingTool[EditArguments]):
    name = "edit"
    description = (
        "Replace text in a file. Each oldText must occur exactly once in the file as it is before the call, "
        "and none may overlap."
    )
    arguments = EditArguments

    def parse(self, arguments: dict[str, Any]) -> EditArguments:
        # Models copy the single oldText and newText of older sessions, and some send the list as a string.
        edits = arguments.get("edits") or []
        if isinstance(edits, str):
            edits = msgspec.json.decode(edits)
        if isinstance(edits, list) and ("oldText" in arguments or "newText" in arguments):
            edits = [*edits, arguments]
        return super().parse(arguments | {"edits": edits})

    def new_text(self, arguments: EditArguments, document: Document, seen: Seen) -> str:
        if not document.exists:
            raise ToolError(f"{arguments.path} does not exist. Use write to create it.")
        return replace(document.text(), arguments.edits, seen.covers if has_unread_changes(document, seen) else None)

    def passages(self, action: Action, earlier: list[str]) -> list[str]:
        for edit in self._edits_of(action):
            old, new = with_ending(edit.old_text, "\n"), with_ending(edit.new_text, "\n")
            earlier = [passage.replace(old, new, 1) for passage in earlier]
        return earlier

    def dead_arguments(self) -> tuple[str, ...]:
        return ("oldText",)

    def digest(self, action: Action) -> Material:
        if action.failed:
            return Material(action.text("path"), action.output, 0.3)
        return Material(action.text("path"), "\n".join(map(_changed_lines, self._edits_of(action))), 1.2, prose_within)

    def _edits_of(self, action: Action) -> list[Replacement]:
        with suppress(msgspec.MsgspecError):
            return self.parse(action.arguments).edits
        return []


TOOL = Edit()


def _changed_lines(edit: Replacement) -> str:
    """The lines that an edit adds and then those that it removes, without the ones that it only quotes."""
    old, new = (dict.fromkeys(map(str.strip, text.split("\n"))) for text in (edit.old_text, edit.new_text))
    added = [f"+ {line}" for line in new if line not in old and len(line) > 2]
    return "\n".join(added + [f"- {line}" for line in old if line not in new and len(line) > 2])
