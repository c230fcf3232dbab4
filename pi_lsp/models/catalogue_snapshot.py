"""A script that prints what `catalogue` needs from genai-prices, in the shape of its `Listing`."""

import gc
import os
import sys
from datetime import UTC, datetime
from typing import Any

import msgspec

_PRICES = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cacheRead": "cache_read_mtok",
    "cacheWrite": "cache_write_mtok",
}


def main() -> None:
    gc.disable()
    from genai_prices.data import providers

    own = {provider.id: [_listing(model) for model in provider.models] for provider in providers}
    snapshot = {}
    for provider in providers:
        resold = [listing for maker in provider.fallback_model_providers or () for listing in own[maker]]
        snapshot[provider.id] = msgspec.msgpack.encode(own[provider.id] + resold)
    sys.stdout.buffer.write(msgspec.msgpack.encode(snapshot))
    sys.stdout.flush()
    # Someone is waiting, and freeing the data takes longer than converting it.
    os._exit(0)


def _listing(model: Any) -> list[Any]:
    # A fixed hour, so that an off-peak discount does not depend on when the snapshot is taken.
    prices = model.get_prices(datetime.now(UTC).replace(hour=8))
    by_field = {field: getattr(prices, name) for field, name in _PRICES.items()}
    starts = sorted({tier.start for price in by_field.values() for tier in getattr(price, "tiers", ())})
    tiers = [{"inputTokensAbove": start, **_rates(by_field, start)} for start in starts]
    rates = {**_rates(by_field, 0), "tiers": tiers}
    return [model.id, _clause(model.match), model.context_window, rates, bool(model.deprecated)]


def _rates(prices: dict[str, Any], above: int) -> dict[str, float]:
    def rate(price: Any) -> float:
        reached = [tier.price for tier in getattr(price, "tiers", ()) if tier.start <= above]
        return float(reached[-1] if reached else getattr(price, "base", price))

    return {field: rate(price) for field, price in prices.items() if price is not None}


def _clause(clause: Any) -> list[Any]:
    ((test, operand),) = vars(clause).items()
    return [test, operand if isinstance(operand, str) else [_clause(each) for each in operand]]


if __name__ == "__main__":
    main()
