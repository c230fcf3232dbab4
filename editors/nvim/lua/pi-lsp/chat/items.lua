--- How an item of the transcript looks.
local buffers = require("pi-lsp.ui.buffers")

local M = {}

local MOST_OPEN_LINES = 40
local RUNNING_OUTPUT_LINES = 6
local DIFF_GROUPS = { ["+"] = "PiLspAdded", ["-"] = "PiLspRemoved" }

--- The fields are those of "Transcript items" in docs/protocol.md, with `live` while it streams
--- and `toggled` if the user has turned its fold the other way.
---@alias pi_lsp.Item table<string, any>

---@class pi_lsp.ChatLine: pi_lsp.Line
---@field item? pi_lsp.Item

local function fenced(lines)
  local fence = "```"
  for _, line in ipairs(lines) do
    local run = line[1][1]:match("^%s*(```+)")
    fence = run and #run >= #fence and run .. "`" or fence
  end
  table.insert(lines, 1, { { fence } })
  table.insert(lines, { { fence } })
  return lines
end

--- A reply that stops inside a code block must not turn the rest of the transcript into code.
local function prose(text)
  local lines, fence = buffers.lines_of(text), nil
  for _, line in ipairs(lines) do
    local run, rest = line[1][1]:match("^ ? ? ?(```+)([^`]*)$")
    if run and not fence then
      fence = run
    elseif run and #run >= #fence and not rest:find("%S") then
      fence = nil
    end
  end
  return vim.list_extend(lines, fence and { { { fence } } } or {})
end

--- Not one of Neovim's folds, which are not updated while the user types in the input.
local function fold(item, heading, body, starts_open)
  local open = (starts_open or false) ~= (item.toggled or false)
  table.insert(heading, { open and " ▾" or " ▸", "PiLspHint" })
  return vim.list_extend({ heading }, open and body or {})
end

--- As a code span, so that a command's `*` and `_` are not taken for Markdown.
local function verbatim(text)
  return text:find("`") and "`` " .. text .. " ``" or "`" .. text .. "`"
end

local function tool(item)
  local group = item.failed and "PiLspFailed" or "PiLspTool"
  local heading = { { item.failed and "✗ " or "• ", group }, { verbatim(item.title), group } }
  if item.diff then
    local lines = buffers.lines_of((item.diff:gsub("^%-%-%- .-\n%+%+%+ .-\n", "")))
    for _, line in ipairs(lines) do
      line[1][2] = DIFF_GROUPS[line[1][1]:sub(1, 1)] or "PiLspHint"
    end
    return fold(item, heading, fenced(lines), #lines <= MOST_OPEN_LINES)
  elseif item.detail == "" then
    return { heading }
  end
  local lines = buffers.lines_of((item.detail:gsub("\n$", "")), "PiLspHint")
  local shown = item.live and vim.list_slice(lines, math.max(#lines - RUNNING_OUTPUT_LINES + 1, 1)) or lines
  return fold(item, heading, fenced(shown), item.live or item.kind == "bash" and #lines <= MOST_OPEN_LINES)
end

local function is_tool(item)
  return item.kind == "tool" or item.kind == "bash"
end

---@param item pi_lsp.Item
---@param previous? pi_lsp.Item
---@return pi_lsp.ChatLine[]
function M.lines(item, previous)
  local lines = {}
  local function block(more)
    vim.list_extend(lines, (previous or #lines > 0) and { {} } or {})
    vim.list_extend(lines, more)
  end
  if is_tool(item) then
    if previous and is_tool(previous) then
      lines = tool(item)
    else
      block(tool(item))
    end
  elseif item.kind == "compaction" or item.kind == "branchSummary" then
    block(fold(item, { { "≡ " .. item.title, "PiLspSummary" } }, prose(item.detail)))
  else
    local goes_on = item.kind == "assistant" and previous and (previous.kind == "assistant" or previous.kind == "tool")
    if not goes_on then
      block({ { { "▌ " .. item.title, item.kind == "user" and "PiLspLabel" or "PiLspSummary" } } })
    end
    if item.detail ~= "" then
      local thinking = buffers.lines_of(item.detail, "PiLspHint")
      block(fold(item, { { "Thinking", "PiLspHint" } }, fenced(thinking), item.live and item.text == ""))
    end
    if item.text ~= "" then
      block(prose(item.text))
    end
  end
  if item.error then
    block(buffers.lines_of(item.error, "PiLspFailed"))
  end
  for _, line in ipairs(lines) do
    line.item = item
  end
  return lines
end

return M
