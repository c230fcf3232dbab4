--- Editing the context by hand: in a list, the range or the row under the cursor, and elsewhere what the user picks.
local List = require("pi-lsp.list")
local Range = require("pi-lsp.list.range")
local compaction = require("pi-lsp.actions.compaction")
local pick = require("pi-lsp.ui.pick")
local task = require("pi-lsp.task")

local M = {}

--- The row under the cursor, or else one of those to which `ability` applies.
---@async
---@return pi_lsp.Row
local function chosen_row(folder, prompt, ability)
  local row = require("pi-lsp.tree").row_at_cursor(folder)
  if row then
    return row
  end
  local order = (ability == "range" or ability == "compact") and "sent" or "largest"
  local items = vim.tbl_filter(function(item)
    return vim.list_contains(item.can, ability)
  end, folder:call("request", { order = order, withDropped = true }).items)
  if #items == 0 then
    error("There is no such entry.", 0)
  end
  local item = pick.one(prompt, items, function(one)
    return ("%-7s %6d  %s"):format(one.role, one.tokens, List.cut(one.title, vim.o.columns - 24))
  end)
  return item and { id = item.entryId, can = item.can } or error(task.DECLINED)
end

--- The selected rows, which then cease to be selected.
---@async
---@param given pi_lsp.Invocation
---@return pi_lsp.Entries?
local function take_range(folder, given)
  local list = List.current(folder)
  if not list or not (given.lines or list.range:is_active()) then
    return nil
  end
  local covers = list.range:covers(given.lines)
  list.range:clear()
  return covers or error("None of this is in the context.", 0)
end

---@async
---@return pi_lsp.Entries
local function chosen(folder, given, prompt, ability)
  local range = take_range(folder, given)
  if range then
    return range
  end
  local row = chosen_row(folder, prompt, ability)
  -- What a summary stands for comes back one entry at a time.
  return vim.list_contains(row.can, "copy") and { entryIds = { row.id } } or Range.of_row(row)
end

---@async
---@param covers pi_lsp.Entries
local function scope_of(folder, covers)
  if not covers.between then
    error("A range is a stretch of the conversation. List the entries in order first, with f.", 0)
  end
  local selected = folder:call("selection", covers)
  return { fromId = selected.fromId or error(selected.message, 0), toId = selected.toId }
end

---@async
---@param folder pi_lsp.Folder
---@param given pi_lsp.Invocation
function M.prune(folder, given)
  task.tell(folder:call("prune", given.lines and take_range(folder, given)).message)
end

---@async
---@param folder pi_lsp.Folder
---@param given pi_lsp.Invocation
function M.prune_chosen(folder, given)
  task.tell(folder:call("prune", chosen(folder, given, "Prune", "prune")).message)
end

---@async
---@param folder pi_lsp.Folder
---@param given pi_lsp.Invocation
function M.drop(folder, given)
  task.tell(folder:call("drop", chosen(folder, given, "Drop", "drop")).message)
end

---@async
---@param folder pi_lsp.Folder
function M.drop_message(folder)
  task.tell(folder:call("drop", { entryIds = { chosen_row(folder, "Drop", "drop").id } }).message)
end

---@async
---@param folder pi_lsp.Folder
---@param given pi_lsp.Invocation
function M.restore(folder, given)
  task.tell(folder:call("restore", chosen(folder, given, "Restore", "restore")).message)
end

---@async
---@param folder pi_lsp.Folder
---@param given pi_lsp.Invocation
function M.compact_up_to(folder, given)
  given.scope = { keepFromId = chosen_row(folder, "Compact all before", "compact").id }
  compaction.compact(folder, given)
end

--- In a list with no range yet, this marks its first end.
---@async
---@param folder pi_lsp.Folder
---@param given pi_lsp.Invocation
function M.summarise(folder, given)
  local list = List.current(folder)
  if list and not given.lines and not list.range:is_active() then
    if list.source:is_ranked() then
      list.source:reorder("sent")
    end
    return list.range:begin()
  end
  local covers = take_range(folder, given)
    or {
      entryIds = { chosen_row(folder, "Summarise from", "range").id, chosen_row(folder, "Up to", "range").id },
      between = true,
    }
  given.scope = scope_of(folder, covers)
  compaction.compact(folder, given)
end

---@async
---@param folder pi_lsp.Folder
---@param given pi_lsp.Invocation
function M.preview(folder, given)
  local covers = take_range(folder, given)
  given.scope = covers and scope_of(folder, covers)
  compaction.preview(folder, given)
end

---@async
---@param folder pi_lsp.Folder
function M.revert(folder)
  task.tell(folder:call("undoEdit").message)
end

---@async
---@param folder pi_lsp.Folder
function M.undo_summary(folder)
  local row = chosen_row(folder, "Undo", "undo")
  if not vim.list_contains(row.can, "undo") then
    error("Only the newest summary can be undone, and this row does not hold it.", 0)
  end
  task.tell(folder:call("undoCompaction", { entryId = row.id }).message)
end

return M
