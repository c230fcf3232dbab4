"""Real Neovim in a terminal, and pictures of its screen."""

import io

from rich.console import Console
from rich.text import Text

from tests.support.nvim import nvim_command
from tests.support.tmux import Tmux

_PAGE = """<style>
body {{ margin: 0 }}
pre {{ margin: 0; width: max-content; font: 14px/17px "DejaVu Sans Mono" }}
span {{ display: inline-block; height: 17px; vertical-align: top }}
</style><pre>{code}</pre>"""


def nvim_on_screen(cwd, columns, lines):
    command = nvim_command("--cmd", "set termguicolors shortmess+=I")
    command.remove("--headless")
    return Tmux(command, cwd, columns, lines)


def save_picture(terminal, browser, path):
    console = Console(record=True, file=io.StringIO(), width=1000, color_system="truecolor")
    console.print(Text.from_ansi(terminal.tmux("capture-pane", "-p", "-e", "-N").rstrip("\n")), end="")
    with browser.new_page(viewport={"width": 2000, "height": 1000}) as page:
        page.set_content(console.export_html(code_format=_PAGE, inline_styles=True))
        page.locator("pre").screenshot(path=path)
