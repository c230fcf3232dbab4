"""A small MCP server on standard streams, with no SDK, so that it starts at once and can misbehave.

Its arguments are the names of further tools, which answer with their name. It notes each start in $STARTS.
"""

import json
import os
import subprocess
import sys
import time

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}}}
PAGE = 5
tools = {
    "echo": "Repeat some text",
    "env": "Show a variable",
    "picture": "Draw a pixel",
    "fail": "Report an error",
    "hang": "Never answer",
    "slow": "Report progress for a while",
    "die": "Exit at once",
    "spawn": "Leave a child running",
    "grow": "Announce another tool",
} | {name: f"Work with {name}. " + "It has many uses. " * 10 for name in sys.argv[1:]}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def call(name, text, meta):
    match name:
        case "picture":
            return {"content": [{"type": "image", "data": PIXEL, "mimeType": "image/png"}]}
        case "env":
            text = os.environ.get(text, "unset")
        case "hang":
            time.sleep(600)
        case "slow":
            for step in range(15):
                send(method="notifications/progress", params={"progressToken": meta["progressToken"], "progress": step})
                time.sleep(0.2)
        case "die":
            sys.exit("Out of luck.")
        case "spawn":
            child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
            text = f"{os.getpid()} {child.pid}"
        case "grow":
            tools["grown"] = "A late arrival"
            send(method="notifications/tools/list_changed")
    return {"content": [{"type": "text", "text": text or name}], "isError": name == "fail"}


def answer(method, params):
    match method:
        case "initialize":
            return {
                "protocolVersion": params["protocolVersion"],
                "capabilities": {"tools": {"listChanged": True}},
                "serverInfo": {"name": "small", "version": "1"},
                "instructions": "Be gentle.",
            }
        case "tools/list":
            start = int(params.get("cursor") or 0)
            listed = [{"name": name, "description": about, "inputSchema": SCHEMA} for name, about in tools.items()]
            more = {"nextCursor": str(start + PAGE)} if listed[start + PAGE :] else {}
            return {"tools": listed[start : start + PAGE], **more}
        case "tools/call":
            return call(params["name"], params.get("arguments", {}).get("text"), params.get("_meta"))
    return {}


if "STARTS" in os.environ:
    with open(os.environ["STARTS"], "a") as starts:
        print(os.getpid(), file=starts)
print("A banner, which is not JSON.", flush=True)
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request and "method" in request:
        send(id=request["id"], result=answer(request["method"], request.get("params") or {}))
