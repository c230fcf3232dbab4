"""Installed outside the checkout, it compacts a session."""

import json
import subprocess
import sys

import pytest

from tests.support.places import ROOT
from tests.support.sessions import Script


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
