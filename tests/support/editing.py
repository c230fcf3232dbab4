"""Random edits of a session's context, made through the commands."""

import random
from contextlib import suppress

from pi_lsp.errors import UsageError
from tests.support.sessions import Script


def worked_session(rng):
    script = Script()
    for turn in range(rng.randint(4, 9)):
        script.user(f"Please look into part {turn}.")
        for _ in range(rng.randint(0, 4)):
            n = len(script.entries)
            names = rng.choices(["read", "write", "bash"], k=rng.randint(1, 3))
            arguments = {"path": f"f{n % 7}.py", "content": f"body {n} " * rng.choice([1, 200])}
            calls = [
                {"type": "toolCall", "id": f"c{n}_{k}", "name": name, "arguments": arguments}
                for k, name in enumerate(names)
            ]
            script.assistant([{"type": "thinking", "thinking": "Hm."}, *calls], stop="toolUse")
            for call in calls:
                script.result(call, f"output {n} " * rng.choice([1, 400]))
        script.assistant(f"Part {turn} is in order.")
        if rng.random() < 0.3:
            script.bash("ls", "listing " * 300)
    return script


def edit_at_random(local, seed):
    """Opens a session and yields its path and the command after each edit that was accepted."""
    rng = random.Random(seed)
    path = local.open(worked_session(rng))
    for _ in range(12):
        rows = [row for row in local.run("tree", filter="all", limit=5000)["rows"] if row["kind"] != "note"]
        ids = [row["id"] for row in rows if row["active"]]
        later_prompts = [row["id"] for row in rows if row["kind"] == "user"][2:]
        first, last = (ids[n] for n in sorted(rng.choices(range(len(ids)), k=2)))
        builtin = {"summarizer": "builtin"}
        name, argument = rng.choice(
            [
                ("prune", {}),
                ("drop", {"entryIds": [first, last][: rng.randint(1, 2)]}),
                ("restore", {"entryIds": rng.sample(ids, min(len(ids), 5))}),
                ("compact", builtin | {"fromId": first, "toId": last}),
                ("compact", builtin | rng.choice([{}, {"keepFromId": first}, {"fromId": first, "toId": last}])),
                ("undoCompaction", {}),
                ("navigate", {"targetId": rng.choice(later_prompts)}),
            ]
        )
        with suppress(UsageError):
            local.run(name, **argument)
            yield path, name
