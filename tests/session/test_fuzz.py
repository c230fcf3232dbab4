"""Whatever a file holds, every command gives a result or an error of our own."""

import json
import random
from contextlib import suppress

import pytest

from pi_lsp.errors import PiLspError
from tests.support.sessions import random_tree

ODD = [None, True, -1, 1.5, 1e300, 10**30, "", "x", "\ud800", "00000002", [], [None], [[]], {}, {"type": "text"}]


def mutate(value, rng):
    if rng.random() < 0.02:
        return rng.choice(ODD)
    if isinstance(value, dict):
        return {key: mutate(child, rng) for key, child in value.items() if rng.random() > 0.01}
    return [mutate(child, rng) for child in value] if isinstance(value, list) else value


def spoil(line, rng):
    at = rng.randrange(len(line))
    return rng.choices([line, line[:at], line[:at] + rng.randbytes(2) + line[at:], line * 2], [50, 1, 1, 1])[0]


@pytest.mark.parametrize("first_seed", range(0, 120, 30))
def test_no_file_crashes_a_command(local, model, tmp_path, first_seed):
    succeeded = 0
    for seed in range(first_seed, first_seed + 30):
        rng, script = random.Random(seed), random_tree(seed)
        header = script.header | {"version": rng.choice([1, 2, 3, 3, 3, 3])}
        rows = [spoil(json.dumps(mutate(entry, rng)).encode(), rng) for entry in script.entries]
        path = tmp_path / f"{seed}.jsonl"
        path.write_bytes(b"\n".join([json.dumps(header).encode(), *rows]))
        local.run("openSession", path=str(path))
        target = rng.choice(script.entries)["id"]
        for name, argument in [
            *[(name, {}) for name in ("meter", "tree", "transcript", "context", "previewCompaction")],
            ("tree", {"filter": "all"}),
            ("tree", {"query": "缓存"}),
            ("entry", {"entryId": target}),
            ("pin", {"entryId": target}),
            ("compact", {"summarizer": rng.choice(["builtin", "standin/m"])}),
            ("recall", {"query": "cache"}),
            ("prompt", {"text": "Go on."}),
            ("undoCompaction", {}),
            ("navigate", {"targetId": target, "summarize": True}),
            ("forkSession", {}),
            ("listSessions", {}),
        ]:
            with suppress(PiLspError):
                json.dumps(local.run(name, **argument), allow_nan=False)
                succeeded += 1
    assert succeeded > 30 * 12
    assert model.refused == []
