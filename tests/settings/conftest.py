import json

import pytest

from pi_lsp.settings.store import SettingsStore


@pytest.fixture
def store(project):
    (project / ".pi").mkdir()
    return SettingsStore(project)


@pytest.fixture
def save():
    def save(path, content):
        content = json.dumps(content, indent=2) if isinstance(content, dict) else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)

    return save
