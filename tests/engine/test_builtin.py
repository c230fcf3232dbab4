"""The built-in summariser quotes, and concludes nothing."""

import pytest

from pi_lsp.engine import sections as s
from tests.support.engine import summary_of
from tests.support.sessions import Script


def record(script, instructions=None):
    found = s.parse(s.prose_of(summary_of(script, instructions=instructions)))
    return {heading: "\n".join(lines) for heading, lines in found.items() if lines}


def test_it_records_requests_and_conclusions_in_order_and_gives_no_verdict():
    script = Script()
    ids = [script.user("Store sessions in Redis. Don't implement yet.")]
    script.tool("bash", "KeyError: 'ts'\nCommand exited with code 1", command="pytest", failed=True)
    ids.append(script.assistant("I chose Redis because it is fast. I can't drop the table for you."))
    ids.append(script.user("The README says 'you must run as root', which is dangerous. Use SQLite, and go ahead."))
    script.tool("edit", path="src/store.py")
    script.tool("bash", "4 passed", command="pytest")
    ids.append(script.assistant("Sessions are in SQLite now."))
    found = record(script)
    places = [found[s.PROGRESS].index(f"[{entry_id}]") for entry_id in ids]
    assert places == sorted(places)
    assert f"[{ids[-1]}] Assistant: Sessions are in SQLite now." in found[s.PROGRESS]
    assert not {s.DONE, s.BLOCKED, s.DECISIONS, s.IN_PROGRESS} & found.keys()
    assert not any(word in found[s.CONSTRAINTS] for word in ("implement", "root"))
    assert ("`pytest` printed: 4 passed" in found[s.CRITICAL], "KeyError" in found[s.CRITICAL]) == (True, False)


def test_a_failure_behind_a_pipe_is_quoted():
    script = Script()
    script.user("Run the tests, please.")
    script.tool("bash", "test_c ... no\n3 failed", command="sh tests.sh | tail -3")
    assert record(script)[s.CRITICAL].endswith("`sh tests.sh | tail -3` printed: test_c ... no | 3 failed")


@pytest.mark.parametrize(
    ("command", "in_background"),
    [("serve &", True), ('grep "Salt & pepper" a', False), ("echo 'nohup x' \\& y", False), ('serve "a b" &', True)],
)
def test_a_command_is_in_the_background_only_if_the_shell_was_told_so(command, in_background):
    script = Script()
    script.user("Run it, please.")
    script.tool("bash", "1\n2\n3\n4\n5", command=command)
    line = record(script)[s.CRITICAL]
    assert ("(in the background)" in line, line.endswith("printed: … 3 | 4 | 5")) == (in_background, True)


@pytest.mark.parametrize(("ending", "in_background"), [("", False), (" &", True)])
def test_a_long_quotation_is_read_to_its_end(ending, in_background):
    script = Script()
    script.user("Run it, please.")
    script.tool("bash", "ok", command=f'python -c "a & b; {"x = 1; " * 400}"{ending}')
    assert ("(in the background)" in record(script)[s.CRITICAL]) == in_background


def test_a_wrapped_sentence_is_not_cut_in_the_middle():
    script = Script()
    script.user("Here is what the job that syncs the accounts may do, as agreed on Monday: it must\nnot write. " * 3)
    script.assistant("Understood.")
    text = "\n".join(record(script).values())
    assert text.count("it must") == text.count("it must not write") > 0


def test_unfinished_work_is_in_progress():
    script = Script()
    script.user("请把缓存模块改成异步的。必须保持接口不变。")
    script.tool("edit", path="cache.py")
    assert "请把缓存模块改成异步的" in record(script)[s.IN_PROGRESS]


def test_a_models_notes_are_marked_as_older_and_instructions_are_followed():
    script = Script()
    script.turns(1)
    script.compaction("none", "## Goal\nMigrate billing\n## Key Decisions\n- **Stripe**: cheaper")
    script.user("How are webhooks verified here?")
    script.assistant("Many things hold. The webhook signature uses a rotating secret.")
    found = record(script, "focus on the signature")
    newer, _, older = found[s.CRITICAL].partition("**Older notes**")
    assert ("Stripe" in older, "Migrate billing" in older, s.DECISIONS in found) == (True, True, False)
    assert "The webhook signature uses a rotating secret." in newer


def test_a_second_compaction_keeps_the_first_record_while_there_is_room():
    script = Script()
    script.user("Why is the import slow?")
    script.tool("bash", "[main 1a2b3c4] Add an index", command="git commit -am x")
    script.assistant("The orders table had no index on customer_id.")
    first = record(script)
    for _ in range(3):
        script.turns(3)
        found = record(script)
    assert first[s.PROGRESS] in found[s.PROGRESS]
    assert "1a2b3c4 Add an index" in found[s.CRITICAL]


def test_in_a_crowded_record_the_newest_has_most_detail():
    script = Script()
    for n in range(60):
        script.user(f"Look into problem number {n}, please.")
        script.assistant(" ".join(f"Fact {k} of problem {n} is settled." for k in range(60)))
    text = record(script)[s.PROGRESS]
    assert 0 < text.count("of problem 5 ") < text.count("of problem 59 ") / 2


@pytest.mark.parametrize("cwd", ["", "/app"])
def test_a_short_or_missing_folder_name_does_not_mangle_paths(cwd):
    script = Script(cwd)
    script.user("Run the tests of the application.")
    script.tool("bash", "1 passed", command="pytest src/app/test_a.py")
    assert "`pytest src/app/test_a.py`" in record(script)[s.CRITICAL]
