"""Sessions of any size and shape, made from the real ones."""

import base64
import json
import random
from functools import cache

from pi_lsp.session.store import Session
from tests.support.places import SESSIONS
from tests.support.sessions import STAMP, Script

COMPACTED, NEVER_COMPACTED = "before-compaction.jsonl", "large-session.jsonl"


@cache
def real_entries(name):
    log = Session.open(SESSIONS / name).log
    return list(log.entries(range(len(log))))


def write(path, cwd, entries):
    header = {"type": "session", "version": 3, "id": path.stem, "timestamp": STAMP, "cwd": str(cwd)}
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write(json.dumps(header) + "\n")
        for entry in entries:
            file.write(json.dumps(entry, ensure_ascii=False, separators=(",", ":")) + "\n")
    return path


def repeated(name, times):
    """The session again and again on one branch. What the user says differs each time."""
    parent = None
    for copy in range(times):
        for entry in real_entries(name):
            links = {key: f"{copy:04x}{entry[key][4:]}" for key in ("id", "firstKeptEntryId") if key in entry}
            message = entry.get("message", {})
            if message.get("role") == "user":
                text = f"{chr(97 + copy % 26)}{chr(97 + copy // 26)}: {message['content'][0]['text']}"
                links["message"] = message | {"content": [{"type": "text", "text": text}]}
            yield entry | links | {"parentId": parent}
            parent = links["id"]


def many_branches():
    """At every other user message, the turn before is left as a side branch."""
    forks, rng = [], random.Random(0)
    for entry in repeated(NEVER_COMPACTED, 60):
        if entry.get("message", {}).get("role") == "user":
            if len(forks) > 3 and rng.random() < 0.6:
                entry["parentId"] = rng.choice(forks[-3:])
            forks.append(entry["parentId"])
        yield entry


def many_images():
    script, rng = Script(), random.Random(0)
    for n in range(300):
        data = base64.b64encode(rng.randbytes(300_000)).decode()
        script.user(
            [{"type": "text", "text": f"Screenshot {n}"}, {"type": "image", "data": data, "mimeType": "image/png"}]
        )
        script.assistant("The button is misaligned.")
    return script.entries


def one_enormous_line():
    script = Script()
    script.turns(100)
    script.tool("bash", "a line of a very long log\n" * 2_000_000, command="cat big.log")
    script.turns(100)
    return script.entries


def chinese():
    script, rng = Script(), random.Random(0)
    phrases = ["我们需要重写缓存模块", "因为旧的实现会丢失数据", "请先运行测试", "这个函数返回错误", "配置文件已经更新"]
    for n in range(5000):
        script.user("，".join(rng.choices(phrases, k=4)) + "。")
        script.tool("read", "\n".join(rng.choices(phrases, k=100)), path=f"文档/{n % 300}.md")
        script.assistant("，".join(rng.choices(phrases, k=20)) + "。")
        if n % 100 == 10:
            script.compaction(script.entries[-4]["id"])
    return script.entries


SIZES = {
    "2 MB": lambda: repeated(COMPACTED, 1),
    "24 MB": lambda: repeated(COMPACTED, 10),
    "240 MB": lambda: repeated(COMPACTED, 100),
}
SHAPES = SIZES | {
    "3,000 branches": many_branches,
    "300 images": many_images,
    "a 54 MB line": one_enormous_line,
    "Chinese": chinese,
    "never compacted, 97 MB": lambda: repeated(NEVER_COMPACTED, 100),
}


def source_files(folder, chars=4000, count=150):
    """Real tool output, cut into files for an agent to read. It goes round again if it runs out."""
    results = (entry.get("message", {}) for name in (COMPACTED, NEVER_COMPACTED) for entry in real_entries(name))
    text = "\n".join(m["content"][0]["text"] for m in results if m.get("role") == "toolResult" and m["content"])
    names = [f"part{n}.txt" for n in range(count)]
    for n, name in enumerate(names):
        start = n * chars % (len(text) - chars)
        (folder / name).write_text(text[start : start + chars], encoding="utf-8")
    return names


def old_pastes():
    """400 pastes of 20 KB, compacted every tenth turn."""
    script = Script()
    for n in range(400):
        log = "".join(f"2026-01-01 12:{k % 60:02}:{n % 60:02} worker {k} finished job {n * k}\n" for k in range(430))
        asked = script.user(f"Why does run {n} fail?\n{log}")
        script.assistant(f"Run {n} ran out of memory.")
        if n % 10 == 9:
            script.compaction(asked)
    return script.entries
