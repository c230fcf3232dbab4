"""How far what we know of each model agrees with installed Pi's list. The method is in docs/models.md."""

import argparse
import asyncio
import math
import os
import tempfile
from pathlib import Path

from pi_lsp.models.client import Models
from pi_lsp.models.providers import BUILT_IN
from tests.support.pi_models import pis_models
from tests.support.places import path_with_rigs

DIRECT = [name for name, provider in BUILT_IN.items() if provider.base_url and provider.catalogue]
PRICES = {"input": "input", "output": "output", "cache_read": "cacheRead", "cache_write": "cacheWrite"}


def same_prices(ours, theirs):
    """Pi has 0 for a price that does not apply, and a negative one for a price that it cannot know."""
    return all(
        math.isclose(getattr(ours.rates, field) or 0, max(theirs["cost"][name], 0), rel_tol=0.001)
        for field, name in PRICES.items()
    )


CHECKS = {
    "Window": lambda ours, theirs: ours.context_window == theirs["contextWindow"],
    "Output limit": lambda ours, theirs: ours.max_tokens == theirs["maxTokens"],
    "Thinks": lambda ours, theirs: ours.reasoning == theirs["reasoning"],
    "Thinking levels": lambda ours, theirs: list(ours.thinking_levels) == theirs["levels"],
    "Images": lambda ours, theirs: ours.images == ("image" in theirs["input"]),
    "Prices": same_prices,
}


async def compared(agent_dir, listed):
    """Each of Pi's models as we describe it, beside Pi's entry."""
    models = Models(agent_dir)
    try:
        await models.available(probe=True)
        return [(await models.get(theirs["provider"], theirs["id"]), theirs) for theirs in listed]
    finally:
        await models.aclose()


def row(title, pairs):
    shares = [sum(check(*pair) for pair in pairs) / len(pairs) for check in CHECKS.values()]
    return [title, f"{len(pairs):,}", *(f"{share:.1%}" for share in shares)]


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.bench.agreement", description=__doc__)
    parser.add_argument(
        "--online", action="store_true", help="fetch models.dev, and the list of each provider whose key is set"
    )
    online = parser.parse_args().online
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        os.environ |= dict.fromkeys(("HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME"), folder)
        os.environ |= {"PATH": path_with_rigs(), "PI_OFFLINE": "1"}
        listed = [model for model in pis_models() if model["provider"] in DIRECT]
        with_pi = asyncio.run(compared(home / "with", listed))
        os.environ |= {"PATH": "", "PI_OFFLINE": "" if online else "1"}
        without = asyncio.run(compared(home / "without", listed))
    catalogue = "fetched lists" if online else "packaged catalogue"
    rows = [
        ["", "Models", *CHECKS],
        ["---"] * (len(CHECKS) + 2),
        row("With Pi", with_pi),
        row(f"Without Pi: {catalogue}", without),
        row("… the models that it has", [pair for pair in without if pair[0].window_source != "guess"]),
    ]
    print("\n".join(f"| {' | '.join(cells)} |" for cells in rows))


if __name__ == "__main__":
    main()
