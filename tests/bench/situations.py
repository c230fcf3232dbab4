"""Situations in which agents get stuck. One is survived if the next prompt gets the model's answer."""

from contextlib import closing
from dataclasses import dataclass

from tests.bench.contenders import ALL_THREE, private_home
from tests.support.local import SUMMARY
from tests.support.sessions import Script, stored, usage
from tests.support.standin import Fail, StandIn

ANSWER = "THE ANSWER"
IMAGE = {"type": "image", "data": "aGk=", "mimeType": "image/png"}


@dataclass
class Snapshot:
    build: object
    window: int = 64_000
    declared: int | None = None
    summary: object = SUMMARY
    refuse: object = lambda request: None


def talk(script, turns, text="the parser reads each token in turn "):
    for n in range(turns):
        script.user(f"Question {n}")
        script.assistant(f"{n}: {text * 110}")


def huge_result(script):
    talk(script, 3)
    script.tool("bash", "a line of the log\n" * 30_000, command="cat log")


def images(script):
    for _ in range(6):
        script.user([IMAGE])
        script.assistant("Noted.")


def paths(script):
    script.user("Read everything.")
    for n in range(9000):
        script.tool("read", path=f"packages/area{n % 40}/src/module{n}.py")


def orphans(script):
    script.result({"id": "gone", "name": "read"}, "an orphan")
    script.user("Go")
    script.call("read", path="unanswered")


def stale_usage(script):
    talk(script, 3)
    script.compaction(script.assistant("Kept.", billed=usage(63_000, 10)))


def rate_limit_once():
    refusals = iter([Fail(429, "Rate limit reached: too many tokens per minute")])
    return lambda request: next(refusals, None)


def situations():
    return {
        "A span larger than the window": Snapshot(lambda script: talk(script, 200)),
        "One result larger than the window": Snapshot(huge_result),
        "Images past a byte limit": Snapshot(images, refuse=lambda r: Fail(413, "Too large") if r.images > 2 else None),
        "An 8k model with default settings": Snapshot(lambda script: talk(script, 10), window=8192),
        "A smaller window than declared": Snapshot(lambda script: talk(script, 50), window=20_000, declared=200_000),
        "Chinese text": Snapshot(lambda script: talk(script, 60, "解析器依次读取每个标记"), window=40_000),
        "Thousands of paths": Snapshot(paths),
        "An orphan result and an unanswered call": Snapshot(orphans),
        "Usage from before a compaction": Snapshot(stale_usage),
        "A rate limit that mentions tokens": Snapshot(lambda script: talk(script, 3), refuse=rate_limit_once()),
        "A summariser that fails": Snapshot(lambda script: talk(script, 70), summary=Fail(400)),
        "A summariser that returns nothing": Snapshot(lambda script: talk(script, 70), summary=""),
    }


def survived():
    results = {
        contender: {name: survives(contender, one) for name, one in situations().items()} for contender in ALL_THREE
    }
    yield ["Situation", *(contender.name for contender in ALL_THREE)]
    for name in situations():
        yield [name, *("survived" if results[contender][name] else "stuck" for contender in ALL_THREE)]
    yield ["Survived", *(f"{sum(result.values())} of {len(result)}" for result in results.values())]


def survives(contender, situation):
    def respond(request):
        return situation.refuse(request) or (ANSWER if request.tools else situation.summary)

    with private_home() as (project, agent_dir), StandIn(respond, situation.window) as model:
        model.install(agent_dir, window=situation.declared, input=["text", "image"])
        script = Script(cwd=project)
        situation.build(script)
        path = script.save(project.parent / "s.jsonl")
        with closing(contender(project)) as program:
            program.open(path)
            program.prompt("Go on.")
        return any(ANSWER in str(entry.get("message")) for entry in stored(path))
