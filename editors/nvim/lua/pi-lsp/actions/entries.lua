--- Subcommands on one entry: in the tree, the row under the cursor, and elsewhere one that the user picks.
local page = require("pi-lsp.ui.page")
local pick = require("pi-lsp.ui.pick")
local task = require("pi-lsp.task")

local M = {}

local MOST_PICKED_FROM = 200
local PLAIN, SUMMARY, INSTRUCTED = "No summary", "Summarise the branch left", "Summarise it with instructions"

---@async
---@return pi_lsp.Row?
local function chosen_row(folder, prompt)
  local row = require("pi-lsp.tree").row_at_cursor(folder)
  if row then
    return row
  end
  local rows = folder:call("tree", { limit = MOST_PICKED_FROM }).rows
  if #rows == 0 then
    error("The session is empty.", 0)
  end
  return pick.one(prompt, vim.iter(rows):rev():totable(), require("pi-lsp.tree.rows").plain)
end

---@async
---@param folder pi_lsp.Folder
---@param id string
---@param query? string The page opens where these words are.
function M.show(folder, id, query)
  local function reload()
    local entry = folder:call("entry", { entryId = id, query = query })
    return { title = "Entry", markdown = entry.markdown, match = entry.match, reload = reload }
  end
  page.show(folder, reload())
end

---@async
---@param folder pi_lsp.Folder
---@param given pi_lsp.Invocation
function M.continue_from(folder, given)
  local id = given.text or (chosen_row(folder, "Continue from") or {}).id
  if not id then
    return
  end
  -- A mistyped id is refused before anything is asked.
  folder:call("entry", { entryId = id })
  local skip = folder:call("status").skipSummaryPrompt
  local choice = skip and PLAIN or pick.one("Continue from here", { PLAIN, SUMMARY, INSTRUCTED })
  local instructions = choice == INSTRUCTED and pick.text("What the summary should focus on") or nil
  if not choice or (choice == INSTRUCTED and not instructions) then
    return
  end
  local result = folder:call("navigate", {
    targetId = id,
    summarize = choice ~= PLAIN,
    instructions = instructions,
    summarizer = given.bang and "builtin" or nil,
  })
  require("pi-lsp.chat").hand_back(folder, result.editorText)
  task.tell(result.message)
end

---@async
---@param folder pi_lsp.Folder
---@param given pi_lsp.Invocation
function M.label(folder, given)
  local row = chosen_row(folder, "Label")
  local label = row and (given.text or pick.text("Label (empty to remove it)", row.label))
  if row and label then
    task.tell(folder:call("label", { entryId = row.id, label = label }).message)
  end
end

---@async
---@param folder pi_lsp.Folder
function M.pin(folder)
  local row = chosen_row(folder, "Pin or unpin")
  if row then
    task.tell(folder:call("pin", { entryId = row.id, pinned = not row.pinned }).message)
  end
end

---@async
---@param folder pi_lsp.Folder
---@param given pi_lsp.Invocation
function M.recall(folder, given)
  local query = given.text or pick.text("Search what was summarised away")
  local found = query and folder:call("recall", { query = query })
  if not found or #found.hits == 0 then
    return found and task.tell(found.message)
  end
  local lines, ids = {}, {}
  for _, hit in ipairs(found.hits) do
    local quoted = "> " .. hit.text:gsub("\n", "\n> ")
    local when = hit.time ~= "" and (", %s %s UTC"):format(hit.time:sub(1, 10), hit.time:sub(12, 16)) or ""
    for _, line in ipairs(vim.split(("## %s%s\n\n%s\n"):format(hit.title, when, quoted), "\n")) do
      table.insert(lines, line)
      table.insert(ids, hit.entryId)
    end
  end
  local function show_whole()
    M.show(folder, ids[vim.fn.line(".")], query)
  end
  local keys = { { "<CR>", "whole entry", show_whole } }
  local markdown = table.concat(lines, "\n")
  page.show(folder, { title = found.message, markdown = markdown, keys = keys, focus = true, verbatim = true })
end

return M
