"""Installed outside the checkout, it compacts a session."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.pi import Pi, pi_command
from tests.support.places import NODE, ROOT
from tests.support.sessions import Script

REPOSITORY = "https://localhost/team/pi-lsp"


@pytest.fixture(scope="module", params=["wheel", "git URL"])
def program(request, tmp_path_factory):
    """Set up before the private home, because pip's configuration lives in the real one."""
    folder = tmp_path_factory.mktemp("install")
    source = f"git+{ROOT.as_uri()}"
    if request.param == "wheel":
        subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, ROOT], check=True)
        (source,) = folder.glob("*.whl")
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    scripts = folder / "venv" / ("Scripts" if sys.platform == "win32" else "bin")
    subprocess.run([scripts / "pip", "install", "-q", source], check=True)
    return scripts / "pi-lsp"


@pytest.mark.timeout(900)
def test_it_compacts_a_session(program, project):
    script = Script()
    script.turns(200)
    path = script.save(project / "s.jsonl")
    result = json.loads(subprocess.check_output([program, "compact", path, "--json"], cwd=project))
    assert result["tokensAfter"] < result["tokensBefore"]


@pytest.mark.timeout(900)
def test_the_scripts_for_pi_and_the_catalogue_are_installed(program):
    (package,) = program.parents[1].glob("**/site-packages/pi_lsp")
    wanted = [*ROOT.glob("pi_lsp/pi_scripts/**/*.ts"), *ROOT.glob("pi_lsp/models/catalogue/snapshot.*")]
    assert len(wanted) > 3 and all((package / path.relative_to(ROOT / "pi_lsp")).is_file() for path in wanted)


@pytest.mark.timeout(900)
def test_one_line_installs_the_extension_in_pi(program, project, model):
    folder = subprocess.check_output([program, "pi-extension"], text=True).strip()
    assert Path(folder).is_relative_to(program.parents[1])
    assert "<user-history>" in summary_with(folder, program, project)


@pytest.mark.timeout(900)
def test_pi_installs_the_extension_from_the_repositorys_url(program, project, model, monkeypatch):
    # Git is told to find the made-up address on this disk.
    for name, value in {"COUNT": "1", "KEY_0": f"url.{ROOT.as_uri()}.insteadOf", "VALUE_0": REPOSITORY}.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    monkeypatch.setenv("npm_config_offline", "true")
    monkeypatch.delenv("PI_OFFLINE")
    assert "<user-history>" in summary_with(REPOSITORY, program, project)


def summary_with(package, program, project):
    path = os.pathsep.join([str(program.parent), str(NODE.parent), os.environ["PATH"]])
    subprocess.run(pi_command("install", package), cwd=project, env=os.environ | {"PATH": path}, check=True)
    script = Script(project)
    script.turns(200)
    with Pi(project, "--offline", "--session", script.save(project / "s.jsonl"), path=path) as pi:
        return pi.call("compact")["summary"]
