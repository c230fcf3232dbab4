"""Real Helix under tmux, with nothing but the configuration that we ship."""

import shutil

import pytest

from pi_lsp.session.folders import session_folder
from tests.support.places import ROOT
from tests.support.sessions import Script, stored
from tests.support.tmux import Tmux, needs_tmux

pytestmark = needs_tmux


@pytest.fixture
def helix(home, project):
    shutil.copytree(ROOT / "editors" / "helix", home / ".config" / "helix")
    (project / ".pi").mkdir()
    (project / ".pi" / "settings.json").write_text('{"compaction": {"keepRecentTokens": 1000, "enabld": true}}')
    with Tmux(["hx", ".pi/settings.json"], project, 200, 50) as terminal:
        yield terminal


def test_settings_compaction_and_the_tree(helix, project):
    script = Script(project)
    script.turns(12)
    session = script.save(session_folder(project, None) / "session.jsonl")
    helix.press("x", until="● 1")
    helix.press("Space", "d", until='Did you mean "enabled"?')
    helix.press("Enter", until="NOR")

    helix.press(":lsp-workspace-command", "Enter", until="pi-lsp.status")
    helix.press("tree", until="> pi-lsp.tree")
    helix.press("Enter", until="Switch to the buffer tree.md.")
    helix.press(":buffer-next", "Enter", until="● you: Please look into item 0.")
    helix.press(":lsp-workspace-command pi-lsp.compact", "Enter", until="○ you: Please look into item 0.")

    helix.press("/item 4\\.", "Enter", "A", " good", until="`00000005` good")
    helix.press("Escape", until="NOR")
    helix.press("Space", "a", until="Label it “good”")
    helix.press("Down", "Down", "Down", "Enter", until="[good] Please look into item 4.")

    helix.press("/item 40", "Enter", "Space", "a", until="summarise the branch left")
    helix.press("Down", "Down", "Enter", until="▶ ≡ Branch summary")
    assert [entry["type"] for entry in stored(session)[-3:]] == ["compaction", "label", "branch_summary"]
