local question = require("pi-lsp.ui.question")
local task = require("pi-lsp.task")

--- Run `work`, which has a summary written. If the model fails, offer to run it with the built-in summariser.
---@async
---@param folder pi_lsp.Folder
---@param given pi_lsp.Invocation With a bang, the built-in summariser is used from the start.
---@param work async fun(summarizer: string?)
return function(folder, given, work)
  local ok, failure = task.try(function()
    work(given.bang and "builtin" or nil)
  end)
  if ok then
    return
  elseif not tostring(failure):find('summarizer "builtin"', 1, true) then
    error(failure, 0)
  end
  local use = "Use the built-in summariser"
  task.tell("pi-lsp: " .. (#vim.api.nvim_list_uis() == 0 and failure or "The model failed."), vim.log.levels.WARN)
  local choice = task.await(function(resume)
    local choices = { use, "Leave the session as it is" }
    question.ask({ folder = folder, title = "No summary", text = failure, choices = choices, on_answer = resume })
  end)
  if choice == use then
    work("builtin")
  end
end
