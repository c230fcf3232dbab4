"""What is carried across the cut word for word."""

from tests.support.engine import Scripted, block_of, summary_of
from tests.support.sessions import Script


def carried(script, **budgets):
    return block_of(summary_of(script, Scripted(), **budgets), "working-set")


def test_the_spec_the_skill_the_todo_list_and_the_last_failure_survive_compactions():
    script = Script()
    skill = script.user(
        '<skill name="tdd" location="/s/SKILL.md">\nWrite the test first.\n</skill>\n\nimplement SPEC.md'
    )
    spec = script.tool("read", "Ids have 12 digits.", path="/work/elsewhere/SPEC.md")
    script.tool("edit", path="SPEC.md", edits=[{"oldText": "12", "newText": "16"}])
    script.tool("read", "UNRELATED", path="other.md")
    script.tool("read", "Ids\n\n(1 more line)", path="SPEC.md", limit=1)
    todo = script.tool("todo", todos=[{"content": "lexer", "status": "done"}, {"content": "parser", "status": "open"}])
    failure = script.tool("bash", "FAILED test_ids\n1 failed", command="pytest -q", failed=True)
    for _ in range(3):
        found = carried(script)
        assert f"tdd [{skill}]:\nWrite the test first." in found
        assert f"The file SPEC.md [{spec}]:\nIds have 16 digits." in found
        assert f"[{todo}]:\n- [done] lexer\n- [open] parser" in found
        assert f"`pytest -q` [{failure}]:\nFAILED test_ids" in found
        assert "UNRELATED" not in found
        script.tool("bash", "out " * 500, command="ls")
    script.tool("bash", "1 passed", command="pytest -q")
    assert "FAILED" not in carried(script)


def test_a_file_is_carried_only_if_its_whole_name_was_given():
    script = Script()
    script.user("Go on with data.py, the Makefile and bin/run. 再看看b.py吧")
    for path in ("lint/go", "a.py", "data.py", "Makefile", "bin/run", "b.py"):
        script.tool("read", "Its text.", path=path)
    titles = [line.split()[2] for line in carried(script).split("\n") if line.startswith("The file ")]
    assert sorted(titles) == ["Makefile", "b.py", "bin/run", "data.py"]


def test_it_keeps_to_a_budget_and_says_where_the_rest_is():
    script = Script()
    body = "\n".join(f"Step {n} of the procedure." for n in range(5000))
    skill = script.user(f'<skill name="long" location="/s/SKILL.md">\n{body}\n</skill>\n\nDo the thing.')
    script.tool("bash", command="ls")
    found = carried(script, window=16_000)
    assert f"[{skill}]:\nStep 0" in found
    assert len(found) < 4000


def test_the_list_of_files_read_is_short_and_relative():
    script = Script()
    script.user("Look around.")
    for n in range(40):
        script.tool("read", path=f"/work/elsewhere/src/m{n}.py")
    listed = block_of(summary_of(script), "read-files").split("\n")
    assert listed == [*(f"src/m{n}.py" for n in range(35, 40)), "(35 older files not listed)", ""]
    assert len(script.entries[-1]["details"]["readFiles"]) == 40


def test_a_skill_that_a_tool_loaded_is_carried():
    script = Script()
    script.user("Release it.")
    script.tool("load_skill", "Tag before you push.", name="release")
    assert "Tag before you push." in carried(script)
