"""Whatever a stream holds, the result is a sound message or a provider error."""

import json
import random
from contextlib import suppress

import msgspec
import pytest

from pi_lsp.models import history
from pi_lsp.models.endpoint import find_endpoint
from pi_lsp.models.failures import Reported, explain
from pi_lsp.models.model import Model, ProviderError, Request
from pi_lsp.models.reply import Reply
from pi_lsp.models.wire import WIRES
from pi_lsp.models.wire.base import encode
from pi_lsp.session.messages import blocks_of, normalize
from tests.models.asking import results, user
from tests.support.standin import APIS, Say
from tests.support.standin_apis import Bill

SAY = Say("Some 😀 text", [("read", {"path": "a.txt"}), ("bash", {"command": "ls"})], thinking="A thought")
ODD = [
    None,
    True,
    -1,
    0,
    1.5,
    1e999,
    float("nan"),
    10**400,
    "",
    "x",
    "\ud83d",
    "{",
    [],
    [None],
    [[]],
    {},
    {"a": []},
]
FIELDS = ["error", "type", "index", "id", "content", "reasoning_details", "input", "usage", "promptFeedback"]


def mutate(value, chance):
    if chance.random() < 0.03:
        return chance.choice(ODD)
    if isinstance(value, dict):
        added = {chance.choice(FIELDS): chance.choice(ODD)} if chance.random() < 0.03 else {}
        return {key: mutate(child, chance) for key, child in value.items() if chance.random() > 0.02} | added
    if isinstance(value, list):
        return [mutate(child, chance) for child in value for _ in range(chance.choices((1, 0, 2), (30, 1, 1))[0])]
    return value


@pytest.mark.parametrize("name", APIS)
def test_damaged_streams(name):
    chance, model, finished = random.Random(name), Model("p", "m", reasoning=True), 0
    endpoint = find_endpoint("p", "m", None, None)
    content, ending = APIS[name].events(SAY, Bill(100, 10, 20))
    for _ in range(1000):
        reply = Reply(model, lambda kind, text: text.encode())
        reply.api = name
        wire = WIRES[name](endpoint, model, Request("", [], 100), reply)
        with suppress(ProviderError):
            try:
                for event in content + ending:
                    data = json.dumps(mutate(event, chance))
                    for _ in range(chance.choices((1, 0, 2), (60, 1, 1))[0]):
                        wire.feed(data if chance.random() > 0.01 else data[: len(data) // 2])
                wire.finish()
                finished += 1
            except Reported as report:
                str(explain(report, "p/m", "", [])).encode()

        message = reply.message()
        assert message == normalize(msgspec.json.decode(msgspec.json.encode(message)))
        calls = blocks_of(message, "toolCall")
        assert len({call["id"] for call in calls if call["id"] and call["name"]}) == len(calls)
        replay = history.adapt([user("Go"), message, *results(message)], model, name, ())
        body = encode(WIRES[name](endpoint, model, Request("", replay, 100), reply).body())
        assert body.count(b"contents") - (name == "google-generative-ai") == len(calls)
    assert 20 < finished < 900
