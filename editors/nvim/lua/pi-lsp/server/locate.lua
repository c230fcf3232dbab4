local MISSING = [[
The server was not found. In a clone of the pi-lsp repository, run `uv tool install .` or `pipx install .`.
Either also takes the repository's git URL. The package named pi-lsp on PyPI is a different project.
If it is installed elsewhere, set vim.g.pi_lsp = { cmd = { "/path/to/pi-lsp" } }.]]

--- The server's command line. Raises an error that says how to install it.
---@return string[]
return function()
  local configured = require("pi-lsp.config")().cmd
  if configured then
    return configured
  end
  local folders = vim.split(vim.env.PATH or "", vim.fn.has("win32") == 1 and ";" or ":")
  for _, name in ipairs({ "UV_TOOL_BIN_DIR", "PIPX_BIN_DIR", "XDG_BIN_HOME" }) do
    table.insert(folders, vim.env[name] or "")
  end
  table.insert(folders, vim.fs.normalize("~/.local/bin"))
  for _, folder in ipairs(folders) do
    -- A relative folder, like a bare name on Windows, would let a cloned repository supply the program.
    local program = vim.fn.isabsolutepath(folder) == 1 and vim.fn.exepath(vim.fs.joinpath(folder, "pi-lsp")) or ""
    if program ~= "" then
      return { program }
    end
  end
  error(MISSING, 0)
end
