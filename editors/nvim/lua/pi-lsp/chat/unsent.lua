--- Prompts that never reached the session go back in the input. Only the server knows which those are.
local task = require("pi-lsp.task")

local M = {}

--- Prompts that are not known to be stored, oldest first. One is in doubt once its request has ended.
---@type { folder: pi_lsp.Folder, prompt: table, in_doubt?: boolean }[]
local sent = {}

local function forget(prompts)
  local ids = vim.tbl_map(function(prompt)
    return prompt.id
  end, prompts)
  sent = vim.tbl_filter(function(record)
    return not vim.list_contains(ids, record.prompt.id)
  end, sent)
end

--- Keep the prompt until `request` says that it was stored, or the server hands it back.
---@async
---@param folder pi_lsp.Folder
---@param prompt table
---@param request async fun(): table
---@return boolean ok, any result
function M.watch(folder, prompt, request)
  local record = { folder = folder, prompt = prompt }
  table.insert(sent, record)
  local ok, result = task.try(request)
  if ok and result.stored then
    forget({ prompt })
  else
    record.in_doubt = true
    folder.refresh()
  end
  return ok, result
end

--- Called with each new status, and never twice at once.
---@async
---@param folder pi_lsp.Folder
function M.take_back(folder)
  local doubts, texts = {}, {}
  for _, record in ipairs(sent) do
    if record.folder == folder and record.in_doubt then
      table.insert(doubts, record.prompt)
      table.insert(texts, record.prompt.text)
    end
  end
  -- With no server to ask, a prompt shown twice is better than one lost.
  local taken = { prompts = doubts, text = table.concat(texts, "\n\n") }
  if not folder.failure and (#doubts > 0 or #folder.status.unsent > 0) then
    taken = folder:call("takeUnsent", { inDoubt = #doubts > 0 and doubts or nil })
  end
  forget(doubts)
  forget(taken.prompts)
  if #taken.prompts > 0 then
    local chat = require("pi-lsp.chat").of(folder)
    chat.input:put_back(taken.text)
    chat:show()
  end
end

return M
