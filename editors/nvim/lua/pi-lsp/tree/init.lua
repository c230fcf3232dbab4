--- The session tree in a sidebar.
local List = require("pi-lsp.list")
local buffers = require("pi-lsp.ui.buffers")
local windows = require("pi-lsp.ui.windows")

local M = {}

local EMPTY = [[

 No conversation here yet.

 :PiLsp chat     start one
 :PiLsp open     open a session
 :PiLsp doctor   check the set-up]]

---@class pi_lsp.Tree: pi_lsp.Source
---@field folder pi_lsp.Folder
---@field list pi_lsp.List
---@field filter string
---@field query string
---@field private unfolded table<string, true>
---@field private last_move? string|false The last move in the tree that is known of, or false if there was none.
local Tree = {}
Tree.__index = Tree

function Tree:start()
  self.unfolded, self.last_move = {}, nil
  return "current"
end

function Tree.is_ranked()
  return false
end

function Tree.line(_, row, width)
  return require("pi-lsp.tree.rows").line(row, width)
end

function Tree:title()
  return self.query ~= "" and "/" .. self.query
    or self.filter ~= "default" and "Filter: " .. self.filter
    or (self.folder.status or {}).name
    or vim.fs.basename(self.folder.root)
end

---@async
function Tree:fetch(where)
  local asked = { filter = self.filter, query = self.query, unfolded = vim.tbl_keys(self.unfolded) }
  local page = self.folder:call("tree", vim.tbl_extend("error", where, asked))
  local before = self.last_move
  self.last_move = page.lastMove or false
  -- After a move, whoever made it, the branch that was left folds and the current row is shown.
  if before ~= nil and before ~= self.last_move then
    self.unfolded = {}
    self.list.range:clear()
    return vim.tbl_extend("force", self:fetch({ limit = where.limit }), { moved = true })
  end
  for _, key in ipairs(page.revealed) do
    self.unfolded[key] = true
  end
  if page.total == 0 then
    local narrowed = self.filter ~= "default" or self.query ~= ""
    page.head = buffers.lines_of(narrowed and "\n Nothing matches. <BS> shows every turn." or EMPTY)
  elseif page.truncated then
    page.foot = buffers.lines_of("There are more matches. Add a word.", "PiLspHint")
  end
  return page
end

---@param filter string
---@param query string
function Tree:narrow(filter, query)
  self.filter, self.query = filter, query
  self.list:go("current")
end

--- Show every turn again, with the row under the cursor among its neighbours.
function Tree:widen()
  local row = self.list:row()
  self:narrow("default", "")
  if row then
    self.list:go_to_row(row.id)
  end
end

--- Unfold or fold the row under the cursor, or else fold what it is in.
function Tree:toggle()
  local row = self.list:row() or {}
  local key = row.expandable and row.id or row.parent
  if key then
    self.unfolded[key] = not self.unfolded[key] or nil
    self.list:go_to_row(key)
  end
end

---@return string[]
function M.filters()
  return { "default", "user", "labeled", "pinned", "summaries", "all" }
end

--- Open the sidebar and go to it. The argument is a filter or words to search for.
---@param folder pi_lsp.Folder
---@param given pi_lsp.Invocation
function M.focus(folder, given)
  if not folder.views.tree then
    local tree = setmetatable({ folder = folder, filter = "default", query = "", unfolded = {} }, Tree)
    tree.list = List.create(folder, "tree", tree)
    require("pi-lsp.tree.keys")(tree)
  end
  local list = folder.views.tree
  local win = windows.showing(list.buf)
  if not win then
    win = windows.sidebar(list.buf, "left", require("pi-lsp.config")().tree_width)
    List.dress(win)
  end
  vim.api.nvim_set_current_win(win)
  if vim.list_contains(M.filters(), given.text) then
    list.source:narrow(given.text, "")
  elseif given.text then
    list.source:narrow("default", given.text)
  end
  folder.refresh()
end

--- The entry under the cursor, if the user is in the tree or the Context view.
---@param folder pi_lsp.Folder
---@return pi_lsp.Row?
function M.row_at_cursor(folder)
  local list = List.current(folder)
  local row = list and list:row()
  if list and not row then
    error("There is no entry under the cursor.", 0)
  elseif row and row.kind == "fork" then
    error("This row stands for other branches. <Tab> unfolds it.", 0)
  end
  return row
end

return M
