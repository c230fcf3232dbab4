--- How an item of the transcript looks.
local buffers = require("pi-lsp.ui.buffers")

local M = {}

local MOST_OPEN_LINES = 40
local RUNNING_OUTPUT_LINES = 6
local SET_ASIDE = { " (set aside)", "PiLspHint" }
local DIFF_GROUPS = { ["+"] = "PiLspAdded", ["-"] = "PiLspRemoved" }

--- The fields are those of "Transcript items" in docs/protocol.md, with `live` while it streams
--- and `toggled` if the user has turned its fold the other way.
---@alias pi_lsp.Item table<string, any>

---@class pi_lsp.ChatLine: pi_lsp.Line
---@field item? pi_lsp.Item
---@field fold? { toggled?: boolean } What <Tab> unfolds here.
---@field link? table The file that the line is about.
---@field is_file? boolean Whether it is only about that.

--- Longer than any run of backticks inside: Neovim's parser ends a block at one that follows other text, too.
local function fenced(lines)
  local fence = "```"
  for _, line in ipairs(lines) do
    for run in line[1][1]:gmatch("```+") do
      fence = #run >= #fence and run .. "`" or fence
    end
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
local function fold(owner, heading, body, starts_open)
  local open = (starts_open or false) ~= (owner.toggled or false)
  table.insert(heading, { open and " ▾" or " ▸", "PiLspHint" })
  local lines = vim.list_extend({ heading }, open and body or {})
  for _, line in ipairs(lines) do
    line.fold, line.link = owner, heading.link
  end
  return lines
end

--- As a code span, so that a command's `*` and `_` are not taken for Markdown.
local function verbatim(text)
  return text:find("`") and "`` " .. text .. " ``" or "`" .. text .. "`"
end

--- The lines of a unified diff, without the names of its files.
---@param diff string
---@return pi_lsp.Line[]
function M.diff_lines(diff)
  local lines = buffers.lines_of((diff:gsub("^%-%-%- .-\n%+%+%+ .-\n", ""):gsub("\n$", "")))
  for _, line in ipairs(lines) do
    line[1][2] = DIFF_GROUPS[line[1][1]:sub(1, 1)] or "PiLspHint"
  end
  return lines
end

local function tool(item)
  local group = item.failed and "PiLspFailed" or "PiLspTool"
  local heading = { { item.failed and "✗ " or "• ", group }, { verbatim(item.title), group } }
  heading.link = item.links and item.links[1]
  if item.outcome then
    table.insert(heading, { " (" .. item.outcome .. ")", item.failed and group or "PiLspHint" })
  end
  if item.setAside then
    table.insert(heading, SET_ASIDE)
  end
  if item.diff then
    local lines = M.diff_lines(item.diff)
    return fold(item, heading, fenced(lines), #lines <= MOST_OPEN_LINES)
  elseif item.detail == "" then
    return { heading }
  end
  local lines = buffers.lines_of((item.detail:gsub("\n$", "")), "PiLspHint")
  local shown = item.live and vim.list_slice(lines, math.max(#lines - RUNNING_OUTPUT_LINES + 1, 1)) or lines
  return fold(item, heading, fenced(shown), item.live or item.kind == "bash" and #lines <= MOST_OPEN_LINES)
end

local function file_line(mark, link, note, group)
  local line = { { mark .. " ", group }, { verbatim(link.text), group }, { " " .. note, "PiLspHint" } }
  line.link, line.is_file = link, true
  return line
end

--- Fenced, so that nothing in it is taken for Markdown.
local function typed(item)
  local lines = item.text == "" and {} or fenced(buffers.lines_of(item.text, "PiLspTyped"))
  for _, one in ipairs(item.attached or {}) do
    local missing = one.kind == "missing"
    local group = missing and "PiLspFailed" or "PiLspHint"
    table.insert(lines, file_line(missing and "✗" or "↳", one.link, one.description, group))
  end
  return lines
end

local function changes(listed)
  local lines = { { { listed.title, "PiLspTitle" } } }
  for _, change in ipairs(listed.files) do
    local heading = file_line("±", change.file, change.size, "PiLspTool")
    vim.list_extend(lines, fold(change, heading, fenced(M.diff_lines(change.diff))))
  end
  return lines
end

local function is_tool(item)
  return item.kind == "tool" or item.kind == "bash" or (item.kind == "custom" and item.outcome ~= nil)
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
    if previous and is_tool(previous) and not (previous.error or previous.changes) then
      lines = tool(item)
    else
      block(tool(item))
    end
  elseif item.kind == "compaction" or item.kind == "branchSummary" then
    block(fold(item, { { "≡ " .. item.title, "PiLspSummary" } }, prose(item.detail)))
  else
    local goes_on = item.kind == "assistant" and previous and (previous.kind == "assistant" or previous.kind == "tool")
    if not goes_on then
      local speaker = { "▌ " .. item.title, item.kind == "user" and "PiLspLabel" or "PiLspSummary" }
      block({ { speaker, item.setAside and SET_ASIDE or nil } })
    end
    if item.detail ~= "" then
      local thinking = buffers.lines_of(item.detail, "PiLspHint")
      block(fold(item, { { "Thinking", "PiLspHint" } }, fenced(thinking), item.live and item.text == ""))
    end
    if item.kind == "user" then
      block(typed(item))
    elseif item.text ~= "" then
      block(prose(item.text))
    end
  end
  if item.error then
    block(buffers.lines_of(item.error, "PiLspFailed"))
  end
  if item.changes then
    block(changes(item.changes))
  end
  for _, line in ipairs(lines) do
    line.item = item
  end
  return lines
end

return M
