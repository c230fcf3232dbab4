"""Slash commands and completion, in real Neovim."""

from tests.support.client import eventually
from tests.support.resources import put, skill
from tests.support.standin import Say

pytest_plugins = ["tests.support.nvim_fixtures"]


def menu(nvim, *labels):
    def shown():
        info = nvim.rpc.call("complete_info")
        return tuple(item["abbr"] for item in info["items"]) if info["mode"] else ()

    eventually(lambda: shown() == labels)


def test_completion_of_a_skill_and_a_path(nvim, standin, agent_dir, project):
    skill(agent_dir / "skills" / "release")
    put(project / "src" / "naïve.py", "the file's text")
    nvim.press(":PiLsp chat<CR>/ski")
    menu(nvim, "/skill:release")
    nvim.press("<Tab>🙂 @sr")
    menu(nvim, "src/", "naïve.py")
    nvim.press("<Tab><C-y>")
    menu(nvim, "naïve.py")
    nvim.press("z")
    menu(nvim)
    nvim.press("<BS>")
    menu(nvim, "naïve.py")
    nvim.press("<Tab><C-s>")
    nvim.shows("chat", "/skill:release 🙂 @src/naïve.py")
    assert all(text in eventually(lambda: standin.requests)[0].text for text in ("Do it well.", "the file's text"))
    menu(nvim)
    assert nvim.text("prompt") == ""


def test_each_command_does_the_matching_thing(nvim, standin, session):
    nvim.press(":PiLsp chat<CR>")
    nvim.shows("chat", "item 44")
    nvim.press("/name Items<C-s>")
    nvim.tells("Renamed")
    nvim.press("/model<C-s>", "standin/m")
    nvim.tells("The model is now standin/m")
    nvim.press("/new<C-s>")
    eventually(lambda: "item 44" not in nvim.text("chat"))
    nvim.press("/resume<C-s>", "Items")
    nvim.shows("chat", "item 44")
    nvim.press("/fork<C-s>", "item 40")
    nvim.shows("prompt", "item 40")
    nvim.press("<Esc>ggcG/nonsense<C-s>")
    nvim.tells("Unknown command /nonsense")
    nvim.shows("prompt", "/nonsense")
    nvim.press("<Esc>ggcG/tree<C-s>")
    assert "item 40" not in nvim.shows("tree", "item 36")
    assert (nvim.rpc.api.get_mode()["mode"], standin.requests) == ("n", [])


def test_a_command_leaves_a_waiting_question_alone(nvim, standin):
    standin.respond = [Say(calls=[("bash", {"command": f"echo -{word}"})]) for word in "ab"] + ["Both ran."]
    nvim.press(":PiLsp chat<CR>Go<C-s>")
    nvim.shows("question", "echo -a")
    nvim.press("/name Busy<C-s><Esc>")
    nvim.tells("Renamed")
    nvim.go_to("question", 'Always "echo …"')
    nvim.press("<CR>")
    nvim.shows("chat", "Both ran.")
