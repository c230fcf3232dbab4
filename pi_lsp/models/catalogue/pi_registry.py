"""Pi's registry, turned into listings. It does no IO."""

from collections import defaultdict
from contextlib import suppress
from typing import Any

import msgspec

from pi_lsp.models.catalogue.listing import Edition, Listing
from pi_lsp.session.messages import as_dict, as_list, as_number, as_text


def edition_of(answer: dict[str, Any], setup: str) -> Edition:
    """`answer` is what `PiLink.models` gives."""
    shelves = defaultdict(list)
    for model in map(as_dict, as_list(answer.get("models"))):
        # A router's limits are 0 and its prices negative, because it cannot know them.
        limits = {name: int(as_number(model.get(name))) or None for name in ("contextWindow", "maxTokens")}
        unpriced = any(isinstance(price, int | float) and price < 0 for price in as_dict(model.get("cost")).values())
        stated = model | limits | {"cost": None if unpriced else model.get("cost")}
        # An extension may register anything, and one odd model must not cost the rest.
        with suppress(msgspec.ValidationError):
            listing = msgspec.convert({name: value for name, value in stated.items() if value is not None}, Listing)
            shelves[as_text(model.get("provider"))].append(listing)
    edition = Edition.of(shelves)
    edition.setup, edition.from_extensions = setup, [*map(as_text, as_list(answer.get("fromExtensions")))]
    return edition
