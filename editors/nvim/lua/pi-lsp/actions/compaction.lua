--- Compacting in one step, or by way of a preview and a draft.
local page = require("pi-lsp.ui.page")
local pick = require("pi-lsp.ui.pick")
local task = require("pi-lsp.task")

local M = {}

--- Returns a function that says whether the user has stayed in this window, and typed nothing, since.
local function watch_user()
  local win, has_typed, listener = vim.api.nvim_get_current_win(), false, nil
  listener = vim.on_key(function(_, typed)
    if typed ~= "" then
      has_typed = true
      vim.on_key(nil, listener)
    end
  end)
  return function()
    return not has_typed and win == vim.api.nvim_get_current_win() and vim.fn.mode() == "n"
  end
end

--- Show what a compaction did. It takes the focus only if the user has waited for it.
local function report(folder, result, focus)
  if not result.cancelled then
    local buf
    local function undo()
      task.tell(folder:call("undoCompaction", { entryId = result.entryId }).message)
      page.close(buf)
    end
    local markdown = result.message .. "\n\n" .. result.summary
    local keys = { { "U", "undo", undo } }
    buf = page.show(folder, { title = "Compaction", markdown = markdown, keys = keys, focus = focus, verbatim = true })
  end
  task.tell(result.message)
end

--- With a bang, the built-in summariser is used.
---@param given pi_lsp.Invocation
local function summary_argument(given)
  local argument = { instructions = given.text, summarizer = given.bang and "builtin" or nil }
  return vim.tbl_extend("error", argument, given.scope or {})
end

local function edit(folder, drafted)
  require("pi-lsp.ui.draft").edit(folder, drafted.summary, {
    keep = function(edited)
      folder:call("editDraft", { summary = edited, draftId = drafted.draftId })
    end,
    accept = function(edited)
      report(folder, folder:call("acceptDraft", { summary = edited, draftId = drafted.draftId }), true)
    end,
    discard = function()
      task.tell(folder:call("discardDraft").message)
    end,
  })
end

---@async
local function draft(folder, given)
  local drafted = folder:call("draftCompaction", summary_argument(given))
  if drafted.cancelled then
    return task.tell(drafted.message)
  end
  edit(folder, drafted)
end

---@async
---@param folder pi_lsp.Folder
function M.open_draft(folder)
  edit(folder, folder:call("openDraft"))
end

---@async
---@param folder pi_lsp.Folder
---@param given pi_lsp.Invocation
function M.compact(folder, given)
  local has_waited = watch_user()
  local result = folder:call("compact", summary_argument(given))
  -- Someone who is editing the context in a list will go on there.
  report(folder, result, not given.scope and has_waited())
end

---@async
---@param folder pi_lsp.Folder
---@param given pi_lsp.Invocation
function M.preview(folder, given)
  local preview = folder:call("previewCompaction", summary_argument({ bang = given.bang, scope = given.scope }))
  if not preview then
    return task.tell("Nothing to compact.")
  end
  local function as_given()
    draft(folder, given)
  end
  local function with_instructions()
    local instructions = pick.text("What the summary should focus on", given.text)
    if instructions then
      draft(folder, { text = instructions, bang = given.bang, scope = given.scope })
    end
  end
  local keys = { { "<CR>", "draft", as_given }, { "i", "with instructions", with_instructions } }
  page.show(folder, { title = "Preview", markdown = preview.markdown, keys = keys, focus = true })
end

---@async
---@param folder pi_lsp.Folder
function M.undo(folder)
  task.tell(folder:call("undoCompaction").message)
end

---@async
---@param folder pi_lsp.Folder
function M.reattach(folder)
  report(folder, folder:call("reattachCompaction"))
end

return M
