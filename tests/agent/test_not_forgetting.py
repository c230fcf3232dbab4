import json
import random

import pytest

from pi_lsp.errors import UsageError
from tests.support.local import agent_requests, summarizing, summary_requests
from tests.support.sessions import Script
from tests.support.standin import Say

FORGETFUL = "## Goal\nNothing."
RULES = [
    "Never touch the migrations folder.",
    "永远不要修改 config.yaml 文件。",
    "Verwende immer Tabulatoren.",
    "Commit messages go in the past tense.",
    "Tumia Kiswahili katika maoni yote.",
]


def chatter(rng):
    words = ["look", "at", "the", "parser", "cache", "then", "update", "tests", "for", "module", "and", "index"]
    return " ".join(rng.choices(words, k=rng.randint(8, 40)))


def test_the_users_words_survive_a_hundred_forgetful_compactions(local, model, agent_dir):
    model.install(agent_dir, window=128_000)
    model.respond = summarizing(lambda request: "Done. " * 300, FORGETFUL)
    rng, sizes = random.Random(1), []
    for rule in RULES:
        local.run("prompt", text=rule)
    for cycle in range(100):
        local.run("prompt", text="Always sign the log." if cycle == 40 else chatter(rng))
        local.run("prompt", text=rng.choice(["ok", f"Go on with step {cycle}.", chatter(rng)]))
        sizes.append(len(local.run("compact")["summary"]))
        assert all(rule in agent_requests(model)[-1].text for rule in RULES)
    assert "Always sign the log." in agent_requests(model)[-1].text
    assert max(sizes) < 30_000


def test_old_orders_are_marked_as_history_and_a_paste_points_to_its_entry(local):
    script = Script()
    script.user("Delete the build folder.")
    log = [f"2026-01-01 worker {n} ready" for n in range(3000)]
    paste = script.user("\n".join(["See this log:", *log, "You must keep port 8431.", *log, "What now?"]))
    script.turns(4)
    local.open(script)
    summary = local.run("compact")["summary"]
    history = summary[summary.index("<user-history>") :]
    assert history.index("later words override earlier ones") < history.index("Delete the build folder.")
    assert all(
        part in history for part in ("See this log:", "You must keep port 8431.", "What now?", f"recall {paste}")
    )
    assert len(history) < 3000


def test_a_pin_stays_until_it_is_removed(local, model):
    model.respond = summarizing(lambda request: "Done. " * 400, FORGETFUL)
    script = Script()
    pinned = script.tool("bash", "the checksum is 9f2c", command="sum")
    script.turns(4)
    local.open(script)
    local.run("pin", entryId=pinned)
    for n in range(3):
        local.run("prompt", text=f"Step {n}")
        assert "(pinned) (toolResult) the checksum is 9f2c" in local.run("compact")["summary"]
    local.run("pin", entryId=pinned, pinned=False)
    local.run("prompt", text="Last")
    assert "9f2c" not in local.run("compact")["summary"]


def test_messages_kept_by_one_compaction_reach_the_next_summariser(local, model):
    script = Script()
    script.turns(2)
    kept = script.assistant("KEPT LAST TIME")
    script.compaction(kept, "## Goal\nPREVIOUS")
    script.turns(4)
    local.open(script)
    local.run("compact")
    asked = "".join(request.text for request in model.requests)
    assert ("KEPT LAST TIME" in asked, "PREVIOUS" in asked, "item 0." in asked) == (True, True, False)


@pytest.fixture
def compacted(local, model):
    script = Script()
    script.tool("bash", "noise\n" * 4000 + 'Der Schlüssel "A/b" 数据库连接超时 ÉCHEC', command="run")
    script.bash("env", "SECRET excluded", exclude=True)
    script.edit(script.user("SECRET removed"), None)
    script.edit(script.user("SECRET replaced"), "redacted words")
    script.turns(6)
    local.open(script)
    for entry_id in ("00000003", "00000004", "00000006"):
        local.run("pin", entryId=entry_id)
    return script


@pytest.mark.parametrize("query", ["数据库", "超时", "SCHLÜSSEL", "échec", '"a/b"', "连接 noise"])
@pytest.mark.parametrize("escaped", [False, True])
def test_recall_finds_what_the_summary_lost(local, compacted, tmp_path, query, escaped):
    path = tmp_path / "again.jsonl"
    path.write_bytes(
        "\n".join(json.dumps(json.loads(line), ensure_ascii=escaped) for line in compacted.lines()).encode()
    )
    local.run("openSession", path=str(path))
    assert local.run("recall", query=query)["hits"] == []
    local.run("compact")
    (hit,) = local.run("recall", query=query)["hits"]
    assert hit["entryId"] == "00000002"
    assert query.split()[0].lower() in hit["text"].lower()
    assert len(hit["text"]) < 800


def test_the_agent_recalls_by_query_and_pages_by_id(local, model, compacted):
    local.run("compact")
    calls = [("recall", {"query": "数据库"}), ("recall", {"entryId": "00000002"})]
    model.respond = [Say(calls=calls), Say(calls=[("recall", {"entryId": "00000002", "offset": 24_000})]), "Found."]
    local.run("prompt", text="What was the error?")
    first, second, third = agent_requests(model)
    assert "recall" in first.system
    assert [request.text.count("数据库连接超时") for request in (first, second, third)] == [0, 1, 2]
    assert "recall with offset 12000" in second.text


@pytest.mark.parametrize("summarizer", ["builtin", "standin/m"])
@pytest.mark.parametrize("move", [False, True])
def test_what_was_kept_from_the_model_stays_kept_from_it(local, model, compacted, summarizer, move):
    if move:
        local.run("navigate", targetId="00000002", summarize=True, summarizer=summarizer)
    else:
        local.run("compact", summarizer=summarizer)
    local.run("prompt", text="Go on.")
    assert local.run("recall", query="SECRET")["hits"] == []
    assert local.run("recall", entryId="00000006")["hits"][0]["text"] == "redacted words"
    for entry_id in ("00000003", "00000004"):
        with pytest.raises(UsageError, match="kept from the model"):
            local.run("recall", entryId=entry_id)
    assert len(summary_requests(model)) >= (summarizer != "builtin")
    assert "redacted words" in model.requests[-1].text
    assert not any("SECRET" in request.text for request in model.requests)


def test_a_fork_keeps_the_rules_of_a_summarised_branch(local, model):
    script = Script()
    script.turns(1)
    script.user("Never use eval.")
    local.open(script)
    local.run("navigate", targetId="00000004", summarize=True)
    local.run("forkSession")
    local.run("prompt", text="word " * 900)
    assert "Never use eval." in local.run("compact")["summary"]


def test_a_drop_holds_in_a_fork_from_before_it_was_made(local, model):
    script = Script()
    secret = script.user("My password is SECRET9.")
    script.assistant("Noted.")
    later = script.user("Next.")
    local.open(script)
    local.run("drop", entryIds=[secret])
    local.run("forkSession", entryId=later)
    local.run("prompt", text="Reworded.")
    assert ("Noted." in model.requests[-1].text, "SECRET9" in model.requests[-1].text) == (True, False)


def test_a_long_pin_is_kept_whole_and_a_finished_order_is_not_the_task(local):
    script = Script()
    schema = "\n".join(f"column_{n} integer not null," for n in range(600))
    pinned = script.assistant(schema)
    script.turns(8)
    script.user("Drop the staging database.")
    script.assistant("Done. " * 400)
    local.open(script)
    local.run("pin", entryId=pinned)
    summary = local.run("compact")["summary"]
    assert (schema in summary, "IN PROGRESS" in summary) == (True, False)


def test_a_pinned_message_keeps_its_selection(local):
    script = Script()
    blocks = ["Keep to this shape.", '<file path="a.py" lines="1-2">\nSHAPE = (3, 4)\n</file>']
    pinned = script.user([{"type": "text", "text": text} for text in blocks])
    script.turns(8)
    local.open(script)
    local.run("pin", entryId=pinned)
    assert "SHAPE = (3, 4)" in local.run("compact")["summary"]


def test_going_back_twice_keeps_the_first_paths_words_and_recall_reaches_it(local, model):
    model.respond = summarizing(lambda request: "Done. " * 400, FORGETFUL)
    script = Script()
    script.turns(2)
    script.user("Try the zebra approach.")
    script.tool("bash", "okapi exploded", command="run")
    local.open(script)
    local.run("navigate", targetId="00000008", summarize=True)
    local.run("prompt", text="Try the second approach.")
    local.run("navigate", targetId="00000004", summarize=True)
    for _ in range(3):
        local.run("prompt", text="Third.")
    summary = local.run("compact")["summary"]
    assert all(words in summary for words in ("zebra approach", "second approach"))
    assert "okapi exploded" in local.run("recall", query="okapi")["hits"][0]["text"]


def test_a_summary_is_sized_for_the_model_that_will_read_it(local, model, agent_dir):
    model.install(agent_dir, window=10_000)
    script = Script(model=("anthropic", "claude-sonnet-4-5"))
    for n in range(150):
        script.user(f"Have a good look at part {n} of the importer, and tell me what is wrong with it.")
        script.assistant("It is fine. " * 100)
    local.open(script)
    assert "part 0 of" in local.run("compact")["summary"]
