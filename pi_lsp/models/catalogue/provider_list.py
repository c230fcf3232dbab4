"""A provider's own list of its models, turned into listings. It does no IO.

Every provider has such a list, and each has its own names for what it states.
"""

from typing import Any

from pi_lsp.models.catalogue.listing import Listing, level_map
from pi_lsp.models.config import Rates
from pi_lsp.models.endpoint import Endpoint
from pi_lsp.models.model import LEVELS
from pi_lsp.models.providers import ANTHROPIC, GOOGLE
from pi_lsp.session.messages import as_dict, as_list, as_number, as_text

# In each of these the first field that a model has counts.
_WINDOW = (
    *("top_provider.context_length", "context_length", "context_window"),
    *("max_context_length", "max_input_tokens", "inputTokenLimit"),
)
_OUTPUT = ("top_provider.max_completion_tokens", "max_completion_tokens", "max_tokens", "outputTokenLimit")
_SEES = ("capabilities.image_input.supported", "capabilities.vision", "supports_image_in", "supports_image_input")
_THINKS = ("capabilities.thinking.supported", "capabilities.reasoning", "supports_reasoning", "thinking")
_CALLS_TOOLS = ("capabilities.function_calling", "supports_tools")
# OpenRouter's and Vercel's prices, which are strings in dollars a token.
_PRICES = {
    "input": ("prompt", "input"),
    "output": ("completion", "output"),
    "cache_read": ("input_cache_read",),
    "cache_write": ("input_cache_write",),
}


def list_url(endpoint: Endpoint) -> str:
    """An address that gives the whole list as one page."""
    if endpoint.api == ANTHROPIC:
        return f"{endpoint.base_url.removesuffix('/v1')}/v1/models?limit=1000"
    return f"{endpoint.base_url}/models{'?pageSize=1000' if endpoint.api == GOOGLE else ''}"


def listings_in(page: object) -> list[Listing]:
    models = as_list(page) or as_list(as_dict(page).get("data") or as_dict(page).get("models"))
    return [listing for listing in map(_listing, map(as_dict, models)) if listing.id.isprintable() and listing.id]


def _listing(model: dict[str, Any]) -> Listing:
    sees, thinks, offered = (_flag(model, fields) for fields in (_SEES, _THINKS, _CALLS_TOOLS))
    if tags := as_list(model.get("tags")):
        sees, thinks, offered = "vision" in tags, "reasoning" in tags, "tool-use" in tags
    if inputs := as_list(_field(model, "architecture.input_modalities")):
        sees = "image" in inputs
    if parameters := as_list(model.get("supported_parameters")):
        thinks, offered = "reasoning" in parameters, "tools" in parameters
    if hosts := as_list(model.get("providers")):
        offered = any(as_dict(host).get("supports_tools") for host in hosts)
    if model.get("type") == "model":
        offered = True  # Anthropic lists nothing but chat models.
    adaptive = _flag(model, ("capabilities.thinking.types.adaptive.supported",))
    return Listing(
        id=as_text(model.get("id")) or as_text(model.get("name")).removeprefix("models/"),
        input=None if sees is None else ["text", "image"] if sees else ["text"],
        reasoning=thinks,
        context_window=_count(model, _WINDOW),
        max_tokens=_count(model, _OUTPUT),
        cost=_rates(as_dict(model.get("pricing"))),
        compat={} if adaptive is None else {"forceAdaptiveThinking": adaptive},
        thinking_level_map=_levels(model),
        offered=False if model.get("active") is False else offered,
    )


def _levels(model: dict[str, Any]) -> dict[str, str | None]:
    efforts = as_list(_field(model, "reasoning.supported_efforts"))
    efforts = efforts or [level for level in LEVELS if _field(model, f"capabilities.effort.{level}.supported")]
    return level_map(efforts, can_stop=not _field(model, "reasoning.mandatory"))


def _rates(pricing: dict[str, Any]) -> Rates | None:
    rates: dict[str, Any] = {}
    for kind, names in _PRICES.items():
        stated = next((pricing[name] for name in names if isinstance(pricing.get(name), str)), "")
        if stated.isascii() and len(stated) < 30 and stated.replace(".", "", 1).isdigit():
            rates[kind] = round(float(stated) * 1e6, 6)
    return Rates(**rates) if rates else None


def _count(model: dict[str, Any], fields: tuple[str, ...]) -> int | None:
    counts = (int(as_number(_field(model, name))) for name in fields)
    return next((count for count in counts if count > 0), None)


def _flag(model: dict[str, Any], fields: tuple[str, ...]) -> bool | None:
    return next((value for name in fields if isinstance(value := _field(model, name), bool)), None)


def _field(model: dict[str, Any], dotted_name: str) -> object:
    value: object = model
    for name in dotted_name.split("."):
        value = as_dict(value).get(name)
    return value
