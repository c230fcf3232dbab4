"""What a reply cost."""

from pi_lsp.models.config import Rates, Tier
from pi_lsp.session.messages import Usage, normalize_usage


def priced(tokens: dict[str, float], rates: Rates) -> Usage:
    """`tokens` is keyed like `Usage`. A tier's rates apply to the whole request."""
    prompt = sum(count for kind, count in tokens.items() if kind != "output")
    reached = [tier for tier in rates.tiers or () if prompt > tier.input_tokens_above]
    tier: Tier = max(reached, key=lambda tier: tier.input_tokens_above, default=rates)
    per_million = {
        "input": tier.input,
        "output": tier.output,
        "cacheRead": tier.input if tier.cache_read is None else tier.cache_read,
        "cacheWrite": tier.input if tier.cache_write is None else tier.cache_write,
    }
    cost = {kind: count * (per_million[kind] or 0) / 1e6 for kind, count in tokens.items()}
    return normalize_usage({**tokens, "cost": {**cost, "total": sum(cost.values())}})
