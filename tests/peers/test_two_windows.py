"""One session, open in Pi and in an editor."""

import threading
import time

import pytest

from tests.support.client import Client, LspError, eventually
from tests.support.local import SUMMARY, configure, summarizing
from tests.support.nvim import Neovim, save_session
from tests.support.pi import EXTENSION, Pi, pi_command
from tests.support.resources import skill
from tests.support.sessions import Script
from tests.support.tmux import Tmux, needs_tmux


@pytest.fixture
def path(project, agent_dir):
    configure(agent_dir, compaction={"keepRecentTokens": 400}, cacheWarming="off", quietStartup=True)
    script = Script(project)
    script.turns(8)
    return save_session(script, project)


@pytest.fixture
def editor(project, path):
    with Client(project) as client:
        client.run("openSession", path=str(path))
        yield client


def test_all_that_the_editor_does_reaches_pi_before_its_next_request(project, model, path, editor):
    def sent_after(name, **argument):
        editor.run(name, **argument)
        pi.prompt(f"Pi speaks after {name}.")
        assert model.requests[-1].tools
        return model.requests[-1].text

    with Pi(project, "-e", EXTENSION, "--session", path) as pi:
        pi.prompt("Pi speaks first.")
        eventually(lambda: not editor.run("status")["elsewhere"])
        assert "From the editor." in sent_after("prompt", text="From the editor.")
        for name, argument, text, expected in [
            ("drop", {"entryIds": ["00000005"]}, "look into item 4.", False),
            ("pin", {"entryId": "00000003"}, "after pin", True),
            ("compact", {}, "(pinned) (toolResult) w0 w1", True),
            ("navigate", {"targetId": "00000008"}, "Pi speaks first.", False),
        ]:
            eventually(lambda: not editor.run("status")["elsewhere"])
            assert (text in sent_after(name, **argument)) == expected
        eventually(lambda: not editor.run("status")["elsewhere"])
        editor.run("label", entryId="00000001", label="MARK")
        assert eventually(lambda: "MARK" in str(pi.call("get_tree")))
    assert (editor.run("status")["canReattach"], model.refused) == (False, [])


def test_each_waits_for_the_other(project, model, path, editor):
    started, go = threading.Event(), threading.Event()
    model.respond = lambda request: started.set() or (go.wait(30) and "Done.")
    with Pi(project, "-e", EXTENSION, "--session", path) as pi:
        pi.call("prompt", message="Pi works.")
        assert started.wait(30)
        assert editor.run("status")["elsewhere"] == "running in Pi"
        for name, argument in [("prompt", {"text": "Me too."}), ("compact", {}), ("pin", {"entryId": "00000001"})]:
            with pytest.raises(LspError, match="busy running in Pi"):
                editor.run(name, **argument)
        go.set()
        pi.wait_for("agent_settled")
        eventually(lambda: not editor.run("status")["elsewhere"])

        started.clear(), go.clear()
        run = editor.start("prompt", text="The editor works.")
        assert started.wait(30)
        pi.send("prompt", message="Pi waits.")
        while "waits" not in (pi.status or ""):
            pi.wait_for("extension_ui_request")
        go.set()
        pi.wait_for("agent_settled")
    assert run.result(30)["stopReason"] == "stop"
    assert model.requests[-1].text.endswith("The editor works.\nDone.\nPi waits.")


def test_a_turn_that_a_plain_pi_wrote_past_is_announced_and_brought_across(project, model, path, editor):
    with Pi(project, "--session", path) as pi:
        pi.prompt("Pi speaks first.")
        for n in range(2):
            editor.run("prompt", text=f"Editor's turn {n}.")
            pi.prompt(f"Pi's turn {n}.")
    assert "Editor's turn" not in model.requests[-1].text
    assert editor.run("status")["canReattach"]
    eventually(lambda: "wrote past a turn" in editor.shown())
    assert "2 prompts" in editor.run("reattachCompaction")["message"]
    editor.run("prompt", text="All together.")
    assert all(f"{who}'s turn {n}." in model.requests[-1].text for who in ("Editor", "Pi") for n in range(2))
    assert not editor.run("status")["canReattach"]


@needs_tmux
def test_pis_terminal_and_neovim_take_turns(project, model, path):
    model.respond = summarizing(lambda request: f"Reply to {request.text.split()[-1]}")
    command = pi_command("--approve", "-e", EXTENSION, "--session", path)
    with Tmux(command, project) as pi, Neovim(project) as nvim:
        pi.shows("pi-lsp")
        nvim.run("PiLsp chat")
        for turn in range(2):
            pi.keys(f"Pi says PI{turn}", "Enter")
            pi.shows(f"Reply to PI{turn}")
            nvim.shows("chat", f"Reply to PI{turn}")
            pi.keys("half typed")
            eventually(lambda: "running in Pi" not in nvim.bar("chat"))
            nvim.run(f"PiLsp prompt Neovim says NV{turn}")
            pi.shows(f"Reply to NV{turn}")
            pi.keys(" and more")
            pi.shows("half typed and more")
            pi.keys("C-u")
        pi.keys("/compact", "Enter")
        pi.shows("ompacted")
        pi.keys("Pi says LAST", "Enter")
        pi.shows("Reply to LAST")
    assert all(part in model.requests[-1].text for part in (SUMMARY, "PI0", "NV0", "PI1", "NV1"))


@needs_tmux
@pytest.mark.parametrize("escapes", [False, True])
def test_prompts_that_wait_keep_their_order_and_come_back_together(project, model, path, editor, agent_dir, escapes):
    skill(agent_dir / "skills" / "release")
    words = ["FIRST", "SECOND", "THIRD"]
    go = threading.Event()
    model.respond = lambda request: go.wait(30) and "Done."
    with Tmux(pi_command("--approve", "-e", EXTENSION, "--session", path), project) as pi:
        pi.shows("pi-lsp")
        run = editor.start("prompt", text="A slow one.")
        pi.shows("running in another window")
        for text in ("/skill:release FIRST", "SECOND", "THIRD"):
            pi.press(text, until=text)
            pi.press("Enter", until="Your prompt waits")
        if escapes:
            pi.press("Escape", until="/skill:release FIRST\nSECOND\nTHIRD")
        go.set()
        run.result(30)
        if escapes:
            pi.press("Enter", until="Done.")
        sent = eventually(lambda: all(word in model.requests[-1].text for word in words) and model.requests[-1].text)
    assert sorted(words, key=sent.index) == words


def test_taking_up_the_editors_work_restarts_nothing_and_keeps_pis_model(project, model, path, editor):
    other = project.parent / "other.ts"
    other.write_text(
        'export default (pi) => ["session_start", "session_shutdown", "session_before_switch"]'
        '.forEach((name) => pi.on(name, () => pi.appendEntry("other")));'
    )
    with Pi(project, "-e", other, "-e", EXTENSION, "--session", path, "--model", "standin/m") as pi:
        before = pi.call("get_state")
        editor.run("prompt", text="From the editor.")
        assert eventually(lambda: "From the editor." in str(pi.call("get_messages")))
        pi.prompt("From Pi.")
        assert pi.call("get_state")["model"] == before["model"]
        assert path.read_text().count('"other"') == 1


@needs_tmux
def test_a_command_in_pi_outlives_the_editors_turn_and_a_waiting_prompt_can_be_taken_back(project, model, path, editor):
    with Tmux(pi_command("--approve", "-e", EXTENSION, "--session", path), project) as pi:
        pi.shows("pi-lsp")
        pi.press("!echo BEGUN$?; until [ -e go ]; do sleep 0.1; done; echo ENDED$?", "Enter", until="BEGUN0")
        eventually(lambda: not editor.run("status")["elsewhere"])
        editor.run("prompt", text="From the editor.")
        time.sleep(1)  # Nothing shows that Pi has looked at the file, which it does several times a second.
        (project / "go").touch()
        pi.shows("From the editor.")
        pi.press("Pi again.", "Enter", until="Pi again.")
        eventually(lambda: "Pi again." in model.requests[-1].text and not editor.run("status")["elsewhere"])
        assert all(part in model.requests[-1].text for part in ("From the editor.", "ENDED0"))

        go = threading.Event()
        model.respond = lambda request: go.wait(30) and "Slow."
        run = editor.start("prompt", text="A slow one.")
        pi.shows("running in another window")
        pi.press("Never mind", "Enter", until="Your prompt waits")
        pi.keys("Escape")
        eventually(lambda: "waits" not in pi.screen())
        go.set()
        run.result(30)
        pi.shows("Slow.")
        assert "Never mind" in pi.screen()
    assert "Never mind" not in path.read_text()
