"""What a model reads to write a summary: all that was said, and as much of what was done as the room allows."""

import re

from pi_lsp.engine.excerpts import both_ends, one_line, prose_within, shares, without_folder
from pi_lsp.engine.foreign_tools import todo_list
from pi_lsp.engine.said import answer_text
from pi_lsp.engine.sections import prose_of
from pi_lsp.engine.task import has_list
from pi_lsp.engine.tool_traits import Material, TraitsOf
from pi_lsp.engine.user_message import UserMessage
from pi_lsp.engine.working_set import file_name, is_document, program_of
from pi_lsp.session.messages import Message, blocks_of, compact_json, text_of
from pi_lsp.view.exchanges import Action, Exchange

# The digest's size, as a share of a transcript that holds every call and the first 2,000 characters of each result.
_SHARE_OF_TRANSCRIPT = 0.56
_TRANSCRIPT_RESULT_CHARS = 2000
# A span this small is shown whole.
_FEWEST_CHARS = 20_000
_SPEECH_ENDS = 30_000
# However crowded the digest, a command keeps its last lines.
_FEWEST_OUTPUT_CHARS = 160

_SPEAKERS = {"assistant": "Assistant", "custom": "Extension, not the user", "branchSummary": "Abandoned path"}
# A line of someone's text that could pass for a label of ours, or end one of our tags.
_FORGERY = re.compile(
    r"\n(?=[ \t]*(?:\[(?:user|assistant|tool|extension|abandoned|attached|system)|</?(?:conversation|earlier-)))",
    re.IGNORECASE,
)


def digest_of(steps: list[Exchange], traits_of: TraitsOf, cwd: str) -> list[str]:
    """One text for each thing said or done. Only a label of ours starts a line with a speaker's name."""
    materials = _Weigher(steps, traits_of).materials()
    room = max(int(_transcript_chars(steps) * _SHARE_OF_TRANSCRIPT), _FEWEST_CHARS)
    room -= sum(len(material.head) + 30 for material in materials)
    allowed = shares([len(one.body) for one in materials], [one.weight for one in materials], room)
    items = []
    for material, chars in zip(materials, allowed, strict=True):
        body = material.shorten(material.body, max(chars, _FEWEST_OUTPUT_CHARS)) if material.weight else ""
        items.append(without_folder(_FORGERY.sub("\n> ", f"{material.head}\n{body}".rstrip()), cwd))
    return items


class _Weigher:
    """Gives each step its weight, going backwards so that it knows what a later step has superseded."""

    def __init__(self, steps: list[Exchange], traits_of: TraitsOf) -> None:
        self._steps = steps
        self._traits_of = traits_of
        asked = (UserMessage(step.message).text[:4000] for step in steps if step.message["role"] == "user")
        self._users_words = " ".join(asked).lower()
        self._later: set[object] = set()

    def materials(self) -> list[Material]:
        found: list[Material] = []
        for age, step in enumerate(reversed(self._steps)):
            by_user = step.message["role"] == "bashExecution"
            materials = [self._of_action(action, by_user=by_user) for action in reversed(step.actions)]
            materials += reversed(self._of_message(step.message))
            for material in materials:
                # The newest steps are the ones that the agent goes on from.
                material.weight *= 2 - age / len(self._steps) + (1 if age < 12 else 0)
            found += materials
        return found[::-1]

    def _of_message(self, message: Message) -> list[Material]:
        if message["role"] == "user":
            return self._of_user(UserMessage(message))
        found = []
        thinking = "\n".join(block["thinking"] for block in blocks_of(message, "thinking")).strip()
        if thinking:
            found.append(Material("[Assistant thinking]:", thinking, 5 if has_list(thinking) else 1.5, _both_ends))
        speaker, text = _SPEAKERS.get(message["role"]), text_of(message).strip()
        if message["role"] == "custom":
            found.append(Material(f"[{speaker}]:", text, 8 if self._is_last(text) else 0, prose_within))
        elif speaker and text:
            text = prose_of(text) if message["role"] == "branchSummary" else text
            found.append(Material(f"[{speaker}]: {both_ends(text, _SPEECH_ENDS, _SPEECH_ENDS)}"))
        if error := message.get("errorMessage"):
            found.append(Material(f"[Assistant interrupted]: {one_line(error, 160)}"))
        return found

    def _of_user(self, parts: UserMessage) -> list[Material]:
        text = both_ends(parts.text, _SPEECH_ENDS, _SPEECH_ENDS) + " (an image)" * parts.images
        if len(text) > 200 and not self._is_last(text):
            text = f"(said again later) {one_line(text, 80)}"
        found = [Material(f"[User]: {text}")]
        for one in parts.attachments:
            head = f"[Attached {'skill' if one.is_skill else 'file'}, not the user's words: {one.name}]"
            found.append(Material(head, one.text, 8 if self._is_last(one.text) else 0, prose_within))
        return found

    def _of_action(self, action: Action, *, by_user: bool) -> Material:
        traits = self._traits_of(action.tool)
        purpose, use = traits.purpose(action), traits.file_use(action)
        if purpose == "question" and action.result and not action.failed:
            asked = both_ends(compact_json(action.arguments), 2000, 1000)
            return Material(
                f"[User, answering through the {action.tool} tool]: {answer_text(action)}\n(asked: {asked})"
            )
        if purpose == "todo" and (items := todo_list(action)):
            latest = self._is_last(("todo", action.tool))
            return Material(f"[Tool {action.tool}] " + (f"the latest list:\n{items}" if latest else "an earlier list"))
        material = traits.digest(action)
        outcome = " (not run)" if action.result is None else " (FAILED)" if action.failed else ""
        material.head = f"[{'User ran' if by_user else 'Tool'} {action.tool}{outcome}] {material.head}"
        if len(material.body) > _FEWEST_OUTPUT_CHARS and not self._is_last(material.body):
            material.head, material.weight = f"{material.head}\n(the same as a later result)", 0
        elif use:
            named = file_name(use.path).lower() in self._users_words
            material.weight *= (3 if named else 1) * (2 if is_document(use.path) else 1)
            material.weight *= 1 if use.modifies or self._is_last(("read", use.path)) else 0.5
        elif command := traits.command(action):
            material.weight *= (2 if self._is_last(program_of(command)) else 0.6) * (2 if action.failed else 1)
        return material

    def _is_last(self, key: object) -> bool:
        """Whether no later step had this key."""
        is_last = key not in self._later
        self._later.add(key)
        return is_last


def _both_ends(text: str, chars: int) -> str:
    return both_ends(text, chars // 2, chars // 2)


def _transcript_chars(steps: list[Exchange]) -> int:
    speech = sum(len(text_of(step.message)) for step in steps if step.message["role"] != "toolResult")
    actions = (action for step in steps if step.message["role"] != "bashExecution" for action in step.actions)
    return speech + sum(
        len(compact_json(action.arguments)) + min(len(action.output), _TRANSCRIPT_RESULT_CHARS) + 60
        for action in actions
    )
