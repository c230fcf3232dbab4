import pytest

from pi_lsp.engine import sections as s
from tests.support.sessions import Script


def compact(local, script, **argument):
    script.user("padding " * 400)
    local.open(script)
    result = local.run("compact", **argument)
    assert result["summarizer"] == "builtin"
    return {heading: "\n".join(lines) for heading, lines in s.parse(s.prose_of(result["summary"])).items()}


def test_it_extracts_what_someone_needs_to_go_on(local):
    script = Script()
    script.user("Port the importer to streaming. Never touch the vendor folder.")
    script.tool("bash", "TypeError: x is None", command="make lint", failed=True)
    script.tool("edit", path="src/importer.py")
    script.tool("bash", "clean", command="make lint")
    script.tool("bash", "...\nKeyError: 'ts'\nCommand exited with code 1", command="pytest", failed=True)
    script.assistant(
        "Perfect! The importer streams now. I chose generators because the files exceed memory.\n\n"
        "Next steps:\n1. Mend the timestamp test"
    )
    found = compact(local, script)
    assert "Port the importer" in found[s.GOAL]
    assert found[s.CONSTRAINTS] == "- Never touch the vendor folder."
    assert "→ The importer streams now" in found[s.DONE]
    assert found[s.BLOCKED] == "- `pytest` failed: KeyError: 'ts'"
    assert found[s.DECISIONS] == "- **I chose generators**: because the files exceed memory."
    assert found[s.NEXT_STEPS].startswith("1. Mend the timestamp test")
    assert "`make lint`: ok" in found[s.CRITICAL]


def test_unfinished_work_is_not_called_done(local):
    script = Script()
    script.user("请把缓存模块改成异步的。必须保持接口不变。")
    script.tool("edit", path="cache.py")
    found = compact(local, script)
    assert "- [ ] 请把缓存模块改成异步的" in found[s.IN_PROGRESS]
    assert found[s.CONSTRAINTS] == "- 必须保持接口不变。"
    assert s.DONE not in found


def test_it_builds_on_a_models_summary_and_follows_instructions(local):
    script = Script()
    script.turns(1)
    script.compaction("none", "## Goal\nMigrate billing\n## Key Decisions\n- **Stripe**: cheaper\n## Notes\nport 8431")
    script.user("How are webhooks verified here?")
    script.assistant("Many things hold. The webhook signature uses a rotating secret.")
    found = compact(local, script, instructions="focus on the signature")
    assert found[s.GOAL].startswith("Migrate billing")
    assert "Stripe" in found[s.DECISIONS]
    assert "port 8431" in found[s.CRITICAL]
    assert "- The webhook signature uses a rotating secret." in found[s.CRITICAL]


@pytest.mark.parametrize("cwd", ["", "/app"])
def test_a_short_or_missing_folder_name_does_not_mangle_paths(local, cwd):
    script = Script(cwd)
    script.user("Run the tests of the application.")
    script.tool("bash", "1 passed", command="pytest src/app/test_a.py")
    assert "`pytest src/app/test_a.py`: ok" in compact(local, script)[s.CRITICAL]
