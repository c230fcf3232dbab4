"""The command line's verbs and options."""

import argparse
import asyncio
import io
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import get_args

from pi_lsp import __version__
from pi_lsp.cli.terminal import INTERRUPTED, Terminal, write
from pi_lsp.display.request import Order
from pi_lsp.display.tree import Filter
from pi_lsp.errors import PiLspError

_SESSION_HELP = "a session's .jsonl file (default: this folder's latest)"
_EDITS = {
    "prune": "replace stale tool output, or these entries, with stubs",
    "drop": "take entries out of the context",
    "restore": "bring pruned, dropped or summarised entries back",
}


def run() -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        options = _parser().parse_args()
        work = getattr(import_module(f"pi_lsp.cli.{options.module}"), options.verb.replace("-", "_"))
        return int(asyncio.run(work(options)) or 0)
    except PiLspError as error:
        cause = str(error)
        for name, value in error.retry.argument.items() if error.retry else ():
            cause = cause.replace(f'{name} "{value}"', f"--{name} {value}")
        Terminal().tell("error", cause)
        return 1
    except KeyboardInterrupt:
        Terminal().tell("info", "Interrupted.")
        return INTERRUPTED
    finally:
        write("", sys.stdout)  # What argparse printed is still in the buffer.


def _from(least: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"it must be {least} or more")
        return int(text)

    return number


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="pi-lsp",
        description="Prompt, compact and explore Pi sessions. With no verb, or with --stdio, it serves LSP.",
    )
    parser.add_argument("--version", action="version", version=f"pi-lsp {__version__}")
    choices = parser.add_subparsers(required=True, metavar="VERB")

    def verb(
        name: str, about: str, *, session: bool = False, json: bool = True, module: str = "verbs"
    ) -> argparse.ArgumentParser:
        added = choices.add_parser(name, help=about, description=about)
        added.set_defaults(verb=name, module=module)
        if session:
            added.add_argument("session", type=Path, nargs="?", metavar="SESSION", help=_SESSION_HELP)
        if json:
            added.add_argument("--json", action="store_true", help="print the command's result as JSON")
        return added

    demo = verb("demo", "show the tree, a compaction, a summarised move and what pruning saves", json=False)
    demo.add_argument("session", type=Path, nargs="?", metavar="SESSION", help="work on a copy of this session")
    setup = verb("setup", "choose a model: a key, a sign-in or a server of your own", json=False, module="setting_up")
    setup.add_argument("address", nargs="?", metavar="ADDRESS", help="of your own server, such as localhost:11434")
    prompt = verb("prompt", "run the agent on one prompt", module="prompting")
    prompt.add_argument("text", metavar="TEXT", help="the prompt, or - to read it from standard input")
    which = prompt.add_mutually_exclusive_group()
    which.add_argument("--session", type=Path, metavar="SESSION", help=_SESSION_HELP)
    which.add_argument("--new", action="store_true", help="start a new session")
    compact = verb("compact", "summarise the old part of a session", session=True, module="compacting")
    compact.add_argument("--instructions", metavar="TEXT", help="what the summary should focus on")
    compact.add_argument("--summarizer", metavar="NAME", help="auto, builtin or provider/modelId")
    compact.add_argument("--dry-run", action="store_true", help="show the plan; call no model and write nothing")
    compact.add_argument("--keep-from", metavar="ID", help="compact all that comes before this entry")
    compact.add_argument("--from", dest="first", metavar="ID", help="summarise only a range, from this entry")
    compact.add_argument("--to", dest="last", metavar="ID", help="to this one")
    verb("undo", "undo a session's last compaction or summarised range", session=True, module="compacting")
    context = verb("context", "list what the next request holds", session=True, module="editing")
    context.add_argument("--order", choices=get_args(Order), default="largest", help="default: largest first")
    context.add_argument("--limit", type=_from(1), metavar="N", help="entries to show (default: 40)")
    for name, about in _EDITS.items():
        edit = verb(name, about, module="editing")
        edit.add_argument("session", nargs="?", metavar="SESSION", help=_SESSION_HELP)
        edit.add_argument("ids", nargs="*", metavar="ID")
        edit.add_argument("--between", action="store_true", help="act on all from the earliest ID to the latest")
        if name == "restore":
            edit.add_argument("--pruned", action="store_true", help="bring back all that is pruned")
    replay = verb("replay", "show what pruning would have saved on a session", session=True, module="replaying")
    replay.add_argument("--window", type=_from(2000), metavar="N", help="in tokens (default: the session's model's)")
    replay.add_argument("--out", type=Path, metavar="FILE", help="write the replayed session here")
    tree = verb("tree", "show a session's tree", session=True)
    tree.add_argument("--filter", choices=get_args(Filter), default="default")
    tree.add_argument("--search", default="", metavar="WORDS", help="show the entries that hold all of these")
    tree.add_argument("--offset", type=_from(0), metavar="N", help="the first row (default: the page with the leaf)")
    tree.add_argument("--limit", type=_from(1), default=200, metavar="N", help="rows to show (default: 200)")
    tree.add_argument("--fold", action="store_true", help="give each fork one line, in place of its other branches")
    recall = verb("recall", "search what was compacted away, or fetch an entry by id", module="compacting")
    recall.add_argument("session", nargs="?", metavar="SESSION", help=_SESSION_HELP)
    recall.add_argument("query", nargs="+", metavar="QUERY")
    recall.add_argument("--limit", type=_from(1), default=10, metavar="N", help="hits to show (default: 10)")
    recall.add_argument("--offset", type=_from(0), default=0, metavar="N", help="the character to fetch from")
    verb("sessions", "list the current folder's sessions")
    trust = verb("trust", "trust the current folder's settings and hooks")
    trust.add_argument("--revoke", action="store_true", help="stop trusting them")
    verb("pi-extension", "print the folder of the extension for Pi, for `pi install`", json=False)
    verb("doctor", "check settings, trust, model, credentials and token counter")
    return parser
