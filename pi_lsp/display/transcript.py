"""The conversation as items for a chat view."""

from itertools import islice

from pi_lsp.display.captions import KindName, caption, has_failed, kind_name
from pi_lsp.display.layout import SHOWN
from pi_lsp.display.shape import Shape
from pi_lsp.display.wording import printable
from pi_lsp.engine.excerpts import both_ends
from pi_lsp.engine.tool_traits import TraitsOf
from pi_lsp.engine.user_message import own_words
from pi_lsp.session.branch import Branch
from pi_lsp.session.kinds import EntryKind
from pi_lsp.session.log import Log
from pi_lsp.session.messages import Message, as_dict, as_text, blocks_of, is_unfinished, text_of
from pi_lsp.view.edits import edited

_ITEM_ENDS = 20_000
_OUTPUT_ENDS = 3000
_SPEAKERS = {"user": "You", "assistant": "Assistant", "custom": "Note"}


class Item(Shape, kw_only=True):
    """One entry of the conversation. `text` is Markdown, and `detail` is what a client folds."""

    id: str
    kind: KindName
    title: str
    text: str
    detail: str
    diff: str | None
    failed: bool
    error: str | None


class Transcript(Shape, kw_only=True):
    """A page of the conversation. With `reset`, it replaces what the client shows."""

    items: list[Item]
    path: str | None
    reset: bool
    has_earlier: bool
    first_id: str | None
    last_id: str | None


def transcript(branch: Branch, traits_of: TraitsOf, after: str | None, before: str | None, limit: int) -> Transcript:
    """The newest items, or those before an entry. With `after`, only what is new unless `reset` says otherwise."""
    log = branch.log
    known, stop = branch.find(after), branch.find(before)
    positions = list(islice(branch.backwards(SHOWN, 0 if known is None else known + 1, stop), limit + 1))
    more = len(positions) > limit
    positions = positions[:limit][::-1]
    items = [_item(log, position, message, traits_of) for position, message in edited(log, positions, {})]
    return Transcript(
        items=[item for item in items if item.text or item.detail or item.kind != "assistant" or item.error],
        path=None if log.stamp is None else str(log.path),
        reset=before is None and (known is None or more),
        has_earlier=more,
        first_id=log.ids[positions[0]] if positions else None,
        last_id=log.ids[positions[-1]] if positions else after if known is not None else None,
    )


def _item(log: Log, position: int, message: Message, traits_of: TraitsOf) -> Item:
    kind = kind_name(log, position)
    text = detail = ""
    if kind in _SPEAKERS:
        text = _clip(own_words(message) if kind == "user" else text_of(message), _ITEM_ENDS)
        text += " (image)" * len(blocks_of(message, "image"))
        detail = _thinking(message)
    elif kind in ("tool", "bash"):
        detail = _clip(message["output"] if kind == "bash" else text_of(message), _OUTPUT_ENDS)
    else:
        detail = _clip(text_of(message), _ITEM_ENDS)
    unfinished = (message.get("errorMessage") or message["stopReason"]) if is_unfinished(message) else None
    cut_off = "The reply was cut off at the token limit." if message.get("stopReason") == "length" else None
    if message.get("cancelled"):
        unfinished = "The command was interrupted."
    return Item(
        id=log.ids[position],
        kind=kind,
        title=_SPEAKERS.get(kind) or caption(log, position, message, traits_of),
        text=text,
        detail=detail,
        diff=_diff(message) or None if log.kinds[position] == EntryKind.TOOL_RESULT else None,
        failed=has_failed(message),
        error=_clip(unfinished, 500) if unfinished else cut_off,
    )


def _thinking(message: Message) -> str:
    return _clip("\n\n".join(block["thinking"] for block in blocks_of(message, "thinking")), _ITEM_ENDS)


def _diff(message: Message) -> str:
    return _clip(as_text(as_dict(message.get("details")).get("diff")), _ITEM_ENDS)


def _clip(text: str, ends: int) -> str:
    return printable(both_ends(text, ends, ends)).strip("\n")
