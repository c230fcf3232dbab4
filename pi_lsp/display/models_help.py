"""Diagnostics, completion and hover for models.json."""

from pi_lsp.display.json_help import (
    MAX_DIAGNOSTICS,
    Completion,
    Diagnostic,
    Hover,
    Severity,
    completions_at,
    hover_at,
    outline_of,
    syntax_error,
)
from pi_lsp.models.checking import Checker
from pi_lsp.models.config import Mistake, ProviderEntry, document_in, providers_in, without_extras
from pi_lsp.models.providers import APIS, BUILT_IN, PI_APIS
from pi_lsp.settings.files import JsonMistake
from pi_lsp.settings.outline import Outline
from pi_lsp.settings.schema import KeyPath

_TOP_KEYS = {"providers": "Each provider, under its name."}
_SHARED_KEYS = {
    "baseUrl": "The address of the API, with its version, such as /v1.",
    "api": "The API that the server speaks. Most speak openai-completions.",
    "headers": "More headers for each request. A value is written as apiKey is.",
    "compat": "How the server departs from its API, in Pi's terms.",
}
PROVIDER_KEYS = _SHARED_KEYS | {
    "apiKey": 'The key itself, "$VARIABLE" or "!command".',
    "models": 'The models of a server of your own, each as {"id": "NAME"}.',
    "modelOverrides": "Corrections to what is known of a model, under its id.",
    "authHeader": "Whether the key is also sent as Authorization: Bearer.",
    "oauth": "A sign-in that Pi carries out.",
}
MODEL_KEYS = _SHARED_KEYS | {
    "id": "The model's name, as its server knows it.",
    "type": 'What the model is for. Only "chat", the default, takes prompts.',
    "contextWindow": "Its window in tokens. Without it, a local server is asked.",
    "maxTokens": "The most tokens in one reply.",
    "input": 'What it reads: ["text"] or ["text", "image"].',
    "reasoning": "Whether it can think.",
    "thinkingLevelMap": "What to send for each thinking level. null hides a level.",
    "cost": "Dollars for a million tokens: input, output, cacheRead and cacheWrite.",
    "samplingParams": "Fields that are added to each request, such as temperature.",
    "samplingParamsByThinkingLevel": "The same for each thinking level.",
}
_SWITCH: dict[object, str] = {True: "", False: ""}
_VALUES: dict[str, dict[object, str]] = {
    "api": {**dict.fromkeys(APIS, ""), **dict.fromkeys(PI_APIS, "through Pi")},
    "baseUrl": {
        "http://localhost:11434/v1": "Ollama",
        "http://localhost:1234/v1": "LM Studio",
        "http://localhost:8080/v1": "llama-server",
        "http://localhost:8000/v1": "vLLM",
    },
    "input": {("text",): "", ("text", "image"): ""},
    "authHeader": _SWITCH,
    "reasoning": _SWITCH,
}


def diagnostics(text: str, checker: Checker) -> list[Diagnostic]:
    try:
        document = document_in(text)
    except JsonMistake as mistake:
        return [syntax_error(text, mistake)]
    keys, found = outline_of(without_extras(text)), []
    entries: dict[str, ProviderEntry] = {}
    # One at a time, so that a mistake in one provider does not hide those in the others.
    listed = document.get("providers", {})
    for part in [{name: entry} for name, entry in listed.items()] if isinstance(listed, dict) else [listed]:
        try:
            entries |= providers_in({"providers": part})
        except Mistake as mistake:
            found.append(_placed(mistake, "error", keys))
    found += [_placed(mistake, "warning", keys) for mistake in checker.mistakes(document, entries)]
    return sorted(found[:MAX_DIAGNOSTICS], key=lambda diagnostic: diagnostic.start)


def completions(text: str, offset: int) -> list[Completion]:
    return completions_at(without_extras(text, commas=False), offset, _keys_in, _values_of)


def hover(text: str, offset: int) -> Hover | None:
    return hover_at(without_extras(text), offset, lambda path: _keys_in(path[:-1]).get(path[-1]))


def _placed(mistake: Mistake, severity: Severity, keys: Outline) -> Diagnostic:
    """On the key at fault, or else on the nearest one around it."""
    around = (keys.find(mistake.path[:length]) for length in range(len(mistake.path), 0, -1))
    member = next(filter(None, around), None)
    start, end = member.key_span if member else (0, 1)
    return Diagnostic(start, end, severity, str(mistake))


def _keys_in(section: KeyPath) -> dict[str, str]:
    match section:
        case ():
            return _TOP_KEYS
        case ("providers",):
            return {name: "Built in: it needs only an apiKey." for name, one in BUILT_IN.items() if one.base_url}
        case ("providers", _):
            return PROVIDER_KEYS
        case ("providers", _, "models" | "modelOverrides", _):
            return MODEL_KEYS
    return {}


def _values_of(path: KeyPath) -> dict[object, str]:
    return _VALUES.get(path[-1], {}) if path[-1] in _keys_in(path[:-1]) else {}
