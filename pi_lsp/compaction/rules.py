"""Telling a standing rule from a one-off request, in the languages that people prompt in."""

import re
from enum import IntEnum
from functools import lru_cache

from pi_lsp.compaction.excerpts import sentences


class Force(IntEnum):
    NONE = 0
    PREFERENCE = 1
    RULE = 2


Rules = tuple[tuple[Force, str], ...]

_RULE_WORDS = frozenset(
    """always never must mustn't rule rules remember forbidden mandatory policy convention whenever constraint
    immer nie niemals muss müssen regel stets toujours jamais doit dois règle siempre nunca jamás debe debes
    regla sempre regra deve mai regola altijd nooit zawsze nigdy zasada alltid aldrig asla daima selalu luôn
    всегда никогда нельзя правило обязательно запомни завжди ніколи""".split()  # noqa: SIM905
)
_RULE_PHRASES = re.compile(
    r"from now on|going forward|every time|at all times|under no circ|no matter what|keep in mind|off.limits"
    r"|in (?:the )?future|for the rest of|ab jetzt|désormais|de ahora en|a partir de|không bao giờ"
    r"|必须|必須|永远|永遠|始终|始終|总是|總是|禁止|严禁|绝不|绝对|絕對|务必|務必|一律|规则|規則|记住|記住|以后|今后|每次"
    r"|必ず|絶対|常に|決して|ルール|今後|항상|절대|반드시|규칙|앞으로|دائم|أبد|يجب|תמיד|לעולם|हमेशा|कभी|ห้าม|เสมอ"
)
_PREFERENCE_WORDS = frozenset(
    """don't dont avoid prefer should shouldn't instead stop ensure important require required
    nicht kein keine nur pas évite seulement evita solo não apenas niet не только jangan đừng""".split()  # noqa: SIM905
)
_PREFERENCE_PHRASES = re.compile(
    r"do not|make sure|can we keep|we keep|\bkeep (?:it|the|all)\b|i (?:\w+ )?want|^no \w+ ?\w*(?:[!,]| in | please)|"
    r"^use |^please use "
    r"|^only |\bonly (?:use|want|write|edit|touch|run)\b|\b(?:use|write|edit|touch|run) only\b"
    r"|不要|不能|不许|不准|不得|别|只|应该|请勿|ないで|しない|ください|마세요|말고|لا |אל |मत "
)
# Sentences that wonder, and figures of speech, which borrow the words of rules.
_NOT_A_RULE = re.compile(r"never mind|i (?:don'?t|do not) (?:t\w+k|know|understand|see|get)|^(?:why|what|how)\b")
_WORD = re.compile(r"[^\W\d_]+(?:'[a-z]+)?")
_LONGEST_RULE = 600
_SCANNED_CHARS = 1_000_000
_TYPED_CHARS = 3000


def force_of(sentence: str) -> Force:
    text = sentence.lower().replace("’", "'")
    if _NOT_A_RULE.search(text):
        return Force.NONE
    words = set(_WORD.findall(text))
    if words & _RULE_WORDS or _RULE_PHRASES.search(text):
        return Force.PREFERENCE if text.endswith(("?", "？")) else Force.RULE
    if text.endswith(("?", "？")) and "can we" not in text:
        return Force.NONE
    return Force.PREFERENCE if words & _PREFERENCE_WORDS or _PREFERENCE_PHRASES.search(text) else Force.NONE


def rules_in(text: str) -> Rules:
    """The sentences that bind later work, each word for word."""
    return (_in_typed if len(text) <= _TYPED_CHARS else _in_paste)(text)


def _find_rules(text: str) -> Rules:
    if len(text) > _SCANNED_CHARS:
        text = f"{text[: _SCANNED_CHARS // 2]}\n{text[-_SCANNED_CHARS // 2 :]}"
    found = []
    listing = Force.NONE
    for sentence in dict.fromkeys(sentences(text)):
        # The items under "Rules:" are rules, whatever their words.
        is_item = bool(re.match(r"[-*•]\s|\d+[.)、]", sentence))
        force = max(force_of(sentence), listing if is_item else Force.NONE)
        if not is_item and (sentence.endswith((":", "：")) or force is Force.NONE):
            listing = force
        if force and len(sentence) <= _LONGEST_RULE:
            found.append((force, sentence))
    return tuple(found)


# Every compaction goes through all that the user has said. A cache holds its keys, so few pastes stay.
_in_typed = lru_cache(maxsize=8192)(_find_rules)
_in_paste = lru_cache(maxsize=32)(_find_rules)
