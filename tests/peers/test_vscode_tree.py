"""The tree at real size, by keyboard, in a narrow sidebar and beside a running Pi, in real VS Code."""

from playwright.sync_api import expect

from tests.support.running_pi import pi_reading
from tests.support.sessions import Script
from tests.support.vscode import until
from tests.support.vscode_fixtures import has_class, save, session_of

pytest_plugins = ["tests.support.vscode_fixtures"]

THEMES = {
    "Light Modern": "vscode-light",
    "Dark Modern": "vscode-dark",
    "Light+": "vscode-light",
    "Dark High Contrast": "vscode-high-contrast",
    "Light High Contrast": "vscode-high-contrast-light",
}
# The lowest contrast of any row's text with what is behind it, as WCAG measures it.
LOWEST_CONTRAST = """body => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (...layers) => {
    for (const colour of layers) { canvas.fillStyle = colour; canvas.fillRect(0, 0, 1, 1); }
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data]
      .map((value) => value / 255).map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const theme = (name) => getComputedStyle(body).getPropertyValue(`--vscode-${name}-background`);
  return Math.min(...[...body.querySelectorAll(".row :is(.text, .size, .label)")].map((text) => {
    const behind = [theme("sideBar") || theme("editor"), getComputedStyle(text.parentElement).backgroundColor];
    canvas.globalAlpha = 1;
    const back = luminance(...behind);
    canvas.globalAlpha = getComputedStyle(text).opacity;
    const front = luminance(getComputedStyle(text).color);
    return Math.max(back / front, front / back);
  }));
}"""
LOOK = "row => { const style = getComputedStyle(row); return [style.backgroundColor, style.outline]; }"


def selected(window):
    return window.tree.locator("[aria-selected=true]")


def test_selection_and_place_hold_while_real_pi_runs_a_long_turn(start, project, model):
    path = session_of(40, project)
    with start(project) as window, pi_reading(project, path, model, 130) as allow:
        turn, to_current = window.row("Read every file"), window.tree.locator(".to-current")
        allow(3)
        turn.locator(".codicon-chevron-right").click()
        window.tree.get_by_role("tree").press("End")
        expect(window.row("read step2.txt")).to_be_in_viewport()
        window.row("read step1.txt").click()
        place = selected(window).bounding_box()
        allow(20)
        expect(window.row("read step22.txt")).to_have_attribute("aria-current", "true")
        expect(selected(window)).to_contain_text("read step1.txt")
        assert selected(window).bounding_box() == place

        to_current.click()
        expect(window.row("read step22.txt")).to_be_in_viewport()
        allow(108)
        expect(window.row("All read.")).to_be_in_viewport()
        expect(window.row("read step129.txt")).to_be_in_viewport()
        expect(to_current).to_be_hidden()


def test_the_newest_reply_stays_selected_and_a_move_folds_what_it_leaves(start, project):
    script = Script()
    script.turns(120, words=5)
    path = save(script, project)
    with start(project) as window:
        window.row("Item 476 is").click()
        script.tool("read", path="later.py")
        with path.open("a") as file:
            file.write("".join(f"{line}\n" for line in script.lines()[-2:]))
        expect(window.row("read later.py")).to_be_in_viewport()
        expect(selected(window)).to_contain_text("Item 476 is")
        expect(selected(window)).to_be_in_viewport()

        for fork in ("1 other branch: Please look into item 4.", "2 other branches"):
            window.command("Pi: Go to Entry…")
            window.page.get_by_placeholder("Type to search").fill("into item 4.")
            window.pick("Please look into item 4.")
            window.pick("Summarise")
            expect(window.row(fork)).to_have_attribute("aria-expanded", "false")
            expect(window.tree.locator("[aria-current=true]")).to_be_in_viewport()
            expect(window.tree.get_by_role("treeitem")).to_have_count(4)
        window.row("2 other branches").click()
        window.row("Please look into item 4.").first.click()
        expect(window.row("Item 4 is in order.")).to_have_class(has_class("otherBranch"))
        expect(window.tree.locator(".to-current")).to_be_visible()


def test_everything_works_by_keyboard(start, project):
    session_of(300, project)
    with start(project) as window:
        keys, rows = window.page.keyboard, window.tree.get_by_role("tree")
        expect(window.row("Item 1196 is")).to_be_in_viewport()
        window.command("Pi: Focus on Session View")
        expect(rows).to_be_focused()
        for key, text in [
            ("ArrowUp", "Item 1196 is"),
            ("Home", "item 0."),
            ("ArrowRight", "item 0."),
            ("End", "Item 1196 is"),
            ("ArrowUp", "item 1196."),
        ]:
            keys.press(key)
            expect(selected(window)).to_contain_text(text)
            expect(selected(window)).to_be_in_viewport()
        expect(selected(window)).to_have_css("outline-style", "solid")
        keys.press("PageUp")
        expect(window.row("item 1196.")).to_have_attribute("aria-selected", "false")

        keys.press("/")
        keys.type("item")
        keys.press("Escape")
        expect(window.tree.get_by_role("searchbox")).to_have_value("")
        expect(rows).to_be_focused()
        keys.press("/")
        keys.type("src/f800.py")
        keys.press("ArrowDown")
        expect(selected(window)).to_contain_text("read src/f800.py")
        expect(window.tab.locator("mark")).to_have_text("src/f800.py")
        keys.press("Escape")
        expect(window.row("item 800.")).to_have_attribute("aria-expanded", "true")
        keys.press("ArrowLeft")
        expect(selected(window)).to_contain_text("item 800.")
        keys.press("ArrowLeft")
        expect(window.row("read src/f800.py")).to_have_count(0)

        keys.press("Shift+F10")
        fork = window.page.get_by_role("menuitem", name="Fork from Here")
        expect(fork).to_be_visible()
        until(lambda: window.page.get_by_role("menu").evaluate("menu => menu.matches(':focus-within')"))
        # VS Code does not give the focus back if the menu closes before the view has heard of it.
        expect(window.tree).to_have_class(has_class("vscode-context-menu-visible"))
        keys.press("Escape")
        expect(fork).to_have_count(0)
        expect(rows).to_be_focused()
        keys.press("ArrowDown")
        expect(selected(window)).to_contain_text("Item 800 is")
        keys.press("ContextMenu")
        expect(fork).to_be_visible()
        until(lambda: keys.press("ArrowDown") or fork.evaluate("item => item.matches(':focus')"))
        keys.press("Enter")
        expect(window.row("Item 800 is")).to_have_attribute("aria-current", "true")


def test_a_narrow_tree_is_readable_in_every_theme(start, project):
    script = Script()
    ids = script.turns(3)
    script.user("A side branch")
    script.leaf = script.entries[-2]["id"]
    script.compaction(ids[1])
    last = script.user("The words of a labelled row")
    script.tool("read", path="a.py")
    script.add("label", targetId=last, label="a label that is far too long to fit")
    script.add("custom", customType="pi-lsp.pin", data={"targetId": last, "pinned": True})
    save(script, project)
    with start(project) as window:
        row = window.row("The words of")
        expect(row).to_be_visible()
        window.resize_sidebar(200)
        until(lambda: row.bounding_box()["width"] <= 200)
        assert row.locator(".text").bounding_box()["width"] >= 50
        window.row("item 8.").click()
        for theme, kind in THEMES.items():
            window.choose_theme(theme)
            expect(window.tree).to_have_class(has_class(kind))
            expect(window.tree).to_have_attribute("data-vscode-theme-name", theme)
            window.page.mouse.move(900, 500)
            assert window.tree.evaluate(LOWEST_CONTRAST) >= 4.5, theme
            assert selected(window).evaluate(LOOK) != window.row("item 4.").evaluate(LOOK), theme
