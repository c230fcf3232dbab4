"""The public catalogue at models.dev, turned into listings. It does no IO."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from pi_lsp.models.catalogue.listing import Listing, level_map
from pi_lsp.models.config import Rates, Tier
from pi_lsp.models.providers import ANTHROPIC, BUILT_IN, COMPLETIONS, GOOGLE, RESPONSES, Provider
from pi_lsp.session.messages import as_dict, as_list

URL = "https://models.dev/api.json"


class _Option(msgspec.Struct):
    type: str = ""
    values: list[str | None] = []
    min: int = 0


class _Cost(msgspec.Struct):
    input: float | None = None
    output: float | None = None
    cache_read: float | None = None
    cache_write: float | None = None
    tier: dict[str, Any] = {}
    tiers: list["_Cost"] = []

    def prices(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("input", "output", "cache_read", "cache_write")}


class _Model(msgspec.Struct):
    id: str
    limit: dict[str, int]
    modalities: dict[str, list[str]]
    reasoning: bool = False
    # Empty for a model whose thinking cannot be controlled.
    reasoning_options: list[_Option] | None = None
    tool_call: bool = False
    interleaved: Any = None
    status: str = ""
    release_date: str = ""
    cost: _Cost | None = None


def listings_in(document: object) -> dict[str, list[Listing]]:
    """The chat models of each of our providers that the document has."""
    found = {}
    for name, provider in BUILT_IN.items():
        models = as_dict(as_dict(as_dict(document).get(provider.catalogue)).get("models"))
        if listings := list(_listings(provider, models)):
            found[name] = listings
    return found


def _listings(provider: Provider, models: dict[str, Any]) -> Iterator[Listing]:
    for _, stated in sorted(models.items()):
        # One odd entry must not cost the rest.
        with suppress(msgspec.ValidationError):
            model = msgspec.convert(stated, _Model)
            if "text" in as_list(model.modalities.get("output")) and model.limit.get("context", 0) > 0:
                yield _listing(provider, model)


def _listing(provider: Provider, model: _Model) -> Listing:
    cost, only_writes = model.cost, model.modalities["output"] == ["text"]
    tiers = tuple(
        Tier(input_tokens_above=msgspec.convert(tier.tier.get("size"), float), **tier.prices())
        for tier in (cost.tiers if cost else ())
    )
    return Listing(
        id=model.id,
        api=provider.api if provider.base_url else None,
        input=["text", "image"] if "image" in model.modalities.get("input", ()) else ["text"],
        reasoning=model.reasoning,
        context_window=model.limit["context"],
        max_tokens=max(model.limit.get("output", 0), 0) or None,
        cost=Rates(**cost.prices(), tiers=tiers or None) if cost else None,
        compat=_compat(provider, model) if model.reasoning and provider.base_url else {},
        thinking_level_map=_levels(provider, model) if model.reasoning and provider.base_url else {},
        offered=model.tool_call and only_writes and model.status != "deprecated",
        released=model.release_date,
    )


def _levels(provider: Provider, model: _Model) -> dict[str, str | None]:
    options = {option.type: option for option in model.reasoning_options or ()}
    efforts = options["effort"].values if "effort" in options else []
    budget = options.get("budget_tokens")
    can_stop = (
        "toggle" in options
        or None in efforts
        or (budget is not None and budget.min <= 0)
        or model.reasoning_options is None
        # In these cases `off` sends nothing, which no model refuses.
        or provider.api == ANTHROPIC
        or (provider.api == RESPONSES and not options)
    )
    return level_map(efforts, can_stop=can_stop)


def _compat(provider: Provider, model: _Model) -> dict[str, Any]:
    takes_effort = any(option.type == "effort" for option in model.reasoning_options or ())
    takes_budget = any(option.type == "budget_tokens" for option in model.reasoning_options or ())
    if provider.api == ANTHROPIC:
        # Effort came before adaptive thinking, which came with the effort `max`.
        has_max = any("max" in option.values for option in model.reasoning_options or ())
        return {"forceAdaptiveThinking": has_max or (takes_effort and not takes_budget)}
    if provider.api == GOOGLE and (takes_effort or takes_budget):
        return {"thinkingConfig": "level" if takes_effort else "budget"}
    if provider.api != COMPLETIONS:
        return {}
    compat = {"supportsReasoningEffort": takes_effort}
    if as_dict(model.interleaved).get("field") == "reasoning_content":
        compat["requiresReasoningContentOnAssistantMessages"] = True
    return compat
