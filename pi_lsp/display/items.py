"""One entry of the conversation, as a chat shows it."""

import re
from pathlib import Path, PurePath

import msgspec

from pi_lsp.display.answers import EMPTY_REPLY
from pi_lsp.display.attached import attached_to
from pi_lsp.display.captions import KindName, caption, has_failed, kind_name
from pi_lsp.display.changes import changes_of_run, diff_of, first_changed_line, shown_diff, size_of
from pi_lsp.display.chat_shapes import Item
from pi_lsp.display.links import code_links, link_to, mention_links
from pi_lsp.display.outcomes import is_given_up, outcome_of, was_asked_again, was_left_unanswered
from pi_lsp.display.wording import counted, printable, short_count
from pi_lsp.engine.editing import COPY_TYPE
from pi_lsp.engine.excerpts import both_ends
from pi_lsp.engine.given import Given
from pi_lsp.engine.user_message import as_typed
from pi_lsp.mcp_servers.listing import with_server_named
from pi_lsp.resources.skills import SKILL_FILE
from pi_lsp.session.branch import Branch
from pi_lsp.session.messages import Message, as_dict, as_number, as_text, blocks_of, is_unfinished, text_of
from pi_lsp.view.edits import DROP, RANGE
from pi_lsp.view.exchanges import action_at
from pi_lsp.view.view import View

_ITEM_ENDS = 20_000
_OUTPUT_ENDS = 3000
_SPEAKERS = {"user": "You", "assistant": "Assistant", "custom": "Note"}
# The line that tells the model what a range's summary, or a restored copy, is.
_OPENING = re.compile(r"\A\[[^\n]*\]\n+")


class Items(msgspec.Struct, frozen=True):
    """Makes the items of one view. Paths are taken from `root`."""

    given: Given
    root: Path

    def at(self, position: int) -> list[Item]:
        """None for an entry with nothing to show, and two for one that holds the summary of a range."""
        view = self.given.view
        if is_given_up(view, position) and was_asked_again(view, position):
            return []
        item = self._item(position, view.log.message(position))
        item.changes = changes_of_run(view, position, self.root, self.given.traits_of)
        item.set_aside = position in view.edits and view.edits[position].why in (DROP, RANGE)
        shown = [item] if item.kind != "assistant" or item.text or item.detail or item.error else []
        if (edit := view.edits.get(position)) and edit.why == RANGE and edit.content is not None:
            size = sum(other.range_key == edit.range_key for other in view.edits.values())
            title = f"Summary of the next {counted(size, 'entry')}"
            summary = _OPENING.sub("", text_of(next(view.messages([position]))))
            shown.insert(0, _blank(item.id, "compaction", title, _clip(summary, _ITEM_ENDS)))
        return shown

    def _item(self, position: int, message: Message) -> Item:
        log = self.given.view.log
        kind = kind_name(log, position)
        title = _SPEAKERS.get(kind) or caption(log, position, message, self.given.traits_of)
        item = _blank(log.ids[position], kind, title)
        item.failed = has_failed(message)
        if kind == "user":
            item.text = _clip(as_typed(message), _ITEM_ENDS)
            item.links = mention_links(item.text, self.root)
            item.attached = attached_to(log.entry(position), message, self.root)
        elif kind == "custom" and log.entry(position).get("customType") == COPY_TYPE:
            self._as_copy(item, position, message)
        elif kind in ("assistant", "custom"):
            self._as_reply(item, message)
            if not item.error and blocks_of(message, "toolCall") and was_left_unanswered(self.given.view, position):
                item.error = "The run stopped before its tool call had a result."
        elif kind == "tool":
            self._as_call(item, position, message)
        elif kind == "bash":
            item.detail, item.outcome = _clip(message["output"], _OUTPUT_ENDS), outcome_of(message)
            item.error = "The command was interrupted." if message.get("cancelled") else None
        else:
            item.detail = _clip(text_of(message), _ITEM_ENDS)
        if kind == "compaction":
            before = int(as_number(log.entry(position).get("tokensBefore")))
            after = self.given.meter.of(View(Branch(log, position))).total
            item.title = f"Compacted {short_count(before)} → {short_count(after)} tokens"
        return item

    def _as_reply(self, item: Item, message: Message) -> None:
        item.text = _clip(text_of(message), _ITEM_ENDS) + " (image)" * len(blocks_of(message, "image"))
        item.detail = _clip("\n\n".join(block["thinking"] for block in blocks_of(message, "thinking")), _ITEM_ENDS)
        item.links = code_links(item.text, self.root)
        if is_unfinished(message):
            item.error = _clip(message.get("errorMessage") or message["stopReason"], 500)
        elif message.get("stopReason") == "length":
            item.error = "The reply was cut off at the token limit."
        elif item.kind == "assistant" and not item.text.strip() and not blocks_of(message, "toolCall"):
            item.error = EMPTY_REPLY

    def _as_call(self, item: Item, position: int, message: Message) -> None:
        action, diff = action_at(self.given.view.log, position, message), diff_of(message)
        item.title = with_server_named(item.title)
        item.detail, item.diff = _clip(text_of(message), _OUTPUT_ENDS), shown_diff(diff) or None
        item.outcome = outcome_of(message) or (diff and size_of(diff))
        if (use := self.given.traits_of(action.tool).file_use(action)) and use.path:
            line = first_changed_line(diff) if diff else int(as_number(action.arguments.get("offset")))
            link, verb = link_to(use.path, self.root, line), action.tool
            if not use.modifies and (file := PurePath(link.text)).name == SKILL_FILE and file.parent.name:
                link.text, verb = file.parent.name, "skill"
            item.title, item.links = f"{verb} {link.text}", [link]

    def _as_copy(self, item: Item, position: int, message: Message) -> None:
        log = self.given.view.log
        original = log.by_id.get(as_text(as_dict(log.entry(position).get("details")).get("of")))
        what = "an entry" if original is None else caption(log, original, log.message(original), self.given.traits_of)
        item.title, item.outcome = what, "brought back"
        item.detail = _clip(_OPENING.sub("", text_of(message)), _OUTPUT_ENDS)


def _blank(entry_id: str, kind: KindName, title: str, detail: str = "") -> Item:
    return Item(id=entry_id, kind=kind, title=title, text="", detail=detail, diff=None, failed=False, error=None)


def _clip(text: str, ends: int) -> str:
    return printable(both_ends(text, ends, ends)).strip("\n")
