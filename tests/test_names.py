"""The server, the clients and the docs name the same things."""

import json
import re

import msgspec

from editors.protocol_types import generated
from pi_lsp import __version__
from pi_lsp.commands.declared import COMMANDS
from tests.support.client import Client
from tests.support.places import ROOT

MANIFEST = json.loads((ROOT / "editors/vscode/package.json").read_bytes())
# No editor shows the bare list of entry ids.
FOR_SCRIPTS = {"context"}


def text(pattern, but=None):
    return "\n".join(path.read_text(encoding="utf-8") for path in sorted(ROOT.glob(pattern)) if path.name != but)


def test_the_server_advertises_every_command(project):
    with Client(project) as client:
        assert client.capabilities["executeCommandProvider"]["commands"] == [f"pi-lsp.{name}" for name in COMMANDS]


def test_the_protocol_page_gives_every_command_and_its_argument():
    rows = re.findall(r"^\| `pi-lsp\.(\w+)` \|([^|]*)\|", text("docs/protocol.md"), re.MULTILINE)
    declared = {
        name: {field.encode_name + "?" * (not field.required) for field in msgspec.structs.fields(command.arguments)}
        for name, command in COMMANDS.items()
    }
    assert {name: set(re.findall(r"\w+\??", argument)) for name, argument in rows} == declared


def test_the_typescript_types_are_those_of_the_server():
    stale = [path.name for path, wanted in generated().items() if path.read_text(encoding="utf-8") != wanted]
    assert stale == [], "Run `make types`."


def test_both_clients_call_every_command_and_no_other():
    vscode = re.findall(r'"pi-lsp\.(\w+)"', text("editors/vscode/src/**/*.ts", but="protocol.ts"))
    neovim = re.findall(r':call\(\s*"(\w+)"', text("editors/nvim/lua/**/*.lua"))
    assert set(vscode) == set(neovim) == set(COMMANDS) - FOR_SCRIPTS


def test_the_vscode_manifest_its_code_and_its_page_agree():
    commands, page, code = (
        MANIFEST["contributes"]["commands"],
        text("docs/vscode.md"),
        text("editors/vscode/src/**/*.ts"),
    )
    hidden = {item["command"] for item in MANIFEST["contributes"]["menus"]["commandPalette"] if item["when"] == "false"}
    titles = {command["title"] for command in commands if command["command"] not in hidden}
    assert set(re.findall(r"^\| Pi: (.+?) \|", page, re.MULTILINE)) == titles
    assert [command["command"] for command in commands if f'"{command["command"]}"' not in code] == []
    assert MANIFEST["version"] == __version__


def test_the_neovim_help_gives_every_subcommand():
    subcommands = set(re.findall(r'\["(\w+)"\] =', text("editors/nvim/lua/pi-lsp/subcommands.lua")))
    assert set(re.findall(r"\*:PiLsp-(\w+)\*", text("editors/nvim/doc/pi-lsp.txt"))) == subcommands != set()


def test_every_link_in_the_docs_leads_to_a_file():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        targets = re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text(encoding="utf-8"))
        assert [target for target in targets if not (page.parent / target).exists()] == [], page.name
