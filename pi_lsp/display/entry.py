"""One entry as a Markdown page."""

import json

from pi_lsp.display.captions import caption, kind_name
from pi_lsp.display.shape import Shape
from pi_lsp.display.wording import fenced, markdown_text, printable
from pi_lsp.engine.excerpts import both_ends
from pi_lsp.engine.tool_traits import TraitsOf
from pi_lsp.session.messages import Message, as_dict, as_text, blocks_of, text_of
from pi_lsp.session.search import searchable_text
from pi_lsp.view.exchanges import action_at
from pi_lsp.view.view import View

_ITEM_ENDS = 20_000
_PAGE_ENDS = 500_000
_SPEAKERS = {"user": "You", "assistant": "Assistant", "custom": "Note"}


class EntryPage(Shape, kw_only=True):
    entry_id: str
    title: str
    markdown: str


def entry_page(view: View, position: int, traits_of: TraitsOf) -> EntryPage:
    log = view.log
    message = log.message(position)
    kind, text = kind_name(log, position), _clip(text_of(message), _PAGE_ENDS)
    title = _SPEAKERS.get(kind) or caption(log, position, message, traits_of)
    parts = [f"# {markdown_text(title)}", f"Entry {markdown_text(log.ids[position])}"]
    if position in view.branch and position >= view.start and not view.shows_whole(position):
        seen = next((searchable_text(sent) for sent in view.messages([position])), "")
        parts += ["## What the model sees", fenced(_clip(seen, _ITEM_ENDS)) if seen else "Nothing.", "## The original"]
    calls = blocks_of(message, "toolCall")
    if kind == "tool":
        parts.append(_json(action_at(log, position, message).arguments))
        parts += [fenced(text), *(fenced(diff, "diff") for diff in filter(None, [_diff(message)]))]
    elif kind == "note":
        parts.append(_json(log.entry(position)))
    else:
        parts += [f"## Thinking\n\n{thinking}\n\n## Reply" for thinking in filter(None, [_thinking(message)])]
        parts.append(fenced(text) if kind == "bash" else text)
        parts += [f"## Calls {markdown_text(call['name'])}\n\n{_json(call['arguments'])}" for call in calls]
        parts += [markdown_text(message.get("errorMessage", ""))]
    parts += ["(image)"] * len(blocks_of(message, "image"))
    return EntryPage(entry_id=log.ids[position], title=title, markdown="\n\n".join(filter(None, parts)) + "\n")


def _json(value: object) -> str:
    return fenced(_clip(json.dumps(value, ensure_ascii=False, indent=2), _PAGE_ENDS), "json")


def _thinking(message: Message) -> str:
    return _clip("\n\n".join(block["thinking"] for block in blocks_of(message, "thinking")), _ITEM_ENDS)


def _diff(message: Message) -> str:
    return _clip(as_text(as_dict(message.get("details")).get("diff")), _ITEM_ENDS)


def _clip(text: str, ends: int) -> str:
    return printable(both_ends(text, ends, ends)).strip("\n")
