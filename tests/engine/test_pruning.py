"""What is pruned, what stands in for it, and when."""

import json

import pytest

from pi_lsp.engine.prices import Prices, cache_is_cold
from pi_lsp.engine.pruning.policy import pruning_for_room, pruning_now, pruning_that_pays
from pi_lsp.engine.saving import Saving, saving_of
from pi_lsp.engine.stubs import holds_a_stub
from pi_lsp.session.notes import pin_entry
from pi_lsp.view.view import View
from tests.support.engine import Scripted, given, log_of, summary_of
from tests.support.sessions import Script

START = 1767225600
IMAGE = {"type": "image", "data": "aGk=", "mimeType": "image/png"}


def bulk(name, lines=200):
    return "\n".join(f"line {n} of {name} goes on for a while" for n in range(lines))


def later_work(script, steps=6):
    for n in range(steps):
        script.tool("bash", bulk(f"later{n}", 60), command=f"work {n}")


def sent_after(script, edits_of=lambda now: pruning_now(now, cold=False)):
    log = log_of(script)
    log.append(*edits_of(given(log, window=1_000_000)))
    return json.dumps(View(log.branch).request(images=True), ensure_ascii=False)


def test_a_stub_says_what_was_there_how_it_ended_and_how_to_get_it_back():
    script = Script()
    script.user("Go.")
    read = script.tool("read", f"def parse_header():\n{bulk('source')}", path="src/a.py")
    run = script.tool("bash", f"{bulk('log')}\n2 failed", command="pytest", failed=True)
    script.tool("bash", "All pass.", command="pytest")
    script.tool("write", path="b.py", content=bulk("written"))
    script.tool("edit", path="c.py", edits=[{"oldText": bulk("old"), "newText": bulk("new")}])
    script.tool("read", [IMAGE], path="shot.png")
    later_work(script)
    text = sent_after(script)
    assert f"[pruned: 201 lines of src/a.py, with parse_header. Read it again, or recall {read}.]" in text
    assert f"2 failed. Run it again if safe, or recall {run}.]" in text
    assert "an image from read shot.png" in text
    assert [name for name in ("source", "log", "written", "old", "new") if f"line 50 of {name} " in text] == []
    assert all(part in text for part in ('"b.py"', '"c.py"', "line 50 of later5"))
    assert "aGk=" not in text


def test_words_prose_pins_the_working_set_and_what_is_in_use_stay():
    script = Script()
    script.user([{"type": "text", "text": f"implement SPEC.md\n{bulk('typed')}"}, IMAGE])
    script.tool("read", bulk("spec", 60), path="SPEC.md")
    script.assistant([{"type": "text", "text": bulk("prose")}], stop="toolUse")
    script.tool("ask_user_question", bulk("answer"), questions=[{"question": "Which?"}])
    script.add(**pin_entry(script.tool("bash", bulk("pinned"), command="sum"), True))
    script.tool("read", bulk("used"), path="used.py")
    script.tool("read", bulk("unused"), path="unused.py")
    later_work(script)
    script.tool("edit", path="used.py", edits=[{"oldText": "a", "newText": "b"}])
    text = sent_after(script)
    names = ("typed", "spec", "prose", "answer", "pinned", "used", "unused")
    assert [name for name in names if f"line 50 of {name} " not in text] == ["unused"]
    assert "aGk=" not in text


def test_a_superseded_read_goes_first_though_its_file_is_in_use():
    script = Script()
    script.user("Go.")
    script.tool("read", bulk("first", 400), path="a.py")
    script.tool("read", bulk("other", 400), path="b.py")
    later_work(script, 8)
    script.tool("read", bulk("second", 400), path="/work/elsewhere/a.py")
    text = sent_after(script, lambda now: pruning_that_pays(now, Prices(), cold=True))
    assert [f"line 50 of {name} " in text for name in ("first", "other", "second")] == [False, True, True]


@pytest.mark.parametrize(("api", "kept"), [("anthropic-messages", ["now"]), ("openai-responses", ["past", "now"])])
def test_thinking_goes_only_from_ended_turns_and_never_from_a_reasoning_item(api, kept):
    script = Script()
    for turn in ("past", "now"):
        script.user("Go.")
        script.tool("write", path=f"{turn}.py", content=bulk("body"))
        reply = script.entries[-2]["message"]
        reply["api"], reply["content"][0]["thoughtSignature"] = api, f"call-{turn}"
        reply["content"].insert(0, {"type": "thinking", "thinking": bulk(turn), "thinkingSignature": f"sig-{turn}"})
    later_work(script)
    text = sent_after(script)
    assert [turn for turn in ("past", "now") if f"sig-{turn}" in text] == kept
    assert [turn for turn in ("past", "now") if json.dumps(bulk(turn)) in text] == kept
    assert ("call-past" in text, "call-now" in text, "of body" in text) == (True, True, False)


def batches_in(steps, prices, window=1_000_000):
    script, batches = Script(), []
    script.user("Go.")
    for n in range(steps):
        script.tool("bash", bulk(n, 100), command=f"work {n}")
        for edit in pruning_that_pays(given(log_of(script), window=window), prices, cold=False):
            script.add(**edit)
            batches += [n] * (n not in batches)
    return batches, script


def test_a_warm_cache_is_given_up_in_batches_and_sooner_where_it_is_worth_less():
    usual, no_cache = batches_in(80, Prices())[0], batches_in(80, Prices(1, 1))[0]
    assert 2 <= len(usual) <= 4 < len(no_cache) < 25
    assert batches_in(80, Prices(cached=0.001))[0] == []


def test_it_is_not_given_up_just_before_a_compaction():
    script = Script()
    script.user(bulk("typed", 3500))
    later_work(script, 80)
    log = log_of(script)
    assert pruning_that_pays(given(log, window=1_000_000), Prices(), cold=False)
    assert not pruning_that_pays(given(log, window=80_000), Prices(), cold=False)
    assert not pruning_for_room(given(log, window=75_000))


def test_the_cache_is_cold_after_five_minutes_another_model_or_any_change():
    script = Script()
    target = script.turns(1)[0]

    def cold(seconds, model="standin/m"):
        return cache_is_cold(View(log_of(script).branch), START + seconds, model)

    assert [cold(299), cold(301), cold(0, "standin/other")] == [False, True, True]
    script.add("usage", kind="cache_warm", timestamp="2026-01-01T00:04:00.000Z")
    assert not cold(301)
    script.edit(target, "other words")
    assert cold(0)


def test_a_summary_is_made_from_the_originals():
    script, model = Script(), Scripted()
    script.user("Go.")
    script.tool("bash", bulk("original", 40), command="run")
    later_work(script)
    for edit in pruning_now(given(log_of(script)), cold=True):
        script.add(**edit)
    summary_of(script, model)
    assert ("line 20 of original" in model.queries[0].text, holds_a_stub(model.queries[0].text)) == (True, False)


def test_the_saving_grows_with_each_request_and_stops_at_a_compaction():
    script = Script()
    script.user("Go.")
    later_work(script, 12)
    before = given(log_of(script)).meter.total
    for edit in pruning_now(given(log_of(script)), cold=False):
        script.add(**edit)
    after = given(log_of(script)).meter.total
    script.turns(1)
    assert saving_of(View(log_of(script).branch)) == Saving(before - after, 2 * (before - after), after)
    script.compaction("none")
    script.turns(1)
    assert saving_of(View(log_of(script).branch)) == Saving(0, 2 * (before - after), after)
