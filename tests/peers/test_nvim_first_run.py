"""From an empty home to a reply, in real Neovim."""

import json
import threading

from tests.support import chat_scenes as scenes
from tests.support.client import eventually
from tests.support.local import configure
from tests.support.standin import Say, StandIn

pytest_plugins = ["tests.support.nvim_fixtures"]


def test_a_first_prompt_leads_to_a_model_that_new_sessions_keep(nvim, agent_dir):
    agent_dir.rmdir()
    hold = threading.Event()
    with StandIn([Say("The first words", hold=hold)]) as server:
        server.pages["/v1/models"] = {"data": [{"id": "small"}, {"id": "large"}]}
        nvim.press(":PiLsp chat<CR>")
        nvim.shows("chat", "No model is chosen.\n› Set up a model")
        nvim.press("Hello<C-s>", "A server of your own", server.url, "local/large")
        nvim.tells("The model is now local/large.")
        eventually(lambda: "No model" not in nvim.text("chat"))
        assert nvim.text("prompt") == "Hello"
        nvim.press("<C-s>")
        nvim.shows("chat", "The first words")
        hold.set()
        eventually(lambda: "send" in nvim.bar("prompt"))
        nvim.run("PiLsp new")
        nvim.run("PiLsp prompt Again")
        assert eventually(lambda: server.requests[1:])[0].body["model"] == "large"


def test_the_starter_gets_help_and_its_mistakes_make_no_notices(nvim, agent_dir, project):
    nvim.run("PiLsp model", "Edit models.json")
    eventually(lambda: nvim.rpc.current.buffer.name == str(agent_dir / "models.json"))
    assert nvim.rpc.eval("&filetype") == "jsonc"
    for named, document in scenes.BROKEN_MODELS.items():
        nvim.rpc.current.buffer[:] = [json.dumps(document)]
        nvim.run("write")
        eventually(lambda named=named: named in str(nvim.lua("return vim.diagnostic.get(0)")))
        nvim.run("PiLsp doctor")
        assert named in nvim.text("page")
        nvim.press("q")
        eventually(lambda: nvim.window("page") is None)
    nvim.press('cc{"providers": {"mine": {"api": "openai-r<C-x><C-o>')
    eventually(lambda: "openai-responses" in str(nvim.rpc.call("complete_info")["items"]) + nvim.rpc.current.line)

    nvim.press("<Esc>:edit!<CR>")
    nvim.run("PiLsp settings")
    configure(project / ".pi", compaction={"reserveTokns": 1})
    eventually(lambda: "reserveTokns" in str(nvim.lua("return require('pi-lsp').status()")))
    assert ".json" not in nvim.told()
