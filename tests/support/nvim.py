"""Real headless Neovim, with nothing but our plugin."""

import os
import shutil
from contextlib import suppress

import psutil
import pynvim

from pi_lsp.session.folders import session_folder
from tests.support.client import eventually
from tests.support.places import ROOT, path_with_rigs

# Messages are recorded, and pickers are answered from a list, as a picker plugin would answer them.
_PRELUDE = """
told, picks, offered = {}, {}, {}
vim.notify = function(text) table.insert(told, text) end
vim.ui.input = function(_, done) done(table.remove(picks, 1)) end
vim.ui.select = function(items, options, done)
  local wanted = table.remove(picks, 1)
  offered = vim.tbl_map(options.format_item or tostring, items)
  for number, shown in ipairs(offered) do
    if wanted and shown:find(wanted, 1, true) then return done(items[number]) end
  end
  done(nil)
end
"""


def nvim_command(*arguments):
    """`NVIM_PROGRAM` names another build to test."""
    program = os.environ.get("NVIM_PROGRAM") or shutil.which("nvim", path=path_with_rigs())
    plugin = f"lua vim.opt.runtimepath:prepend([[{ROOT / 'editors' / 'nvim'}]])"
    return [program, "--clean", "--headless", "-n", "--cmd", plugin, *arguments]


def save_session(script, project, name="session"):
    """Where the project's sessions are listed."""
    script.header["cwd"] = str(project)
    return script.save(session_folder(project, None) / f"{name}.jsonl")


class Neovim:
    def __init__(self, cwd):
        self.rpc = pynvim.attach("child", argv=nvim_command("--embed", "--cmd", "set columns=200 lines=50"))
        self.rpc.api.set_current_dir(str(cwd))
        self.rpc.call("setenv", "PATH", path_with_rigs())
        self.lua(_PRELUDE)
        self.process = psutil.Process(self.rpc.call("getpid"))

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        servers = self.process.children()
        try:
            print(self.told(), self.rpc.command_output("messages"), sep="\n")
            assert failure or not self.rpc.vvars["errmsg"], self.rpc.vvars["errmsg"]
        finally:
            with suppress(EOFError, OSError):
                self.rpc.command("qall!")
            self.rpc.close()
            for server in servers:
                with suppress(psutil.NoSuchProcess):
                    server.kill()

    def lua(self, code, *arguments):
        return self.rpc.exec_lua(code, *arguments)

    def run(self, command, *picks):
        self.lua("picks = ...", picks)
        self.rpc.command(command)

    def press(self, keys, *picks):
        self.lua("picks = ...", picks)
        self.rpc.input(keys)

    def told(self):
        return "\n".join(self.lua("return told"))

    def window(self, view):
        """The window of this tab page that shows one of the plugin's views, if any."""
        find = "local view = ...; return vim.iter(vim.api.nvim_tabpage_list_wins(0)):find(function(win) "
        return self.lua(find + "return vim.b[vim.fn.winbufnr(win)].pi_lsp_view == view end)", view)

    def text(self, view):
        return "\n".join(self.lua("return vim.fn.getbufline(vim.fn.winbufnr(...), 1, '$')", self.window(view) or -1))

    def shows(self, view, text):
        """Wait until the view holds the text, and return all of it."""
        return eventually(lambda: text in (shown := self.text(view)) and shown)

    def tells(self, text):
        eventually(lambda: text in self.told())

    def go_to(self, view, text):
        """Put the cursor on the first line that holds the text."""
        lines = self.shows(view, text).split("\n")
        self.rpc.call("win_gotoid", self.window(view))
        self.rpc.call("cursor", next(number for number, line in enumerate(lines, 1) if text in line), 1)

    def cursor_line(self, view):
        return self.lua("return vim.api.nvim_win_call(..., vim.api.nvim_get_current_line)", self.window(view))

    def bar(self, view):
        window = self.window(view)
        winbar = self.rpc.call("getwinvar", window, "&winbar")
        return self.rpc.api.eval_statusline(winbar, {"winid": window, "use_winbar": True, "maxwidth": 200})["str"]
