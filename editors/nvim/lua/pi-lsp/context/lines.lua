--- How the Context view looks.
local List = require("pi-lsp.list")

local M = {}

local GAUGE = 8
local NARROW = 64
-- Neighbours in the bar differ without colour too.
local SHADES = { "█", "▓", "▒", "░" }
local MARKS = { pruned = "◐", trimmed = "◐", dropped = "◌", summary = "≡" }
local GROUPS = { you = "PiLspUser", call = "PiLspTool", result = "PiLspTool", summary = "PiLspSummary" }

local function count(tokens)
  return (tostring(tokens):reverse():gsub("(%d%d%d)", "%1,"):gsub(",$", ""):reverse())
end

--- Add pieces to `lines`, as many to a line as fit. Each piece is a list of chunks.
local function flow(lines, pieces, gap, width)
  local used = math.huge
  for _, piece in ipairs(pieces) do
    local size = vim.api.nvim_strwidth(require("pi-lsp.ui.buffers").plain(piece))
    if used + #gap + size >= width then
      table.insert(lines, { { " " } })
      used = 1
    else
      table.insert(lines[#lines], { gap })
      used = used + #gap
    end
    vim.list_extend(lines[#lines], piece)
    used = used + size
  end
end

local function words(text, group)
  return vim.tbl_map(function(word)
    return { { word, group } }
  end, vim.split(text, " ", { trimempty = true }))
end

--- The figures, the bar and its legend.
---@param request table The result of `pi-lsp.request`.
---@param width integer
---@return pi_lsp.Line[]
function M.head(request, width)
  local parts = vim.tbl_filter(function(part)
    return part.tokens > 0
  end, request.parts)
  table.sort(parts, function(one, other)
    return one.tokens > other.tokens
  end)
  local lines, bar, legend, tokens, cells = {}, { { " " } }, {}, 0, 0
  for number, part in ipairs(parts) do
    local shade, group = SHADES[(number - 1) % #SHADES + 1], "PiLspPart" .. part.colour
    tokens = tokens + part.tokens
    local reached = math.floor((width - 2) * math.min(tokens / math.max(request.tokens, 1), 1) + 0.5)
    table.insert(bar, { shade:rep(reached - cells), group })
    table.insert(legend, { { shade, group }, { " " .. part.name .. " " }, { count(part.tokens), "PiLspHint" } })
    cells = reached
  end
  flow(lines, words(request.message), " ", width)
  table.insert(lines, bar)
  flow(lines, legend, "   ", width)
  flow(lines, words(request.saved.text, "PiLspInContext"), " ", width)
  flow(lines, words(width < NARROW and "" or table.concat(request.notes, " "), "PiLspHint"), " ", width)
  flow(lines, words(request.undoable and ("u undoes %s."):format(request.undoable) or "", "PiLspHint"), " ", width)
  table.insert(lines, { { "" } })
  return lines
end

---@param item pi_lsp.Row
---@param width integer
---@return pi_lsp.Line
function M.item(item, width)
  local is_dropped = item.state == "dropped"
  local line = {
    { (MARKS[item.state] or "●") .. " ", is_dropped and "PiLspUnseen" or "PiLspInContext" },
    { ("%-7s "):format(item.role), "PiLspHint" },
    { item.pinned and "◆ " or "", "PiLspPin" },
    { item.title, is_dropped and "PiLspDropped" or GROUPS[item.role] },
  }
  local filled = math.floor(item.share * GAUGE + 0.5)
  local right = {
    { (item.state == "context" or item.state == "summary") and " " or " " .. item.state .. " ", "PiLspLabel" },
    { width < NARROW and "" or ("▪"):rep(filled) .. (" "):rep(GAUGE - filled), "PiLspPart0" },
    { ("%7s "):format(count(item.tokens)), "PiLspHint" },
  }
  return List.fit(line, right, width)
end

return M
