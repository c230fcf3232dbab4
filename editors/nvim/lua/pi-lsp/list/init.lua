--- A buffer that shows one page of a list of any length, and keeps the cursor on its row while the list changes.
local buffers = require("pi-lsp.ui.buffers")
local task = require("pi-lsp.task")
local windows = require("pi-lsp.ui.windows")

local PAGE = 120
local FAR = 2 ^ 31

--- A line, and what it stands for: a row, or the way to more of them.
---@class pi_lsp.ListLine: pi_lsp.Line
---@field row? pi_lsp.Row
---@field more? "earlier"|"later"

--- Some of the rows. `head` and `foot` are lines to show before and after them.
---@class pi_lsp.Listing
---@field rows pi_lsp.Row[]
---@field offset integer
---@field total integer
---@field holder? string The row that stands for the one that was asked for.
---@field head? pi_lsp.Line[]
---@field foot? pi_lsp.Line[]
---@field moved? boolean Whether the cursor is to go to the current row.

---@alias pi_lsp.Where { limit: integer, offset?: integer, around?: string }

--- What is listed.
---@class pi_lsp.Source
---@field fetch async fun(self, where: pi_lsp.Where, width: integer): pi_lsp.Listing
---@field line fun(self, row: pi_lsp.Row, width: integer): pi_lsp.Line
---@field is_ranked fun(self): boolean Whether an edit moves a row elsewhere. Then the cursor keeps its line.
---@field start fun(self): pi_lsp.Target Forget the last session, and say where to begin in a new one.
---@field title fun(self): string

--- Where the cursor is to go. With none, it stays on its row.
---@alias pi_lsp.Target "current"|"first"|"last"

---@class pi_lsp.List
---@field folder pi_lsp.Folder
---@field buf integer
---@field source pi_lsp.Source
---@field lines pi_lsp.ListLine[]
---@field range pi_lsp.Range
---@field private offset integer
---@field private path? string|false The session that is shown.
---@field private wish? { offset?: integer, around?: string, land?: boolean, target?: pi_lsp.Target }
---@field private watched? string The row that was current when the cursor was last on it.
---@field private load fun()
local List = {}
List.__index = List

---@param folder pi_lsp.Folder
---@param name "tree"|"context"
---@param source pi_lsp.Source
---@return pi_lsp.List
function List.create(folder, name, source)
  local buf = buffers.create(folder, name, "pi-lsp-" .. name)
  local self = setmetatable({ folder = folder, buf = buf, source = source, offset = 0, path = false }, List)
  self.range = require("pi-lsp.list.range").create(self)
  self.load = task.coalesced(function()
    self:fetch()
  end)
  self.lines = buffers.lines_of("\n Loading…")
  buffers.draw(buf, self.lines)
  local group = vim.api.nvim_create_augroup("pi-lsp.list." .. buf, {})
  local function on(event, options, callback)
    vim.api.nvim_create_autocmd(event, vim.tbl_extend("force", options, { group = group, callback = callback }))
  end
  on("CursorMoved", { buffer = buf }, function()
    self:turn_page()
    self.range.refresh()
  end)
  on("ModeChanged", { pattern = { "*:[vV\22]", "[vV\22]:*" } }, function()
    if vim.api.nvim_get_current_buf() == buf then
      self.range.refresh()
    end
  end)
  on("WinResized", {}, function()
    if vim.list_contains(vim.v.event.windows or {}, windows.showing(buf)) then
      self:refresh()
    end
  end)
  on("BufWinLeave", { buffer = buf }, function()
    self.range:clear()
  end)
  on("BufUnload", { buffer = buf }, function()
    vim.api.nvim_del_augroup_by_id(group)
    folder.views[name] = nil
  end)
  folder.views[name] = self
  return self
end

--- The list that the user is in, if any.
---@param folder pi_lsp.Folder
---@return pi_lsp.List?
function List.current(folder)
  local view = folder.views[vim.b.pi_lsp_view or ""]
  return getmetatable(view) == List and view or nil
end

---@param win? integer
---@return pi_lsp.Row?
function List:row(win)
  return (self.lines[vim.api.nvim_win_get_cursor(win or 0)[1]] or {}).row
end

function List:refresh()
  local path = (self.folder.status or {}).path
  if path ~= self.path then
    self.path = path
    self.range:clear()
    self:aim(self.source:start())
  end
  if #vim.fn.win_findbuf(self.buf) > 0 then
    self.load()
  end
end

---@private
---@param target pi_lsp.Target
function List:aim(target)
  self.wish = { offset = ({ first = 0, last = FAR })[target], target = target }
end

---@param target pi_lsp.Target
function List:go(target)
  self:aim(target)
  self.load()
end

--- Put the cursor on a row, which may be far away.
---@param id string
function List:go_to_row(id)
  self.wish = { around = id, land = true }
  self.load()
end

--- Reaching either end of the page slides it by half.
---@private
function List:turn_page()
  local number = vim.fn.line(".")
  local neighbour = ({ earlier = number + 1, later = number - 1 })[self.lines[number].more]
  if neighbour and not self.wish then
    self.wish = { around = self.lines[neighbour].row.id }
    self.load()
  end
end

--- A window follows the leaf if its cursor is there and the user is elsewhere.
---@private
function List:follows(win)
  return win ~= vim.api.nvim_get_current_win() and (self:row(win) or {}).current == true
end

---@async
---@private
function List:fetch()
  local wish, win = self.wish, windows.showing(self.buf) or vim.fn.win_findbuf(self.buf)[1]
  if not win then
    return
  end
  local row = not self.source:is_ranked() and self:row(win) or nil
  local here = self:follows(win) and { target = "current" } or { offset = self.offset, around = row and row.id }
  local page = wish or here
  local where = { offset = page.offset, around = page.around, limit = math.max(PAGE, 2 * vim.fn.winheight(win) + 10) }
  local ok, fetched, width = false, self.folder.failure, vim.fn.winwidth(win)
  if not fetched then
    ok, fetched = task.try(function()
      return self.source:fetch(where, width)
    end)
  end
  if self.wish ~= wish or not vim.api.nvim_buf_is_loaded(self.buf) then
    return
  end
  self.wish = nil
  if not ok then
    self:aim(self.source:start())
    fetched = { rows = {}, offset = 0, total = 0, head = buffers.lines_of("\n" .. fetched) }
  end
  self:draw(fetched, fetched.moved and { target = "current" } or page, width)
end

---@private
---@param fetched pi_lsp.Listing
---@return pi_lsp.ListLine[]
function List:lines_of(fetched, width)
  local lines = vim.list_slice(fetched.head or {})
  local function more(which, text, count)
    if count > 0 then
      table.insert(lines, { { text:format(count), "PiLspHint" }, more = which })
    end
  end
  more("earlier", "↑ %d earlier", fetched.offset)
  for number, row in ipairs(fetched.rows) do
    row.at = fetched.offset + number - 1
    table.insert(lines, vim.tbl_extend("error", self.source:line(row, width), { row = row }))
  end
  more("later", "↓ %d later", fetched.total - fetched.offset - #fetched.rows)
  return vim.list_extend(lines, fetched.foot or {})
end

---@param lines pi_lsp.ListLine[]
---@param field string
local function find(lines, field, value)
  for number, line in ipairs(lines) do
    if line.row and value ~= nil and line.row[field] == value then
      return number
    end
  end
end

---@private
---@param fetched pi_lsp.Listing
function List:draw(fetched, page, width)
  local old, lines, views = self.lines, self:lines_of(fetched, width), {}
  for _, win in ipairs(vim.fn.win_findbuf(self.buf)) do
    views[win] = vim.api.nvim_win_call(win, vim.fn.winsaveview)
  end
  local visual = self.range:visual_start()
  self.lines, self.offset = lines, fetched.offset
  buffers.draw(self.buf, lines)
  local field = self.source:is_ranked() and "at" or "id"
  local holder, current = find(lines, "id", fetched.holder or page.around), find(lines, "current", true)
  local last = find(lines, "at", fetched.offset + #fetched.rows - 1) or 1
  local targets = { first = find(lines, "at", 0) or 1, last = last, current = current or last }
  for win, view in pairs(views) do
    local line = old[view.lnum] or {}
    -- A line that leads to more rows is found again by its neighbour.
    local shift = line.more == "earlier" and -1 or line.more and 1 or 0
    local row = (old[view.lnum - shift] or {}).row or {}
    local found = find(lines, field, row[field]) or (row.id == page.around and holder) or nil
    local number = targets[page.target] or (page.land and holder) or (found and found + shift) or view.lnum
    local height, top = vim.fn.winheight(win), view.topline + (found and found + shift - view.lnum or 0)
    if row.current then
      self.watched = (lines[found] or {}).row and lines[found].row.id
    end
    if number <= height and fetched.head and (page.target or view.topline == 1) then
      top = 1
    elseif page.target or number < top or number >= top + height then
      top = math.min(number - math.floor(height / 2), #lines - height + 1)
    elseif current and row.id and row.id == self.watched then
      -- New rows come into view for as long as the cursor can stay on the screen.
      top = math.max(top, math.min(current - height + 1, number))
    end
    vim.wo[win][0].wrap = fetched.total == 0
    vim.api.nvim_win_call(win, function()
      vim.fn.winrestview({ lnum = number, col = view.col, topline = math.max(top, 1), leftcol = 0 })
    end)
  end
  if visual then
    self.range:restore_visual(visual, find(lines, field, visual[field]))
  end
  self.range.refresh()
  local status = self.folder.status
  vim.b[self.buf].pi_lsp_saved = status and status.saved.short or ""
  windows.set_bar(self.buf, require("pi-lsp.ui.meter").bar(status, self.source:title(), width))
end

--- Set a window up to show the list.
---@param win integer
function List.dress(win)
  local statusline = " pi-lsp %{b:pi_lsp_view}  %<%{get(b:, 'pi_lsp_saved', '')}%=g? keys "
  windows.dress(win, { wrap = false, statuscolumn = "", cursorline = true, sidescrolloff = 0, statusline = statusline })
end

---@param text string
---@param cells number
---@return string
function List.cut(text, cells)
  if vim.api.nvim_strwidth(text) <= cells then
    return text
  end
  return vim.fn.printf("%.*S", math.max(math.floor(cells) - 1, 1), text) .. "…"
end

--- Cut the last chunk to the window's width, so that nothing can scroll it sideways, and put `right` at the edge.
---@param line pi_lsp.Line
---@param right pi_lsp.Chunk[]
---@param width number
---@return pi_lsp.Line
function List.fit(line, right, width)
  local text, group = unpack(line[#line])
  local over = vim.api.nvim_strwidth(buffers.plain(line) .. buffers.plain(right)) - width
  line[#line] = { List.cut(text, vim.api.nvim_strwidth(text) - over), group }
  line.right = right
  return line
end

return List
