import json
import os

import pytest

from tests.support.cli import cli, started
from tests.support.local import configure
from tests.support.sessions import Script, stored

HOSTILE = "clear \x1b[2J title \x1b]0;owned\x07 \x9b31m [bold]markup[/] end"


@pytest.fixture
def path(project, tmp_path):
    configure(project / ".pi", compaction={"keepRecentTokens": 400})
    script = Script(cwd=project)
    script.user(HOSTILE)
    script.turns(6)
    return script.save(tmp_path / "s.jsonl")


def test_compact_just_works_with_the_settings_of_the_sessions_own_project(path, home):
    before = path.read_bytes()
    assert json.loads(cli("compact", path, "--dry-run", "--json", cwd=home).stdout)["keptTokens"] < 1000
    assert path.read_bytes() == before
    done = cli("compact", path, "--instructions", "the parser", cwd=home)
    assert f"Before: {stored(path)[-1]['tokensBefore']:,} tokens" in done.stdout
    assert "Summarising" in done.stderr
    assert json.loads(cli("recall", path, "item", "5.", "--json", cwd=home).stdout)["hits"][0]["entryId"] == "00000006"
    assert "Item 1 is in order." in cli("recall", path, "00000005", cwd=home).stdout
    assert "Undid" in cli("undo", path, cwd=home).stdout


def test_escape_sequences_never_reach_the_terminal(path, project):
    folder = {"PI_CODING_AGENT_SESSION_DIR": str(path.parent)}
    for arguments in (["tree", path], ["sessions"], ["demo", path], ["compact", path], ["recall", path, "markup"]):
        done = cli(*arguments, cwd=project, **folder)
        assert "[bold]markup[/]" in done.stdout
        assert not set(done.stdout + done.stderr) & set("\x1b\x07\x9b")


def test_a_terminal_that_is_not_utf8_still_gets_the_tree(path, project):
    done = cli("tree", path, cwd=project, PYTHONIOENCODING="ascii")
    assert (done.returncode, "Item 21 is in order." in done.stdout) == (0, True)


def test_bad_input_names_its_cause_and_changes_nothing(path, project):
    before = path.read_bytes()
    (project / "notes.md").write_text("# Notes")
    failures = {"does not exist": cli("compact", "none", cwd=project), "not a Pi": cli("tree", "notes.md", cwd=project)}
    failures["There is no session"] = cli("compact", cwd=project)
    failures["Give a QUERY"] = cli("recall", path, cwd=project)
    configure(project / ".pi", compaction={"keepRecentTokens": "lots"})
    failures["keepRecentTokens"] = cli("compact", path, cwd=project)
    for cause, done in failures.items():
        assert (done.returncode > 0, cause in done.stderr, "Traceback" in done.stderr) == (True, True, False)
    assert path.read_bytes() == before


def test_the_demo_needs_nothing_and_uses_no_model(project, model, path):
    before = path.read_bytes()
    assert "Compacted" in (sample := cli("demo", cwd=project).stdout)
    assert "Branch summary" in sample
    assert cli("demo", path, cwd=project).returncode == 0
    assert (model.requests, path.read_bytes()) == ([], before)


def test_doctor_names_credentials_and_never_shows_them(project, model, agent_dir):
    (agent_dir / "auth.json").write_text(json.dumps({"openai": {"type": "api_key", "key": "sk-stored-secret"}}))
    report = cli("doctor", cwd=project, ANTHROPIC_API_KEY="sk-env-secret").stdout
    assert all(word in report for word in ("ANTHROPIC_API_KEY", "auth.json", "standin/m: ready", "not trusted"))
    assert not any(secret in report for secret in ("-secret", "standin-key"))


def test_a_strangers_session_cannot_borrow_a_trusted_project(project, model, agent_dir, tmp_path):
    (agent_dir / "settings.json").unlink()
    configure(project / ".pi", languageServer={"summarizer": "standin/m"}, compaction={"keepRecentTokens": 400})
    assert "is trusted" in cli("trust", cwd=project).stdout
    (tmp_path / "clone" / ".git").mkdir(parents=True)
    script = Script(cwd=project)
    script.turns(6)
    done = cli("compact", script.save(tmp_path / "clone" / "s.jsonl"), "--json", cwd=project)
    assert (json.loads(done.stdout)["summarizer"], model.requests) == ("builtin", [])


def test_doctor_finds_a_broken_hook_and_a_misspelt_model(project, model, agent_dir):
    (agent_dir / "extensions").mkdir()
    (agent_dir / "extensions" / "broken.py").write_text("def register(:")
    configure(agent_dir, defaultModel="typo")
    done = cli("doctor", cwd=project)
    assert (done.returncode, "broken.py cannot be loaded" in done.stdout, "list typo" in done.stdout) == (1, True, True)


def test_a_file_from_elsewhere_does_not_choose_its_model(path, home, agent_dir, model):
    (agent_dir / "settings.json").unlink()

    def summarizer(**env):
        return json.loads(cli("compact", path, "--dry-run", "--json", cwd=home, **env).stdout)["summarizer"]

    assert summarizer() == "builtin"
    assert summarizer(PI_CODING_AGENT_SESSION_DIR=str(path.parent)) == "standin/m"
    cli("trust", cwd=path.parent)
    assert summarizer() == "standin/m"


def test_with_no_session_named_a_verb_takes_the_folders_latest(path, project):
    def run(*arguments):
        return cli(*arguments, cwd=project, PI_CODING_AGENT_SESSION_DIR=str(path.parent)).stdout

    (project / "item").write_text("A file that a query happens to name.")
    assert "Item 21 is in order." in run("tree")
    assert "Compacted" in run("compact")
    assert json.loads(run("recall", "item", "5.", "--json"))["hits"][0]["entryId"] == "00000006"
    assert "Item 1 is in order." in run("recall", "00000005")
    assert "Undid" in run("undo")


@pytest.mark.parametrize("closed", [["stdout"], ["stdout", "stderr"]])
def test_a_reader_that_has_gone_ends_nothing_and_hears_nothing(path, project, closed):
    reading, writing = os.pipe()
    os.close(reading)
    for arguments in (["compact", path], ["tree", path], ["tree", path, "--json"], ["--help"]):
        with started(*arguments, cwd=project, **dict.fromkeys(closed, writing)) as process:
            complaints = process.communicate()[1] or ""
        assert (process.returncode, "Error" in complaints) == (0, False), complaints
    os.close(writing)
    assert stored(path)[-1]["type"] == "compaction"
