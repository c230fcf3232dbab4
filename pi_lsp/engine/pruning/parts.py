"""The parts of a view that could be pruned, step by step."""

from collections.abc import Iterator
from enum import Enum
from typing import Any
from weakref import WeakKeyDictionary

import msgspec

from pi_lsp.engine.excerpts import without_folder
from pi_lsp.engine.stubs import is_stub
from pi_lsp.engine.tool_traits import TraitsOf
from pi_lsp.session.kinds import EntryKind, only
from pi_lsp.session.log import Log
from pi_lsp.session.messages import Message, blocks_of, is_unfinished
from pi_lsp.tokens.counters import IMAGE_TOKENS, estimate, message_tokens
from pi_lsp.view.exchanges import Action, Exchange, exchanges
from pi_lsp.view.view import View

# About what a stub takes. A part must be well above it to be worth losing.
_STUB_TOKENS = 24
_FEWEST_TOKENS = 50
_FEWEST_DEAD_TOKENS = 15

# The way to a string inside a message's content: a block's number, and then keys.
Place = tuple[int | str, ...]


class Kind(Enum):
    RESULT = "the whole content of a tool's result"
    REPORT = "the same, from another agent"
    ARGUMENT = "a long string in a call"
    DEAD_ARGUMENT = "one that means nothing once the call is made"
    THINKING = "all the thinking of a reply"
    IMAGES = "the images in a message of the user's"


class Part(msgspec.Struct, frozen=True):
    """Something in the entry at `position` whose stub would save about this many tokens."""

    position: int
    kind: Kind
    tokens: int
    action: Action | None = None
    # The file whose text it is.
    file: str = ""
    place: Place = ()


class Step(msgspec.Struct):
    """One message with its results."""

    position: int
    role: str
    tokens: int
    parts: list[Part] = msgspec.field(default_factory=list)
    # The files that it used, those that it changed, and those that it showed or wrote whole.
    used: list[str] = msgspec.field(default_factory=list)
    changed: list[str] = msgspec.field(default_factory=list)
    renewed: list[str] = msgspec.field(default_factory=list)
    # Those whose text it held until it was pruned.
    forgotten: list[str] = msgspec.field(default_factory=list)


# The steps of each log's last view, with that view's leaf and its newest edit or compaction.
_known: WeakKeyDictionary[Log, tuple[int, int | None, list[Step]]] = WeakKeyDictionary()


def steps_of(view: View, traits_of: TraitsOf) -> list[Step]:
    """Oldest first. Of a view that has only grown, just the new ones are read."""
    change = view.branch.last(only(EntryKind.EDIT, EntryKind.COMPACTION))
    leaf, known_change, steps = _known.get(view.log, (0, None, []))
    # The last reply may have had more results since.
    start = next((number for number in reversed(range(len(steps))) if steps[number].role == "assistant"), 0)
    if not start or known_change != change or leaf not in view.branch:
        start, unread = 0, view.kept
    else:
        unread = [position for position in view.kept if position >= steps[start].position]
    cwd = view.log.index.header.cwd
    steps = steps[:start] + [_step(exchange, traits_of, cwd) for exchange in exchanges(view.read(unread))]
    _known[view.log] = view.branch.leaf, change, steps
    return steps


def is_forgotten(path: str, view: View, traits_of: TraitsOf) -> bool:
    """Whether the model last saw this file's text in something that has since been pruned."""
    file = _file_key(path, view.log.index.header.cwd)
    steps = (step for step in reversed(steps_of(view, traits_of)) if file in step.renewed or file in step.forgotten)
    return next((file in step.forgotten for step in steps), False)


def _file_key(path: str, cwd: str) -> str:
    return without_folder(path, cwd).replace("\\", "/").removeprefix("./")


def _step(exchange: Exchange, traits_of: TraitsOf, cwd: str) -> Step:
    message, position = exchange.message, exchange.position
    if is_unfinished(message):
        return Step(position, "unsent", 0)
    step = Step(position, message["role"], message_tokens(message, estimate))
    if step.role == "user" and (images := len(blocks_of(message, "image"))):
        step.parts.append(Part(position, Kind.IMAGES, images * IMAGE_TOKENS))
    if step.role != "assistant":
        return step
    if thinking := _removable_thinking(message):
        step.parts.append(Part(position, Kind.THINKING, thinking))
    calls = [number for number, block in enumerate(message["content"]) if block["type"] == "toolCall"]
    for number, action in zip(calls, exchange.actions, strict=True):
        _add_action(step, number, action, traits_of, cwd)
    return step


def _add_action(step: Step, block_number: int, action: Action, traits_of: TraitsOf, cwd: str) -> None:
    if action.result is None or action.result_position is None:
        return
    traits, tokens = traits_of(action.tool), message_tokens(action.result, estimate)
    step.tokens += tokens
    use, purpose = traits.file_use(action), traits.purpose(action)
    if purpose == "question":
        return  # The answer is the user's words.
    file = _file_key(use.path, cwd) if use else ""
    if use:
        step.used.append(file)
        if use.modifies:
            step.changed.append(file)
        texts = traits.passages(action, []) if not action.failed and (use.whole or not use.modifies) else []
        if any(map(is_stub, texts)):
            step.forgotten.append(file)
        elif use.whole and not action.failed:
            step.renewed.append(file)
    file = "" if action.failed else file
    if tokens >= _FEWEST_TOKENS and not is_stub(action.output):
        kind = Kind.REPORT if purpose in ("delegation", "skill") else Kind.RESULT
        shown = "" if use and use.modifies else file
        step.parts.append(Part(action.result_position, kind, tokens - _STUB_TOKENS, action, shown))
    for place, text in _strings_in(action.arguments, (block_number, "arguments")):
        is_dead = place[-1] in traits.dead_arguments()
        if (size := estimate(text)) >= (_FEWEST_DEAD_TOKENS if is_dead else _FEWEST_TOKENS) and not is_stub(text):
            kind = Kind.DEAD_ARGUMENT if is_dead else Kind.ARGUMENT
            step.parts.append(
                Part(step.position, kind, size - _STUB_TOKENS // (4 if is_dead else 1), action, file, place)
            )


def _removable_thinking(message: Message) -> int:
    """The tokens of a reply's thinking, or 0 if its API would refuse the reply without it."""
    blocks = blocks_of(message, "thinking")
    # OpenAI ties a reply's calls and text, by their ids, to its reasoning items.
    if not blocks or len(blocks) == len(message["content"]) or "responses" in message["api"]:
        return 0
    return sum(estimate(block["thinking"]) + 1 for block in blocks)


def _strings_in(value: Any, place: Place) -> Iterator[tuple[Place, str]]:
    if isinstance(value, str):
        yield place, value
    elif isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _strings_in(child, (*place, key))
