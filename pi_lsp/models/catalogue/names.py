"""Finding a model by a name that no catalogue has, from the words that it shares with those that they have."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import takewhile

from pi_lsp.models.catalogue.listing import Listing

# An ending that picks a release of a model, and not another model.
_RELEASE = re.compile(r"-(?:latest|\d{8}|\d{4}-\d\d-\d\d)$")
# "gpt" or "claude" alone says too little.
_FEWEST_SHARED_WORDS = 2


def namesake(model_id: str, listings: Iterable[Listing]) -> Listing | None:
    """The first that is the same model in another spelling, as `anthropic/claude-opus-4.5` is `claude-opus-4-5`."""
    wanted = _words(model_id)
    return next((listing for listing in listings if _words(listing.id) == wanted), None)


def relative(model_id: str, listings: Iterable[Listing], others: Iterable[Listing] = ()) -> Listing | None:
    """The one whose name starts most like it: at best the model that it is a variant of, else the newest.

    One of `others` is taken only if it shares more words.
    """
    wanted = _words(model_id)

    def likeness(listing: Listing) -> tuple[int, bool, str]:
        words = _words(listing.id)
        shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(wanted, words, strict=False))))
        return shared, shared == len(words), listing.released

    bests = filter(None, (max(group, key=likeness, default=None) for group in (listings, others)))
    best = max(bests, key=lambda listing: likeness(listing)[0], default=None)
    return best if best and likeness(best)[0] >= _FEWEST_SHARED_WORDS else None


@lru_cache(maxsize=8192)
def _words(model_id: str) -> tuple[str, ...]:
    return tuple(re.split(r"[-._:]", _RELEASE.sub("", model_id.lower().rpartition("/")[2])))
