--- How a row of the tree looks.
local List = require("pi-lsp.list")
local buffers = require("pi-lsp.ui.buffers")

local M = {}

--- The fields are those of "Rows" in docs/protocol.md.
---@alias pi_lsp.Row table<string, any>

local MARKS = {
  context = "●",
  pruned = "◐",
  summary = "●",
  summarized = "○",
  dropped = "◌",
  hidden = "◌",
  otherBranch = "·",
}
local SEEN = { context = true, pruned = true, summary = true }
local ICONS = { assistant = "↳ ", tool = "• ", compaction = "≡ ", branchSummary = "≡ " }
local GROUPS = {
  user = "PiLspUser",
  tool = "PiLspTool",
  bash = "PiLspTool",
  compaction = "PiLspSummary",
  branchSummary = "PiLspSummary",
  note = "PiLspUnseen",
}

M.LEGEND = {
  "",
  "▶ current           ● the model sees it",
  "○ summarised away   ◌ kept from it",
  "◐ pruned            · another branch",
  "≡ summary           ◆ pinned",
}

---@param row pi_lsp.Row
---@param width number
---@return pi_lsp.Line
function M.line(row, width)
  local seen, kind = SEEN[row.state], row.state == "summary" and "compaction" or row.kind
  local group = GROUPS[kind]
  if not seen and group ~= "PiLspSummary" then
    group = row.state == "dropped" and "PiLspDropped" or "PiLspUnseen"
  end
  local mark = row.current and "▶" or MARKS[seen and row.pruned and "pruned" or row.state]
  local fold = row.expandable and (row.unfolded and "▾ " or "▸ ") or "  "
  local line = {
    { mark, row.current and "PiLspCurrent" or seen and "PiLspInContext" or "PiLspUnseen" },
    { " " .. row.guide, "PiLspGuide" },
    { row.isStep and "    " or fold, "PiLspHint" },
    { ICONS[kind] or "", row.failed and "PiLspFailed" or group or "PiLspHint" },
    { row.pinned and "◆ " or "", "PiLspPin" },
    { row.label and "[" .. List.cut(row.label, width / 4) .. "] " or "", "PiLspLabel" },
    { row.text, row.failed and seen and "PiLspFailed" or group },
  }
  -- The text comes first.
  local size = vim.api.nvim_strwidth(row.description) <= width / 3 and row.description or row.size
  return List.fit(line, { { size ~= "" and " " .. size .. " " or " ", "PiLspHint" } }, width)
end

--- For a picker.
---@param row pi_lsp.Row
---@return string
function M.plain(row)
  return buffers.plain(M.line(row, math.huge))
end

return M
