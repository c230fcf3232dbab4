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
  PiLspDropped = "DiagnosticDeprecated",
  PiLspCovered = "Visual",
  PiLspGuide = "Comment",
  PiLspAdded = "Added",
  PiLspRemoved = "Removed",
  PiLspMeterNear = "DiagnosticWarn",
  PiLspMeterOver = "DiagnosticError",
  PiLspPart0 = "DiagnosticHint",
  PiLspPart1 = "DiagnosticInfo",
  PiLspPart2 = "DiagnosticOk",
  PiLspPart3 = "DiagnosticWarn",
  PiLspPart4 = "Special",
  PiLspPart5 = "Comment",
  PiLspPart6 = "DiagnosticError",
  PiLspPart7 = "Constant",
}

function M.define()
  for name, link in pairs(LINKS) do
    vim.api.nvim_set_hl(0, name, { link = link, default = true })
  end
end

return M
