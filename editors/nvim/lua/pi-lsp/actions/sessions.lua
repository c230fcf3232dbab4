--- Subcommands on whole sessions.
local pick = require("pi-lsp.ui.pick")
local task = require("pi-lsp.task")

local M = {}

---@async
local function pick_session(folder, prompt)
  local listed = folder:call("listSessions")
  if #listed.sessions == 0 then
    error(listed.message, 0)
  end
  local current = folder.status and folder.status.path
  return pick.one(prompt, listed.sessions, function(session)
    return ("%s  %s%s"):format(session.modified:sub(1, 10), session.title, session.path == current and " (open)" or "")
  end)
end

---@async
---@param folder pi_lsp.Folder
function M.new(folder)
  task.tell(folder:call("newSession").message)
end

---@async
---@param folder pi_lsp.Folder
---@param given pi_lsp.Invocation
function M.open(folder, given)
  local path = given.text and vim.fs.abspath((given.text:gsub("\\ ", " ")))
    or (pick_session(folder, "Open a session") or {}).path
  if path then
    task.tell("Opened the session. Context: " .. folder:call("openSession", { path = path }).meterText)
  end
end

---@param lead string
---@return string[]
function M.files(_, lead)
  return vim.tbl_map(function(path)
    return (path:gsub(" ", "\\ "))
  end, vim.fn.getcompletion(lead, "file"))
end

---@async
---@param folder pi_lsp.Folder
---@param given pi_lsp.Invocation
function M.rename(folder, given)
  local name = given.text or pick.text("Session name", folder:call("status").name)
  if name then
    task.tell(folder:call("renameSession", { name = name }).message)
  end
end

--- In the tree, the copy ends at the row under the cursor.
---@async
---@param folder pi_lsp.Folder
function M.fork(folder)
  local row = require("pi-lsp.tree").row_at_cursor(folder)
  local result = folder:call("forkSession", { entryId = row and row.id })
  require("pi-lsp.chat").hand_back(folder, result.editorText)
  task.tell(result.message)
end

---@async
---@param folder pi_lsp.Folder
function M.delete(folder)
  local session = pick_session(folder, "Delete a session")
  local confirm = "Move it to the trash"
  if session and pick.one(session.title, { "Keep it", confirm }) == confirm then
    task.tell(folder:call("deleteSession", { path = session.path }).message)
  end
end

return M
