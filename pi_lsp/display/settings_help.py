"""Diagnostics, completion and hover for settings.json."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Literal

import msgspec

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
from pi_lsp.settings.budgets import Budgets
from pi_lsp.settings.files import JsonMistake, parse_object
from pi_lsp.settings.schema import (
    DECLARED,
    DEFAULTS,
    MODEL_OVERRIDES,
    KeyPath,
    Scope,
    Settings,
    declared_as,
    keys_under,
    settings_from,
)
from pi_lsp.settings.settings_file import Values, valid_values
from pi_lsp.settings.store import SettingsStore, admitted
from pi_lsp.settings.validation import check_scope, is_section, key_name
from pi_lsp.settings.value_types import COUNT, SECTION

_BUDGET_KEYS = {"reserveTokens": "reserve", "keepRecentTokens": "keep"}


class HelpContext(msgspec.Struct, frozen=True):
    store: SettingsStore
    file: Literal["global", "project"]
    model_ref: str | None = None
    window: int | None = None
    # The context window of every model on offer, by provider/modelId.
    windows: Mapping[str, int] = msgspec.field(default_factory=dict)

    def window_of(self, model_ref: str | None) -> int | None:
        return self.window if model_ref == self.model_ref else self.windows.get(model_ref or "")


def diagnostics(text: str, context: HelpContext) -> list[Diagnostic]:
    found = []
    try:
        parse_object(re.sub("^\ufeff", " ", text))
    except JsonMistake as mistake:
        found.append(syntax_error(text, mistake))
    keys = outline_of(text)
    members = {member.path: member for member in keys.members}
    values, problems = valid_values((each.path, each.value) for each in keys.members if each.value_span)

    def report(path: KeyPath, severity: Severity, message: str, *, on_value: bool = False) -> None:
        member = members[path]
        found.append(Diagnostic(*((on_value and member.value_span) or member.key_span), severity, message))

    for problem in problems:
        report(
            problem.path,
            "error" if problem.is_error else "warning",
            problem.message,
            on_value=problem.is_error,
        )
    if context.file == "project":
        trusted = context.store.trusted
        for path, value in values.items():
            if ignored := check_scope(path, value, trusted=trusted):
                never = DECLARED[declared_as(path)].scope is Scope.USER
                report(path, "warning" if never else "info", ignored.message)
    for path, message in _unfitting_budgets(values, context):
        report(path, "warning", message, on_value=True)
    return sorted(found[:MAX_DIAGNOSTICS], key=lambda diagnostic: diagnostic.start)


def completions(text: str, offset: int, context: HelpContext) -> list[Completion]:
    return completions_at(
        text, offset, lambda section: _key_choices(section, context), lambda path: _value_choices(path, text, context)
    )


def hover(text: str, offset: int, context: HelpContext) -> Hover | None:
    return hover_at(text, offset, lambda path: _described(path, context))


def _described(path: KeyPath, context: HelpContext) -> str | None:
    if (about := DECLARED.get(declared_as(path))) is None:
        return None
    # The declared name, because a model's name in a stranger's file could be Markdown.
    parts = [f"`{key_name(declared_as(path))}`", about.description]
    if about.kind is not SECTION:
        parts += [_in_force(path, context), f"Who may set it: {about.scope.value}."]
    return "\n\n".join(parts)


def _key_choices(section: KeyPath, context: HelpContext) -> dict[str, str]:
    if section == MODEL_OVERRIDES:
        return _models(context)
    keys = {key: DECLARED[declared_as((*section, key))] for key in keys_under(section) if is_section(section)}
    return {
        key: about.description
        for key, about in keys.items()
        if context.file == "global" or about.scope is not Scope.USER
    }


def _value_choices(path: KeyPath, text: str, context: HelpContext) -> dict[object, str]:
    if (about := DECLARED.get(declared_as(path))) is None:
        return {}
    default = DEFAULTS.get(path)
    choices: dict[object, str] = dict.fromkeys(about.kind.choices, "")
    if default is not None:
        choices[default] = "default"
    models = [(ref, *ref.partition("/")[::2], detail) for ref, detail in _models(context).items()]
    if path == ("languageServer", "summarizer"):
        choices.update((ref, detail) for ref, _, _, detail in models)
    elif path == ("defaultProvider",):
        choices.update((provider, "") for _, provider, _, _ in models)
    elif path == ("defaultModel",):
        written = outline_of(text).find(("defaultProvider",))
        chosen = written.value if written else context.store.current().default_provider
        of_chosen = [model for model in models if model[1] == chosen]
        choices.update((name, f"{provider}, {detail}") for _, provider, name, detail in of_chosen or models)
    return choices


def _models(context: HelpContext) -> dict[str, str]:
    return {ref: f"{window:,} tokens" for ref, window in context.windows.items()}


def _unfitting_budgets(written: Values, context: HelpContext) -> Iterator[tuple[KeyPath, str]]:
    settings = settings_from(context.store.layers()[0] | written if context.file == "project" else written)
    for path, value in written.items():
        if (budgets := _budgets_of(path, settings, context)) is None:
            continue
        name, fitted = _BUDGET_KEYS[path[-1]], budgets.fitted()
        if fitted == budgets or getattr(budgets, name) != value:
            continue
        # A reserve that fits is still at fault if it squeezes out a kept tail that this file does not set.
        usual = Budgets(budgets.window, Settings().compaction.reserve_tokens, budgets.keep)
        squeezes = name == "reserve" and usual == usual.fitted() and (*path[:-1], "keepRecentTokens") not in written
        if getattr(fitted, name) != value or squeezes:
            yield (
                path,
                f"A reserve of {budgets.reserve:,} and {budgets.keep:,} kept tokens cannot work in the "
                f"{budgets.window:,}-token window of {_model_of(path, context) or 'the model'}. "
                f"{fitted.reserve:,} and {fitted.keep:,} are used instead.",
            )


def _model_of(path: KeyPath, context: HelpContext) -> str | None:
    return path[2] if path[:2] == MODEL_OVERRIDES else context.model_ref


def _budgets_of(path: KeyPath, settings: Settings, context: HelpContext) -> Budgets | None:
    """None unless the key is a compaction budget, for a model whose window is known."""
    if path[0] != "compaction" or path[-1] not in _BUDGET_KEYS:
        return None
    model = _model_of(path, context)
    return settings.budgets(model, window) if (window := context.window_of(model)) else None


def _in_force(path: KeyPath, context: HelpContext) -> str:
    store = context.store
    user, project = store.layers()
    layers = {
        "the project's settings": admitted(project, trusted=store.trusted),
        "your own settings": user,
        "the defaults": DEFAULTS,
    }
    keys = [path]
    if path[0] == "compaction" and DECLARED[declared_as(path)].kind is COUNT:
        keys = [(*MODEL_OVERRIDES, _model_of(path, context) or "", path[-1]), ("compaction", path[-1])]
    key, source, value = next(
        (key, source, values[key]) for key in keys for source, values in layers.items() if key in values
    )
    # A proxy's URL may hold a password.
    shown = "not set" if value is None else "set" if path == ("httpProxy",) else _code(value)
    override = " (this model's override)" if key[:2] == MODEL_OVERRIDES else ""
    line = f"In force: {shown}, from {source}{override}."
    budgets = _budgets_of(path, store.current(), context)
    if budgets and (fitted := getattr(budgets.fitted(), _BUDGET_KEYS[path[-1]])) != value:
        line += f" It is scaled to {_code(fitted)} to fit a window of {budgets.window:,} tokens."
    if path in project and (ignored := check_scope(path, project[path], trusted=store.trusted)):
        line += f" The project's {ignored.message}"
    return line


def _code(value: object) -> str:
    return "`" + json.dumps(value, ensure_ascii=False).replace("`", r"\u0060") + "`"
