"""The files that a run changed, each with its diff. What a command changed is not known."""

import re
from itertools import islice
from pathlib import Path

from pi_lsp.display.chat_shapes import Change, Changes
from pi_lsp.display.links import link_to
from pi_lsp.display.net_diff import net_diff
from pi_lsp.display.outcomes import INTERRUPTED, is_given_up, outcome_of, was_asked_again, was_left_unanswered
from pi_lsp.display.wording import counted, printable
from pi_lsp.engine.excerpts import both_ends
from pi_lsp.engine.tool_traits import TraitsOf
from pi_lsp.session.kinds import EntryKind, only
from pi_lsp.session.messages import Message, as_dict, as_text, blocks_of, is_unfinished
from pi_lsp.tools.changing import UNCHANGED
from pi_lsp.view.exchanges import Action, exchanges
from pi_lsp.view.view import View

MAX_FILES = 200
_MAX_RUN_ENTRIES = 5000
_DIFF_ENDS = 20_000
_STEPS = only(EntryKind.ASSISTANT, EntryKind.TOOL_RESULT)
_FILE_NAMES = re.compile(r"\A--- .*\n\+\+\+ .*\n")


def changes_of_run(view: View, position: int, root: Path, traits_of: TraitsOf) -> Changes | None:
    """What the run changed, if it ended with this entry and changed anything."""
    log = view.log
    if not _ends_run(view, position):
        return None
    steps = []
    for earlier in islice(view.branch.backwards(_STEPS, stop=position), _MAX_RUN_ENTRIES):
        if _ends_run(view, earlier):
            break
        steps.append(earlier)
    steps.reverse()
    by_file: dict[str, tuple[str, list[str]]] = {}
    for exchange in exchanges(zip(steps, log.messages(steps), strict=True)):
        for action in exchange.actions:
            use = traits_of(action.tool).file_use(action) if action.result and not action.failed else None
            if use and use.modifies and (diff := _diff_made_by(action)):
                link = link_to(use.path, root)
                by_file.setdefault(link.path or link.text, (use.path, []))[1].append(diff)
    files = [_change(name, diffs, root) for name, diffs in islice(by_file.values(), MAX_FILES)]
    return Changes(f"Changed {counted(len(by_file), 'file')}", files) if files else None


def diff_of(result: Message) -> str:
    return as_text(as_dict(result.get("details")).get("diff"))


def shown_diff(diff: str) -> str:
    return printable(both_ends(diff, _DIFF_ENDS, _DIFF_ENDS)).strip("\n")


def size_of(diff: str) -> str:
    marks = [line[:1] for line in _FILE_NAMES.sub("", diff).split("\n")]
    return f"+{marks.count('+')} −{marks.count('-')}"


def first_changed_line(diff: str) -> int:
    """In a unified diff, or in Pi's, which numbers every line."""
    if hunk := re.search(r"^@@ -\S+ \+(\d{1,9}).*\n((?: .*\n)*)", diff, re.MULTILINE):
        return int(hunk[1]) + hunk[2].count("\n")
    numbered = re.search(r"^[+-] *(\d{1,9}) ", diff, re.MULTILINE)
    return int(numbered[1]) if numbered else 1


def _ends_run(view: View, position: int) -> bool:
    message = view.log.message(position)
    if message["role"] != "assistant":
        return message["role"] == "toolResult" and outcome_of(message) == INTERRUPTED
    if is_given_up(view, position):
        return not was_asked_again(view, position)
    return is_unfinished(message) or not blocks_of(message, "toolCall") or was_left_unanswered(view, position)


def _diff_made_by(action: Action) -> str:
    assert action.result is not None
    if (diff := diff_of(action.result)) or action.output.endswith(UNCHANGED):
        return diff
    # Pi keeps no diff of a write.
    lines = action.text("content").splitlines()
    return "".join(["@@ The whole file, as written @@\n", *(f"+{line}\n" for line in lines)]) if lines else ""


def _change(name: str, diffs: list[str], root: Path) -> Change:
    diff = net_diff(name, diffs) if len(diffs) > 1 else diffs[0]
    if diff is None:
        diff = "\n".join(_FILE_NAMES.sub("", one).rstrip("\n") for one in diffs)
    return Change(link_to(name, root, first_changed_line(diff)), size_of(diff) if diff else "undone", shown_diff(diff))
