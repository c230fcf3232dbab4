"""A conversation as the built-in summariser sees it: turns, commands and their outcomes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from pi_lsp.engine.excerpts import ERROR_SIGN, one_line, without_colours, without_folder
from pi_lsp.engine.sections import prose_of
from pi_lsp.engine.tool_traits import TraitsOf
from pi_lsp.engine.user_words import own_words
from pi_lsp.session.messages import Message, is_unfinished, text_of
from pi_lsp.view.exchanges import Action, exchanges

_LOOKING = re.compile(r"(?:ls|cat|head|tail|grep|rg|find|wc|sed -n|echo|pwd|which|sleep|git (?:diff|log|show))\b")
_CHANGE_OF_FOLDER = re.compile(r"^cd (\S+) && ")
_COMMIT = re.compile(r"^\[[\w./-]+ (?:\(root-commit\) )?([0-9a-f]{7,})\] (.+)$", re.MULTILINE)
_EXIT_LINE = re.compile(r"Command (?:exited|failed)|npm (?:error|ERR!)")
_PLEASANTRY = re.compile(
    r"^(?:(?:perfect|great|excellent|done|good(?: \w+)?|right|got it|ah|ok(?:ay)?|i see|found it|"
    r"you're (?:absolutely )?right|i apologize)(?:[!.,:]| -)\s*)+",
    re.IGNORECASE,
)
_CODE = re.compile(r"^[ \t]*```.*?(?:^[ \t]*```|\Z)", re.MULTILINE | re.DOTALL)
_OPEN_ERROR_TURNS = 3


@dataclass
class Turn:
    request: str = ""
    remarks: list[str] = field(default_factory=list)
    # The reply that closed the turn, if it got that far.
    report: str = ""
    changed: dict[str, None] = field(default_factory=dict)
    steps: int = 0

    @property
    def is_substantial(self) -> bool:
        return len(self.request.encode()) > 20

    @property
    def weight(self) -> float:
        return float(len(self.changed) + self.steps**0.5)


@dataclass
class _LastRun:
    turn: int
    failed: bool
    verdict: str


class Work:
    def __init__(self, messages: Iterable[tuple[int, Message]], cwd: str, traits_of: TraitsOf) -> None:
        self._traits_of = traits_of
        self.turns: list[Turn] = []
        self.commits: list[str] = []
        self._cwd = cwd
        # The latest outcome of each command and each file change, oldest first.
        self._outcomes: dict[str, _LastRun] = {}
        for exchange in exchanges(messages):
            self._hear(exchange.message, acts=bool(exchange.actions))
            for action in exchange.actions:
                self._observe(action)

    def open_errors(self) -> list[str]:
        """Recent failures that no later run of the same thing has cleared."""
        since = len(self.turns) - _OPEN_ERROR_TURNS
        failures = [(what, o) for what, o in self._outcomes.items() if o.failed and o.turn > since]
        return [f"`{what}` failed: {outcome.verdict}" for what, outcome in failures[-5:]]

    def latest_commands(self) -> list[str]:
        commands = [(what, o) for what, o in self._outcomes.items() if not what.startswith("change ")]
        return [
            f"- `{what}`: {'FAILED' if o.failed else 'ok'}{f' ({one_line(o.verdict, 100)})' if o.verdict else ''}"
            for what, o in commands[-8:]
        ]

    def _hear(self, message: Message, *, acts: bool) -> None:
        role = message["role"]
        if role == "user":
            request = own_words(message)
            # "continue" after an interruption is the same task.
            if not self.turns or self.turns[-1].report or len(request.encode()) > 12:
                self.turns.append(Turn(request))
        elif role == "branchSummary":
            self.turns.append(Turn(report=f"On an abandoned path: {prose_of(message['summary'])}", steps=1))
        elif not self.turns:
            self.turns.append(Turn())
        if role in ("assistant", "custom") and (text := text_of(message).strip()):
            self.turns[-1].remarks.append(text)
        if role == "assistant" and not is_unfinished(message):
            self.turns[-1].report = "" if acts else text_of(message).strip()

    def _observe(self, action: Action) -> None:
        turn = self.turns[-1]
        turn.steps += 1
        if action.result is None:
            return
        traits = self._traits_of(action.tool)
        if (use := traits.file_use(action)) and use.modifies:
            what = f"change {use.path}"
            if not action.failed:
                turn.changed[use.path] = None
        elif traits.command(action):
            command = without_folder(traits.command(action).removeprefix(f"cd {self._cwd} && "), self._cwd)
            if "commit" in command:
                self.commits += [f"- {id_} {one_line(title, 100)}" for id_, title in _COMMIT.findall(action.output)]
            # A look around, or a one-off script that worked, tells the next reader nothing.
            if _LOOKING.match(_CHANGE_OF_FOLDER.sub("", command)) or ("\n" in command and not action.failed):
                return
            what = one_line(re.sub(r"\s*(?:2>&1|\| *(?:head|tail)\b[^|&;]*)", "", command[:2000]), 110)
        else:
            return
        self._outcomes.pop(what, None)
        self._outcomes[what] = _LastRun(len(self.turns), action.failed, _verdict(action))


def plain_lines(text: str) -> list[str]:
    """The prose of a Markdown reply, without code, tables, emphasis or opening pleasantries."""
    lines = (line.strip() for line in _CODE.sub("", text[:20_000]).replace("**", "").split("\n"))
    lines = (f"{line.lstrip('# ').rstrip(':')}:" if line.startswith("#") else line for line in lines)
    return [said for line in lines if not line.startswith(("|", "---")) and (said := _PLEASANTRY.sub("", line))]


def _verdict(action: Action) -> str:
    """The lines that say how it went: the last errors if it failed, else the last line."""
    lines = [line for line in map(str.strip, without_colours(action.output[-20_000:]).split("\n")) if line]
    telling = [line for line in lines if not _EXIT_LINE.match(line)] or lines
    if action.failed:
        errors = [line for line in telling[:-1] if ERROR_SIGN.search(line)]
        return " | ".join(one_line(line[-600:], 300) for line in errors[-2:] + telling[-1:])
    return telling[-1][:200] if telling and telling[-1] != "(no output)" else ""
