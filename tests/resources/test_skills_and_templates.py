"""tests/peers/test_pi_resources.py checks the places and the syntax against Pi itself."""

import sys

import pytest

from pi_lsp.errors import UsageError
from pi_lsp.resources import scanning
from pi_lsp.resources.templates import load_template
from tests.support.local import configure
from tests.support.resources import package, put, skill
from tests.support.standin import Say


def offered(local):
    return [item["label"] for item in local.run("complete", text="/")["items"] if item["kind"] != "command"]


def sent(local, model, text):
    local.run("prompt", text=text)
    return "\n".join(model.requests[-1].turns[-1].texts)


def test_a_skill_is_advertised_then_sent_in_pis_wrapper_and_shown_as_typed(local, model, agent_dir, project):
    path = skill(agent_dir / "skills" / "release", "Tag it. Never read @secret.txt.")
    skill(agent_dir / "skills" / "manual", disable_model_invocation="true")
    put(project / "secret.txt", "not attached")
    put(project / "notes.txt", "attached")
    assert sent(local, model, "/skill:release see @notes.txt") == (
        f'<skill name="release" location="{path}">\nReferences are relative to {path.parent}.\n\n'
        "Tag it. Never read @secret.txt.\n</skill>\n\nsee @notes.txt\n"
        '<file path="notes.txt">\nattached\n</file>'
    )
    system = model.requests[-1].system
    assert (f"- release: About release ({path})" in system, "Tag it" in system, "manual" in system) == (1, 0, 0)
    assert local.run("transcript")["items"][0]["text"] == "/skill:release see @notes.txt"
    assert "Do it well." in sent(local, model, "/skill:manual")
    assert "Skill descriptions" in [part["name"] for part in local.run("meter")["parts"]]


@pytest.mark.parametrize(
    ("body", "typed", "expanded"),
    [
        ("$2|$1|$3|$@|$ARGUMENTS", "a 'b c'", "b c|a||a b c|a b c"),
        ("${1:-x}|${2:-y}|${@:-z}", "", "x|y|z"),
        ("${@:2}|${@:2:1}|$0", "a b c", "b c|b|"),
        ("$1|$2|$3", 'doesn\'t "a \\"b\\"" "open', 'doesn\'t|a "b"|"open'),
        ("$1 $2", "$2 $@", "$2 $@"),
    ],
)
def test_a_template_is_filled_in(tmp_path, body, typed, expanded):
    assert (
        load_template(put(tmp_path / "t.md", f"\ufeff---\r\ndescription: x\r\n---\r\n{body}\r\n")).invoked(typed)
        == expanded
    )


def test_a_template_is_only_ever_text_and_an_edit_applies_at_once(local, model, agent_dir, project):
    for body in ("!touch ran", "/new", "Review $1"):
        put(agent_dir / "prompts" / "t.md", body)
        assert sent(local, model, "/t it") == body.replace("$1", "it")
    assert (list(project.iterdir()), len(local.run("listSessions")["sessions"])) == ([], 1)


def test_a_projects_own_wait_for_trust(local, model, project):
    skill(project / ".pi" / "skills" / "ours")
    skill(project / ".agents" / "skills" / "shared")
    skill(project / "team" / "listed")
    put(project / ".pi" / "prompts" / "fix.md", "Fix it.")
    package(project / "kit", "kit")
    configure(project / ".pi", skills=["../team"], packages=["../kit"])
    assert local.run("status")["awaitingTrust"] == ["skills", "packages", ".pi/skills", ".pi/prompts", ".agents/skills"]
    with pytest.raises(UsageError, match="until you trust it"):
        local.run("prompt", text="/skill:ours")
    local.run("prompt", text="Hello")
    assert (offered(local), "<skills>" in model.requests[-1].system) == ([], False)
    local.run("trust", trusted=True)
    assert offered(local) == ["/fix", "/kit", "/skill:listed", "/skill:ours", "/skill:shared", "/skill:kit"]
    local.run("trust", trusted=False)
    assert local.run("complete", text="/skill")["items"] == []


def test_installed_packages_and_their_filters(local, agent_dir):
    package(agent_dir / "npm" / "node_modules" / "@team" / "one", "one")
    package(agent_dir / "git" / "example.test" / "team" / "two", "two", {"prompts": ["prompts/*.md"]})
    package(agent_dir / "npm" / "node_modules" / "unlisted", "unlisted")
    configure(agent_dir, packages=[{"source": "npm:@team/one@1", "prompts": []}, "git:example.test/team/two@v1"])
    assert offered(local) == ["/two", "/skill:one"]
    configure(agent_dir, enableSkillCommands=False)
    assert offered(local) == ["/two"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_a_skills_files_are_read_without_asking_and_nothing_else_is(local, model, agent_dir, home):
    folder = skill(agent_dir / "skills" / "pdf").parent
    loose = skill(home / "notes", file="loose.md")
    configure(agent_dir, skills=[str(loose)])
    (folder / "link").symlink_to(put(home / "private", "text"))
    (folder.parent / "loop").symlink_to(folder.parent)
    free = [folder / "SKILL.md", put(folder / "references" / "a.md", "text"), loose]
    guarded = [put(folder / ".env", "text"), folder / "link", put(home / "notes" / "diary", "text")]
    calls = [("read", {"path": str(path)}) for path in free + guarded]
    model.respond = [Say(calls=[*calls, ("write", {"path": str(folder / "new"), "content": ""})]), "Done."]
    local.frontend.answer = "Deny"
    local.run("prompt", text="Go")
    assert ["denied" in turn.texts[0] for turn in model.requests[-1].turns[-7:]] == [False] * 3 + [True] * 4


def test_a_broken_file_costs_only_itself_and_is_named(local, agent_dir, home, monkeypatch):
    monkeypatch.setattr(scanning, "MAX_FOLDERS", 9)
    skills = agent_dir / "skills"
    skill(skills / "good")
    skill(skills / "colon", description="Use when: asked")
    skill(skills / "bare", description=None)
    skill(skills / "huge", "x" * 1_000_001)
    skill(skills / "deep", description="[" * 600)
    put(agent_dir / "prompts" / "binary.md", "\0")
    for number in range(10):
        (home / "wide" / str(number)).mkdir(parents=True)
    configure(agent_dir, skills=["~/wide"], packages=["npm:absent"])
    problems = "\n".join(local.run("doctor")["problems"])
    causes = (
        "not YAML at line 3",
        "no description",
        "larger than",
        "deep",
        "not UTF-8",
        "over 9 folders",
        "no package",
    )
    assert ([cause for cause in causes if cause not in problems], offered(local)) == ([], ["/skill:good"])
    with pytest.raises(UsageError, match="not YAML"):
        local.run("prompt", text="/skill:colon")
