from pi_lsp.engine.recall import Recall
from pi_lsp.view.view import View
from tests.support.engine import log_of
from tests.support.planning import traits_of
from tests.support.sessions import Script


def search(script, query):
    script.compaction("none")
    return Recall(View(log_of(script).branch), traits_of).search(query)


def test_the_best_match_comes_first_though_it_is_older_and_lacks_a_word():
    script = Script()
    best = script.tool("bash", "noise\n" * 500 + "the retry limit is 7\n" + "noise\n" * 500, command="cat conf")
    for n in range(30):
        script.assistant(f"The limit of case {n}. " + "Filler. " * 200 + "We may retry.")
    hit = search(script, "retry limit configured")[0]
    assert (hit.entry_id, hit.heading) == (best, "result of bash cat conf, 2026-01-01 00:00 UTC")
    assert "noise\nthe retry limit is 7\nnoise" in hit.text
    assert len(hit.text) < 800


def test_thinking_and_earlier_summaries_are_searched():
    script = Script()
    thought = script.assistant([{"type": "thinking", "thinking": "The zebra lock is the cause."}])
    summary = script.compaction("none", "## Goal\nMend the zebra lock.")
    script.turns(1)
    assert {hit.entry_id for hit in search(script, "zebra lock")} == {thought, summary}


def test_a_path_finds_the_latest_content_of_that_file():
    script = Script()
    script.tool("read", "LIMIT = 1", path="src/conf.py")
    script.tool("write", path="/work/elsewhere/src/conf.py", content="LIMIT = 5\nDEBUG = False")
    script.tool("edit", path="src/conf.py", edits=[{"oldText": "5", "newText": "50"}])
    script.tool("read", "OTHER = 1", path="lib/conf.py")
    script.assistant("I changed src/conf.py.")
    assert search(script, "src/conf.py")[0].text == "LIMIT = 50\nDEBUG = False"
