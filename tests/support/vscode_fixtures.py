"""Fixtures and helpers that the VS Code tests share."""

import re
from functools import partial

import pytest

from pi_lsp.session.folders import session_folder
from tests.support.local import configure
from tests.support.sessions import Script
from tests.support.vscode import chromium, install_extension, vscode


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    extensions = install_extension(tmp_path_factory.mktemp("vscode"))
    with chromium() as browser:
        yield browser, extensions


@pytest.fixture
def start(installed, home, agent_dir, model):
    configure(agent_dir, compaction={"keepRecentTokens": 400}, retry={"enabled": False})
    return partial(vscode, *installed, home)


def save(script, project, name="one"):
    script.header["cwd"] = str(project)
    return script.save(session_folder(project, None) / f"{name}.jsonl")


def session_of(turns, project, name="one"):
    script = Script()
    script.turns(turns)
    return save(script, project, name)


def has_class(name):
    return re.compile(rf"\b{name}\b")
