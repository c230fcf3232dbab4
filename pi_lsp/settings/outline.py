"""Where the keys and values of a JSON text are, even while it is half typed.

Tree-sitter's recovery gives a broken text a tree of any shape, but keeps its tokens. So the nesting
is rebuilt from the tokens alone. All positions are character offsets.
"""

import json
import re
from collections.abc import Iterator

import msgspec
import tree_sitter_json
from tree_sitter import Language, Parser

from pi_lsp.settings.files import MAX_JSON_DEPTH
from pi_lsp.settings.schema import KeyPath

TextRange = tuple[int, int]

_JSON = Language(tree_sitter_json.language())
_SCALARS = ("string", "number", "true", "false", "null")


class Member(msgspec.Struct):
    path: KeyPath
    key_span: TextRange
    # None while there is no value. Of an object or an array, only the opening bracket.
    value_span: TextRange | None = None
    # An object or an array is given empty.
    value: object = None


class Container(msgspec.Struct):
    # None where a mistake has left it without a key.
    path: KeyPath | None
    is_array: bool = False
    # How many items of an array have begun. They are members called "[0]", "[1]" and so on.
    items: int = 0
    # The member whose key has been read, and whose value has not.
    pending: Member | None = None
    after_colon: bool = False


class Outline(msgspec.Struct):
    members: list[Member] = msgspec.field(default_factory=list)
    # The containers that are still open where the text ends, outermost first.
    unclosed: list[Container] = msgspec.field(default_factory=list)

    def find(self, path: KeyPath) -> Member | None:
        """Of a repeated key, the last: the one that counts."""
        return next((member for member in reversed(self.members) if member.path == path), None)


def outline(text: str) -> Outline:
    result = Outline()
    stack = result.unclosed
    for kind, span in _tokens(text):
        top = stack[-1] if stack else Container(None)
        if kind in ("}", "]"):
            del stack[-1:]
        elif kind == ":":
            top.after_colon = True
        elif kind == ",":
            top.pending, top.after_colon = None, False
        elif kind == "string" and top.path is not None and not (top.is_array or top.after_colon):
            top.pending = Member((*top.path, str(_scalar(text, span))), span)
            result.members.append(top.pending)
        elif kind in ("{", "[", *_SCALARS):
            member, top.pending, top.after_colon = top.pending, None, False
            if top.is_array and top.path is not None:
                member, top.items = Member((*top.path, f"[{top.items}]"), span), top.items + 1
                result.members.append(member)
            if member:
                member.value_span = span
                member.value = {} if kind == "{" else [] if kind == "[" else _scalar(text, span)
            if kind not in _SCALARS:
                path = member.path if member else None if stack else ()
                stack.append(Container(path if len(stack) < MAX_JSON_DEPTH else None, is_array=kind == "["))
    return result


def _tokens(text: str) -> Iterator[tuple[str, TextRange]]:
    # One byte a character makes byte offsets character offsets. Values are taken from the text itself.
    source = re.sub(r"[^\t\n\r -~]", "?", text).encode()
    cursor = Parser(_JSON).parse(source).walk()
    while node := cursor.node:
        if node.type != "string" and cursor.goto_first_child():
            continue
        if not node.is_missing:
            yield node.type, (node.start_byte, node.end_byte)
        while not cursor.goto_next_sibling():
            if not cursor.goto_parent():
                return


def _scalar(text: str, span: TextRange) -> object:
    source = text[slice(*span)]
    try:
        return json.loads(source, parse_int=float)
    except ValueError:
        return source.strip('"')
