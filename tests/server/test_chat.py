"""The first run in an editor with no plugin, and what the server tells of configuration files."""

import json

from tests.server.test_plain_editor import PlainEditor
from tests.support.client import Client, eventually
from tests.support.local import configure
from tests.support.standin import StandIn


def test_a_plain_editor_is_led_from_a_first_prompt_to_a_reply(project):
    with StandIn(["Hello."]) as server, PlainEditor(project) as editor:
        server.pages["/v1/models"] = {"data": [{"id": "small"}]}
        editor.run("prompt", text="Hi", detach=True)
        editor.act(editor.actions("menu", "A server of your own")["Choose it"])
        editor.tells('{"text":"/setup …","detach":true}')
        editor.run("prompt", text=f"/setup {server.url}", detach=True)
        editor.tells("The model is now local/small.")
        editor.run("prompt", text="Hi @nosuch.py", detach=True)
        editor.tells("Hello.")
        assert "Not found, so not attached: nosuch.py." in editor.shown()


def test_a_files_mistakes_make_one_notice_and_none_while_it_is_open(project, agent_dir):
    configure(agent_dir, compaction={"reserveTokns": 1, "enabled": "yes"})
    models, text = agent_dir / "models.json", json.dumps({"providers": {"mine": {"api": "chat"}}})
    models.write_text(text)
    with Client(project) as client:
        client.open(models, text)
        client.run("status")
        assert len(eventually(lambda: client.sent("textDocument/publishDiagnostics"))[0]["diagnostics"]) == 2
        client.notify("textDocument/didClose", {"textDocument": {"uri": models.as_uri()}})
        client.run("status")
        (notice,) = client.sent("window/showMessage")
        assert "settings.json" in notice["message"] and notice["message"].endswith("see 1 more.")
