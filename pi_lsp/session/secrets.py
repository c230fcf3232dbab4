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
# and is listed under words of which the text must hold one.
_VALUE = r"""("[^"\n$][^"\n]*"|'[^'\n]+'|[^\s"'`$<\[-][^\s"'`;&|]*)"""
_PASSWORD_PLACES = {
    "pass|token|secret|key": [
        rf"(?<![\w-])--?(?:[a-z]+-)*(?:password|passwd|passphrase|pass|token|secret|api-?key)=+{_VALUE}",
        rf"(?<![\w-])--(?:[a-z]+-)*(?:password|passwd|passphrase|token|secret|api-?key) {_VALUE}",
        rf"\b(?:[A-Z_\d]{{0,40}}(?:PASSWORD|PASSWD|_PASS|SECRET|_TOKEN|API_?KEY|ACCESS_KEY)|[Pp]assword)={_VALUE}",
        rf"\bsshpass -p ?{_VALUE}",
    ],
    "_pwd=": [rf"_PWD={_VALUE}"],
    "://": [r"://[^\s:/@]*:([^\s@/$<]+)@"],
    "authorization|api-key": [rf"(?i:authorization: *(?:bearer|basic|token) +|x-api-key: *){_VALUE}"],
    "mysql|mariadb": [rf"\b(?:mysql|mariadb)\w* [^\n|;&]{{0,200}}?(?<!\S)-p{_VALUE}"],
    "curl|login|mongo|redis-cli": [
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
    folded, found = text.lower(), set()
    for signs, places in _PASSWORD_PLACES.items():
        # Looking for a word is far quicker than trying the patterns everywhere.
        if any(sign in folded for sign in signs.split("|")):
            for place in places:
                found.update(re.findall(place, text))
                text = re.sub(place, _with_mask, text)
    return masked(text, [bare for password in found if looks_secret(bare := password.strip("\"'"))])


def looks_secret(value: str) -> bool:
    """Whether it could be hidden everywhere with no harm. A placeholder such as "ollama" is an ordinary word too."""
    if len(value) < 8 or value.startswith(("/", "~", "http://", "https://")) or " " in value:
        return False
    return len(value) >= 16 or (any(map(str.isdigit, value)) and any(map(str.isalpha, value)))


def _with_mask(found: re.Match[str]) -> str:
    return found.string[found.start() : found.start(1)] + MASK + found.string[found.end(1) : found.end()]
