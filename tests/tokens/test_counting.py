import pytest

from pi_lsp.tokens import vocabulary
from pi_lsp.tokens.counters import estimate
from tests.support.local import configure
from tests.support.planning import meter_of
from tests.support.sessions import Script, usage

CHINESE = "我们需要重写缓存模块，因为旧的实现在高并发下会丢失数据。"


def billed_session(scale, overhead):
    """Billed as by a provider whose tokenizer gives `scale` times our estimate."""
    script, total, text = Script(), overhead, "word " * 800
    for _ in range(20):
        script.user(text)
        total += int(estimate(text) * scale)
        script.assistant(text, billed=usage(total, int(estimate(text) * scale)))
        total += int(estimate(text) * scale)
    return script


@pytest.mark.parametrize("scale", [0.8, 1.4])
def test_after_a_compaction_counts_are_scaled_by_the_bill_and_include_the_prompt(tmp_path, scale):
    script = billed_session(scale, overhead=3000)
    script.compaction(script.entries[-6]["id"], "word " * 800)
    assert meter_of(script.save(tmp_path / "s.jsonl")).total == pytest.approx(3000 + 7000 * scale, rel=0.02)


def test_another_models_bill_does_not_calibrate_this_one(tmp_path):
    script = billed_session(2, overhead=0)
    script.model = ("other", "x")
    script.assistant("Hello", billed=usage(50_000, 1))
    assert meter_of(script.save(tmp_path / "s.jsonl")).scale == 1


def test_without_the_vocabulary_status_says_so_and_chinese_is_not_undercounted(local, agent_dir):
    configure(agent_dir, compaction={"keepRecentTokens": 2000})
    script = Script()
    for _ in range(100):
        script.user(CHINESE * 5)
    local.open(script)
    assert local.run("status")["counter"] == "estimate"
    assert 1800 < local.run("previewCompaction")["keptEntries"] * len(CHINESE * 5) < 3000


def test_a_damaged_vocabulary_is_not_used_and_offline_fetches_nothing():
    path = vocabulary.vocabulary_path()
    path.parent.mkdir(parents=True)
    path.write_text("half a download")
    assert not vocabulary.available()
    assert vocabulary.fetch_in_background() is None
