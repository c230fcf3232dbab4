--- The agent's changes to open files.
local mirror = require("pi-lsp.server.mirror")

local M = {}

local function in_buffer(buf, command)
  vim.api.nvim_buf_call(buf, function()
    vim.cmd(command)
  end)
end

local function file_time(buf)
  return (vim.uv.fs_stat(vim.api.nvim_buf_get_name(buf)) or {}).mtime
end

--- Reload a buffer that has nothing unsaved, if its file has changed.
local function catch_up(buf)
  if not vim.bo[buf].modified then
    vim.cmd("silent! checktime " .. buf)
  end
end

--- Neovim's own handler reports a stale edit as applied, and adds an empty line to text appended to a file.
---@param change lsp.TextDocumentEdit It replaces whole lines.
---@return boolean applied
function M.apply(change)
  local buf = vim.uri_to_bufnr(change.textDocument.uri)
  catch_up(buf)
  if
    mirror.version_of(buf) ~= change.textDocument.version
    or not vim.bo[buf].modifiable
    or vim.bo[buf].readonly
    -- LSP ends a line at a lone carriage return and Neovim does not, so the line numbers would be off.
    or mirror.text_of(buf):find("\r[^\n]")
  then
    mirror.flush()
    return false
  end
  local range, text = change.edits[1].range, change.edits[1].newText
  local ending = vim.bo[buf].fileformat == "dos" and "\r?\n" or "\n"
  local lines = text == "" and {} or vim.split(text:gsub(ending .. "$", ""), ending)
  local stop = range["end"].line + math.min(range["end"].character, 1)
  if not vim.bo[buf].modified and vim.o.autoread and file_time(buf) then
    -- It has just caught up, so a newer time is a file that was only touched.
    vim.b[buf].pi_lsp_file_time = file_time(buf)
  end
  -- One `u` takes back this edit and nothing that the user typed. See `:help undo-close-block`.
  local close_undo_block = "let &g:undolevels = &g:undolevels"
  in_buffer(buf, close_undo_block)
  vim.api.nvim_buf_set_lines(buf, range.start.line, stop, false, lines)
  in_buffer(buf, close_undo_block)
  mirror.flush()
  return true
end

--- Load a buffer that is only listed, as after a session is restored, so that `u` can take an edit back.
---@param uri string
---@return boolean loaded
function M.load(uri)
  local path = vim.fs.normalize(vim.uri_to_fname(uri), { expand_env = false })
  for _, listed in ipairs(vim.fn.getbufinfo({ buflisted = 1 })) do
    local real = listed.loaded == 0 and vim.uv.fs_realpath(listed.name)
    if real and vim.fs.normalize(real, { expand_env = false }) == path then
      return (pcall(vim.fn.bufload, listed.bufnr))
    end
  end
  return false
end

---@param uri string
---@return boolean saved
function M.save(uri)
  local buf = vim.uri_to_bufnr(uri)
  local loaded = vim.b[buf].pi_lsp_file_time
  -- Checked here, because `:write` would stop to ask about a newer file.
  local is_newest = not loaded or vim.deep_equal(loaded, file_time(buf))
  local saved = is_newest and pcall(in_buffer, buf, "silent write! ++p")
  mirror.flush()
  return saved
end

--- Take in what the agent's commands did to open files.
function M.reload_rewritten()
  vim.iter(mirror.buffers()):each(catch_up)
end

return M
