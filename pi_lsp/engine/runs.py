"""The built-in summariser's record of what was run: how each command last ended, and the commits made."""

import re

from pi_lsp.engine.excerpts import error_lines, one_line, without_colours, without_folder
from pi_lsp.engine.sections import first_lines
from pi_lsp.engine.span import Span
from pi_lsp.engine.working_set import program_of
from pi_lsp.view.exchanges import Action

_COMMANDS = 12
_ENDING_CHARS = 3000
_COMMIT = re.compile(r"^\[[\w./-]+ (?:\(root-commit\) )?([0-9a-f]{7,})\] (.+)$", re.MULTILINE)
_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""")
_IN_BACKGROUND = re.compile(r"(?<![&|>])&(?![&>\d])|\bnohup |\btmux new|\bdocker (?:compose )?(?:run|up)\b.* -d\b")


def command_lines(span: Span, earlier: list[str], chars: int) -> list[str]:
    """The last run of each command, with how its output ended. A command left running is never crowded out."""
    lines = {program_of(line.partition("`")[2].partition("`")[0]): line for line in earlier}
    latest: dict[str, tuple[Action, str]] = {}
    for action in (action for step in span.exchanges for action in step.actions if action.result):
        if command := without_folder(span.traits_of(action.tool).command(action), span.cwd):
            lines.pop(program := program_of(command), None)
            latest.pop(program, None)
            latest[program] = action, command
    shown = [*lines.values(), *(_command_line(span, *run) for run in latest.values())]
    running = [line for line in shown if "` (in the background)" in line][-3:]
    others = [line for line in shown if line not in running][-_COMMANDS:]
    chosen = {*running, *first_lines(others[::-1], max(chars, 400))}
    return [line for line in shown if line in chosen]


def _command_line(span: Span, action: Action, command: str) -> str:
    output = without_folder(without_colours(action.output[-_ENDING_CHARS:]), span.cwd)
    lines = [line.strip() for line in output.split("\n") if line.strip()]
    telling = dict.fromkeys([*error_lines("\n".join(lines[:-3]))[-2:], *lines[-3:]])
    unquoted = _QUOTED.sub("", command).partition("<<")[0]
    background = " (in the background)" if _IN_BACKGROUND.search(unquoted) else ""
    ending = " | ".join(one_line(line, 140) for line in telling)
    if len(lines) > len(telling) or len(action.output) > _ENDING_CHARS:
        ending = f"… {ending}"
    head = f"- [{span.view.log.ids[action.result_position or 0]}] `{one_line(command, 140).replace('`', chr(39))}`"
    return f"{head}{background} {'failed' if action.failed else 'printed'}: {ending}"


def commit_lines(span: Span) -> list[str]:
    actions = (action for step in span.exchanges for action in step.actions)
    outputs = (action.output for action in actions if "commit" in span.traits_of(action.tool).command(action))
    return [f"- {name} {one_line(title, 100)}" for output in outputs for name, title in _COMMIT.findall(output)]
