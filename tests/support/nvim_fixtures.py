"""Fixtures that the Neovim tests share."""

import json

import pytest

from tests.support.nvim import Neovim, save_session
from tests.support.sessions import Script
from tests.support.standin import StandIn

SUMMARY = "## Goal\nLook into every item.\n\n## Next Steps\n1. Carry on."


@pytest.fixture
def nvim(home, project):
    with Neovim(project) as nvim:
        yield nvim


@pytest.fixture
def standin(agent_dir):
    (agent_dir / "settings.json").write_text(json.dumps({"compaction": {"keepRecentTokens": 1000}}))
    with StandIn([SUMMARY], window=100_000) as standin:
        yield standin.install(agent_dir)


@pytest.fixture
def session(project):
    """Twelve turns, which ask about items 0, 4, 8 and so on to 44."""
    script = Script()
    script.turns(12)
    return save_session(script, project)
