"""The Context view, and editing the context from it and from the tree, in real VS Code."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.llama import SUMMARY_FORM, llama_server
from tests.support.local import of_type
from tests.support.running_pi import claimed_by_pi
from tests.support.sessions import Script, append_as_pi, stored
from tests.support.vscode_fixtures import has_class, save, session_of

pytest_plugins = ["tests.support.vscode_fixtures"]


def item(window, text):
    return window.context.locator(".row").filter(has_text=text)


def test_the_context_view_edits_undoes_and_follows(start, project):
    script = Script()
    script.user("Read the big one")
    script.tool("read", "many words\n" * 2000, path="big.txt")
    script.turns(600, words=60)
    path = save(script, project)
    with start(project) as window:
        window.meter.click()
        view, keys = window.context, window.page.keyboard
        first, undo = view.locator(".row").first, view.get_by_role("button", name="Undo")
        expect(view).to_contain_text("holds 2,403 entries")
        expect(view.locator(".legend")).to_contain_text("Tool results")
        expect(first).to_contain_text("read big.txt")
        expect(undo).to_be_disabled()
        assert view.locator(".row").count() <= 200

        first.click()
        keys.press("Delete")
        expect(undo).to_have_attribute("title", "Undo dropping 1 tool result")
        expect(first).not_to_contain_text("big.txt")
        expect(first).to_have_attribute("aria-selected", "true")
        keys.press("Control+z")
        expect(first).to_contain_text("read big.txt")

        first.click()
        view.locator(".row").nth(2).click(modifiers=["Shift"])
        expect(view.locator(".stretch")).to_contain_text("3 tool results")
        expect(view.get_by_role("button", name="Summarise")).to_have_count(0)
        view.locator(".stretch").get_by_role("button", name="Drop").click()
        expect(undo).to_have_attribute("title", "Undo dropping 3 tool results")
        undo.click()

        expect(undo).to_be_disabled()
        view.get_by_role("button", name="Prune Now").click()
        expect(view).to_contain_text("Pruning keeps")
        expect(window.meter).to_contain_text(re.compile(r"· pruned [\d.]+k"))
        view.get_by_label("Order").select_option("In order")
        view.get_by_role("listbox").press("Home")
        pruned = item(window, "result").filter(has_text="big.txt")
        expect(pruned.locator(".badge")).to_have_text("pruned")
        pruned.dblclick()
        expect(window.tab).to_contain_text("What the model sees")
        window.menu(pruned, "Restore to Context")
        expect(pruned.locator(".badge")).to_have_text("restored")
        expect(window.tab).not_to_contain_text("What the model sees")

        window.menu(item(window, "item 11."), "Compact up to Here")
        expect(first).to_contain_text("Compacted")
        expect(item(window, "big.txt")).to_have_count(0)
        window.command("Pi: Undo Compaction")
        expect(view).to_contain_text("holds 2,403 entries")

        window.reload()
        append_as_pi(path, "Typed in a terminal", stored(path)[-1]["id"])
        expect(window.context).to_contain_text("holds 2,404 entries")
        with claimed_by_pi(path):
            for place in (window.context, window.tree, window.meter):
                expect(place).to_contain_text("running in Pi")
        expect(window.tree).not_to_contain_text("running in Pi")


def test_turns_and_ranges_from_the_tree(start, project):
    path = session_of(7, project)
    with start(project) as window:
        tree, keys, bar = window.tree, window.page.keyboard, window.tree.locator(".stretch")
        turn, reply = window.row("item 4."), window.row("Item 4 is")
        window.menu(turn, "Drop Whole Turn")
        expect(reply).to_have_class(has_class("dropped"))
        window.notice("Dropped 1 prompt, 1 reply, 1 tool call").get_by_role("button", name="Undo").click()
        expect(reply).to_have_class(has_class("context"))
        window.menu(turn, "Drop Only This Message")
        expect(turn).to_have_class(has_class("dropped"))
        expect(reply).to_have_class(has_class("context"))
        window.command("Pi: Restore to Context")
        window.pick("Please look into item 4.")
        expect(turn).to_have_class(has_class("context"))
        window.menu(window.row("item 8."), "Prune")
        expect(window.row("item 8.")).to_have_attribute("title", re.compile("1 pruned"))
        expect(window.row("item 8.").locator(".codicon-screen-cut")).to_be_visible()

        # By mouse, from the later end to the earlier.
        window.menu(window.row("item 16."), "Summarise a Range from Here…")
        expect(bar).to_contain_text("Click the other end")
        turn.click()
        expect(bar).to_contain_text("4 prompts, 4 replies, 4 tool calls and 4 tool results")
        expect(tree.locator("[aria-selected=true]")).to_have_count(8)
        bar.get_by_role("button", name="Summarise").click()
        holder = window.row("Summary of 16 entries")
        expect(holder).to_have_class(has_class("summary"))
        expect(window.row("Item 16 is")).to_have_class(has_class("summarized"))
        expect(bar).to_be_hidden()
        window.notice("Summarised the range").get_by_role("button", name="Show Summary").click()
        expect(window.tab).to_contain_text("The summary that the model sees")
        window.menu(holder, "Undo This Summary")
        expect(window.row("Item 16 is")).to_have_class(has_class("context"))

        turn.click()
        for key in ["Shift+ArrowDown"] * 8 + ["Enter"]:
            keys.press(key)
        expect(window.row("Summary of 20 entries")).to_be_visible()
        keys.press("Control+z")
        expect(turn).to_have_class(has_class("context"))

        turn.click()
        window.row("item 12.").click(modifiers=["Shift"])
        expect(bar).to_contain_text("3 prompts")
        window.menu(window.row("item 8."), "Preview the Summary")
        expect(window.tab).to_contain_text("a range of 12 entries")
        window.tab.get_by_role("button", name="Draft the Summary").click()
        window.page.get_by_role("button", name="Accept and compact").click()
        expect(window.row("Summary of 12 entries")).to_be_visible()
        expect(bar).to_be_hidden()
        assert not of_type(stored(path), "compaction")


def test_entries_open_as_typed_and_at_the_match_and_only_pins_are_unpinned(start, project):
    typed = "Open __init__.py and a*b*c\n\n    indented()"
    script = Script()
    script.user(typed)
    script.tool("read", "\n".join("the rare needle" if n == 480 else f"hay {n}" for n in range(600)), path="a.txt")
    labelled, pinned = script.turns(2)
    script.compaction(labelled)
    script.add("label", targetId=labelled, label="mark")
    script.add("custom", customType="pi-lsp.pin", data={"targetId": pinned, "pinned": True})
    save(script, project)
    with start(project) as window:
        window.row("__init__").click()
        assert window.tab.locator("pre").inner_text().strip() == typed

        picks = window.page.locator(".quick-input-list")
        window.command("Pi: Recall Compacted Text…")
        window.page.get_by_placeholder("Type to search").fill("rare needle")
        picks.get_by_text(re.compile(r"result of read a\.txt · .*202[56]")).click()
        expect(window.tab.locator("mark")).to_have_text("rare needle")
        expect(window.tab.locator("mark")).to_be_in_viewport()

        window.command("Pi: Unpin Entry")
        expect(picks.locator(".label-name:visible")).to_have_text(["Please look into item 7."])
        window.pick("Please look into item 7.")
        expect(window.tree.locator(".codicon-pinned")).to_have_count(0)


@pytest.mark.timeout(600)
def test_llama_server_writes_a_summary(start, project, agent_dir):
    script = Script(model=("llama", "smol"))
    for n in range(4):
        script.user(f"Question {n} about the garden.")
        script.assistant("The roses need water and sun. " * 25)
    path = save(script, project)
    with llama_server(window=4096, flags=SUMMARY_FORM) as llama:
        llama.install(agent_dir, maxTokens=300)
        with start(project) as window:
            window.menu(window.row("Question 3"), "Compact up to Here")
            expect(window.notice("tokens with llama/smol")).to_be_visible(timeout=300_000)
            expect(window.row("Question 0")).to_have_class(has_class("summarized"))
    (compaction,) = of_type(stored(path), "compaction")
    assert (compaction["summarizer"], compaction["usage"]["output"] > 0) == ("llama/smol", True)
