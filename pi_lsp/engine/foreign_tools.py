"""Telling what another program's tool is for, from its name and the shape of its calls."""

import re
from collections.abc import Iterator

from pi_lsp.session.messages import as_dict, as_list, as_text, compact_json
from pi_lsp.view.exchanges import Action

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_STATE_FIELDS = ("status", "state", "done", "completed", "checked")
_TEXT_FIELDS = ("content", "text", "subject", "title", "step", "task", "name", "description")


def may_ask(tool: str) -> bool:
    """Whether a tool of this name could put a question to the user."""
    return bool(
        _words_in(tool) & {"ask", "question", "questions", "questionnaire", "interview", "user", "human", "clarify"}
    )


def is_question(action: Action) -> bool:
    """Whether the call asks the user something, so that its result is the user's answer."""
    if not may_ask(action.tool):
        return False
    words, spelt = _words_in(action.tool), compact_json(action.arguments)
    if words & {"user", "human"} and words & {"ask", "input", "question", "questions"}:
        return True
    # A tool that asks a search engine or another model is told where to look, and offers no choices.
    only_asks = len(action.arguments) == 1 and (words == {"ask"} or "ask" not in words)
    offers_choices = '"options"' in spelt or '"choices"' in spelt
    return bool(questions_in(action)) and (only_asks or offers_choices or "questions" in action.arguments)


def is_todo(action: Action) -> bool:
    return bool(_words_in(action.tool) & {"todo", "todos"} or todo_list(action))


def is_skill(action: Action) -> bool:
    return "skill" in _words_in(action.tool)


def is_delegation(action: Action) -> bool:
    named = _words_in(action.tool) & {"agent", "agents", "subagent", "subagents", "delegate", "task", "oracle"}
    return bool(named or action.arguments.keys() & {"agent", "subagent_type", "task"})


def questions_in(action: Action) -> list[str]:
    asked = as_list(action.arguments.get("questions")) or [action.arguments]
    texts = (
        one if isinstance(one, str) else _first_text(as_dict(one), ("question", "prompt", "text")) for one in asked
    )
    return list(filter(None, texts))


def todo_list(action: Action) -> str:
    """The whole list that the call or its result holds, a line an item. Empty if neither has one."""
    details = as_dict(action.result.get("details")) if action.result else {}
    for items in (*_lists_in(details), *_lists_in(action.arguments)):
        if all(any(field in item for field in _STATE_FIELDS) and _first_text(item, _TEXT_FIELDS) for item in items):
            return "\n".join(f"- [{_state_of(item)}] {_first_text(item, _TEXT_FIELDS)}" for item in items)
    return ""


def _lists_in(holder: dict[str, object]) -> Iterator[list[dict[str, object]]]:
    for name, value in holder.items():
        if _words_in(name) & {"todo", "todos", "tasks", "plan", "steps", "items"} and as_list(value):
            yield list(map(as_dict, as_list(value)))


def _state_of(item: dict[str, object]) -> str:
    state = next(item[field] for field in _STATE_FIELDS if field in item)
    return as_text(state) or ("x" if state else " ")


def _first_text(item: dict[str, object], fields: tuple[str, ...]) -> str:
    return next(filter(None, (as_text(item.get(field)) for field in fields)), "")


def _words_in(name: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(name)}
