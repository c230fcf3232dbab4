"""Session files for tests, written the way Pi writes them and with none of our code."""

import json
import random

STAMP = "2026-01-01T00:00:00.000Z"
WORDS = ["parse", "cache", "retry", "index", "naïve", "缓存", "测试", "🙂", "\n", '"quoted"', "back\\slash"]


def usage(prompt=0, output=0):
    tokens = {"input": prompt, "output": output, "cacheRead": 0, "cacheWrite": 0}
    return tokens | {"totalTokens": prompt + output, "cost": dict.fromkeys([*tokens, "total"], 0)}


class Script:
    """Builds a session entry by entry. Each method returns the id of the last entry that it added."""

    def __init__(self, cwd="/work/elsewhere", model=("standin", "m")):
        self.header = {"type": "session", "version": 3, "id": "s1", "timestamp": STAMP, "cwd": str(cwd)}
        self.entries = []
        self.leaf = None
        self.model = model

    def add(self, type, **fields):
        entry_id = f"{len(self.entries) + 1:08x}"
        self.entries.append({"type": type, "id": entry_id, "parentId": self.leaf, "timestamp": STAMP, **fields})
        self.leaf = entry_id
        return entry_id

    def message(self, role, **fields):
        return self.add("message", message={"role": role, **fields, "timestamp": 1767225600000})

    def user(self, text):
        return self.message("user", content=[{"type": "text", "text": text}] if isinstance(text, str) else text)

    def assistant(self, text, *, billed=None, stop="stop"):
        content = [{"type": "text", "text": text}] if isinstance(text, str) else text
        provider, model = self.model
        fields = {"api": "openai-completions", "provider": provider, "model": model}
        return self.message("assistant", content=content, **fields, usage=billed or usage(), stopReason=stop)

    def call(self, tool, **arguments):
        call = {"type": "toolCall", "id": f"call{len(self.entries)}", "name": tool, "arguments": arguments}
        self.assistant([call], stop="toolUse")
        return call

    def result(self, call, output, *, failed=False):
        content = [{"type": "text", "text": output}] if isinstance(output, str) else output
        return self.message("toolResult", toolCallId=call["id"], toolName=call["name"], content=content, isError=failed)

    def tool(self, tool, output="ok", *, failed=False, **arguments):
        return self.result(self.call(tool, **arguments), output, failed=failed)

    def bash(self, command, output, *, exclude=False):
        fields = {"exitCode": 0, "cancelled": False, "truncated": False, "excludeFromContext": exclude}
        return self.message("bashExecution", command=command, output=output, **fields)

    def compaction(self, first_kept, summary="## Goal\nEarlier work.", **fields):
        return self.add("compaction", summary=summary, firstKeptEntryId=first_kept, tokensBefore=9000, **fields)

    def edit(self, target, content):
        return self.add("context_edit", targetId=target, replacement=content and {"content": content})

    def turns(self, count, words=150):
        """Plain turns of about 1.5 tokens a word. Returns the ids of their user messages."""
        ids = []
        for _ in range(count):
            n = len(self.entries)
            ids.append(self.user(f"Please look into item {n}."))
            self.tool("read", " ".join(f"w{(n + k) % 97}" for k in range(words)), path=f"src/f{n}.py")
            self.assistant(f"Item {n} is in order.")
        return ids

    def lines(self):
        return [json.dumps(entry, ensure_ascii=False, separators=(",", ":")) for entry in [self.header, *self.entries]]

    def save(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes("".join(f"{line}\n" for line in self.lines()).encode())
        return path


def stored(path):
    return [json.loads(line) for line in path.read_bytes().split(b"\n") if line.strip()]


def append_as_pi(path, text, parent):
    """Append a user message the way another program would: with no lock, under its own leaf."""
    entry_id = f"f{path.stat().st_size:07x}"
    message = {"role": "user", "content": text, "timestamp": 1}
    entry = {"type": "message", "id": entry_id, "parentId": parent, "timestamp": STAMP, "message": message}
    with path.open("ab") as file:
        file.write(json.dumps(entry).encode() + b"\n")
    return entry_id


def random_tree(seed, *, shared_rules_only=False):
    """A tree with every entry type. `shared_rules_only` leaves out where we differ from Pi on purpose."""
    rng = random.Random(seed)
    script = Script()
    # Entries that a branch may continue from: not between a call and its result.
    stops = []

    def text(most=120):
        return " ".join(rng.choices(WORDS, k=rng.randint(1, rng.choice([5, most, most * 4]))))

    def content():
        image = [{"type": "image", "data": "aGk=", "mimeType": "image/png"}] * (rng.random() < 0.05)
        return [{"type": "text", "text": text()}, *image]

    def billed():
        return usage(rng.randint(500, 9000), rng.randint(1, 300)) if rng.random() < 0.5 else None

    def files():
        return {
            "readFiles": [f"old/r{rng.randint(0, 3)}.py"],
            "modifiedFiles": [f"src/f{rng.randint(0, 9)}.py"],
        }

    def on_branch():
        by_id, at, path = {entry["id"]: entry for entry in script.entries}, script.leaf, []
        while at:
            path.append(by_id[at])
            at = by_id[at]["parentId"]
        return path

    def system():
        tools = [{"name": rng.choice(["read", "bash"]), "description": text(9), "parameters": {}}]
        sections = {rng.choice("abc"): rng.choice([text(30), text(30), None])}
        extra = rng.choice([{"toolsAdded": tools}, {"toolsRemoved": [{"name": "read"}]}, {}])
        return {"content": rng.choice(["", text(9)]), "sections": sections, **extra}

    def tools():
        names = rng.choices(["read", "write", "edit", "bash"], k=rng.randint(1, 3))
        calls = [
            {"type": "toolCall", "id": f"c{len(script.entries)}_{n}", "name": name}
            | {
                "arguments": {
                    "path": f"src/{rng.choice(['f', 'F', '🙂', 'ｆ'])}{rng.randint(0, 9)}.py",
                    "n": text(9),
                }
            }
            for n, name in enumerate(names)
        ]
        script.assistant([{"type": "thinking", "thinking": text(20)}, *calls], billed=billed(), stop="toolUse")
        for call in calls:
            script.result(call, content(), failed=not shared_rules_only and rng.random() < 0.2)

    def compaction():
        kept = [entry["id"] for entry in on_branch() if entry.get("message", {}).get("role") != "toolResult"]
        first_kept = rng.choice([*kept[:12], "missing0", f"{len(script.entries) + 1:08x}"])
        checkpoint = {"role": "system", **system(), "timestamp": 1}
        extra = rng.choice([{}, {}, {"fromHook": True}, {"systemMessage": checkpoint}])
        script.compaction(first_kept, text(), details=files(), **extra)

    def edit():
        recent = on_branch()[:10]
        roles = {entry["id"]: entry.get("message", {}).get("role", entry["type"]) for entry in recent}
        editable = [id_ for id_, role in roles.items() if role in ("user", "assistant", "toolResult", "custom_message")]
        if editable:
            target = rng.choice(editable)
            script.edit(target, rng.choice([None, text(), text() if roles[target] == "assistant" else content()]))

    def failed_attempt():
        attempt = script.assistant(text(9), billed=billed(), stop=rng.choice(["error", "aborted", "length"]))
        if rng.random() < 0.7:
            script.edit(attempt, None)

    def move():
        if stops:
            old, script.leaf = script.leaf, rng.choice([*stops[-25:], None])
            if rng.random() < 0.6:
                details = {"readFiles": [], "modifiedFiles": []} if shared_rules_only else files()
                script.add("branch_summary", fromId=old, summary=rng.choice([text()] * 5 + [""]), details=details)

    steps = [
        (16, lambda: script.user(content())),
        (14, lambda: script.assistant(text(), billed=billed())),
        (22, tools),
        (3, lambda: script.bash(text(4), text(), exclude=rng.random() < 0.4)),
        (3, lambda: script.add("custom_message", customType="note", content=text(), display=True)),
        (1, lambda: script.message("custom", customType="note", content=text(), display=True)),
        (1, lambda: script.message("fromTheFuture", content=text())),
        (2, lambda: script.add("custom", customType="state", data={"n": 1})),
        (2, lambda: script.add("label", targetId=script.leaf, label="mark")),
        (1, lambda: script.add("model_change", provider="standin", modelId="m")),
        (1, lambda: script.add("usage", kind="cache_warm", provider="standin", model="m", usage=usage(5))),
        (2, lambda: script.message("system", **system())),
        (4, compaction),
        (4, edit),
        (4, failed_attempt),
        (3, move),
    ]
    for _ in range(rng.randint(1, 70)):
        rng.choices([step for _, step in steps], [weight for weight, _ in steps])[0]()
        stops.append(script.leaf)
    return script


def old_format(version):
    """A compacted session as version 1 or 2 stored it."""
    script = Script()
    script.compaction(script.turns(3)[1])
    script.turns(2)
    script.message("hookMessage", customType="note", content="From a hook.", display=True)
    script.entries[-1]["unknown"] = {"kept": [1]}
    script.header |= {"version": version, "unknown": "kept"}
    if version == 1:
        del script.header["version"]
        for entry in script.entries:
            del entry["id"], entry["parentId"]
            if "firstKeptEntryId" in entry:
                entry["firstKeptEntryIndex"] = int(entry.pop("firstKeptEntryId"), 16)
    return script
