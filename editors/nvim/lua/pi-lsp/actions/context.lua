--- Editing the context by hand.
local pick = require("pi-lsp.ui.pick")
local task = require("pi-lsp.task")

local M = {}

local function title(item)
  return item.title
end

---@async
---@param folder pi_lsp.Folder
function M.prune(folder)
  task.tell(folder:call("prune").message)
end

---@async
---@param folder pi_lsp.Folder
function M.drop(folder)
  local item = pick.one("Drop", folder:call("request", { order = "largest" }).items, title)
  if item then
    task.tell(folder:call("drop", { entryIds = { item.entryId } }).message)
  end
end

---@async
---@param folder pi_lsp.Folder
function M.restore(folder)
  local request = folder:call("request")
  local pruned = vim.tbl_filter(function(item)
    return item.state == "pruned"
  end, request.items)
  local item = pick.one("Restore", vim.list_extend(request.dropped, pruned), title)
  if item then
    task.tell(folder:call("restore", { entryIds = { item.entryId } }).message)
  end
end

return M
