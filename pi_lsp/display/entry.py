"""One entry as a Markdown page. Only a model's reply is Markdown itself: all other text is shown as it is."""

import json
import re

from pi_lsp.display.captions import caption, holds_range, kind_name
from pi_lsp.display.selection import Ability, abilities
from pi_lsp.display.shape import Shape
from pi_lsp.display.wording import fenced, markdown_text, printable
from pi_lsp.engine.excerpts import both_ends
from pi_lsp.engine.ranking import Query
from pi_lsp.engine.recall import SNIPPET_CHARS
from pi_lsp.engine.tool_traits import TraitsOf
from pi_lsp.session.log import Log
from pi_lsp.session.messages import as_dict, as_text, blocks_of, text_of
from pi_lsp.session.search import searchable_text
from pi_lsp.view.exchanges import action_at
from pi_lsp.view.view import View

_PAGE_ENDS = 500_000
_SPEAKERS = {"user": "You", "assistant": "Assistant", "custom": "Note"}


class Found(Shape):
    """Where a page best answers a query: a line of its Markdown, counted from 1, and the words there."""

    line: int
    text: str


class EntryPage(Shape, kw_only=True):
    entry_id: str
    title: str
    markdown: str
    can: list[Ability]
    match: Found | None = None


def entry_page(view: View, position: int, traits_of: TraitsOf, query: str = "") -> EntryPage:
    log = view.log
    # The id of a range's summary is that of an edit, and its page is that of the entry which holds it.
    holders = (one for one in view.in_ranges if view.edits[one].position == position and holds_range(view, one))
    position = next(holders, position)
    title = _SPEAKERS.get(kind_name(log, position)) or caption(log, position, log.message(position), traits_of)
    head = [f"# {markdown_text(title)}", f"Entry {markdown_text(log.ids[position])}", *_as_sent(view, position)]
    opening, original = "\n\n".join(head) + "\n\n", "\n\n".join(filter(None, _original(log, position)))
    return EntryPage(
        entry_id=log.ids[position],
        title=title,
        markdown=f"{opening}{original}\n",
        can=abilities(view, [position]),
        match=_best_match(original, query, first_line=opening.count("\n") + 1),
    )


def _as_sent(view: View, position: int) -> list[str]:
    """What stands in the entry's place, if it has been edited."""
    if position not in view.branch or position < view.start or view.shows_whole(position):
        return []
    seen = next((searchable_text(sent) for sent in view.messages([position])), "")
    nothing = "Nothing: a summary stands for it." if view.state(position) == "summarized" else "Nothing."
    heading = "## The summary that the model sees" if holds_range(view, position) else "## What the model sees"
    return [heading, _verbatim(seen) or nothing, "## The original"]


def _original(log: Log, position: int) -> list[str]:
    kind, message = kind_name(log, position), log.message(position)
    images = ["(image)"] * len(blocks_of(message, "image"))
    if kind == "note":
        return [_json(log.entry(position))]
    if kind == "tool":
        diff = as_text(as_dict(message.get("details")).get("diff"))
        arguments = _arguments(action_at(log, position, message).arguments)
        return [*arguments, "## Result", _verbatim(text_of(message)), _verbatim(diff, "diff"), *images]
    if kind != "assistant":
        return [_verbatim(text_of(message)), *images]
    parts = []
    if thinking := _clip("\n\n".join(block["thinking"] for block in blocks_of(message, "thinking"))):
        parts += ["## Thinking", thinking, "## Reply"]
    parts.append(_clip(text_of(message)))
    for call in blocks_of(message, "toolCall"):
        parts += [f"## Calls {markdown_text(call['name'])}", *_arguments(call["arguments"])]
    return [*parts, markdown_text(message.get("errorMessage", ""))]


def _arguments(arguments: object) -> list[str]:
    """As JSON, but a text of several lines comes after it as it is, since JSON would put it all on one."""
    texts = []

    def shortened(value: object, name: str) -> object:
        if isinstance(value, dict):
            return {key: shortened(child, f"{name}.{key}" if name else key) for key, child in value.items()}
        if isinstance(value, list):
            return [shortened(child, f"{name}[{number}]") for number, child in enumerate(value)]
        if isinstance(value, str) and "\n" in value.strip():
            texts.extend([f"### {markdown_text(name)}", _verbatim(value)])
            return "(below)"
        return value

    return [_json(shortened(arguments, "")), *texts]


def _best_match(text: str, query: str, first_line: int) -> Found | None:
    wanted = Query(query)
    match = wanted.match(text, SNIPPET_CHARS)
    if not match.anywhere:
        return None
    # The offset counts in the lower-case text, whose length may differ.
    number = text.lower().count("\n", 0, match.offset)
    line = text.split("\n")[number]
    words = (re.search(re.escape(term), line, re.IGNORECASE) for term in [wanted.phrase, *wanted.terms])
    return Found(first_line + number, next((found[0] for found in words if found), line))


def _json(value: object) -> str:
    return _verbatim(json.dumps(value, ensure_ascii=False, indent=2), "json")


def _verbatim(text: str, language: str = "") -> str:
    return fenced(_clip(text), language) if text else ""


def _clip(text: str) -> str:
    return printable(both_ends(text, _PAGE_ENDS, _PAGE_ENDS)).strip("\n")
