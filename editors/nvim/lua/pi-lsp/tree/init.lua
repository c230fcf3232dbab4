--- The session tree in a sidebar.
local buffers = require("pi-lsp.ui.buffers")
local listing = require("pi-lsp.tree.listing")
local meter = require("pi-lsp.ui.meter")
local task = require("pi-lsp.task")
local windows = require("pi-lsp.ui.windows")

local M = {}

local PAGE = 120
local STEPS = 200

--- Where the cursor is to go. With none, it stays on its row.
---@alias pi_lsp.Target "current"|"first"|"last"

---@class pi_lsp.Tree
---@field folder pi_lsp.Folder
---@field buf integer
---@field filter string
---@field query string
---@field shown pi_lsp.Listing
---@field private open table<string, integer>
---@field private path? string The session that is shown.
---@field private wish? { offset?: integer, target?: pi_lsp.Target } The page to load next.
---@field private load fun()
local Tree = {}
Tree.__index = Tree

---@param folder pi_lsp.Folder
---@return pi_lsp.Tree
local function create(folder)
  local buf = buffers.create(folder, "tree", "pi-lsp-tree")
  local self = setmetatable({ folder = folder, buf = buf, filter = "default", query = "", open = {} }, Tree)
  self.load = task.coalesced(function()
    self:fetch()
  end)
  self.shown, self.wish = listing.message("\n Loading…"), { target = "current" }
  buffers.draw(buf, self.shown.lines)
  require("pi-lsp.tree.keys")(self)
  vim.api.nvim_create_autocmd("CursorMoved", {
    buffer = buf,
    callback = function()
      self:turn_page()
    end,
  })
  local on_resize = vim.api.nvim_create_autocmd("WinResized", {
    callback = function()
      if vim.list_contains(vim.v.event.windows or {}, windows.showing(buf)) then
        self:refresh()
      end
    end,
  })
  vim.api.nvim_create_autocmd("BufUnload", {
    buffer = buf,
    callback = function()
      vim.api.nvim_del_autocmd(on_resize)
      folder.views.tree = nil
    end,
  })
  return self
end

---@param win? integer
---@return pi_lsp.TreeLine
function Tree:line(win)
  return self.shown.lines[vim.api.nvim_win_get_cursor(win or 0)[1]] or {}
end

function Tree:refresh()
  local status = self.folder.status or {}
  if status.path ~= self.path then
    self.path, self.open, self.wish = status.path, {}, { target = "current" }
  end
  if #vim.fn.win_findbuf(self.buf) > 0 then
    self.load()
  end
end

---@param target pi_lsp.Target
function Tree:go(target)
  self.wish = { offset = ({ first = 0, last = math.max(self.shown.total - PAGE, 0) })[target], target = target }
  self.load()
end

---@param filter string
---@param query string
function Tree:narrow(filter, query)
  self.filter, self.query = filter, query
  self:go("current")
end

--- Reaching either end of the page slides it by half.
---@private
function Tree:turn_page()
  local shown = self.shown
  local edge = ({ earlier = shown.offset, later = shown.offset + shown.count })[self:line().more]
  if edge and not self.wish then
    self.wish = { offset = math.max(edge - PAGE / 2, 0) }
    self.load()
  end
end

--- Unfold or fold the turn under the cursor, or list more of its steps.
function Tree:toggle()
  local line = self:line()
  local id = line.turn or (line.row and line.row.expandable and line.row.id)
  if not id then
    return
  elseif line.more then
    self.open[id] = self.open[id] + STEPS
  else
    self.open[id] = not self.open[id] and STEPS or nil
  end
  self.load()
end

--- A window follows the leaf if its cursor is there and the user is elsewhere.
---@private
function Tree:follows(win)
  return win ~= vim.api.nvim_get_current_win() and (self:line(win).row or { current = true }).current
end

---@async
---@private
function Tree:fetch()
  local wish, shown, wins = self.wish, self.shown, vim.fn.win_findbuf(self.buf)
  local following = vim.iter(wins):all(function(win)
    return self:follows(win)
  end)
  local page = wish or (following and { target = "current" }) or { offset = shown.offset, kept = true }
  -- A page that stays has room for new rows at its end.
  local limit = page.kept and 2 * PAGE or PAGE
  local request = { filter = self.filter, query = self.query, offset = page.offset, limit = limit }
  local ok, fetched = false, self.folder.failure
  if not fetched then
    ok, fetched = task.try(function()
      return listing.fetch(self.folder, request, self.open, wins[1] and vim.fn.winwidth(wins[1]) or math.huge)
    end)
  end
  if self.wish == wish and self.folder.views.tree == self then
    self.wish = not ok and { target = "current" } or nil
    self:draw(ok and fetched or listing.message("\n" .. fetched), page.target)
  end
end

---@param lines pi_lsp.TreeLine[]
---@param ids string[] In order of preference.
local function find(lines, ids)
  for _, id in ipairs(ids) do
    for number, line in ipairs(lines) do
      if line.row and line.row.id == id then
        return number
      end
    end
  end
end

---@private
---@param fetched pi_lsp.Listing
---@param target? pi_lsp.Target
function Tree:draw(fetched, target)
  local old, lines, views = self.shown.lines, fetched.lines, {}
  for _, win in ipairs(vim.fn.win_findbuf(self.buf)) do
    views[win] = vim.api.nvim_win_call(win, vim.fn.winsaveview)
  end
  self.shown = fetched
  buffers.draw(self.buf, lines)
  local numbers = { first = 1, last = #lines, current = #lines - (lines[#lines].more and 1 or 0) }
  for number, line in ipairs(lines) do
    numbers.current = line.row and line.row.current and number or numbers.current
  end
  for win, view in pairs(views) do
    local line = old[view.lnum] or {}
    -- A line that leads to more rows is found again by its neighbour.
    local shift = line.more == "earlier" and -1 or line.more and 1 or 0
    local row = (old[view.lnum - shift] or {}).row
    local found = row and find(lines, { row.id, line.turn })
    local number = numbers[target] or (found and found + shift) or view.lnum
    vim.wo[win][0].wrap = fetched.total == 0
    vim.api.nvim_win_call(win, function()
      local height = vim.fn.winheight(0)
      local top = target and math.min(number - math.floor(height / 2), #lines - height + 1)
        or view.topline + number - view.lnum
      vim.fn.winrestview({ lnum = number, col = view.col, topline = math.max(top, 1) })
    end)
  end
  local status = self.folder.status
  local title = self.query ~= "" and "/" .. self.query
    or self.filter ~= "default" and "Filter: " .. self.filter
    or status and status.name
    or vim.fs.basename(self.folder.root)
  windows.set_bar(self.buf, { { title, "PiLspTitle" } }, meter.chunks(status))
end

---@return string[]
function M.filters()
  return { "default", "user", "labeled", "summaries", "all" }
end

--- Open the sidebar and go to it. The argument is a filter or words to search for.
---@param folder pi_lsp.Folder
---@param given pi_lsp.Invocation
function M.focus(folder, given)
  local tree = folder.views.tree or create(folder)
  folder.views.tree = tree
  local win = windows.showing(tree.buf)
  if not win then
    win = windows.sidebar(tree.buf, "left", require("pi-lsp.config")().tree_width)
    windows.dress(win, { wrap = false, statuscolumn = "", cursorline = true, statusline = " pi-lsp tree%=g? keys " })
  end
  vim.api.nvim_set_current_win(win)
  if vim.list_contains(M.filters(), given.text) then
    tree:narrow(given.text, "")
  elseif given.text then
    tree:narrow("default", given.text)
  end
  folder.refresh()
end

--- The row under the cursor, if the user is in the tree.
---@param folder pi_lsp.Folder
---@return pi_lsp.Row?
function M.row_at_cursor(folder)
  local tree = folder.views.tree
  return tree and tree.buf == vim.api.nvim_get_current_buf() and tree:line().row or nil
end

return M
