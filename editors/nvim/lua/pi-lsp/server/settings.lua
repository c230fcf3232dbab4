--- Pi's settings.json and models.json, the only buffers in which the server gives diagnostics, completion and hover.
local M = {}

---@param buf integer
---@return boolean
function M.is_pis(buf)
  local path = vim.fs.normalize(vim.api.nvim_buf_get_name(buf), { expand_env = false })
  local name = vim.fs.basename(path)
  if name ~= "settings.json" and name ~= "models.json" then
    return false
  end
  local folder = vim.fs.dirname(path)
  local agent_dir = vim.uv.fs_realpath(vim.fs.normalize(vim.env.PI_CODING_AGENT_DIR or "~/.pi/agent"))
  local is_projects = name == "settings.json" and vim.fs.basename(folder) == ".pi"
  return is_projects or (agent_dir ~= nil and vim.uv.fs_realpath(folder) == agent_dir)
end

--- A running server attaches such a buffer, so it only has to be started.
---@param buf integer
function M.offer_help(buf)
  if M.is_pis(buf) then
    if vim.fs.basename(vim.api.nvim_buf_get_name(buf)) == "models.json" then
      vim.bo[buf].filetype = "jsonc" -- Pi allows comments in it.
    end
    require("pi-lsp.task").run(require("pi-lsp.server").connect)
  end
end

return M
