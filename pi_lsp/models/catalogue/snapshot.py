"""Bring the packaged copy of models.dev up to date: `make catalogue`. The argument is a saved api.json, if any."""

import json
import sys
from pathlib import Path

import httpx
import msgspec

from pi_lsp.models.catalogue import SNAPSHOT, models_dev, packaged
from pi_lsp.models.catalogue.listing import Listing
from pi_lsp.models.providers import MAKERS


def updated(document: object) -> dict[str, list[Listing]]:
    """The document's models, and the makers' retired ones, which old sessions still name."""
    shelves = models_dev.listings_in(document)
    if missing := set(MAKERS) - set(shelves):
        sys.exit(f"This is not the api.json of models.dev: it lacks {', '.join(sorted(missing))}.")
    for maker in MAKERS:
        known = {old.id: msgspec.structs.replace(old, offered=False) for old in packaged().shelf(maker).values()}
        known |= {listing.id: listing for listing in shelves[maker]}
        shelves[maker] = [known[name] for name in sorted(known)]
    return shelves


def as_text(shelves: dict[str, list[Listing]]) -> str:
    """One model a line, so that an update can be read as a diff."""
    providers = (
        f"{json.dumps(provider)}:[\n" + ",\n".join(msgspec.json.encode(listing).decode() for listing in shelf) + "\n]"
        for provider, shelf in shelves.items()
    )
    return '{"packed":{\n' + ",\n".join(providers) + "\n}}\n"


if __name__ == "__main__":
    source = Path(sys.argv[1]).read_bytes() if sys.argv[1:] else httpx.get(models_dev.URL).raise_for_status().content
    SNAPSHOT.write_bytes(as_text(updated(json.loads(source))).encode())
