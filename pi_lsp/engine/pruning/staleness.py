"""Which parts the agent has probably finished with."""

import msgspec

from pi_lsp.engine.pruning.parts import Kind, Part, Step

# Whatever is in this many of the newest replies is in current use, as is any file that they used.
CURRENT_REPLIES = 4
# The replies for which a part of 1,000 tokens may lie unused. An agent comes back to a file that it has changed.
_PATIENCE_WITH_CHANGED_FILE = 115
_PATIENCE_WITH_READ_FILE = 35
_PATIENCE_WITH_OUTPUT = 8
# A file that was only read is also stale once this many tokens have come in since.
_TOKENS_SINCE_READ = 40_000


class Stale(msgspec.Struct, frozen=True):
    """A part, and the number of requests that have carried it since it went stale."""

    part: Part
    requests: float


def stale_parts(steps: list[Step], spared_tokens: float, *, patient: bool) -> list[Stale]:
    """Newest first. Without patience, all are stale but the newest tokens and what is in current use."""
    changed = {file for step in steps for file in step.changed}
    # For each file, the replies and the tokens since it was last used, and the replies since it was last seen whole.
    last_used: dict[str, tuple[int, int]] = {}
    renewed: dict[str, int] = {}
    stale, age, tokens, turn_has_ended = [], 0, 0, False
    for step in reversed(steps):
        for file in step.used:
            last_used.setdefault(file, (age, tokens))
        for part in step.parts if age >= CURRENT_REPLIES and tokens >= spared_tokens else ():
            idle, tokens_since = last_used.get(part.file, (age, tokens))
            if part.kind is Kind.THINKING:
                # An API may demand the thinking of the turn under way, and allows none to be missing in the middle.
                overdue: float = age if turn_has_ended else 0
            elif part.kind is Kind.DEAD_ARGUMENT or part.file in renewed:
                overdue = renewed.get(part.file, age) + 1
            elif not patient:
                overdue = idle + 1 - CURRENT_REPLIES
            else:
                overdue = idle - _patience(part, part.file in changed)
                if part.file and part.file not in changed and tokens_since > _TOKENS_SINCE_READ:
                    overdue = max(overdue, idle * (1 - _TOKENS_SINCE_READ / tokens_since))
            if overdue > 0 and (idle >= CURRENT_REPLIES or part.file in renewed or part.kind is Kind.DEAD_ARGUMENT):
                stale.append(Stale(part, overdue))
        for file in step.renewed:
            renewed[file] = age
        age += step.role == "assistant"
        tokens += step.tokens
        turn_has_ended |= step.role == "user"
    return stale


def _patience(part: Part, file_was_changed: bool) -> float:
    """A large part costs more to carry, so it gets less."""
    if file_was_changed or part.kind is Kind.REPORT:
        usual = _PATIENCE_WITH_CHANGED_FILE
    else:
        usual = _PATIENCE_WITH_READ_FILE if part.file or part.kind is Kind.IMAGES else _PATIENCE_WITH_OUTPUT
    return max(usual * (1000 / part.tokens) ** 0.5, CURRENT_REPLIES)
