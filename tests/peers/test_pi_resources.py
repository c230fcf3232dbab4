"""The same files give the same skills and templates here as in installed Pi, and the same text for the model."""

import re

import pytest

from tests.support.local import Local, configure
from tests.support.pi import Pi
from tests.support.resources import package, put, skill

SYNTAX = (
    "1=[$1] 2=[$2] 10=[$10] 0=[$0] all=[$@] args=[$ARGUMENTS] d=[${1:-one}] e=[${3:-two $1}] f=[${@:-none}] "
    "g=[${ARGUMENTS:-none}] from=[${@:2}] some=[${@:2:1}] zero=[${@:0}] nil=[${@:1:0}] odd=[${1} $x $$1 \\$1 ${2:-}]"
)
ARGUMENTS = [
    "",
    " a b c",
    "   a \t b\nc  ",
    "\na b",
    " \"API compatibility\" 'x y' z",
    " doesn't \"open b",
    r' "the \"fast\" path" "a\b" c\ d',
    ' "" b',
    ' "a b"c d',
    ' a"b c" d',
    " $2 $@ \\1",
    " 'it's here' now",
    ' "a" "b\\" c',
    ' "a""b c" d',
    " a b c d e f g h i j k",
    " 日本語　です",
]


def in_folders(home, agent_dir, project):
    skills, prompts = agent_dir / "skills", agent_dir / "prompts"
    skill(skills / "plain", "# Plain\n\nUse $1 and `scripts/x.sh`.\n\n---\n\nMore.")
    skill(skills / "plain" / "inner")
    skill(skills / "group" / "deep" / "nested")
    skill(skills / "folder", name="renamed")
    skill(skills / "unnamed", name=None)
    skill(skills / "undescribed", description=None)
    skill(skills / "Bad_Name")
    skill(skills / "manual", disable_model_invocation="true")
    skill(skills / "yes-is-text", disable_model_invocation="yes")
    skill(skills / "folded", description=">\n  Two lines\n  & <marks>")
    skill(skills / "colon", description="Use when: asked")
    skill(skills / "broken", description="[unclosed")
    skill(skills / "no", description="no")
    skill(skills / "long", description="word " * 300)
    skill(skills / ".hidden" / "dotted")
    skill(skills / "node_modules" / "vendored")
    skill(skills / "ignored")
    put(skills / ".gitignore", "ignored/\n")
    skill(skills, file="loose.md", name="loose")
    skill(skills, file="nameless.md", name=None)
    skill(skills / "group", file="deeper.md", name="deeper")
    put(skills / "README.md", "No front matter.")
    put(skills / "crlf" / "SKILL.md", "\ufeff---\r\nname: crlf\r\ndescription: Saved so\r\n---\r\n\r\nOne\r\nTwo\r\n")
    (skills / "linked").symlink_to(skill(home / "dotfiles" / "linked").parent)
    skill(home / ".agents" / "skills" / "shared")
    skill(home / ".agents" / "skills" / "plain", "Shadowed.")
    skill(home / ".agents" / "skills", file="loose.md", name="agents-loose")
    skill(home / ".agents" / "skills" / "group", file="deeper.md", name="agents-deeper")
    put(prompts / "syntax.md", f'---\ndescription: Every form\nargument-hint: "[words]"\n---\n\n{SYNTAX}\n\n')
    put(prompts / "bare.md", "\n  A first line that goes on for rather more than sixty characters in all.\nSecond.\n")
    put(prompts / "crlf.md", "\ufeff---\r\ndescription: Saved so\r\n---\r\nOne $1\r\nTwo\r\n")
    put(prompts / "hinted.md", "---\nargument-hint: [focus]\n---\nHinted $1")
    put(prompts / "bad.md", "---\ndescription: [unclosed\n---\nBody")
    put(prompts / "open.md", "---\nNever closed")
    put(prompts / "sub" / "below.md", "Not loaded.")
    put(prompts / ".dot.md", "Hidden.")
    put(prompts / "notes.txt", "Not Markdown.")
    (project.parent / ".git").mkdir()
    skill(project.parent / ".agents" / "skills" / "above")
    for folder in (skills, project / ".pi" / "skills", project / ".agents" / "skills"):
        skill(folder / "both", f"From {folder}.")
    for folder in (skills, project / ".agents" / "skills", project.parent / ".agents" / "skills"):
        skill(folder / "nearest", f"From {folder}.")
    for folder in (prompts, project / ".pi" / "prompts"):
        put(folder / "both.md", f"From {folder}.")


def in_settings(home, agent_dir, project):
    for name in ("one", "two", "old-a", "old-b", "twice"):
        skill(home / "extra" / name)
        put(home / "extra-prompts" / "sub" / f"{name}.md", name)
    for name in ("off", "on", "twice", "globbed", "off-here"):
        skill(agent_dir / "skills" / name, "In the usual place.")
        put(agent_dir / "prompts" / f"{name}.md", "In the usual place.")
    skill(agent_dir / "single", file="it.md")
    skill(agent_dir / "starred" / "star")
    skill(project / "team" / "ours")
    skill(project / "team" / "on", "The project's.")
    skill(home / ".agents" / "skills" / "shared-off")
    skills = ["~/extra", "single/it.md", "missing", "!old-*", f"+{home}/extra/old-b", "-skills/off"]
    skills += ["!skills/glob*/**", "-skills/shared-off/SKILL.md"]
    configure(agent_dir, skills=skills, prompts=["~/extra-prompts", "!old-*.md", "-prompts/off.md", "!globbed"])
    configure(project / ".pi", skills=["../team", f"-{agent_dir}/skills/off-here/SKILL.md"])


def in_packages(home, agent_dir, project):
    npm, git = agent_dir / "npm" / "node_modules", agent_dir / "git"
    package(npm / "@scope" / "scoped", "scoped")
    package(npm / "unlisted", "unlisted")
    package(git / "example.test" / "team" / "cloned", "cloned")
    package(git / "example.test" / "team" / "by-url", "by-url")
    package(git / "example.test" / "team" / "by-ssh", "by-ssh")
    package(home / "local", "local")
    put(home / "local" / "prompts" / "sub" / "local-below.md", "Below.")
    put(agent_dir / "prompts" / "local.md", "The user's own.")
    package(
        npm / "declared", "declared", {"skills": ["./more", "!more/left-out"], "prompts": ["./texts/*.md", "!b.md"]}
    )
    for name in ("taken", "left-out"):
        skill(npm / "declared" / "more" / name)
    for name in ("a", "b"):
        put(npm / "declared" / "texts" / f"{name}.md", name)
    package(npm / "partial", "partial", {"skills": ["skills"]})
    package(npm / "partial-object", "partial-object", {"skills": ["skills"]})
    for name in ("filtered", "replaced", "delta", "inert"):
        package(npm / name, name)
        for suffix in "xyz":
            skill(npm / name / "skills" / f"{name}-{suffix}")
    package(project / ".pi" / "npm" / "node_modules" / "replaced", "replacement")
    packages = [
        "npm:@scope/scoped@1.0.0",
        "git:example.test/team/cloned@v1",
        "https://example.test/team/by-url.git",
        "git:git@example.test:team/by-ssh",
        "../../local",
        "npm:declared",
        "npm:partial",
        {"source": "npm:partial-object", "themes": []},
        {"source": "npm:filtered", "prompts": [], "skills": ["filtered-*", "!*-[xy]", "+skills/filtered-y"]},
        "npm:replaced",
        {"source": "npm:delta", "skills": ["!delta-y", "!delta-z"]},
        {"source": "npm:inert", "autoload": False, "skills": ["+skills/inert-x"]},
    ]
    configure(agent_dir, packages=packages)
    delta = {"source": "npm:delta", "autoload": False, "skills": ["-skills/delta-x", "+skills/delta-y"]}
    configure(project / ".pi", packages=["npm:replaced", delta])


def in_filtered_settings(home, agent_dir, project):
    """A glob among the paths narrows them, and names nothing by itself."""
    in_settings(home, agent_dir, project)
    configure(agent_dir, skills=["~/extra", "starred/*", "t*"], prompts=["~/extra-prompts", "o*.md"])
    off = f"{agent_dir}/skills/off/SKILL.md"
    configure(project / ".pi", skills=[off, f"-{off}"])


def listed(system_prompt, pattern):
    return re.findall(pattern, system_prompt, re.MULTILINE)


@pytest.mark.parametrize("lay_out", [in_folders, in_settings, in_filtered_settings, in_packages])
def test_the_same_ones_load_and_expand_alike(home, agent_dir, project, model, lay_out):
    lay_out(home, agent_dir, project)
    with Pi(project) as pi:
        commands = [one for one in pi.call("get_commands")["commands"] if one["source"] != "extension"]
        prompts = [f"/{one['name']}{rest}" for one in commands for rest in ("", "  go \n on ")]
        prompts += [f"/syntax{arguments}" for arguments in ARGUMENTS if lay_out is in_folders]
        for prompt in prompts:
            pi.prompt(prompt)
    theirs, model.requests = model.requests, []
    with Local(project) as local:
        local.run("trust", trusted=True)
        offered = [item["label"][1:] for item in local.run("complete", text="/")["items"] if item["kind"] != "command"]
        for prompt in prompts:
            local.run("prompt", text=prompt)
    assert offered == [one["name"] for one in commands] != []
    assert [request.turns[-1].texts for request in model.requests] == [request.turns[-1].texts for request in theirs]
    assert listed(model.requests[0].system, r"^- .* \((.*\.md)\)$") == listed(theirs[0].system, "<location>(.*)<")
