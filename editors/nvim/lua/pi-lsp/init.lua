--- The public functions. None of them starts the server.
local M = {}

--- The status of the current folder's session, once pi-lsp is in use there.
---@return pi_lsp.Status?
function M.status()
  local folder = require("pi-lsp.folder").find()
  return folder and folder.status
end

--- The context meter as plain text, or "".
---@return string
function M.statusline()
  return require("pi-lsp.ui.meter").text(M.status())
end

return M
