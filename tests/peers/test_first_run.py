"""The set-up in a terminal, with real Pi and a real local server."""

import json
import sys

import pytest

from tests.support.client import eventually
from tests.support.llama import llama_server
from tests.support.pi import Pi
from tests.support.places import path_with_rigs
from tests.support.standin import StandIn
from tests.support.tmux import Tmux, needs_tmux


def test_pis_sign_in_is_offered_and_takes_the_first_prompt(local, agent_dir, monkeypatch):
    monkeypatch.setenv("PATH", path_with_rigs())
    with StandIn(["Signed in."]) as server:
        sign_in = {"type": "oauth", "access": "signed-in-token", "refresh": "r", "expires": 4e12}
        (agent_dir / "auth.json").write_text(json.dumps({"xai": sign_in}))
        (agent_dir / "models.json").write_text(json.dumps({"providers": {"xai": {"baseUrl": f"{server.url}/v1"}}}))
        offer = local.run("setUp")["choices"][0]
        assert (offer["label"], "sign-in" in offer["description"]) == ("xai", True)
        local.run("prompt", text=local.run("prompt", text=offer["prompt"])["choices"][0]["prompt"])
        assert local.run("prompt", text="Hi")["text"] == "Signed in."


def test_pi_reads_the_file_that_the_set_up_wrote(local, project):
    with StandIn() as server:
        server.pages["/v1/models"] = {"data": [{"id": "small"}]}
        local.run("setUp", text="file")
        local.run("setUp", text=server.url)
        with Pi(project) as pi:
            models = pi.call("get_available_models")["models"]
    assert [(model["provider"], model["id"]) for model in models] == [("local", "small")]


@needs_tmux
@pytest.mark.timeout(900)
def test_a_terminal_user_names_llama_server_and_gets_a_reply(project):
    steps = '"$0" -m pi_lsp setup && "$0" -m pi_lsp prompt --new "Say hello."; echo "status $?"; read -r _'
    with llama_server(4096) as llama, Tmux(["sh", "-c", steps, sys.executable], project) as terminal:
        terminal.shows("1. A server of your own")
        terminal.keys("1", "Enter")
        terminal.shows("address")
        terminal.keys(llama.url.removeprefix("http://"), "Enter")
        assert "/4.1k" in terminal.shows("The model is now local/")
        eventually(lambda: "status 0" in terminal.screen(), 300)
