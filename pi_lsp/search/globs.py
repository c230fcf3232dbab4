"""Glob patterns, for paths written with forward slashes."""

from collections.abc import Callable, Iterable

from pi_lsp.errors import UsageError

Matcher = Callable[[str], bool]

# A pattern with many stars can take for ever on one name, and a repository chooses both.
_MATCH_SECONDS = 1


def matcher(patterns: Iterable[str], *, braces: bool = True) -> Matcher:
    """Whether a whole path matches any of the patterns. Stars match leading dots too."""
    import regex
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX | (glob.BRACE if braces else 0)
    try:
        expressions = [expression for pattern in patterns for expression in glob.translate(pattern, flags=flags)[0]]
        compiled = regex.compile("|".join(expressions) or "(?!)")
    except Exception as error:  # wcmatch's own errors have no public base.
        raise UsageError(f"A glob pattern cannot be used: {error}.") from None

    def matches(path: str) -> bool:
        try:
            return compiled.match(path, timeout=_MATCH_SECONDS) is not None
        except TimeoutError:
            raise UsageError("A glob pattern or an ignore rule takes too long to match. Use fewer stars.") from None

    return matches


def file_matcher(pattern: str) -> Matcher:
    """With no slash, the pattern matches names at any depth. A leading `!` turns it round."""
    negated, pattern = pattern.startswith("!"), pattern.removeprefix("!")
    matches = matcher([pattern.removeprefix("./").removeprefix("/")])
    if "/" in pattern:
        return lambda path: matches(path) != negated
    return lambda path: matches(path.rpartition("/")[2]) != negated
