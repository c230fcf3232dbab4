import base64
import random
import threading

import pytest

from pi_lsp.places import cache_dir
from pi_lsp.tokens import vocabulary
from pi_lsp.tokens.counters import estimate
from tests.support.client import Client, eventually
from tests.support.local import configure
from tests.support.places import RIGS, ROOT
from tests.support.sessions import Script, usage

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
    vocabulary.count("Now it is loaded.")
    assert local.run("status")["counter"] == "tiktoken"
    assert 340 < local.run("previewCompaction")["keptEntries"] * vocabulary.count(text * 2) < 460
    assert estimate(text * 20) == pytest.approx(vocabulary.count(text * 20), rel=0.3)


def hashes(show):
    rng = random.Random(0)
    return "\n".join(show(rng.randbytes(32)) for _ in range(300))


@pytest.mark.parametrize(
    "text",
    [
        CHINESE * 200,
        "Кэш нужно переписать, потому что старая версия теряет данные. " * 200,
        hashes(bytes.hex),
        hashes(lambda data: base64.b64encode(data).decode()),
        (ROOT / "editors" / "vscode" / "package-lock.json").read_text(encoding="utf-8"),
        (ROOT / "pi_lsp" / "engine" / "recall.py").read_text(encoding="utf-8"),
    ],
    ids=["Chinese", "Russian", "hex", "base64", "a lock file", "code"],
)
def test_the_estimate_is_near_tiktoken(text):
    assert estimate(text) == pytest.approx(vocabulary.count(text), rel=0.25)


@pytest.mark.parametrize(("billed", "counter"), [(usage(50_000, 10), "estimate"), (None, "tiktoken")])
def test_the_first_answer_is_estimated_and_refined_only_if_it_is_rough(project, billed, counter):
    script = Script()
    script.turns(100)
    script.assistant("Done.", billed=billed)
    with Client(project) as client:
        opened = client.run("openSession", path=str(script.save(project / "s.jsonl")))
        # Each round of the server's watch would have begun the loading.
        for n in range(3):
            configure(project / ".pi", compaction={f"reserveToken{n}": 1})
            eventually(lambda n=n: f"reserveToken{n}" in client.shown())
        eventually(lambda: client.run("status")["counter"] == counter)
    assert opened["counter"] == "estimate"


def test_the_vocabulary_is_fetched_once_into_the_cache_and_the_estimate_serves_meanwhile(local, monkeypatch):
    content, arrived = vocabulary.vocabulary_path().read_bytes(), threading.Event()
    monkeypatch.setattr("tiktoken.load.read_file", lambda url: arrived.wait(30) and content)
    monkeypatch.delenv("TIKTOKEN_CACHE_DIR")
    monkeypatch.delenv("PI_OFFLINE")
    fetching = vocabulary.fetch_in_background()
    assert local.run("status")["counter"] == "estimate"
    arrived.set()
    fetching.join()
    vocabulary.count("Now it is loaded, if it was not.")
    assert local.run("status")["counter"] == "tiktoken"
    assert vocabulary.vocabulary_path().is_relative_to(cache_dir())
    assert vocabulary.fetch_in_background() is None
