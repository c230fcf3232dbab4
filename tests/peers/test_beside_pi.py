"""Moving between Pi's terminal and the editor."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pi_lsp.session.store import Session
from tests.support.client import Client, LspError
from tests.support.local import of_type, summarizing
from tests.support.pi import Pi, pi_reads
from tests.support.sessions import Script, stored
from tests.support.standin import Say


def test_each_resumes_the_session_that_the_other_ran(local, model, project):
    (project / "a.txt").write_text("FILE TEXT\n" * 200)
    model.respond = summarizing(
        lambda r: "Read." if r.text.rstrip().endswith("TEXT") else Say(calls=[("read", {"path": "a.txt"})])
    )
    with Pi(project) as pi:
        pi.prompt("SAID TO PI")
    assert local.run("listSessions")["sessions"][0]["firstMessage"] == "SAID TO PI"
    local.run("openSession")
    local.run("prompt", text="SAID TO US")
    assert all(part in model.requests[-1].text for part in ("SAID TO PI", "FILE TEXT"))
    local.run("compact")
    with Pi(project, "--continue") as pi:
        pi.prompt("BACK IN PI")
    assert all(part in model.requests[-1].text for part in ("A model wrote this.", "SAID TO PI", "SAID TO US"))

    local.run("newSession")
    local.run("prompt", text="STARTED BY US")
    local.run("renameSession", name="Ours")
    with Pi(project, "--continue") as pi:
        pi.prompt("AND ON")
        assert pi.call("get_state")["sessionName"] == "Ours"
    assert all(part in model.requests[-1].text for part in ("STARTED BY US", "FILE TEXT"))
    assert model.refused == []


def test_a_running_pi_strands_our_compaction_and_one_command_brings_it_back(local, model, project):
    script = Script(cwd=project)
    script.turns(6)
    path = local.open(script)
    with Pi(project, "--session", path) as pi:
        pi.prompt("One")
        summary = local.run("compact")["summary"]
        pi.prompt("Two")
    assert "resume the session" in local.shown()
    assert local.run("reattachCompaction")["summary"] == summary
    assert pi_reads([(path, 1)])[0]["entryIds"] == local.run("context")["entryIds"]


def prompt_when_free(client, text):
    while True:
        try:
            return client.run("prompt", text=text)
        except LspError as error:
            assert "busy" in str(error)


def test_two_servers_and_pi_write_to_one_file_at_once(model, project):
    with Client(project) as one, Client(project) as two:
        path = Path(one.run("newSession")["path"])
        one.run("prompt", text="Start")
        two.run("openSession", path=str(path))
        with Pi(project, "--session", path) as pi, ThreadPoolExecutor(3) as pool:
            pi.call("get_state")
            writers = [lambda t: prompt_when_free(one, t), lambda t: prompt_when_free(two, t), pi.prompt]
            list(pool.map(lambda w: [writers[w](f"writer {w} says {n}") for n in range(25)], range(3)))
        assert one.run("context") == two.run("context")
        assert pi_reads([(path, 1)])[0]["entryIds"] == one.run("context")["entryIds"]
    said = [entry["message"] for entry in of_type(stored(path), "message")]
    assert [sum(message["role"] == role for message in said) for role in ("user", "assistant")] == [76, 76]
    assert (Session.open(path).log.problems, model.refused) == ([], [])
