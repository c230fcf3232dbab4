"""Pi and pi-lsp honour each other's trust decisions, and agree on which keys are settings."""

import json
import os
import subprocess

import pytest

from pi_lsp.settings.store import SettingsStore
from pi_lsp.settings.validation import check
from tests.support.places import NODE, PI_PACKAGE, RIGS, path_with_rigs


def pi_applies_project_settings(project):
    (project / ".pi").mkdir(exist_ok=True)
    (project / ".pi" / "settings.json").write_text('{"steeringMode": "all"}')
    command = [RIGS / "pi" / "node_modules" / ".bin" / "pi", "--mode", "rpc", "--no-session"]
    env = os.environ | {"PATH": path_with_rigs()}
    with subprocess.Popen(command, cwd=project, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as pi:
        pi.stdin.write(b'{"type": "get_state"}\n')
        pi.stdin.flush()
        reply = next(line for line in map(json.loads, pi.stdout) if line.get("command") == "get_state")
        pi.kill()
    return reply["data"]["steeringMode"] == "all"


def test_pi_honours_our_decisions(project):
    SettingsStore(project.parent).set_trust(True)
    assert pi_applies_project_settings(project)
    SettingsStore(project).set_trust(False)
    assert not pi_applies_project_settings(project)


@pytest.mark.parametrize("decision", [True, False])
def test_we_honour_pis_decisions(project, agent_dir, decision):
    link = project.with_name("link")
    link.symlink_to(project)
    SettingsStore(project.parent).set_trust(not decision)
    script = (
        f"import {{ ProjectTrustStore }} from {json.dumps((PI_PACKAGE / 'dist' / 'index.js').as_uri())};"
        f"new ProjectTrustStore({json.dumps(str(agent_dir))}).set(...{json.dumps([str(link), decision])});"
    )
    subprocess.run([NODE, "--input-type=module", "-e", script], check=True)
    assert SettingsStore(link).trust_decision is decision
    assert SettingsStore(project.parent).trust_decision is not decision


def test_no_key_of_pis_is_taken_for_a_slip():
    def paths(schema, path):
        for key, child in schema.get("properties", {}).items():
            yield (*path, key)
            yield from paths(child, (*path, key))

    keys = list(paths(json.loads((PI_PACKAGE / "schemas" / "settings.schema.json").read_bytes()), ()))
    assert ("images", "autoResize") in keys
    assert [problem for key in keys if (problem := check(key, None)) and not problem.is_error] == []
