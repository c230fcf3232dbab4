"""Shortening text without losing its point."""

import re

ERROR_SIGN = re.compile(
    r"\b(?:error|failed|failure|fatal|panic|exception|traceback|denied|not found)\b|\w(?:Error|Exception)\b"
    r"|错误|失败|エラー",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\d\.)[ \t]+|(?<=[。！？])|\n")
_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]")


def both_ends(text: str, head: int, tail: int, note: str = "") -> str:
    """The first and last characters, cut at line breaks where one is near."""
    if len(text) <= head + tail + 40 + len(note):
        return text
    start, end = text[:head], text[len(text) - tail :]
    if (offset := start.rfind("\n")) > head // 2:
        start = start[:offset]
    if 0 <= (offset := end.find("\n")) < tail // 2:
        end = end[offset + 1 :]
    return f"{start}\n[… {len(text) - len(start) - len(end):,} characters left out{note} …]\n{end}"


def one_line(text: str, limit: int) -> str:
    line = " ".join(text[: limit * 8].split())
    if len(line) <= limit:
        return line
    space = line.rfind(" ", limit * 3 // 4, limit)
    return line[: space if space > 0 else limit - 1] + "…"


def sentences(text: str) -> list[str]:
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip())]


def without_colours(text: str) -> str:
    return _ESCAPES.sub("", text) if "\x1b" in text else text


def without_folder(text: str, folder: str) -> str:
    """Paths made relative to the folder. A short name is left, since it could be part of any other path."""
    return text.replace(f"{folder}/", "") if len(folder) > 8 else text
