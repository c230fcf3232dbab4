import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from pi_lsp.errors import SettingsError, UsageError
from pi_lsp.settings import trust
from pi_lsp.settings.store import SettingsStore

PROJECT = {
    "compaction": {"enabled": False},
    "shellPath": "./run",
    "sessionDir": "here",
    "languageServer": {"summarizer": "far/away", "approval": "allow"},
    "defaultProjectTrust": "always",
}


def test_only_budgets_and_switches_apply_before_trust(store, save):
    save(store.project_path, PROJECT)
    (store.project / ".pi" / "extensions").mkdir()
    for name in ("extensions/hook.py", "extensions/other.ts", "SYSTEM.md"):
        (store.project / ".pi" / name).touch()
    settings = store.current()
    assert (settings.compaction.enabled, settings.shell_path, store.trust_decision) == (False, None, None)
    waiting = [
        "shellPath",
        "sessionDir",
        "languageServer.summarizer",
        ".pi/SYSTEM.md",
        ".pi/extensions/hook.py",
    ]
    assert store.awaiting_trust() == waiting

    SettingsStore(store.project).set_trust(True)
    settings = store.current()
    assert (settings.shell_path, settings.language_server.summarizer) == ("./run", "far/away")
    assert (settings.language_server.approval, store.awaiting_trust()) == ("ask", [])
    assert "languageServer.approval is ignored in a project" in store.problems()[0]


def test_an_untrusted_project_can_block_images_but_not_unblock_them(store, save):
    for user in (False, True):
        save(store.global_path, {"images": {"blockImages": user}})
        save(store.project_path, {"images": {"blockImages": not user}})
        assert store.current().images.block_images
    store.set_trust(True)
    assert not store.current().images.block_images


def test_a_mistake_in_an_ignored_key_stops_nothing_until_trust(store, save):
    save(store.project_path, {"shellPath": 1})
    store.require_valid()
    store.set_trust(True)
    with pytest.raises(SettingsError, match="shellPath"):
        store.require_valid()


@pytest.mark.parametrize(
    ("parent", "own", "default", "expected"),
    [
        (True, None, "ask", True),
        (True, False, "always", False),
        (False, True, "never", True),
        (None, None, "always", True),
        (None, None, "never", False),
        (None, None, "ask", None),
    ],
)
def test_the_nearest_decision_wins(store, save, agent_dir, parent, own, default, expected):
    save(agent_dir / "trust.json", {str(store.project.parent): parent, str(store.project): own})
    save(store.global_path, {"defaultProjectTrust": default})
    assert store.trust_decision is expected


def test_restricted_mode_is_never_trusted(store, save):
    save(store.project_path, PROJECT)
    store.set_trust(True)
    restricted = SettingsStore(store.project, restricted=True)
    assert (restricted.trusted, restricted.current().shell_path) == (False, None)
    with pytest.raises(UsageError, match="Restricted Mode"):
        restricted.set_trust(True)


def test_a_damaged_file_trusts_nothing_and_is_not_rewritten(store, save, agent_dir):
    save(store.global_path, {"defaultProjectTrust": "always"})
    save(agent_dir / "trust.json", '{\n"/a": "false"}')
    assert not store.trusted
    assert "trust.json, line 2" in store.problems()[0]
    with pytest.raises(SettingsError, match="true, false or null"):
        store.set_trust(True)
    assert sorted(os.listdir(agent_dir)) == ["settings.json", "trust.json"]
    assert (agent_dir / "trust.json").read_text() == '{\n"/a": "false"}'


def test_a_held_lock_is_respected_and_a_stale_one_is_taken(store, agent_dir, monkeypatch):
    monkeypatch.setattr(trust, "LOCK_WAIT_SECONDS", 0.05)
    lock = agent_dir / "trust.json.lock"
    lock.mkdir()
    with pytest.raises(SettingsError, match="is locked"):
        store.set_trust(True)
    os.utime(lock, (1, 1))
    store.set_trust(True)
    assert store.trusted and not lock.exists()


def test_decisions_made_at_once_are_all_kept(project, agent_dir):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: SettingsStore(project / str(n)).set_trust(True), range(12)))
    assert len(json.loads((agent_dir / "trust.json").read_text())) == 12
