--- The Context view: what the next request holds, under a bar of its parts.
local List = require("pi-lsp.list")
local lines = require("pi-lsp.context.lines")
local windows = require("pi-lsp.ui.windows")

local M = {}

local TITLES = { largest = "Largest first", sent = "In order" }

---@class pi_lsp.Context: pi_lsp.Source
---@field folder pi_lsp.Folder
---@field list pi_lsp.List
---@field order "largest"|"sent"
local Context = {}
Context.__index = Context

function Context.start()
  return "first"
end

function Context:is_ranked()
  return self.order == "largest"
end

function Context.line(_, item, width)
  return lines.item(item, width)
end

function Context:title()
  return TITLES[self.order]
end

---@async
function Context:fetch(where, width)
  local asked = vim.tbl_extend("error", where, { order = self.order, withDropped = true })
  local request = self.folder:call("request", asked)
  for _, item in ipairs(request.items) do
    item.id, item.share = item.entryId, item.tokens / math.max(request.largest, 1)
  end
  return { rows = request.items, offset = request.offset, total = request.total, head = lines.head(request, width) }
end

--- The cursor stays on its entry.
---@param order "largest"|"sent"
function Context:reorder(order)
  local row = List.current(self.folder) == self.list and self.list:row()
  self.order = order
  self.list.range:clear()
  if row then
    self.list:go_to_row(row.id)
  else
    self.list:go("first")
  end
end

---@param folder pi_lsp.Folder
---@return pi_lsp.List
local function create(folder)
  local self = setmetatable({ folder = folder, order = "largest" }, Context)
  self.list = List.create(folder, "context", self)
  vim.bo[self.list.buf].bufhidden = "wipe"
  local function show()
    local row = self.list:row()
    if row then
      require("pi-lsp.actions.entries").show(folder, row.id)
    end
  end
  local function reorder()
    self:reorder(self.order == "sent" and "largest" or "sent")
  end
  require("pi-lsp.list.keys")(self.list, { { "<CR>", "show the entry", show }, { "f", "change the order", reorder } })
  return self.list
end

---@return string[]
function M.orders()
  return { "largest", "sent" }
end

--- Open the view and go to it. The argument is an order.
---@param folder pi_lsp.Folder
---@param given pi_lsp.Invocation
function M.focus(folder, given)
  if given.text and not TITLES[given.text] then
    error(("There is no order %s. There are: largest, sent."):format(given.text), 0)
  end
  local list = folder.views.context or create(folder)
  local win = windows.showing(list.buf)
  if not win then
    win = windows.reader(list.buf)
    List.dress(win)
  end
  vim.api.nvim_set_current_win(win)
  if given.text then
    list.source:reorder(given.text)
  end
  folder.refresh()
end

return M
