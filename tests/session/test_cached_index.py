import os

import pytest

from pi_lsp import cache
from pi_lsp.places import cache_dir
from pi_lsp.session import index, log
from pi_lsp.session.log import Log
from tests.support.sessions import Script, append_as_pi


@pytest.fixture(params=[0, 10**18], ids=["settled", "young"])
def path(tmp_path, monkeypatch, request):
    monkeypatch.setattr(log, "_CACHED_FROM_BYTES", 0)
    monkeypatch.setattr(log, "_SETTLED_NS", request.param)
    monkeypatch.setattr(index, "CHUNK_BYTES", 1000)
    script = Script()
    script.turns(20)
    path = script.save(tmp_path / "s.jsonl")
    Log.load(path)
    return path


def shape(log):
    return log.ids, log.kinds, log.index.offsets, [log.parent(at) for at in range(len(log))]


def rewrite_middle(path):
    found = path.stat()
    with path.open("r+b") as file:
        text = file.read().replace(b'"parentId":"00000028"', b'"parentId":"00000004"')
        file.seek(0)
        file.write(text)
    # Windows keeps no time of last change, so there a rewrite shows only in the modification time.
    os.utime(path, ns=(found.st_atime_ns, found.st_mtime_ns + 1000 * (os.name == "nt")))


def replace(path):
    script = Script()
    script.turns(30, words=20)
    script.save(path.with_name("new")).replace(path)


CHANGES = {
    "appended to": lambda path: append_as_pi(path, "more", "00000002"),
    "rewritten to the same size": rewrite_middle,
    "rewritten and appended to": lambda path: (rewrite_middle(path), append_as_pi(path, "more", "00000050")),
    "truncated": lambda path: os.truncate(path, 5000),
    "replaced": replace,
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_stale_index_never_gives_a_wrong_answer(path, change):
    before = shape(Log.load(path))
    CHANGES[change](path)
    cached = shape(Log.load(path))
    cache.forget(str(path))
    assert cached == shape(Log.load(path)) != before


@pytest.mark.parametrize("change", ["rewritten to the same size", "truncated", "replaced"])
def test_an_open_log_notices_a_change_that_is_not_an_append(path, change):
    opened = Log.load(path)
    CHANGES[change](path)
    assert not opened.follow()


def test_only_new_bytes_are_indexed_again(path, monkeypatch):
    decoded, decode = [], index._decode_heads
    monkeypatch.setattr(index, "_decode_heads", lambda lines: decoded.extend(lines) or decode(lines))
    opened = Log.load(path)
    append_as_pi(path, "more", "00000050")
    assert opened.follow()
    assert len(Log.load(path)) == len(opened) == 81
    assert len(decoded) == 2


@pytest.mark.parametrize("spoil", [lambda b: b[:40], lambda b: b"", lambda b: b.replace(b"00000009", b"99999999")])
def test_a_damaged_index_is_ignored(path, spoil):
    right, file = shape(Log.load(path)), cache.path_of("index", str(path))
    file.write_bytes(spoil(file.read_bytes()))
    assert shape(Log.load(path)) == right


def test_another_sessions_index_is_ignored(path):
    script = Script()
    script.turns(1)
    other = script.save(path.with_name("other.jsonl"))
    cache.path_of("index", str(path)).replace(cache.path_of("index", str(other)))
    assert len(Log.load(other)) == 4


def test_the_cache_is_bounded(monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 5000)
    for number in range(20):
        cache.save("test", str(number), b"x" * 1000)
    assert 0 < sum(file.stat().st_size for file in cache_dir().rglob("*.test")) <= 5000
