"""What a model reads to write a summary: all that was said, and the gist of what was done."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from pi_lsp.engine.excerpts import ERROR_SIGN, both_ends, one_line, without_colours, without_folder
from pi_lsp.engine.sections import prose_of
from pi_lsp.engine.tool_traits import TraitsOf
from pi_lsp.session.messages import Message, blocks_of, text_of
from pi_lsp.view.exchanges import Action, Exchange, exchanges

_SPEAKERS = {"user": "User", "assistant": "Assistant", "custom": "Note", "branchSummary": "Abandoned path"}
_SPEECH_ENDS = 30_000
_COMMAND_ENDS = (160, 80)
_OUTPUT_ENDS = (200, 360)
_ERROR_ENDS = (400, 1000)
_BURIED_ERRORS = 3
_SCANNED_CHARS = 200_000
_NAMES_PER_CHANGE = 200
_NAMES_PER_READ = 60
_NAMES_PER_OUTPUT = 20

_WORD = re.compile(r"[A-Za-z_$][\w$-]*(?:\.[a-z]{1,5}\b(?![\w(]))?", re.ASCII)
# A file name, camelCase or snake_case: a word that prose would not hold.
_CODE_LIKE = re.compile(r"[a-z0-9][A-Z]|[A-Za-z0-9]_[A-Za-z]|\w\.[a-z]+$")
# After a keyword, or as a method: an indented name whose brackets are followed by a body or a type.
_DECLARED = re.compile(
    r"\b(?:class|def|fn|func|function|interface|struct|enum|trait|type|module|export const|async|get) +([\w$]+)"
    r"|^[ \t]+(?:\w+ ){0,3}(?!(?:if|for|while|switch|catch)\b)([\w$]+)\([^()\n]{0,200}\)(?: ?\{|: )",
    re.ASCII | re.MULTILINE,
)
_REPORTED_ERROR = re.compile(r"\b(?:error|ERROR)\b[^:]{0,12}: |\bFAILED\b|\wError: ")
_MEMBER = re.compile(r"^(?:this|self)\.")


class Digest:
    """Remembers what it has shown, so that nothing appears twice in one request."""

    def __init__(self, cwd: str, traits_of: TraitsOf, already_known: str = "") -> None:
        self._traits_of = traits_of
        self._cwd = cwd.rstrip("/\\")
        self._names: set[str] = set()
        self._texts: set[int] = set()
        self._scanned: set[int] = set()
        self._note(already_known)

    def of(self, messages: Iterable[tuple[int, Message]]) -> list[str]:
        return [item for exchange in exchanges(messages) for item in self._items(exchange)]

    def _items(self, exchange: Exchange) -> Iterator[str]:
        message = exchange.message
        if speaker := _SPEAKERS.get(message["role"]):
            text = text_of(message).strip()
            text = prose_of(text) if message["role"] == "branchSummary" else text
            text += " [image]" * len(blocks_of(message, "image"))
            if len(text) > 200 and self._is_repeat(text):
                text = f"(again) {one_line(text, 80)}"
            if text:
                yield self._note(f"[{speaker}]: {both_ends(text, _SPEECH_ENDS, _SPEECH_ENDS)}")
        if error := message.get("errorMessage"):
            yield f"[Reply interrupted]: {one_line(error, 160)}"
        for action in exchange.actions:
            item = self._traits_of(action.tool).digest(action, self)
            yield item.replace("[", "[User ran ", 1) if message["role"] == "bashExecution" else item

    def of_file(self, action: Action, path: str, written: str | None = None) -> str:
        """A read of a file, or a change that wrote this text, by the names in it."""
        path = without_folder(path, self._cwd) if self._is_repeat(path) else path
        head = self._note(f"[{action.tool} {path}]")
        if action.result is None:
            return f"{head} not run"
        if action.failed:
            return f"{head} FAILED: {self._output(action)}"
        if written is None:
            return head + self._new_names(action.output, _NAMES_PER_READ)
        return head + self._new_names(written, _NAMES_PER_CHANGE)

    def of_run(self, action: Action, call: str) -> str:
        """A call, how it ended, and both ends of its output."""
        call = without_folder(call.removeprefix(f"cd {self._cwd} && "), self._cwd)
        head = self._note(f"[{action.tool}] {both_ends(call, *_COMMAND_ENDS)}")
        outcome = "not run" if action.result is None else "FAILED" if action.failed else "ok"
        shown = f"{head}\n→ {outcome} {self._output(action)}".rstrip()
        return shown + self._new_names(f"{call}\n{action.output}", _NAMES_PER_OUTPUT)

    def _output(self, action: Action) -> str:
        whole = action.output.strip()
        text = without_folder(without_colours(both_ends(whole, _SCANNED_CHARS, _SCANNED_CHARS)), self._cwd)
        lines = [line for line in map(str.strip, text.split("\n")) if line]
        # The last line gives the verdict, so it is shown even if it has been seen before.
        fresh = [line for line in dict.fromkeys(lines[:-1]) if hash(line) not in self._texts] + lines[-1:]
        shown = both_ends("\n".join(fresh), *(_ERROR_ENDS if action.failed else _OUTPUT_ENDS))
        # A pipe can hide a command's failure, so what plainly reports an error counts either way.
        sign = ERROR_SIGN if action.failed else _REPORTED_ERROR
        buried = (line for line in fresh if len(line) < 400 and sign.search(line) and line not in shown)
        shown += "".join([f"\n(among those left out) {line}" for line in islice(buried, _BURIED_ERRORS)])
        self._texts.update(map(hash, lines))
        return self._note(("(repeated lines left out) " if len(fresh) < len(lines) else "") + shown)

    def _new_names(self, body: str, limit: int) -> str:
        # Most lines of a file come round again, in each read and on both sides of each edit.
        lines = [line for line in body[:_SCANNED_CHARS].split("\n") if hash(line) not in self._scanned]
        body = "\n".join(lines)
        words = [word for word in dict.fromkeys(_WORD.findall(body)) if word not in self._names]
        declared = set(map("".join, _DECLARED.findall(body)))
        names = [w for w in words if 2 < len(w) <= 48 and (w in declared or _CODE_LIKE.search(w))]
        names = [name for name in names if not _MEMBER.match(name)]
        if len(names) <= limit:
            self._scanned.update(map(hash, lines))
        names = sorted(names, key=lambda name: name not in declared and "." not in name)[:limit]
        self._names.update(names)
        return f" names: {' '.join(names)}" if names else ""

    def _note(self, text: str) -> str:
        self._names.update(_WORD.findall(text))
        return text

    def _is_repeat(self, text: str) -> bool:
        seen = hash(text) in self._texts
        self._texts.add(hash(text))
        return seen
