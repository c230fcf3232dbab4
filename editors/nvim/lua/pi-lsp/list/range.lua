--- Selecting several rows of a list by their two ends. The server says what that covers, and it is highlighted.
local task = require("pi-lsp.task")

local namespace = vim.api.nvim_create_namespace("pi-lsp.range")

--- The argument of a command on entries.
---@alias pi_lsp.Entries { entryIds: string[], between?: boolean }

---@class pi_lsp.Range
---@field refresh fun() Show what is covered now.
---@field private list pi_lsp.List
---@field private mark? pi_lsp.Row The first end, if it was marked or has left the page.
---@field private is_marked? boolean Whether it outlasts Visual mode.
---@field private note? integer The window that says what is covered.
local Range = {}
Range.__index = Range

---@param list pi_lsp.List
---@return pi_lsp.Range
function Range.create(list)
  local self = setmetatable({ list = list }, Range)
  self.refresh = task.coalesced(function()
    self:describe()
  end)
  return self
end

--- What a command acts on when it comes from one row. A turn's row covers the whole turn.
---@param row pi_lsp.Row
---@return pi_lsp.Entries
function Range.of_row(row)
  return { entryIds = { row.id, row.lastId }, between = row.lastId ~= nil }
end

---@private
function Range:is_visual()
  return vim.api.nvim_get_current_buf() == self.list.buf and vim.fn.mode():match("^[vV\22]") ~= nil
end

---@return boolean
function Range:is_active()
  return self.is_marked or self:is_visual()
end

--- Mark the row under the cursor as one end. The cursor is then the other.
function Range:begin()
  local row = self.list:row()
  if not row or not vim.list_contains(row.can, "range") then
    error("A range starts on a message that is in the context.", 0)
  end
  self.mark, self.is_marked = row, true
  self.refresh()
end

function Range:clear()
  self.mark, self.is_marked = nil, nil
  if self:is_visual() then
    vim.cmd("normal! \27")
  end
  self:show({})
end

--- The row on which Visual mode began.
---@return pi_lsp.Row?
function Range:visual_start()
  return self:is_visual() and (self.mark or (self.list.lines[vim.fn.line("v")] or {}).row) or nil
end

--- After a redraw, move the start of Visual mode back to its row. If that is on another page, the row is remembered.
---@param row pi_lsp.Row
---@param number? integer
function Range:restore_visual(row, number)
  local view = vim.fn.winsaveview()
  if not number then
    self.mark = row
    number = row.at < (self.list:row() or row).at and 1 or #self.list.lines
  end
  vim.cmd(("normal! o%dGo"):format(number))
  vim.fn.winrestview(view)
end

--- What the selection covers, or these lines.
---@async
---@param lines? [integer, integer]
---@return pi_lsp.Entries?
function Range:covers(lines)
  local list = self.list
  local win = vim.fn.bufwinid(list.buf)
  if not lines and (win == -1 or not self:is_active()) then
    return nil
  end
  local cursor = lines and lines[2] or vim.fn.line(".", win)
  local start = lines and lines[1] or self:is_visual() and vim.fn.line("v") or cursor
  local rows = { self.mark }
  for number = math.min(start, cursor), math.max(start, cursor) do
    table.insert(rows, list.lines[number].row)
  end
  rows = vim.tbl_filter(function(row)
    return vim.list_contains(row.can, "range")
  end, rows)
  local ids, first, last = {}, math.huge, -1
  for _, row in ipairs(rows) do
    vim.list_extend(ids, { row.id, row.lastId })
    first, last = math.min(first, row.at), math.max(last, row.at)
  end
  if #ids == 0 then
    return nil
  elseif not list.source:is_ranked() then
    return { entryIds = ids, between = true }
  end
  -- In a list by size it is the rows between the ends, and not a stretch of the conversation.
  ids = {}
  for _, row in ipairs(list.source:fetch({ offset = first, limit = last - first + 1 }, vim.o.columns).rows) do
    table.insert(ids, row.id)
  end
  return { entryIds = ids }
end

---@async
---@private
function Range:describe()
  if not self:is_active() then
    return self:clear()
  end
  local ok, selected = task.try(function()
    local covers = self:covers()
    return covers and self.list.folder:call("selection", covers) or { message = "None of this is in the context." }
  end)
  if self:is_active() then
    self:show(ok and selected or { message = tostring(selected) })
  end
end

---@private
---@param selected { entryIds?: string[], message?: string, fromId?: string }
function Range:show(selected)
  local list = self.list
  if self.note and vim.api.nvim_win_is_valid(self.note) then
    vim.api.nvim_win_close(self.note, true)
  end
  if not vim.api.nvim_buf_is_loaded(list.buf) then
    return
  end
  vim.api.nvim_buf_clear_namespace(list.buf, namespace, 0, -1)
  local covered = {}
  for _, id in ipairs(selected.entryIds or {}) do
    covered[id] = true
  end
  for number, line in ipairs(list.lines) do
    if line.row and covered[line.row.id] then
      vim.api.nvim_buf_set_extmark(list.buf, namespace, number - 1, 0, { line_hl_group = "PiLspCovered" })
    end
  end
  local win = vim.fn.bufwinid(list.buf)
  if selected.message and win ~= -1 then
    local drop = self:is_visual() and "d" or "dd"
    local keys = ("%s %s drop  <Esc> cancel "):format(selected.fromId and " S summarise " or "", drop)
    self.note = require("pi-lsp.ui.windows").note(win, selected.message, keys)
  end
end

return Range
