local M = {}

local LINKS = {
  PiLspTitle = "Title",
  PiLspHint = "Comment",
  PiLspKey = "Special",
  PiLspUser = "Title",
  PiLspTyped = "Normal",
  PiLspTool = "Function",
  PiLspSummary = "DiagnosticInfo",
  PiLspFailed = "DiagnosticError",
  PiLspLabel = "DiagnosticWarn",
  PiLspPin = "DiagnosticHint",
  PiLspCurrent = "DiagnosticOk",
  PiLspInContext = "DiagnosticOk",
  PiLspUnseen = "Comment",
  PiLspGuide = "Comment",
  PiLspAdded = "Added",
  PiLspRemoved = "Removed",
  PiLspMeterNear = "DiagnosticWarn",
  PiLspMeterOver = "DiagnosticError",
}

function M.define()
  for name, link in pairs(LINKS) do
    vim.api.nvim_set_hl(0, name, { link = link, default = true })
  end
end

return M
