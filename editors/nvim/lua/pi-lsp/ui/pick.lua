--- `vim.ui`'s pickers, for tasks. Each gives nil if the user backs out.
local task = require("pi-lsp.task")

local M = {}

---@async
---@generic T
---@param prompt string
---@param items T[]
---@param format? fun(item: T): string
---@return T?
function M.one(prompt, items, format)
  return (task.await(function(resume)
    vim.ui.select(items, { prompt = prompt, format_item = format, kind = "pi-lsp" }, vim.schedule_wrap(resume))
  end))
end

---@async
---@param prompt string
---@param default? string
---@return string?
function M.text(prompt, default)
  return task.await(function(resume)
    vim.ui.input({ prompt = prompt .. ": ", default = default }, vim.schedule_wrap(resume))
  end)
end

return M
