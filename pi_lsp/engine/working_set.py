"""What the agent is working from, carried across the cut word for word: its plan, documents, skill and last failure."""

import posixpath
import re
from collections.abc import Iterator
from itertools import islice

import msgspec

from pi_lsp.engine.excerpts import error_lines, one_line, output_within, prose_within, shares, without_folder
from pi_lsp.engine.foreign_tools import todo_list
from pi_lsp.engine.sections import WORKING_SET_TAG
from pi_lsp.engine.task import Task
from pi_lsp.engine.tool_traits import TraitsOf
from pi_lsp.engine.user_message import UserMessage
from pi_lsp.session.kinds import EntryKind, only
from pi_lsp.session.messages import text_of
from pi_lsp.view.exchanges import Action, Exchange
from pi_lsp.view.view import View

_INTRODUCTION = "Copied from the entries named, as they stood then."
_DOCUMENT_SUFFIXES = (".md", ".markdown", ".mdx", ".txt", ".rst", ".adoc", ".org", ".feature")
_SKILL_FILE = "SKILL.md"
# The most characters of a document that the task names, and of another file that the user has named.
_TASK_DOCUMENT_CHARS = 8000
_OTHER_FILE_CHARS = 1500
_SKILL_CHARS = 20_000
_PLAN_CHARS = 5000
_FAILURE_CHARS = 1000
_RECENT_MESSAGES = 12
_SMALLEST_ITEM_CHARS = 120


class Item(msgspec.Struct):
    """One thing that is carried. `sources` are the positions that it is read from; the first is named with it."""

    title: str
    text: str
    sources: list[int]
    most_chars: int


def working_set(view: View, steps: list[Exchange], task: Task, traits_of: TraitsOf) -> list[Item]:
    """The items that these steps hold, most needed first."""
    actions = [action for step in steps for action in step.actions if action.result]
    recent = list(islice(view.branch.backwards(only(EntryKind.USER)), _RECENT_MESSAGES))
    plans = [
        Item("What the assistant had set out when the user replied", text_of(message), [position], _PLAN_CHARS)
        for position, message in view.archive.disclosed(task.plans)
    ]
    naming = _Naming(view, task, recent)
    files = _files(steps, traits_of, naming)
    return [
        *plans[: len(plans) if task.in_progress else 1],
        *_todo(actions, traits_of),
        *_skill(steps, files, traits_of, recent[-1] if recent else 0),
        *_named_files(files, naming, view.log.index.header.cwd),
        *_last_failure(actions, task, traits_of, view.log.index.header.cwd),
    ]


def working_set_block(view: View, items: list[Item], chars: int) -> str:
    """The items within this many characters. One that has to be cut says where the rest is."""
    sizes = [min(len(item.text), item.most_chars) for item in items]
    parts = []
    for item, share in zip(items, shares(sizes, [1] * len(items), chars - 100 * len(items)), strict=True):
        head = f"{item.title} [{view.log.ids[item.sources[0]]}]"
        enough = share >= min(len(item.text), _SMALLEST_ITEM_CHARS)
        parts.append(f"{head}:\n{prose_within(item.text, share).strip()}" if enough else f"{head}: too long to copy.")
    return "\n\n".join([f"<{WORKING_SET_TAG}>\n{_INTRODUCTION}", *parts]) + f"\n</{WORKING_SET_TAG}>" if parts else ""


def is_document(path: str) -> bool:
    return path.lower().endswith(_DOCUMENT_SUFFIXES)


def file_name(path: str) -> str:
    return posixpath.basename(path.replace("\\", "/"))


def _sources(action: Action) -> list[int]:
    return [position for position in (action.result_position, action.call_position) if position is not None]


class _Naming:
    """Which files the user has named: in the task or with it, and lately or at first."""

    def __init__(self, view: View, task: Task, recent: list[int]) -> None:
        def words_at(positions: list[int]) -> str:
            parts = (UserMessage(message) for _, message in view.archive.disclosed(positions))
            return " ".join(f"{part.text[:4000]} {' '.join(part.attached)}" for part in parts).lower()

        self._in_task = words_at([one for one in (task.origin, task.request, *task.asides) if one is not None])
        self._elsewhere = words_at(recent + view.branch.positions(only(EntryKind.USER), stop=100)[:1])

    def most_chars(self, path: str) -> int:
        """How large the file may be and still be carried. 0 if nobody named it."""
        name, document = file_name(path), is_document(path)
        if _is_named(name, self._in_task):
            return _TASK_DOCUMENT_CHARS if document else _OTHER_FILE_CHARS
        return _OTHER_FILE_CHARS if document and _is_named(name, self._elsewhere) else 0


def _is_named(name: str, words: str) -> bool:
    """Whether these lower-case words hold the whole name. One such as `go` counts only if written as a path or code."""
    if name.lower() not in words:
        return False
    before = r"[/\\@`]" if name.isalpha() and name.islower() else r"(?<![\w-])"
    return re.search(rf"{before}{re.escape(name.lower())}(?![\w-])", words, re.ASCII) is not None


def _files(steps: list[Exchange], traits_of: TraitsOf, naming: _Naming) -> dict[str, Item]:
    """The latest text of each named file or skill that was seen whole, with later edits made, oldest use first."""
    files: dict[str, Item] = {}
    for step in steps:
        for attachment in UserMessage(step.message).attachments if step.message["role"] == "user" else ():
            if not attachment.is_skill:
                files[attachment.name] = Item(attachment.name, attachment.text, [step.position], 0)
        for action in step.actions:
            traits = traits_of(action.tool)
            use = traits.file_use(action) if action.result and not action.failed else None
            if use and (naming.most_chars(use.path) or use.path.endswith(_SKILL_FILE)):
                # The model may name one file by its full path and by a relative one.
                known = next((name for name in files if _is_same_path(name, use.path)), None)
                earlier = files.pop(known) if known and (use.whole or use.modifies) else None
                if use.whole:
                    files[use.path] = Item(use.path, "".join(traits.passages(action, [])), _sources(action), 0)
                elif earlier:
                    text = "".join(traits.passages(action, [earlier.text]))
                    files[use.path] = Item(use.path, text, earlier.sources + _sources(action), 0)
    return files


def _is_same_path(one: str, other: str) -> bool:
    if one[-4:] != other[-4:]:
        return False
    shorter, longer = sorted((one.removeprefix("./"), other.removeprefix("./")), key=len)
    return longer == shorter or (posixpath.isabs(longer) and longer.endswith(f"/{shorter}"))


def _named_files(files: dict[str, Item], naming: _Naming, cwd: str) -> Iterator[Item]:
    """The named files that are small, newest first."""
    for path, item in reversed(files.items()):
        most = naming.most_chars(path)
        if most and len(item.text) <= most and file_name(path).lower() != _SKILL_FILE.lower():
            yield Item(f"The file {without_folder(path, cwd)}", item.text, item.sources, most)


def _skill(steps: list[Exchange], files: dict[str, Item], traits_of: TraitsOf, since: int) -> list[Item]:
    """The skill that was last called up, by the user, by a tool or by reading its file, if that was lately."""
    skills = [
        Item(f"The skill in use, {attachment.name}", attachment.text, [step.position], _SKILL_CHARS)
        for step in steps
        if step.message["role"] == "user"
        for attachment in UserMessage(step.message).attachments
        if attachment.is_skill
    ]
    skills += [
        Item(f"The skill in use, {path}", item.text, item.sources, _SKILL_CHARS)
        for path, item in files.items()
        if file_name(path) == _SKILL_FILE
    ]
    skills += [
        Item(
            f"The skill in use, from {traits_of(action.tool).title(action)}",
            action.output,
            _sources(action),
            _SKILL_CHARS,
        )
        for step in steps
        for action in step.actions
        if action.result and not action.failed and traits_of(action.tool).purpose(action) == "skill"
    ]
    return sorted((skill for skill in skills if skill.sources[0] >= since), key=lambda skill: skill.sources[0])[-1:]


def _todo(actions: list[Action], traits_of: TraitsOf) -> list[Item]:
    """The last whole list, with the calls that have changed it since."""
    calls = [action for action in actions if not action.failed and traits_of(action.tool).purpose(action) == "todo"]
    start = next((number for number in reversed(range(len(calls))) if todo_list(calls[number])), 0)
    lines = [todo_list(call) or f"{traits_of(call.tool).title(call)} → {call.output[:1000]}" for call in calls[start:]]
    sources = [position for call in reversed(calls[start:]) for position in _sources(call)]
    return [Item("The todo list", "\n".join(lines), sources, _PLAN_CHARS)] if lines else []


def _last_failure(actions: list[Action], task: Task, traits_of: TraitsOf, cwd: str) -> list[Item]:
    """The task's last failing command, unless it was run again."""
    later: set[str] = set()
    for action in reversed(actions):
        command = traits_of(action.tool).command(action)
        if not command:
            continue
        if (action.result_position or 0) < (task.request or 0):
            break
        # A pipe can hide a failure, and a search that finds nothing fails with nothing to say.
        ending = action.output[-_FAILURE_CHARS:]
        failed = error_lines(ending[-300:]) or (
            action.failed and len(ending.strip().split("\n")) > 1 and "(no output)" not in ending
        )
        if failed and program_of(command) not in later:
            title = f"The last failing output, of `{one_line(without_folder(command, cwd), 150)}`"
            text = without_folder(output_within(action.output, _FAILURE_CHARS), cwd)
            return [Item(title, text, _sources(action), 2 * _FAILURE_CHARS)]
        later.add(program_of(command))
    return []


def program_of(command: str) -> str:
    """The first words of a command's last step before any pipe, which stay the same when it is run again."""
    step = command[:2000].partition("|")[0].rpartition("&&")[2]
    return " ".join([word for word in step.split() if not word.startswith(("-", "2>"))][:3])
