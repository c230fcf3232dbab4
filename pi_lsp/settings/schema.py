"""Every setting, declared once. Its key in settings.json is its attribute's name in camel case."""

from collections.abc import Iterator, Mapping
from enum import Enum
from typing import Annotated, Any, get_args

import msgspec
from msgspec.structs import fields

from pi_lsp.settings.budgets import Budgets
from pi_lsp.settings.value_types import (
    CONTEXT_SIZE,
    COUNT,
    NAME,
    PACKAGES,
    PATH,
    PATHS,
    SCRIPT,
    SECTION,
    SUMMARIZER,
    SWITCH,
    TIMEOUT,
    Package,
    ValueType,
    one_of,
)

# The keys that lead to a value, outermost first.
KeyPath = tuple[str, ...]

MODEL_OVERRIDES = ("compaction", "modelOverrides")
ANY_MODEL = "provider/modelId"


class Scope(Enum):
    """Who may set a key, besides the user."""

    ANY = "any project"
    TRUSTED = "a trusted project"
    TRUSTED_TO_TURN_OFF = "any project to true, a trusted one to false"
    USER = "the user only"

    def admits(self, value: object, *, trusted: bool) -> bool:
        """Whether a project may set the key to this value."""
        if self is Scope.TRUSTED_TO_TURN_OFF:
            return trusted or value is True
        return self is Scope.ANY or (self is Scope.TRUSTED and trusted)


class About(msgspec.Struct, frozen=True):
    kind: ValueType
    description: str
    scope: Scope = Scope.ANY


_QUEUE_MODE = one_of("one-at-a-time", "all")


class ModelBudgets(msgspec.Struct, frozen=True):
    reserve_tokens: Annotated[int | None, About(COUNT, "The reserve for this model.")] = None
    keep_recent_tokens: Annotated[int | None, About(COUNT, "The recent tokens kept for this model.")] = None


class CompactionSettings(msgspec.Struct, frozen=True):
    enabled: Annotated[bool, About(SWITCH, "Compact automatically. Manual compaction works either way.")] = True
    reserve_tokens: Annotated[
        int, About(COUNT, "Compaction starts when fewer tokens than this are free in the window.")
    ] = 16_384
    keep_recent_tokens: Annotated[
        int, About(COUNT, "How many of the newest tokens a compaction keeps word for word.")
    ] = 20_000
    model_overrides: Annotated[
        Mapping[str, ModelBudgets], About(SECTION, "Budgets for single models, by exact provider/modelId.")
    ] = msgspec.field(default_factory=dict)


class BranchSummarySettings(msgspec.Struct, frozen=True):
    reserve_tokens: Annotated[int, About(COUNT, "Tokens of the window left free when a branch is summarised.")] = 16_384
    skip_prompt: Annotated[bool, About(SWITCH, "Move in the tree without being offered a summary.")] = False


class LanguageServerSettings(msgspec.Struct, frozen=True):
    summarizer: Annotated[
        str,
        About(
            SUMMARIZER,
            "Who summarises. `auto` tries the session's model, the default model, then the built-in one.",
            Scope.TRUSTED,
        ),
    ] = "auto"
    match_pi: Annotated[bool, About(SWITCH, "Count tokens and cut exactly as Pi does.")] = False
    background_compaction: Annotated[
        bool, About(SWITCH, "Write the summary ahead of time while the agent is running.")
    ] = True
    pruning: Annotated[bool, About(SWITCH, "Replace stale tool output with short stubs, when that pays.")] = True
    compact_at: Annotated[
        int | None, About(CONTEXT_SIZE, "Compaction starts at this many tokens, if that is below the usual threshold.")
    ] = None
    approval: Annotated[
        str,
        About(
            one_of("ask", "allow-if-trusted", "allow"),
            "Ask before commands and sensitive files: always, only in untrusted projects, or never.",
            Scope.USER,
        ),
    ] = "ask"


class ImageSettings(msgspec.Struct, frozen=True):
    block_images: Annotated[bool, About(SWITCH, "Send no images to models.", Scope.TRUSTED_TO_TURN_OFF)] = False
    auto_resize: Annotated[bool, About(SWITCH, "Scale images down to 2,000 pixels a side.")] = True


class RetrySettings(msgspec.Struct, frozen=True):
    enabled: Annotated[bool, About(SWITCH, "Repeat a request that failed for a passing reason.")] = True
    max_retries: Annotated[int, About(COUNT, "How many times a request is repeated.")] = 3
    base_delay_ms: Annotated[int, About(COUNT, "The first wait, in milliseconds. It doubles each time.")] = 2000
    max_agent_delay_ms: Annotated[int, About(COUNT, "The longest wait, in milliseconds.")] = 60_000


class Settings(msgspec.Struct, frozen=True):
    compaction: Annotated[CompactionSettings, About(SECTION, "When to compact, and how much to keep.")] = (
        CompactionSettings()
    )
    branch_summary: Annotated[BranchSummarySettings, About(SECTION, "Summaries of branches left behind.")] = (
        BranchSummarySettings()
    )
    language_server: Annotated[LanguageServerSettings, About(SECTION, "Settings that only pi-lsp reads.")] = (
        LanguageServerSettings()
    )
    default_provider: Annotated[str | None, About(NAME, "The provider of the default model.", Scope.TRUSTED)] = None
    default_model: Annotated[str | None, About(NAME, "The id of the default model.", Scope.TRUSTED)] = None
    default_thinking_level: Annotated[
        str,
        About(
            one_of("off", "minimal", "low", "medium", "high", "xhigh", "max"),
            "How hard the model thinks in a new session.",
        ),
    ] = "medium"
    session_dir: Annotated[
        str | None, About(PATH, "The folder of session files, in place of Pi's usual one.", Scope.TRUSTED)
    ] = None
    shell_path: Annotated[str | None, About(PATH, "The shell that runs commands.", Scope.TRUSTED)] = None
    shell_command_prefix: Annotated[
        str | None, About(SCRIPT, "Shell code that runs before every command.", Scope.TRUSTED)
    ] = None
    images: Annotated[ImageSettings, About(SECTION, "Images in requests.")] = ImageSettings()
    retry: Annotated[RetrySettings, About(SECTION, "Repeating failed requests.")] = RetrySettings()
    http_idle_timeout_ms: Annotated[
        int, About(TIMEOUT, "How long a provider may stay silent, in milliseconds. 0 is no limit.")
    ] = 300_000
    http_proxy: Annotated[str | None, About(NAME, "The URL of a proxy for providers.", Scope.USER)] = None
    steering_mode: Annotated[str, About(_QUEUE_MODE, "How queued steering messages reach the agent.")] = "one-at-a-time"
    follow_up_mode: Annotated[str, About(_QUEUE_MODE, "How queued follow-up messages reach the agent.")] = (
        "one-at-a-time"
    )
    default_project_trust: Annotated[
        str, About(one_of("ask", "always", "never"), "Trust for projects with no saved decision.", Scope.USER)
    ] = "ask"
    # The user's lists and the project's are both loaded, so these three are read from `SettingsStore.layers`.
    skills: Annotated[tuple[str, ...], About(PATHS, "More files and folders of skills.", Scope.TRUSTED)] = ()
    prompts: Annotated[tuple[str, ...], About(PATHS, "More files and folders of prompt templates.", Scope.TRUSTED)] = ()
    packages: Annotated[
        tuple[Package, ...], About(PACKAGES, "Pi packages, whose skills and templates are loaded.", Scope.TRUSTED)
    ] = ()
    enable_skill_commands: Annotated[bool, About(SWITCH, "Offer /skill:name in completion.")] = True

    @property
    def prunes(self) -> bool:
        """Whether the context is pruned without being asked."""
        return self.language_server.pruning and self.compaction.enabled and not self.language_server.match_pi

    def budgets(self, model_ref: str | None, window: int) -> Budgets:
        """The budgets as set for this model, not yet fitted to its window."""
        usual = self.compaction
        own = usual.model_overrides.get(model_ref or "", ModelBudgets())
        return Budgets(
            window,
            usual.reserve_tokens if own.reserve_tokens is None else own.reserve_tokens,
            usual.keep_recent_tokens if own.keep_recent_tokens is None else own.keep_recent_tokens,
            self.language_server.compact_at,
        )


def settings_from(values: Mapping[KeyPath, object]) -> Settings:
    """Settings with these valid values, and defaults for the rest."""

    def build(section: Any, path: KeyPath) -> Any:
        given: dict[str, object] = {}
        for item in fields(section):
            key = (*path, _key(item.name))
            if key == MODEL_OVERRIDES:
                models = {other[2] for other in values if other[:2] == key}
                given[item.name] = {model: build(ModelBudgets, (*key, model)) for model in models}
            elif isinstance(item.default, msgspec.Struct):
                given[item.name] = build(type(item.default), key)
            elif key in values:
                given[item.name] = values[key]
        return section(**given)

    settings: Settings = build(Settings, ())
    return settings


def declared_as(path: KeyPath) -> KeyPath:
    """The path under which a key is in `DECLARED`, if it is ours."""
    return (*MODEL_OVERRIDES, ANY_MODEL, *path[3:]) if path[:2] == MODEL_OVERRIDES and path[2:] else path


def keys_under(path: KeyPath) -> list[str]:
    return [key[-1] for key in DECLARED if key[:-1] == declared_as(path)]


def _key(attribute: str) -> str:
    first, *rest = attribute.split("_")
    return first + "".join(map(str.capitalize, rest))


def _declarations(section: Any, path: KeyPath) -> Iterator[tuple[KeyPath, About, object]]:
    for item in fields(section):
        key = (*path, _key(item.name))
        yield key, get_args(item.type)[1], item.default
        if key == MODEL_OVERRIDES:
            yield (*key, ANY_MODEL), About(SECTION, "Budgets for this model only."), None
            yield from _declarations(ModelBudgets, (*key, ANY_MODEL))
        elif isinstance(item.default, msgspec.Struct):
            yield from _declarations(item.default, key)


DECLARED = {key: about for key, about, _ in _declarations(Settings, ())}
DEFAULTS = {key: default for key, about, default in _declarations(Settings, ()) if about.kind is not SECTION}
