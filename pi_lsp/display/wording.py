"""Numbers and session text, as front ends show them."""

import re

# Control characters and direction overrides, which could redraw a terminal or disguise text.
_UNSAFE = re.compile(
    r"\x1b\[[0-9;?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
_MARKDOWN = re.compile(r"([\\`*_\[\]<>|&~!#])")


def printable(text: str) -> str:
    return _UNSAFE.sub("", text)


def short_count(tokens: int) -> str:
    if tokens < 1000:
        return str(tokens)
    value, unit = (tokens / 1000, "k") if tokens < 999_500 else (tokens / 1_000_000, "M")
    return f"{value:.{1 if value < 9.95 else 0}f}".removesuffix(".0") + unit


def counted(number: int, noun: str) -> str:
    plural = noun[:-1] + "ies" if noun.endswith("y") else noun + "s"
    return f"{number:,} {noun if number == 1 else plural}"


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\1", printable(text))


def fenced(text: str, language: str = "") -> str:
    fence = "`" * max([2, *map(len, re.findall("`+", text))]) + "`"
    return f"{fence}{language}\n{text}\n{fence}"
