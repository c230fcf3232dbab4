"""tiktoken's o200k_base vocabulary: found, fetched and loaded without ever holding up a request."""

import hashlib
import os
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from xxhash import xxh3_64_intdigest

from pi_lsp.places import cache_dir, make_private_dir, offline

if TYPE_CHECKING:
    from tiktoken import Encoding

_URL = "https://openaipublic.blob.core.windows.net/encodings/o200k_base.tiktoken"
_SHA256 = "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"
# tiktoken's time grows faster than the length of an unbroken run, and a very long one makes it panic.
_CHUNK_CHARS = 2000
# A longer text is counted from evenly spaced samples.
_MAX_CHUNKS = 200
_MOST_REMEMBERED = 20_000

_loading = threading.Lock()
_loaded = threading.Event()
_counts: dict[int, int] = {}
_intact: set[Path] = set()


def vocabulary_path() -> Path:
    folder = os.environ.get("TIKTOKEN_CACHE_DIR") or cache_dir() / "tiktoken"
    return Path(folder) / hashlib.sha1(_URL.encode()).hexdigest()


def available() -> bool:
    """Checks the contents, because tiktoken would download a damaged file again on the spot."""
    path = vocabulary_path()
    if path not in _intact:
        with suppress(OSError):
            if hashlib.sha256(path.read_bytes()).hexdigest() == _SHA256:
                _intact.add(path)
    return path in _intact


def fetch_in_background() -> threading.Thread | None:
    """A daemon thread, since tiktoken's download has no time-out."""
    if offline() or available():
        return None
    thread = threading.Thread(target=_fetch, daemon=True)
    thread.start()
    return thread


def is_loaded() -> bool:
    return _loaded.is_set() and available()


def load_in_background() -> None:
    """Loading takes a quarter of a second and 60 MB, so it is done only once the estimate is not enough."""
    if not _loaded.is_set() and not _loading.locked():
        threading.Thread(target=lambda: available() and count(""), daemon=True).start()


def count(text: str) -> int:
    """Each text is counted once."""
    key = xxh3_64_intdigest(text.encode("utf-8", "replace"))
    tokens = _counts.get(key)
    if tokens is None:
        if len(_counts) >= _MOST_REMEMBERED:
            _counts.clear()
        tokens = _counts[key] = _count(text)
    return tokens


def _count(text: str) -> int:
    with _loading:
        encode = _encoding().encode_ordinary
    _loaded.set()
    starts = range(0, len(text), _CHUNK_CHARS)
    chunks = [text[start : start + _CHUNK_CHARS] for start in starts[:: len(starts) // _MAX_CHUNKS + 1]]
    return sum(len(encode(chunk)) for chunk in chunks) * len(text) // (sum(map(len, chunks)) or 1)


def _fetch() -> None:
    from tiktoken.load import read_file_cached

    # Any failure leaves the estimate in use, which status and doctor report.
    with suppress(Exception):
        make_private_dir(_point_tiktoken_at_folder())
        read_file_cached(_URL, _SHA256)


@cache
def _encoding() -> "Encoding":
    import tiktoken

    _point_tiktoken_at_folder()
    return tiktoken.get_encoding("o200k_base")


def _point_tiktoken_at_folder() -> Path:
    folder = vocabulary_path().parent
    os.environ["TIKTOKEN_CACHE_DIR"] = str(folder)
    return folder
