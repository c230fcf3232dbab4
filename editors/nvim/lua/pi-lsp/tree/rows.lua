--- How a row of the tree looks.
local buffers = require("pi-lsp.ui.buffers")

local M = {}

--- The fields are those of "Rows" in docs/protocol.md.
---@alias pi_lsp.Row table<string, any>

local MARKS = { context = "●", summarized = "○", hidden = "◌", otherBranch = "·" }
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
  "○ summarised away   ◌ kept from the model",
  "· another branch    ≡ summary   ◆ pinned",
}

--- Mark where the window's edge cuts the last chunk. The rest stays in the buffer, for `/` to find.
---@param line pi_lsp.Line
---@param description string
---@param width integer
local function fit(line, description, width)
  local size = description ~= "" and " " .. description .. " " or " "
  local text, group = unpack(line[#line])
  local over = vim.api.nvim_strwidth(buffers.plain(line) .. size) - width
  line.right = { { size, "PiLspHint" } }
  if over > 0 then
    local visible = vim.fn.printf("%.*S", math.max(vim.api.nvim_strwidth(text) - over, 1), text)
    line[#line] = { visible, group }
    table.insert(line, { text:sub(#visible + 1) })
    table.insert(line.right, 1, { "…", "PiLspHint" })
  end
  return line
end

---@param row pi_lsp.Row
---@param place { width: integer, open?: boolean, step?: boolean } `open` if its steps are listed, `step` if it is one.
---@return pi_lsp.Line
function M.line(row, place)
  local seen = row.state == "context"
  local group = GROUPS[row.kind]
  if not seen and group ~= "PiLspSummary" then
    group = "PiLspUnseen"
  end
  local current = row.current and not place.open
  local fold = row.expandable and (place.open and "▾ " or "▸ ") or "  "
  local line = {
    { current and "▶" or MARKS[row.state], current and "PiLspCurrent" or seen and "PiLspInContext" or "PiLspUnseen" },
    { " " .. row.guide, "PiLspGuide" },
    { place.step and "    " or fold, "PiLspHint" },
    { ICONS[row.kind] or "", row.failed and "PiLspFailed" or group or "PiLspHint" },
    { row.pinned and "◆ " or "", "PiLspPin" },
    { row.label and "[" .. row.label .. "] " or "", "PiLspLabel" },
    { row.text, row.failed and seen and "PiLspFailed" or group },
  }
  return fit(line, row.description, place.width)
end

--- For a picker.
---@param row pi_lsp.Row
---@return string
function M.plain(row)
  return buffers.plain(M.line(row, { width = math.huge }))
end

return M
