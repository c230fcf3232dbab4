"""What a chat is told of the conversation."""

import threading
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pi_lsp.display.net_diff import net_diff
from pi_lsp.tokens.counters import estimate
from pi_lsp.tools.diff import unified_diff
from tests.support.client import eventually
from tests.support.local import summarizing
from tests.support.resources import put, skill
from tests.support.sessions import Script, stored
from tests.support.standin import Fail, Say

OVERFLOW = Fail(400, "prompt is too long: 200000 tokens > 100000 maximum")


def items(local, **page):
    return local.run("transcript", **page)["items"]


def edit(path, old, new):
    return ("edit", {"path": path, "oldText": old, "newText": new})


def changes(item):
    return [(one["file"]["text"], one["size"]) for one in item["changes"]["files"]]


def test_a_prompt_is_shown_as_typed_with_all_that_came_with_it(local, model, project, agent_dir):
    code = "x = 1\n" * 100
    put(project / "a.py", code)
    text = "    a*b*c in @a.py, @nosuch.py and @types/node"
    local.run("prompt", text=text, place={"path": str(project / 'b".py'), "line": 3, "endLine": 5})
    said = items(local)[0]
    assert (said["text"], said["links"]) == (text, [{"text": "a.py", "path": str(project / "a.py")}])
    size = f"{estimate(code.strip())} tokens"
    shown = [(one["link"]["text"], one["description"]) for one in said["attached"]]
    assert shown == [("a.py", size), ('b".py:3-5', "cursor"), ("nosuch.py", "not found")]
    assert 'path="b&quot;.py" lines="3-5"' in model.requests[0].text and "nosuch.py" in local.shown()
    assert local.run("tree")["rows"][0]["text"] == text.strip()

    file = skill(agent_dir / "skills" / "release")
    model.respond = [Say(calls=[("read", {"path": str(file)})]), "Done."]
    local.run("prompt", text="/skill:release now")
    said, read, _ = items(local)[-3:]
    assert said["attached"][0]["link"] == read["links"][0] == {"text": "release", "path": str(file)}
    assert read["title"] == "skill release"


def test_a_long_path_keeps_its_name_and_only_files_are_links(local, project):
    name = "folder/" * 30 + "last.py"
    put(project / name, "")
    script = Script()
    script.tool("read", path=str(project / name), offset=7)
    script.assistant(f"See `{name}:12`, `folder`, `nothing.py` and `\0`.")
    local.open(script)
    read, reply = items(local)
    assert (read["title"], read["links"][0]["line"]) == (f"read {name}", 7)
    assert reply["links"] == [{"text": f"{name}:12", "path": str(project / name), "line": 12}]


def test_each_run_ends_with_the_files_that_it_changed(local, model, project):
    put(project / "a.txt", "".join(f"line {number}\n" for number in range(40)))
    first = [edit("a.txt", "line 20\n", "draft\n"), edit("./a.txt", "draft", "final"), edit("a.txt", "absent", "")]
    second = [
        ("write", {"path": "b.txt", "content": "new\n"}),
        edit("a.txt", "final", "x"),
        edit("a.txt", "x", "final"),
    ]
    model.respond = [Say(calls=first), "One.", Say(calls=second), "Two.", "Three."]
    for _ in range(3):
        local.run("prompt", text="Go")
    one, two, three = (item for item in items(local) if item["kind"] == "assistant")
    assert (changes(one), changes(two)) == ([("a.txt", "+1 −1")], [("b.txt", "+1 −0"), ("a.txt", "undone")])
    (change,) = one["changes"]["files"]
    assert ("-line 20\n+final" in change["diff"], change["file"]["line"], "changes" in three) == (True, 21, False)


def test_a_run_that_is_stopped_in_a_command_lists_its_changes_too(local, model):
    calls = [("write", {"path": "a.txt", "content": "a"}), ("bash", {"command": "echo on; sleep 60"}), ("ls", {})]
    model.respond = [Say(calls=calls)]
    running = local.start("prompt", text="Go")
    eventually(lambda: any(event["event"] == "toolOutput" for event in local.frontend.events))
    local.run("abort")
    running.result(30)
    _, _, stopped, skipped = items(local)
    assert (stopped["outcome"], skipped["outcome"], changes(stopped)) == (
        "interrupted",
        "not run",
        [("a.txt", "+1 −0")],
    )


def test_pis_edits_and_writes_are_listed(local):
    script = Script()
    for diff in ("  4 a\n- 5 b\n+ 5 c", "+ 9 d"):
        script.tool("edit", path="a.go")
        script.entries[-1]["message"]["details"] = {"diff": diff}
    script.tool("write", path="b.go", content="one\ntwo\n")
    script.assistant("Done.")
    local.open(script)
    assert changes(items(local)[-1]) == [("a.go", "+2 −1"), ("b.go", "+2 −0")]


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=5))
def test_a_net_diff_is_the_diff_of_the_first_text_and_the_last(steps):
    texts = ["\n".join(f"line {number}" for number in range(60))]
    for step, (start, removed, added) in enumerate(steps):
        lines = texts[-1].split("\n")
        lines[start : start + removed] = [f"new {step}.{number}" for number in range(added)]
        texts.append("\n".join(lines))
    diffs = [unified_diff("a", old, new) for old, new in pairwise(texts) if old != new]
    assert net_diff("a", diffs) == unified_diff("a", texts[0], texts[-1])


def test_diffs_that_do_not_follow_on_give_no_net_diff():
    assert net_diff("a", [unified_diff("a", "1\n", "2\n"), unified_diff("a", "3\n", "4\n")]) is None


def test_how_each_step_ended_is_said_in_a_word(local, model):
    model.respond = [Say(calls=[("bash", {"command": "exit 3"}), ("read", {"path": "absent"})]), ""]
    assert local.run("prompt", text="Go")["message"] == "The model sent an empty reply."
    local.frontend.answer, model.respond = "Deny", [Say(calls=[("bash", {"command": "true"})]), "Fine."]
    local.run("prompt", text="Go")
    local.run("prompt", text="!exit 4")
    said = [item.get("outcome") or item["error"] for item in items(local)]
    assert list(filter(None, said)) == ["exit 3", "failed", "The model sent an empty reply.", "denied", "exit 4"]


def test_an_overflow_is_never_shown_if_the_run_recovers_from_it(local, model):
    script, hold, answers = Script(), threading.Event(), [OVERFLOW, "Recovered."]
    script.turns(8)
    local.open(script)
    model.respond = summarizing(lambda _: answers.pop(0), Say("## Goal\nG.\n\n## Next Steps\n1. On.", hold=hold))
    running = local.start("prompt", text="Go")
    eventually(lambda: len(model.requests) == 2)
    page = local.run("transcript")
    assert page["items"][-1]["text"] == "Go"
    hold.set()
    running.result(30)
    compaction, reply = items(local, after=page["lastId"])
    assert ("→" in compaction["title"], reply["text"]) == (True, "Recovered.")
    assert not any(item["error"] for item in items(local))


def test_an_overflow_is_shown_if_it_ends_the_run(local, model):
    model.respond = [OVERFLOW]
    local.run("prompt", text="Go")
    assert items(local)[-1]["error"]


def test_a_range_and_a_restored_copy(local, model):
    script = Script()
    turns = script.turns(6)
    local.open(script)
    last_id = local.run("transcript")["lastId"]
    local.run("compact", fromId=turns[1], toId="00000008")
    page = local.run("transcript", after=last_id)
    summary, *members = page["items"][3:7]
    assert (page["reset"], summary["title"]) == (True, "Summary of the next 4 entries")
    assert summary["detail"].startswith("## Goal") and [item for item in page["items"] if "setAside" in item] == members
    assert not local.run("transcript", after=page["lastId"])["reset"]
    local.run("restore", entryIds=["00000007"])
    copy = items(local)[-1]
    assert (copy["title"], copy["outcome"], copy["text"]) == ("read src/f4.py", "brought back", "")
    assert "w5 w6" in copy["detail"] and "The user has" not in copy["detail"]


def test_a_late_client_hears_the_reply_from_its_start(local, model):
    hold = threading.Event()
    model.respond = [Say("One two three", thinking="Hmm.", hold=hold)]
    running = local.start("prompt", text="Go")
    eventually(lambda: "".join(event.get("text", "") for event in local.frontend.events).endswith("three"))
    local.frontend.events.clear()
    local.run("rejoin")
    repeated = [tuple(event.values()) for event in local.frontend.events]
    assert repeated == [("rejoin",), ("thinking", "Hmm."), ("text", "One two three")]
    hold.set()
    running.result(30)


def test_earlier_prompts_reach_back_into_other_sessions(local, model, project):
    put(project / "a.py", "attached")
    for text in ("  first @a.py", "!!echo hi", "again", "/new", "again", "last"):
        local.run("prompt", text=text, place={"path": "a.py", "line": 1})
    assert local.run("earlierPrompts")["prompts"] == ["last", "again", "!!echo hi", "  first @a.py"]


@pytest.mark.parametrize("name", ["Login", None])
def test_forks_are_told_apart_at_the_start_of_their_names(local, model, name):
    local.run("prompt", text="Login")
    origin = local.run("renameSession", name=name or "")["path"]
    assert [local.run("forkSession")["name"] for _ in range(2)] == ["Fork of Login", "Fork 2 of Login"]
    assert "Fork" not in str(stored(local.project.root / origin))


def test_a_change_to_a_protected_file_is_shown_without_its_keys(local, model, project, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "token-of-1234567890")
    put(project / ".envrc", "token-of-1234567890\n\told\n")
    asked = []

    async def ask(question, choices):
        asked.append(question)
        return "Deny"

    local.frontend.ask = ask
    model.respond = [Say(calls=[edit(".envrc", "old", "new\u202e"), edit(".envrc", "absent", "")]), "Done."]
    local.run("prompt", text="Go")
    assert asked[0].endswith(" [key hidden by pi-lsp]\n-\told\n+\tnew\\u202e\n") and "@@" not in asked[1]
    # Whether the text is there must not show through the result.
    assert len({item["detail"] for item in items(local) if item["kind"] == "tool"}) == 1


def test_what_a_crashed_run_changed_is_not_put_down_to_the_next(local):
    script = Script()
    script.user("Write it.")
    script.tool("write", path="a.py", content="x = 1")
    script.call("bash", command="make")
    script.user("What is it?")
    script.assistant("A file.")
    local.open(script)
    *_, crashed, _, answer = local.run("transcript")["items"]
    assert (crashed["changes"]["title"], "stopped" in crashed["error"]) == ("Changed 1 file", True)
    assert not answer.get("changes")
