"""What a model's name says about it. The catalogue has windows and prices, but none of this."""

import re
from functools import lru_cache

from pi_lsp.models.config import ModelEntry


def _family(max_tokens: int | None, *, thinks: bool, sees: bool, **levels: str) -> ModelEntry:
    kinds = ["text", "image"] if sees else ["text"]
    return ModelEntry(input=kinds, reasoning=thinks, max_tokens=max_tokens, thinking_level_map={**levels})


_ALWAYS_HIGH = dict.fromkeys(("off", "minimal", "low", "medium"), "high")

# The first match counts. An output limit is the lowest in its family.
_FAMILIES = (
    (r"claude-3-(haiku|sonnet|opus)", _family(4096, thinks=False, sees=True)),
    (r"claude-3[-.]5", _family(8192, thinks=False, sees=True)),
    (
        r"claude-(opus-4[-.][78]|[a-z]+-[5-9])",
        _family(64_000, thinks=True, sees=True, xhigh="xhigh", max="max"),
    ),
    (r"claude-", _family(32_000, thinks=True, sees=True)),
    (r"gpt-oss", _family(None, thinks=True, sees=False, off="low", minimal="low")),
    (r"gpt-3|gpt-4(-|$)", _family(4096, thinks=False, sees=False)),
    (r"gpt-(4|.*chat)", _family(None, thinks=False, sees=True)),
    (r"gpt-[5-9].*-pro", _family(64_000, thinks=True, sees=True, **_ALWAYS_HIGH)),
    (r"gpt-5\.1$", _family(64_000, thinks=True, sees=True, off="none", minimal="low")),
    (
        r"gpt-5\.[2-5](?!.*codex)",
        _family(64_000, thinks=True, sees=True, off="none", minimal="low", xhigh="xhigh"),
    ),
    (
        r"gpt-(5\.[2-9]|[6-9])",
        _family(64_000, thinks=True, sees=True, off="low", minimal="low", xhigh="xhigh"),
    ),
    (r"o[13]-mini", _family(64_000, thinks=True, sees=False, off="low", minimal="low")),
    (r"gpt-5|o[134](-|$)", _family(64_000, thinks=True, sees=True, off="low", minimal="low")),
    (r"gemini-(1|2\.0)", _family(8192, thinks=False, sees=True)),
    (r"gemini-", _family(32_768, thinks=True, sees=True)),
    (r"deepseek-chat", _family(8192, thinks=False, sees=False)),
    (r"deepseek-|glm-(4\.[5-9]|[5-9])|kimi-k(2\.[5-9]|[3-9])", _family(None, thinks=True, sees=False)),
    (r"grok-[4-9]|pixtral|mistral-(small|medium)", _family(None, thinks=False, sees=True)),
)
_MAKERS = (
    (r"claude-", "anthropic"),
    (r"gpt-(?!oss)|o[134](-|$)", "openai"),
    (r"gemini-", "google"),
    (r"deepseek-", "deepseek"),
    (r"grok-", "xai"),
    (r"(mi|code|dev|magi)stral-", "mistral"),
)


@lru_cache(maxsize=4096)
def family_of(model_id: str) -> ModelEntry:
    name = model_id.lower().rpartition("/")[2]
    return next((family for pattern, family in _FAMILIES if re.match(pattern, name)), ModelEntry())


def maker_of(model_id: str) -> str | None:
    """The provider that makes the model. A name with a slash or a tag is some other host's copy."""
    if "/" in model_id or ":" in model_id:
        return None
    return next((maker for pattern, maker in _MAKERS if re.match(pattern, model_id)), None)
