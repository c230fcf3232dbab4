import threading

import pytest

from pi_lsp.places import cache_dir
from pi_lsp.tokens import vocabulary
from pi_lsp.tokens.counters import estimate
from tests.support.places import RIGS
from tests.support.sessions import Script

JAPANESE = "キャッシュを書き直す必要があります。古い実装は負荷が高いとデータを失います。"
CHINESE = "我们需要重写缓存模块，因为旧的实现在高并发下会丢失数据。"


@pytest.fixture(autouse=True)
def installed(home, monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(RIGS / "tiktoken"))


def test_text_that_trips_tiktoken_is_counted():
    assert vocabulary.count("hello world") == 2
    assert vocabulary.count("<|endoftext|>") > 1
    assert 0 < vocabulary.count(" " * 1_000_000) < 100_000


@pytest.mark.parametrize("text", [JAPANESE, CHINESE])
def test_the_kept_tail_is_near_its_budget_in_real_tokens(local, text):
    script = Script()
    for _ in range(100):
        script.user(text * 2)
    local.open(script)
    assert local.run("status")["counter"] == "tiktoken"
    assert 340 < local.run("previewCompaction")["keptEntries"] * vocabulary.count(text * 2) < 460
    assert estimate(text * 20) == pytest.approx(vocabulary.count(text * 20), rel=0.3)


def test_reopening_a_session_counts_nothing_again(local, monkeypatch):
    script = Script()
    script.turns(5)
    path = local.open(script)
    tokens = local.run("status")["contextTokens"]
    monkeypatch.delattr(vocabulary, "count")
    assert local.run("openSession", path=str(path))["contextTokens"] == tokens


def test_the_vocabulary_is_fetched_once_into_the_cache_and_the_estimate_serves_meanwhile(local, monkeypatch):
    content, arrived = vocabulary.vocabulary_path().read_bytes(), threading.Event()
    monkeypatch.setattr("tiktoken.load.read_file", lambda url: arrived.wait(30) and content)
    monkeypatch.delenv("TIKTOKEN_CACHE_DIR")
    monkeypatch.delenv("PI_OFFLINE")
    fetching = vocabulary.fetch_in_background()
    assert local.run("status")["counter"] == "estimate"
    arrived.set()
    fetching.join()
    assert local.run("status")["counter"] == "tiktoken"
    assert vocabulary.vocabulary_path().is_relative_to(cache_dir())
    assert vocabulary.fetch_in_background() is None
