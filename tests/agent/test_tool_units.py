"""A tool is one unit, and the set of tools can change during a session."""

import msgspec

from pi_lsp.engine.tool_traits import FileUse, Material
from pi_lsp.tools.tool import Tool, ToolResult
from tests.support.local import agent_requests, summarizing, summary_requests
from tests.support.sessions import Script
from tests.support.standin import Say


class Stamp(Tool):
    """All that a new tool has to say of itself."""

    class Arguments(msgspec.Struct):
        sheet: str

    name, description, arguments = "stamp", "Stamp a sheet.", Arguments

    async def run(self, arguments, invocation):
        return ToolResult.of_text(f"Stamped {arguments.sheet}. " * 200)

    def subject(self, action):
        return action.text("sheet")

    def file_use(self, action):
        return FileUse(action.text("sheet"), modifies=True)

    def digest(self, action):
        return Material("A SHEET WAS STAMPED")


def use_stamp(local, model):
    steps = iter([Say(calls=[("stamp", {"sheet": "a.txt"})])])
    model.respond = summarizing(lambda request: next(steps, "Done. " * 400))
    local.run("prompt", text="Stamp it.")
    return agent_requests(model)[-1]


def test_a_tool_added_during_a_session_is_offered_run_titled_and_summarised(local, model):
    assert "There is no tool named 'stamp'" in use_stamp(local, model).text
    local.project.open_agent.toolbox.add(Stamp())

    request = use_stamp(local, model)

    assert "stamp" in request.tools
    assert "Stamped a.txt." in request.text
    assert [item["title"] for item in local.run("transcript")["items"] if item["kind"] == "tool"][-1] == "stamp a.txt"
    assert local.run("compact")["details"]["modifiedFiles"] == ["a.txt"]
    assert any("A SHEET WAS STAMPED" in request.text for request in summary_requests(model))
    local.project.open_agent.toolbox.remove("stamp")
    assert "stamp" not in use_stamp(local, model).tools


def test_a_tool_that_says_nothing_of_approval_needs_it(local, model):
    local.run("newSession")
    local.project.open_agent.toolbox.add(Stamp())
    local.frontend.answer = "Deny"
    assert "The user denied using stamp" in use_stamp(local, model).text


def test_a_tool_of_another_program_is_titled_and_summarised_by_its_call(local, model):
    script = Script()
    script.user("Look it up.")
    script.tool("web_search", "The answer is in RFC 9110.", query="retry-after format")
    script.turns(4)
    local.open(script)
    assert local.run("transcript")["items"][1]["title"] == "web_search retry-after format"
    local.run("compact")
    assert all(part in model.requests[0].text for part in ("web_search", "retry-after format", "RFC 9110"))
