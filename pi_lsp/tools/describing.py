"""What the file tools share in describing their calls."""

from pi_lsp.engine.excerpts import code_within, prose_within
from pi_lsp.engine.tool_traits import Material
from pi_lsp.engine.working_set import is_document
from pi_lsp.view.exchanges import Action


def file_material(head: str, path: str, action: Action, text: str) -> Material:
    """A file's text for a summariser, or the error if the call failed."""
    if action.failed:
        return Material(head, action.output, 0.3)
    return Material(head, text, 1, prose_within if is_document(path) else code_within)
