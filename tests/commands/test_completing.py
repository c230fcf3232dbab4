import pytest

from tests.support.client import eventually
from tests.support.resources import put, skill


@pytest.fixture
def complete(local):
    def complete(text):
        result = local.run("complete", text=text)
        assert text.endswith(result["replaces"])
        return [text.removesuffix(result["replaces"]) + item["insert"] for item in result["items"]]

    return complete


def test_commands_templates_and_skills(local, complete, agent_dir):
    put(agent_dir / "prompts" / "review.md", '---\ndescription: Look it over\nargument-hint: "[focus]"\n---\nGo')
    put(agent_dir / "prompts" / "new.md", "Shadowed by the command.")
    skill(agent_dir / "skills" / "release")
    assert complete("/re") == ["/resume ", "/reload ", "/review ", "/tree ", "/skill:release "]
    assert complete("/new") == ["/new "]
    assert local.run("complete", text="/rev")["items"] == [
        {"kind": "template", "label": "/review", "description": "[focus] Look it over", "insert": "/review "}
    ]
    assert complete("/usr/b") == complete("say /re") == complete("/review ") == []


def test_paths(complete, project, home):
    for name in ("app.py", "src/app.py", "src/lib/wrapper.py", "my notes/a b.txt", "dist/app.js", ".git/app", ".env"):
        put(project / name, "")
    put(project / ".gitignore", "dist\n.env\n")
    put(home / "docs" / "a.txt", "")
    assert complete("🙂 see @App") == ["🙂 see @app.py ", "🙂 see @src/app.py ", "🙂 see @src/lib/wrapper.py "]
    assert complete("@")[:4] == ["@app.py ", '@"my notes/', "@src/", "@.gitignore "]
    assert complete("@src/")[:2] == ["@src/app.py ", "@src/lib/"]
    assert complete('@"my notes/') == ['@"my notes/a b.txt" ']
    assert complete("@slwrap") == ["@src/lib/wrapper.py "]
    assert (complete("@~/do"), complete("@./dist/")) == (["@~/docs/"], ["@./dist/app.js "])
    assert complete("me@app") == complete("```\n@app") == complete("@app.py ") == complete("@[^\\") == []


def test_a_new_file_is_soon_offered(complete, project, monkeypatch):
    monkeypatch.setattr("pi_lsp.search.index._FRESH_SECONDS", 0)
    assert complete("@late") == []
    put(project / "late.txt", "")
    eventually(lambda: complete("@late") == ["@late.txt "])
