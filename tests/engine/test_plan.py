import pytest
from hypothesis import given
from hypothesis import strategies as st

from pi_lsp.engine.plan import Allowance, plan_compaction
from pi_lsp.session.kinds import EntryKind
from pi_lsp.settings.budgets import Budgets
from tests.support.planning import meter_of, we_read
from tests.support.sessions import Script, random_tree, usage


def tokens(count):
    return "abcd" * count


@pytest.fixture
def plan(tmp_path):
    return lambda script, keep, method="pi": we_read(script.save(tmp_path / "s.jsonl"), keep, method)["plan"]


def test_the_cut_is_the_nearest_valid_point_at_or_after_the_budget(plan):
    script = Script()
    script.user(tokens(100))
    script.tool("bash", tokens(100), command="x")
    reply = script.assistant(tokens(10))
    assert plan(script, 50)["firstKeptEntryId"] == reply
    assert plan(script, 50)["isSplitTurn"]
    assert plan(script, 5000) is None


def test_with_no_later_valid_point_the_cut_is_the_last_one(plan):
    script = Script()
    script.user("go")
    script.tool("bash", tokens(500), command="x")
    assert plan(script, 50)["firstKeptEntryId"] == "00000002"


def test_a_turn_that_fits_is_kept_whole_unless_matching_pi(plan):
    script = Script()
    script.turns(2)
    start = script.user(tokens(50))
    middle = script.assistant(tokens(150))
    script.user(tokens(100))
    script.assistant(tokens(100))
    assert (plan(script, 300)["firstKeptEntryId"], plan(script, 300)["isSplitTurn"]) == (middle, True)
    ours = plan(script, 300, "estimate")
    assert (ours["firstKeptEntryId"], ours["isSplitTurn"]) == (start, False)


def test_the_only_turn_is_split_rather_than_leaving_nothing_to_summarise(plan):
    script = Script()
    script.user(tokens(50))
    middle = script.assistant(tokens(150))
    script.user(tokens(200))
    assert plan(script, 300, "estimate")["firstKeptEntryId"] == middle


def test_unseen_entries_go_with_the_kept_side(plan):
    script = Script()
    script.turns(1)
    change = script.add("model_change", provider="p", modelId="m")
    script.user(tokens(100))
    assert (plan(script, 50)["firstKeptEntryId"], plan(script, 50)["isSplitTurn"]) == (change, False)


def test_the_cut_moves_past_an_input_that_only_a_failed_attempt_follows(plan):
    script = Script()
    script.turns(1)
    script.user(tokens(500))
    attempt = script.assistant("", stop="error")
    script.edit(attempt, None)
    assert plan(script, 50)["firstKeptEntryId"] == attempt


def test_what_was_kept_last_time_is_summarised_now_and_file_lists_accumulate(plan):
    script = Script()
    script.tool("read", path="summarised.py")
    kept = script.user("kept")
    script.tool("edit", path="a.py")
    script.compaction(kept, details={"readFiles": ["a.py", "z.py"], "modifiedFiles": []})
    assert plan(script, 1) is None
    script.add("branch_summary", fromId=kept, summary="s", details={"readFiles": [], "modifiedFiles": ["b.py"]})
    script.add("branch_summary", fromId=kept, summary="s", details={"readFiles": ["hook.py"]}, fromHook=True)
    script.tool("write", path="failed.py", failed=True)
    script.user(tokens(100))
    assert (plan(script, 50)["readFiles"], plan(script, 50)["modifiedFiles"]) == (["z.py"], ["a.py", "b.py"])


def test_size_is_the_last_good_usage_plus_what_follows_until_an_edit(plan):
    script = Script()
    first = script.user(tokens(10))
    script.assistant(tokens(10), billed=usage(900, 100))
    script.assistant(tokens(5), billed=usage(7000), stop="aborted")
    script.bash("secret", tokens(999), exclude=True)
    script.user([{"type": "text", "text": "🙂🙂🙂"}, {"type": "image", "data": "", "mimeType": "image/png"}])
    assert plan(script, 1)["tokensBefore"] == 1000 + 5 + 2 + 1200
    script.edit(first, tokens(3))
    assert plan(script, 1)["tokensBefore"] == 3 + 10 + 5 + 2 + 1200


def test_a_message_between_a_call_and_its_result_is_no_place_to_cut(plan):
    script = Script()
    script.turns(1)
    call = script.call("bash", command="x")
    slipped_in = script.bash("ls", tokens(60))
    script.result(call, "ok")
    assert plan(script, 50, "estimate")["firstKeptEntryId"] != slipped_in


@given(st.integers(0, 10_000), st.integers(0, 3000), st.sampled_from(["pi", "estimate"]), st.booleans())
def test_no_cut_parts_a_call_from_its_result(tmp_path, seed, keep, method, tight):
    meter = meter_of(random_tree(seed).save(tmp_path / "s.jsonl"), method)
    context, plan = meter.view, plan_compaction(meter, keep, Allowance(2000, 500), tight=tight)
    if plan:
        span, kept = plan.history + plan.prefix, plan.kept_in(context)
        assert span + kept == [at for at in context.kept if context.log.kinds[at] != EntryKind.SYSTEM]
        calls = {block.get("id") for message in context.messages(span) for block in message["content"]}
        assert not [message for message in context.messages(kept) if message.get("toolCallId", 0) in calls]


@pytest.mark.parametrize(
    ("given", "fitted"),
    [
        ((200_000, 16_384, 20_000), (16_384, 20_000)),
        ((1_000_000, 400_000, 20_000), (400_000, 20_000)),
        ((200_000, 195_000, 500), (195_000, 500)),
        ((32_768, 16_384, 20_000), (16_384, 4915)),
        ((8192, 16_384, 20_000), (2048, 1843)),
        ((8192, 16_384, 1000), (2048, 1000)),
    ],
)
def test_only_budgets_that_cannot_work_are_scaled(given, fitted):
    budgets = Budgets(*given).fitted()
    assert (budgets.reserve, budgets.keep) == fitted
