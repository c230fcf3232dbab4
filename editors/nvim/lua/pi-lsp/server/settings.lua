--- Pi's settings files, the only buffers in which the server gives diagnostics, completion and hover.
local M = {}

---@param buf integer
---@return boolean
function M.is_pis(buf)
  local path = vim.fs.normalize(vim.api.nvim_buf_get_name(buf), { expand_env = false })
  if vim.fs.basename(path) ~= "settings.json" then
    return false
  end
  local folder = vim.fs.dirname(path)
  local agent_dir = vim.uv.fs_realpath(vim.fs.normalize(vim.env.PI_CODING_AGENT_DIR or "~/.pi/agent"))
  return vim.fs.basename(folder) == ".pi" or (agent_dir ~= nil and vim.uv.fs_realpath(folder) == agent_dir)
end

--- A running server attaches such a buffer, so it only has to be started.
---@param buf integer
function M.offer_help(buf)
  if M.is_pis(buf) then
    require("pi-lsp.task").run(require("pi-lsp.server").connect)
  end
end

return M
