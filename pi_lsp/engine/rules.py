"""Telling a standing rule from a one-off request, in the languages that people prompt in."""

import re
import string
from enum import IntEnum
from functools import lru_cache

from pi_lsp.engine.excerpts import sentences


class Force(IntEnum):
    NONE = 0
    PREFERENCE = 1
    RULE = 2


Rules = tuple[tuple[Force, str], ...]

_RULE_WORDS = {
    *("must", "mustn't", "rule", "rules", "remember", "forbidden", "mandatory", "policy", "convention", "constraint"),
    *("immer", "nie", "niemals", "muss", "müssen", "regel", "stets", "désormais", "toujours", "jamais", "doit", "dois"),
    *("règle", "siempre", "nunca", "jamás", "debe", "debes", "regla", "sempre", "regra", "deve", "mai", "regola"),
    *("altijd", "nooit", "zawsze", "nigdy", "zasada", "alltid", "aldrig", "asla", "daima", "selalu", "jangan", "luôn"),
    *("đừng", "всегда", "никогда", "нельзя", "правило", "обязательно", "запомни", "завжди", "ніколи"),
}
_RULE_PHRASES = (
    *("from now on", "going forward", "at all times", "under no circ", "no matter what", "keep in mind"),
    *("off limits", "off-limits", "in future", "in the future", "for the rest of", "not allowed"),
    *("ab jetzt", "de ahora en", "a partir de"),
)
# In scripts that put no spaces between words, or that join prefixes to them.
_RULE_SIGNS = re.compile(
    r"必须|必須|永远|永遠|始终|始終|禁止|严禁|绝不|绝对|絕對|务必|務必|一律|规则|規則|记住|記住|以后|今后|不要|不许|不准|不得|请勿"
    r"|必ず|絶対|常に|決して|ルール|今後|ないでください|ないこと|항상|절대|반드시|규칙|앞으로|마세요|마십시오"
    r"|دائم|أبد|يجب|תמיד|לעולם|हमेशा|कभी|ห้าม|เสมอ|không bao giờ"
)
# These make a rule as an order ("never push") and not as a description ("it never loads").
_ORDER_WORDS = {"always", "never", "don't", "dont", "not", "avoid", "only", "whenever", "ne", "не"}
_ORDER = re.compile(
    r"(?:^[\W\d]*|[,:;—-] |\b(?:please|and|but|also|so|ok|just|you|we|should|shall|to|let's) )"
    r"(?:(?:always|never)(?! \w+[^s]s\b)|don'?t|do not|avoid|whenever|only (?:ever )?(?:use|write|edit|touch|run))\b"
    r"|^\W*(?:please )?use [^,]{1,40},? (?:and )?not \w|^\W*(?:ne \w+ pas|не \w+(?:й|йте|и|ите))\b"
)
_PREFERENCE_WORDS = {
    *("always", "never", "whenever", "don't", "dont", "avoid", "prefer", "should", "shouldn't", "instead", "stop"),
    *("ensure", "important", "require", "required", "nicht", "kein", "keine", "nur", "pas", "évite", "seulement"),
    *("evita", "solo", "não", "apenas", "niet", "не", "только"),
}
_PREFERENCE_PHRASES = re.compile(
    r"do not|make sure|every time|can we keep|we keep|\bkeep (?:it|the|all)\b|i (?:\w+ )?want"
    r"|^no \w+ ?\w*(?:[!,]| in | please)|^(?:please )?use |^only |\b(?:use|write|edit|touch|run) only\b"
    r"|不能|别|只|应该|总是|總是|每次|ないで|しない|ください|말고|لا |אל |मत "
)
# Sentences that wonder, and figures of speech, which borrow the words of rules.
_NOT_A_RULE = re.compile(r"never mind|i (?:don'?t|do not) (?:think|know|understand|see|get)|^(?:why|what|how)\b")
_LIST_ITEM = re.compile(r"[-*•]\s|\d+[.)、]")
_SIGNS = string.punctuation.replace("'", "").encode()
_SIGNS_TO_SPACES = bytes.maketrans(_SIGNS, b" " * len(_SIGNS))
_LONGEST_RULE = 600
_SCANNED_CHARS = 1_000_000
_TYPED_CHARS = 3000


def rules_in(text: str) -> Rules:
    """The sentences that bind later work, each word for word."""
    return (_in_typed if len(text) <= _TYPED_CHARS else _in_paste)(text)


def may_state_rule(text: str) -> bool:
    """Quick, so that most messages need not be taken apart."""
    text = _folded(text[:_SCANNED_CHARS])
    words = set(_words(text))
    return _names_a_rule(text, words) or not words.isdisjoint(_ORDER_WORDS)


def _find_rules(text: str) -> Rules:
    found = []
    listing = Force.NONE
    for sentence in dict.fromkeys(sentences(text[:_SCANNED_CHARS])):
        # The items under "Rules:" are rules, whatever their words.
        is_item = bool(_LIST_ITEM.match(sentence))
        force = max(_force_of(sentence), listing if is_item else Force.NONE)
        if not is_item:
            listing = force if sentence.endswith((":", "：")) else Force.NONE
        if force and len(sentence) <= _LONGEST_RULE:
            found.append((force, sentence))
    return tuple(found)


# Every compaction goes through all that the user has said. A cache holds its keys, so few pastes stay.
_in_typed = lru_cache(maxsize=8192)(_find_rules)
_in_paste = lru_cache(maxsize=32)(_find_rules)


def _force_of(sentence: str) -> Force:
    text = _folded(sentence)
    words, asks = set(_words(text)), text.endswith(("?", "？"))
    if _names_a_rule(text, words) or (words & _ORDER_WORDS and _ORDER.search(text)):
        force = Force.PREFERENCE if asks else Force.RULE
    elif words & _PREFERENCE_WORDS or _PREFERENCE_PHRASES.search(text):
        force = Force.NONE if asks and "can we" not in text else Force.PREFERENCE
    else:
        return Force.NONE
    return Force.NONE if _NOT_A_RULE.search(text) else force


def _names_a_rule(text: str, words: set[str]) -> bool:
    if words & _RULE_WORDS or any(map(text.__contains__, _RULE_PHRASES)):
        return True
    return not text.isascii() and _RULE_SIGNS.search(text) is not None


def _folded(text: str) -> str:
    return text.lower().replace("’", "'")


def _words(text: str) -> list[str]:
    return text.encode().translate(_SIGNS_TO_SPACES).decode().split()
