--- `:checkhealth pi-lsp`
local M = {}

local DOCTOR_MS = 30000

function M.check()
  vim.health.start("Server")
  local found, cmd = pcall(require("pi-lsp.server.locate"))
  if not found then
    return vim.health.error(tostring(cmd))
  end
  vim.health.ok(table.concat(cmd, " "))

  local task, answered, report = require("pi-lsp.task"), nil, "The server did not answer."
  task.run(function()
    answered, report = task.try(function()
      return require("pi-lsp.folder").current():call("doctor")
    end)
  end)
  vim.wait(DOCTOR_MS, function()
    return answered ~= nil
  end)
  if not answered then
    return vim.health.error(tostring(report))
  end
  vim.health.start("This folder")
  for _, fact in ipairs(report.facts) do
    vim.health.info(fact.name .. ": " .. fact.value)
  end
  for _, problem in ipairs(report.problems) do
    vim.health.warn(problem)
  end
  if #report.problems == 0 then
    vim.health.ok("No problems found.")
  end
end

return M
