"""What is wrong with one key of a settings file."""

import json
import re
from difflib import get_close_matches

import msgspec

from pi_lsp.settings.schema import DECLARED, MODEL_OVERRIDES, KeyPath, Scope, declared_as, keys_under
from pi_lsp.settings.value_types import SECTION, is_model_ref

# Here most keys that we do not know are Pi's or an add-on's, so only a very near miss is a slip.
_SHARED_SECTIONS = ((), ("retry",), ("images",))
_PI_LOOKALIKES = (("modelThinkingLevels",),)


class Problem(msgspec.Struct, frozen=True):
    path: KeyPath
    message: str
    # A mistake in a value, where the rest are warnings about keys.
    is_error: bool = False


def check(path: KeyPath, value: object) -> Problem | None:
    about = DECLARED.get(declared_as(path))
    if about is None:
        return _unknown(path) if is_section(path[:-1]) and path not in _PI_LOOKALIKES else None
    if not about.kind.accepts(value):
        # The value is not repeated: it may be a password, or belong to a file that this one links to.
        return Problem(path, f"{key_name(path)} must be {about.kind.expected}.", is_error=True)
    if path[:-1] == MODEL_OVERRIDES and not is_model_ref(path[-1]):
        return Problem(path, f"{key_name(path)} matches no model. Write it as provider/modelId.")
    return None


def check_scope(path: KeyPath, value: object, *, trusted: bool) -> Problem | None:
    """Why a project's value for this key is ignored, if it is."""
    about = DECLARED.get(declared_as(path))
    if about is None or about.scope.admits(value, trusted=trusted):
        return None
    if about.scope is Scope.USER:
        return Problem(path, f"{key_name(path)} is ignored in a project. Set it in your own settings file.")
    return Problem(path, f"{key_name(path)} is ignored until you trust this project.")


def repeated(path: KeyPath) -> Problem:
    return Problem(path, f"{key_name(path)} is given more than once, and only the last counts. Merge them.")


def is_section(path: KeyPath) -> bool:
    about = DECLARED.get(declared_as(path))
    return not path or (about is not None and about.kind is SECTION)


def key_name(path: KeyPath) -> str:
    """Safe to print, whatever the file holds."""
    parts = (f".{key}" if re.fullmatch(r"\w{1,80}", key) else f"[{json.dumps(key[:120])}]" for key in path)
    return "".join(parts).removeprefix(".")


def _unknown(path: KeyPath) -> Problem | None:
    section, key = path[:-1], path[-1]
    siblings = {_letters(name): name for name in keys_under(section)}
    cutoff = 0.81 if section in _SHARED_SECTIONS else 0.65
    homes = [known for known in DECLARED if len(known) <= 2 and key in (known[-1], ".".join(known))]
    if homes:
        *outer, name = homes[0]
        advice = f'Put "{name}" ' + (f'inside "{outer[0]}": {{ }}.' if outer else "at the top level.")
    elif near := get_close_matches(_letters(key[:80]), siblings, n=1, cutoff=cutoff):
        advice = f'Did you mean "{siblings[near[0]]}"?'
    elif section == ("languageServer",):
        advice = f"The keys here are {', '.join(siblings.values())}."
    else:
        return None
    return Problem(path, f"{key_name(path)} is not a setting. {advice}")


def _letters(key: str) -> str:
    return re.sub(r"[\W_]", "", key).lower()
