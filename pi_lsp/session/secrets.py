"""Keeping credentials out of sessions, summaries and requests."""

import re
from collections.abc import Callable, Collection
from typing import Any, TypeVar

from pi_lsp.session.lines import encode

T = TypeVar("T")

# Gives the credentials that are known at that moment.
Keys = Callable[[], Collection[str]]

MASK = "[key hidden by pi-lsp]"

# The places where a command line or an address holds a password. Each has one group, the password,
# and is listed under words of which its line must hold one.
_VALUE = r"""("[^"\n$][^"\n]*"|'[^'\n]+'|[^\s"'`$<\[-][^\s"'`;&|]*)"""
_PASSWORD_PLACES = {
    "password|passwd|passphrase|pass=|sshpass|token=|-token |secret=|-secret |key=|-api-key |-apikey ": [
        rf"(?<![\w-])--?(?:[a-z]+-)*(?:password|passwd|passphrase|pass|token|secret|api-?key)=+{_VALUE}",
        rf"(?<![\w-])--(?:[a-z]+-)*(?:password|passwd|passphrase|token|secret|api-?key) {_VALUE}",
        rf"\b(?:[A-Z_\d]{{0,40}}(?:PASSWORD|PASSWD|_PASS|SECRET|_TOKEN|API_?KEY|ACCESS_KEY)|[Pp]assword)={_VALUE}",
        rf"\bsshpass -p ?{_VALUE}",
    ],
    "_pwd=": [rf"_PWD={_VALUE}"],
    "@": [r"://[^\s:/@]*:([^\s@/$<]+)@"],
    "authorization:|x-api-key:": [rf"(?i:authorization: *(?:bearer|basic|token) +|x-api-key: *){_VALUE}"],
    "mysql|mariadb": [rf"\b(?:mysql|mariadb)\w* [^\n|;&]{{0,200}}?(?<!\S)-p{_VALUE}"],
    "curl |login |mongo|redis-cli ": [
        r"""\bcurl [^\n|;&]{0,300}?(?<!\S)(?:-u|--user) ?["']?[^\s:]+:([^\s"'$\[][^\s"']*)""",
        rf"\b(?:login|mongo\w*) [^\n|;&]{{0,200}}?(?<!\S)-p {_VALUE}",
        rf"\bredis-cli [^\n|;&]{{0,200}}?(?<!\S)-a {_VALUE}",
    ],
    "sudo -s|-stdin": [rf"\becho {_VALUE} *\| *(?:sudo -S|[^\n|]{{0,200}}--password-stdin)"],
}


def masked(value: T, keys: Collection[str]) -> T:
    """A JSON value with the mask wherever it holds one of the keys. It is the same object if it holds none."""
    text = encode({"": value}) if keys else b""
    present = sorted((key for key in keys if encode({"": key})[5:-3] in text), key=len, reverse=True)

    def mask(part: Any) -> Any:
        if isinstance(part, str):
            for key in present:
                part = part.replace(key, MASK)
        elif isinstance(part, dict):
            return {name: mask(child) for name, child in part.items()}
        elif isinstance(part, list):
            return list(map(mask, part))
        return part

    result: T = mask(value) if present else value
    return result


def without_passwords(text: str) -> str:
    """The text with the mask where a command line or an address gives a password, and wherever that recurs."""
    data, found = text.encode("utf-8", "surrogatepass"), set()
    pieces, copied = [], 0
    # Looking for a word is far quicker than trying the patterns everywhere.
    for (start, end), places in sorted(_suspect_lines(data.lower()).items()):
        line = data[start:end].decode("utf-8", "surrogatepass")
        for place in places:
            if passwords := re.findall(place, line):
                found.update(passwords)
                line = re.sub(place, _with_mask, line)
        pieces += [data[copied:start], line.encode("utf-8", "surrogatepass")]
        copied = end
    text = b"".join([*pieces, data[copied:]]).decode("utf-8", "surrogatepass") if found else text
    return masked(text, [bare for password in found if looks_secret(bare := password.strip("\"'"))])


def looks_secret(value: str) -> bool:
    """Whether it could be hidden everywhere with no harm. A placeholder such as "ollama" is an ordinary word too."""
    if len(value) < 8 or value.startswith(("/", "~", "http://", "https://")) or " " in value:
        return False
    return len(value) >= 16 or (any(map(str.isdigit, value)) and any(map(str.isalpha, value)))


def _suspect_lines(folded: bytes) -> dict[tuple[int, int], dict[str, None]]:
    """The start and end of each line that holds a telling word, with the places to look for in it."""
    lines: dict[tuple[int, int], dict[str, None]] = {}
    for signs, places in _PASSWORD_PLACES.items():
        for sign in signs.encode().split(b"|"):
            end = 0
            while (offset := folded.find(sign, end)) >= 0:
                end = folded.find(b"\n", offset) + 1 or len(folded)
                lines.setdefault((folded.rfind(b"\n", 0, offset) + 1, end), {}).update(dict.fromkeys(places))
    return lines


def _with_mask(found: re.Match[str]) -> str:
    return found.string[found.start() : found.start(1)] + MASK + found.string[found.end(1) : found.end()]
