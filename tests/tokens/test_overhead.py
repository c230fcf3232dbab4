"""The meter against a made-up provider whose tools change and whose reasoning is hidden."""

import random

import pytest

from pi_lsp.engine.pruning.policy import pruning_now
from pi_lsp.session.messages import normalize
from pi_lsp.tokens.counters import quick_count
from pi_lsp.view.view import View
from tests.support.engine import given, log_of
from tests.support.sessions import Script, usage


class Provider:
    """Bills 1.2 tokens for each that we count. `resends` is for how long reasoning is billed again."""

    def __init__(self, resends, seed):
        self.script, self.overhead, self.resends, self.rng = Script(), 2000, resends, random.Random(seed)

    def bill(self):
        messages = list(View(log_of(self.script).branch).messages())
        turn = max(n for n, message in enumerate(messages) if message["role"] == "user")
        resent = {"never": [], "in the turn": messages[turn:], "always": messages}[self.resends]
        hidden = sum(m.get("hidden", 0) for m in resent if any(block["type"] == "thinking" for block in m["content"]))
        return self.overhead + hidden + round(1.2 * sum(map(quick_count, messages)))

    def reply(self, block):
        content, hidden = [{"type": "thinking", "thinking": ""}, block], self.rng.choice([0, 300, 1500])
        output = round(1.2 * quick_count(normalize({"role": "assistant", "content": content}))) + hidden
        self.script.assistant(content, billed=usage(self.bill(), output), stop="stop" if "text" in block else "toolUse")
        self.script.entries[-1]["message"]["hidden"] = hidden

    def turn(self, steps=6):
        start = self.script.user("Go on with the work.")
        for _ in range(steps):
            call = {
                "type": "toolCall",
                "id": f"c{len(self.script.entries)}",
                "name": "bash",
                "arguments": {"command": "x"},
            }
            self.reply(call)
            self.script.result(call, "some output " * self.rng.choice([5, 100, 700]))
        return start

    def turns(self, count):
        for _ in range(count):
            self.turn()
            self.reply({"type": "text", "text": "Done."})

    def error(self):
        return abs(given(log_of(self.script), window=1_000_000).meter.total / self.bill() - 1)


@pytest.mark.parametrize("resends", ["never", "in the turn", "always"])
@pytest.mark.parametrize("seed", range(6))
def test_the_meter_follows_added_tools_and_hidden_reasoning_through_compactions_and_pruning(resends, seed):
    provider = Provider(resends, seed)
    for change in (9000, 0, -5000 * (resends != "in the turn")):
        provider.turns(2)
        provider.overhead += change
        provider.turns(3)
        for edit in pruning_now(given(log_of(provider.script)), cold=True):
            provider.script.add(**edit)
        provider.script.user("And then?")
        assert provider.error() < 0.05
        provider.turns(1)
        provider.script.compaction(provider.turn(10))
        assert provider.error() < 0.03
