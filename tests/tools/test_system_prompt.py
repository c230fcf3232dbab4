import re
import sys

import pytest

from pi_lsp.agent.system_prompt import system_prompt
from pi_lsp.session.messages import compact_json


def marks(store):
    return re.findall(r"mark-(\w+)", system_prompt(store))


def test_prompt_and_tools_leave_room_in_a_small_window(store, agent):
    prompt = system_prompt(store)
    assert "recall" in prompt and str(store.project) in prompt
    assert len(prompt + compact_json(agent.toolbox.specs)) < 3300


def test_one_context_file_a_folder_with_the_nearest_last(store, project, agent_dir):
    (agent_dir / "CLAUDE.md").write_text("mark-user")
    (project.parent / "AGENTS.override.md").write_text("mark-parent")
    (project.parent / "AGENTS.md").write_text("mark-overridden")
    (project / "AGENTS.md").write_text("mark-project", encoding="utf-8-sig")
    (project / "CLAUDE.md").write_text("mark-second")
    assert marks(store) == ["user", "parent", "project"]


def test_a_projects_system_files_replace_the_users_once_trusted(store, project, agent_dir):
    (project / ".pi").mkdir()
    for folder, owner in ((agent_dir, "user"), (project / ".pi", "project")):
        (folder / "SYSTEM.md").write_text(f"mark-{owner}")
        (folder / "APPEND_SYSTEM.md").write_text(f"mark-{owner}_more")
    assert marks(store) == ["user", "user_more"]
    store.set_trust(True)
    assert marks(store) == ["project", "project_more"]
    assert "coding agent" not in system_prompt(store)


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
@pytest.mark.parametrize(("target", "followed"), [("../secret.md", False), (".env", False), ("RULES.md", True)])
def test_an_untrusted_link_stays_in_the_project(store, project, target, followed):
    (project / target).write_text("mark-linked")
    (project / "AGENTS.md").symlink_to(target)
    assert marks(store) == ["linked"] * followed
    store.set_trust(True)
    assert marks(store) == ["linked"]


def test_a_huge_file_is_cut_short(store, project):
    (project / "AGENTS.md").write_text("rule\n" * 1_000_000)
    assert len(system_prompt(store)) < 42_000 and "Cut short" in system_prompt(store)
