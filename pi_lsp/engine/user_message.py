"""Taking a user's message apart: what they typed, what they pasted, and what came attached."""

import html
import re
from functools import cached_property
from itertools import groupby

import msgspec

from pi_lsp.session.messages import Message, blocks_of

_ATTACHED = re.compile(
    r'\s*<(?:(skill) name="([^"\n]*)"[^\n]*>\n(.*?)\n</skill>'
    r'|file (?:path|name)="([^\n]*?)">\n?(.*?)\n?</file>)(?=\n|\Z)',
    re.DOTALL,
)
_CURSOR = re.compile(r'<cursor path="([^"\n]*)" lines="(\d{1,9})-(\d{1,9})">[^\n<]*</cursor>')
_ERROR_LINE = r"(?:[\w.]*(?:Error|Exception|Warning)|error|warning|fatal|panic)\b(?:\[\w+\]| [A-Z]+\d+)?: |Traceback \("
# A line as programs print them: indented, stamped or numbered, an error, a diff, a place in a file, or code.
_MACHINE_LINE = re.compile(
    rf"(?:[ \t]+(?![-*•] |\d+[.)] |[ \t])|\W{{0,2}}\d[\d:./-]{{3}}|[\[{{}}<|+$#@=✓✔✗✖│├└]|-\S|{_ERROR_LINE}"
    r"|[A-Z]{4,}\b[: ]+\S*[/.:\d])"
    r"|.{0,200}?(?:\.\w{1,4}[:(]\d+|[;{}]\s*$)"
)
_LONE_ERROR = re.compile(_ERROR_LINE)
_SCANNED_CHARS = 400_000


class Attachment(msgspec.Struct, frozen=True):
    name: str
    text: str
    is_skill: bool = False


class Cursor(msgspec.Struct, frozen=True):
    """Where the user was in their editor. None of the file's text comes with it."""

    path: str
    line: int
    end_line: int

    def __str__(self) -> str:
        note = "The user is here in their editor, which may or may not matter to the request."
        return f'<cursor path="{html.escape(self.path)}" lines="{self.line}-{self.end_line}">{note}</cursor>'


class Passage(msgspec.Struct, frozen=True):
    text: str
    pasted: bool


class UserMessage:
    """A user's message in its parts. They are told apart by their form, and never by what they say."""

    def __init__(self, message: Message) -> None:
        self.attachments: list[Attachment] = []
        self.cursor: Cursor | None = None
        self.images = len(blocks_of(message, "image"))
        own: list[str] = []
        for block in blocks_of(message, "text"):
            text, start = block["text"], 0
            if own and (found := _CURSOR.fullmatch(text)):
                self.cursor = Cursor(html.unescape(found[1]), int(found[2]), int(found[3]))
                continue
            while found := _ATTACHED.match(text, start):
                name, body = (found[2], found[3]) if found[1] else (found[4], found[5])
                self.attachments.append(Attachment(html.unescape(name), body, bool(found[1])))
                start = found.end()
            own.append(text[start:])
        skills = [f"/skill:{attachment.name} " for attachment in self.attachments if attachment.is_skill]
        # What the user put in the input.
        self.text = ("".join(skills) + "\n".join(own).strip()).strip()

    @cached_property
    def passages(self) -> list[Passage]:
        """The text as runs of typed and of pasted lines."""
        text, half = self.text, _SCANNED_CHARS // 2
        lines = (text if len(text) <= _SCANNED_CHARS else f"{text[:half]}\n[…]\n{text[-half:]}").split("\n")
        marked, fenced, printed = [], False, False
        for line in lines:
            is_fence = line.lstrip().startswith("```")
            # A blank line belongs to whatever came before it.
            printed = fenced or is_fence or (_MACHINE_LINE.match(line) is not None if line.strip() else printed)
            fenced ^= is_fence
            marked.append((printed, line))
        passages: list[Passage] = []
        for printed, run in groupby(marked, lambda pair: pair[0]):
            text = "\n".join(line for _, line in run)
            # One odd line among typed ones was typed too.
            pasted = printed and ("\n" in text.strip() or _LONE_ERROR.match(text) is not None)
            if passages and passages[-1].pasted == pasted:
                text = f"{passages.pop().text}\n{text}"
            passages.append(Passage(text, pasted))
        return passages

    @property
    def attached(self) -> list[str]:
        """The names of the files and images that came with it."""
        return [one.name for one in self.attachments if not one.is_skill] + ["an image"] * self.images


def own_words(message: Message) -> str:
    """What the user put in the input, without the files or the skill that came attached to it."""
    return UserMessage(message).text


def as_typed(message: Message) -> str:
    """Their own words, with the indentation of the first line."""
    words, blocks = own_words(message), blocks_of(message, "text")
    first = blocks[0]["text"] if blocks else ""
    indentation = first[: len(first) - len(first.lstrip())].rpartition("\n")[2]
    return indentation + words if words and first.lstrip().startswith(words[:20]) else words
