"""The words of a shell command, for approvals that cover more than one command.

Only a small, plain part of the shell's grammar is understood. A command with anything else in it (a substitution, a
variable, a redirection to a file, a comment) has no words, and so is covered only by an approval of its exact text.
"""

import re

# A simple command's words as they were written, quotes included.
Words = tuple[str, ...]

MOST_LEADING_WORDS = 3
# Shells disagree about a backslash before a quote or another backslash.
_WORD = r"""(?:[\w./:@%+,=~*?\[\]-]|'(?:[^'\\]|\\[^'\\])*+'|"(?:[^"\\$`]|\\[^"\\$`\n])*+")++"""
_TOKEN = re.compile(
    rf"[ \t]*+(?:(?P<separator>&&|\|\||[;|\n])|(?:[12]?>&[12]|[12]?> ?/dev/null)(?=[ \t;|&\n]|\Z)|(?P<word>{_WORD}))"
)
_PLAIN = re.compile(r"[\w./:+-]{1,40}", re.ASCII)
_SUBCOMMAND = re.compile(r"[a-z][a-z\d:_-]*")


def simple_commands(command: str) -> list[Words] | None:
    """Every command of a list or a pipeline, or None if it is not all understood."""
    text, position = command.strip(" \t\n"), 0
    parts: list[list[str]] = [[]]
    while position < len(text):
        token = _TOKEN.match(text, position)
        if token is None:
            return None
        if token["separator"]:
            parts.append([])
        elif token["word"]:
            parts[-1].append(token["word"])
        position = token.end()
    return [tuple(part) for part in parts if part] or None


def leading_words(words: Words) -> list[Words]:
    """The starts that are worth approving, shortest first: up to a subcommand, or else the program alone."""
    starts = [words[:count] for count in range(1, min(len(words), MOST_LEADING_WORDS) + 1)]
    plain = [start for start in starts if all(map(_PLAIN.fullmatch, start))]
    return [start for start in plain[1:] if _SUBCOMMAND.fullmatch(start[-1])] or plain[:1]
