"""How well a text answers a query, and where in it the answer is."""

import math
import re
from collections import Counter

import msgspec

_MOST_TERMS = 12
_MOST_PLACES = 40
# Chinese and Japanese put no spaces between words, so a long run is searched for in pairs of characters.
_UNSPACED = re.compile(r"[\u3040-\u9fff]{5,}")


class Match(msgspec.Struct, frozen=True):
    """The terms that a text holds, by number: anywhere, and close together around `offset`."""

    anywhere: frozenset[int]
    together: frozenset[int]
    offset: int
    is_exact: bool


class Query:
    """The words to look for. Rare ones count for more, and words found close together for more again."""

    def __init__(self, text: str) -> None:
        self.phrase = " ".join(text.lower().split())
        spaced = _UNSPACED.sub(lambda run: " " + " ".join(re.findall("..?", run[0])) + " ", self.phrase)
        terms = (word.strip("\"'`?!,;()，。？") or word for word in spaced.split())
        self.terms = list(dict.fromkeys(terms))[:_MOST_TERMS]
        self._holders: Counter[int] = Counter()

    @property
    def fewest_terms(self) -> int:
        """How many a text must hold to be a hit."""
        return (len(self.terms) + 1) // 2

    def count(self, held: set[int]) -> None:
        """Note one more text that holds these terms."""
        self._holders.update(held)

    def weight(self, held: frozenset[int] | set[int]) -> float:
        return sum(1 / math.log(2 + self._holders[number]) for number in held)

    def score(self, match: Match) -> float:
        return self.weight(match.anywhere) + self.weight(match.together) * (1.5 if match.is_exact else 1)

    def match(self, text: str, width: int) -> Match:
        """`width` is the span of characters within which terms count as together."""
        folded = text.lower()
        anywhere = frozenset(number for number, term in enumerate(self.terms) if term in folded)
        if (offset := folded.find(self.phrase)) >= 0 or not anywhere:
            return Match(anywhere, anywhere, max(offset, 0), is_exact=True)
        rarest = sorted((self.terms[number] for number in anywhere), key=folded.count)[:2]
        best = Match(anywhere, frozenset(), 0, is_exact=False)
        for term in rarest:
            offset = folded.find(term)
            for _ in range(_MOST_PLACES):
                near = folded[max(offset - width // 2, 0) : offset + width // 2]
                together = frozenset(number for number in anywhere if self.terms[number] in near)
                if self.weight(together) > self.weight(best.together):
                    best = Match(anywhere, together, offset, is_exact=False)
                if (offset := folded.find(term, offset + width // 4)) < 0:
                    break
        return best
