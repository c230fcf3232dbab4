"""What a summary keeps of the user's own words, whatever the summariser forgets."""

import pytest

from tests.support.engine import Scripted, block_of, summary_of
from tests.support.sessions import Script

BAN, LIFTED = "Never edit migrations/.", "Go ahead and change the migrations now."
TASK = "(THE TASK IN PROGRESS when this summary was written)"


def words(script, **budgets):
    return block_of(summary_of(script, Scripted(), **budgets), "user-history")


@pytest.mark.parametrize("model", [Scripted, lambda: None])
def test_a_rule_is_never_kept_without_its_reversal(model):
    script, outcomes = Script(), []
    for n in range(300):
        script.user({0: BAN, 100: LIFTED}.get(n, f"Now have a look at what part {n} of the importer does."))
        script.assistant("I looked. " * 20)
        if n % 10 == 9:
            summary = summary_of(script, model(), window=16_000)
            outcomes += [(BAN in summary, LIFTED in summary)] * (n > 100)
    assert set(outcomes) == {(True, True), (False, True), (False, False)}


def test_the_model_is_shown_the_words_that_are_leaving_and_told_to_keep_what_holds():
    script = Script()
    script.user(BAN)
    script.turns(3)
    summary_of(script, Scripted(), window=12_000)
    script.turns(200, words=1)
    model = Scripted()
    assert BAN not in summary_of(script, model, window=12_000)
    assert all(part in model.queries[0].text for part in (BAN, "every instruction that still applies"))


def test_typed_words_outlast_pastes():
    script = Script()
    script.user("Commit messages go in the past tense.")
    for n in range(200):
        script.assistant("Fixed.")
        script.user(f'Traceback (most recent call last):\n  File "a{n}.py", line 3\nValueError: size {n} must be even')
    script.user("That is all for the importer.")
    script.assistant("Good.")
    found = words(script, window=16_000)
    assert all(part in found for part in ("past tense", "That is all for the importer."))


def test_an_aside_is_not_the_task():
    script, task = (
        Script(),
        "\n".join(f"{n}. Move module number {n} to the new layout, with its tests." for n in range(30)),
    )
    script.user(task)
    script.tool("bash", command="ls")
    script.user("fyi CI is slow today")
    script.tool("bash", command="ls")
    found = words(script)
    assert f"{TASK} {task}" in found
    assert "(said during that task) fyi CI is slow today" in found


def test_an_approved_plan_is_the_task_through_later_compactions():
    script, plan = (
        Script(),
        "I propose:\n" + "\n".join(f"{n}. Step {n} of the move." for n in range(1, 7)) + "\nShall I?",
    )
    script.user("How would you move the importer to streaming, in small and safe steps?")
    script.assistant(plan)
    script.user("ok")
    for _ in range(3):
        script.tool("bash", "out " * 500, command="ls")
        assert plan in block_of(summary_of(script, Scripted()), "working-set")


def test_a_short_answer_is_kept_with_its_question():
    script = Script()
    script.user("Set up the store.")
    script.assistant("It is ready. Should I drop the old table?")
    script.user("no")
    script.assistant("Left alone.")
    assert "(asked “Should I drop the old table?”) no" in words(script)


@pytest.mark.parametrize("tool", ["ask_user_question", "mcp__ide__AskQuestions", "questionnaire"])
def test_answers_through_a_question_tool_are_kept_with_their_questions(tool):
    script = Script()
    script.user("Set up the store.")
    script.tool(tool, "Postgres", questions=[{"question": "Which database?", "options": ["Postgres", "SQLite"]}])
    script.tool("ask_docs", "NOT THE USER", question="What is a store?", library="x")
    for _ in range(2):
        script.turns(2)
        found = words(script)
        assert f"(answer through the {tool} tool) Q: Which database?\nA: Postgres" in found
        assert "NOT THE USER" not in found


@pytest.mark.parametrize(
    ("wrapper", "name"),
    [
        ('<skill name="deploy" location="/s/SKILL.md">\nYou must always tag.\n</skill>', "/skill:deploy"),
        ('<file name="/p/notes.txt">\nYou must always tag.\n</file>', "/p/notes.txt"),
    ],
)
def test_an_attachment_is_named_and_is_not_the_users_words(wrapper, name):
    script = Script()
    entry_id = script.user(f"{wrapper}\n\nShip the billing service to staging.")
    script.assistant("Shipped.")
    summary = summary_of(script)
    for part in (summary.partition("## Constraints")[0], block_of(summary, "user-history")):
        assert ("Ship the billing service" in part, "always tag" in part, entry_id in part) == (True, False, True)
    assert name in block_of(summary, "user-history")


def test_an_image_is_named_with_its_entry():
    script = Script()
    image = {"type": "image", "data": "aGk=", "mimeType": "image/png"}
    entry_id = script.user([{"type": "text", "text": "Make it look like this."}, image])
    script.tool("bash", command="ls")
    assert f"[{entry_id}] {TASK} (attached: an image) Make it look like this." in words(script)
