"""What came with a prompt, each with its size."""

import re
from pathlib import Path

from pi_lsp.agent.mentions import NOT_FOUND
from pi_lsp.display.chat_shapes import Attached, Link
from pi_lsp.display.links import link_to
from pi_lsp.display.wording import printable, short_count
from pi_lsp.engine.user_message import Attachment, UserMessage
from pi_lsp.session.lines import Entry
from pi_lsp.session.messages import Message, as_list, as_text, text_of
from pi_lsp.tokens.counters import estimate
from pi_lsp.tools.seen import stops_short

MAX_SHOWN = 40
_SELECTED = re.compile(r"Lines (\d{1,9}) to (\d{1,9}), selected in the editor:")


def attached_to(entry: Entry, message: Message, root: Path) -> list[Attached]:
    parts = UserMessage(message)
    found = [_skill(one, message, root) if one.is_skill else _file(one, root) for one in parts.attachments[:MAX_SHOWN]]
    found += [Attached("image", Link("Image", None), "") for _ in range(parts.images)]
    if cursor := parts.cursor:
        found.append(Attached("cursor", _lines(cursor.path, cursor.line, cursor.end_line, root), "cursor"))
    for name in as_list(entry.get(NOT_FOUND)):
        found.append(Attached("missing", Link(printable(as_text(name)), None), "not found"))
    return found[:MAX_SHOWN]


def _skill(skill: Attachment, message: Message, root: Path) -> Attached:
    location = re.search(rf'<skill name="{re.escape(skill.name)}" location="([^"\n]*)"', text_of(message))
    link = Link(printable(skill.name), link_to(location[1], root).path if location else None)
    return Attached("skill", link, f"skill, {_size(skill)}")


def _file(file: Attachment, root: Path) -> Attached:
    if selected := _SELECTED.match(file.text):
        return Attached("file", _lines(file.name, int(selected[1]), int(selected[2]), root), _size(file))
    return Attached("file", link_to(file.name, root), f"first {_size(file)}" if stops_short(file.text) else _size(file))


def _lines(name: str, first: int, last: int, root: Path) -> Link:
    link = link_to(name, root, first)
    link.text += f":{first}-{last}" if last > first else f":{first}"
    return link


def _size(attachment: Attachment) -> str:
    return f"{short_count(estimate(attachment.text))} tokens"
