--- Where the user is in their files, and going to a file that the chat names.
local windows = require("pi-lsp.ui.windows")

local M = {}

--- It stays off, from file to file, until the user turns it on again.
M.off = false

---@type integer?
local last_window

local function shows_file(win)
  local buf = vim.api.nvim_win_get_buf(win)
  local name = vim.api.nvim_buf_get_name(buf)
  return vim.bo[buf].buftype == "" and name ~= "" and not name:find("^%a[%w+.-]+://")
end

--- The cursor in the file that the user was last in, if that is on show in this tab page and belongs to the folder.
---@param root string
---@return { path: string, line: integer }?
function M.find(root)
  local here = vim.api.nvim_tabpage_list_wins(0)
  local recent = { vim.api.nvim_get_current_win(), vim.fn.win_getid(vim.fn.winnr("#")), last_window }
  last_window = vim.iter(vim.list_extend(recent, here)):find(function(win)
    return vim.list_contains(here, win) and shows_file(win)
  end)
  local name = last_window and vim.api.nvim_buf_get_name(vim.api.nvim_win_get_buf(last_window))
  local path = name and vim.fs.relpath(root, name)
  return path and { path = path, line = vim.api.nvim_win_get_cursor(last_window)[1] }
end

--- For the bar above the input.
---@param root string
---@return pi_lsp.Chunk[]
function M.chunks(root)
  local place = M.find(root)
  local where = place and (M.off and " (no place)" or (" at %s:%d"):format(place.path, place.line))
  return { { "Prompt", "PiLspTitle" }, { where or "", "PiLspHint" } }
end

--- In the window that the user edits in.
---@param link { path: string, line?: integer }
function M.open(link)
  local buf = vim.fn.bufadd(link.path)
  vim.cmd.stopinsert()
  vim.api.nvim_set_current_win(windows.showing(buf) or windows.main())
  vim.bo[buf].buflisted = true
  vim.cmd.buffer(buf)
  vim.fn.cursor(link.line or 1, 1)
end

return M
