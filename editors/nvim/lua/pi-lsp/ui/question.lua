--- Questions that arrive while the user is doing something else.
---
--- The window never takes the focus, and only <CR> on a choice answers, so a key in flight cannot.
local buffers = require("pi-lsp.ui.buffers")
local windows = require("pi-lsp.ui.windows")

local M = {}

local MOST_COLUMNS = 84

---@class pi_lsp.Question
---@field folder? pi_lsp.Folder
---@field title string
---@field text string
---@field lines? pi_lsp.Line[] Shown below the text.
---@field choices string[]
---@field on_answer fun(choice: string?) Gets nil if the question is dismissed.

--- The first one is on show.
---@type pi_lsp.Question[]
local queue = {}
---@type integer?
local win
local show

local function close_window()
  local old = win
  win = nil
  if old and vim.api.nvim_win_is_valid(old) then
    vim.api.nvim_win_close(old, true)
  end
end

local function answer(question, choice)
  if not vim.list_contains(queue, question) then
    return
  end
  local on_show = question == queue[1]
  queue = vim.tbl_filter(function(other)
    return other ~= question
  end, queue)
  if on_show then
    show()
  end
  question.on_answer(choice)
end

local function buffer_of(question)
  local buf = buffers.create(question.folder, "question", "pi-lsp-question")
  local lines = buffers.lines_of(question.text .. "\n")
  if question.lines then
    table.insert(vim.list_extend(lines, question.lines), {})
  end
  local before_choices = #lines
  for _, choice in ipairs(question.choices) do
    table.insert(lines, { { "› " .. choice, "PiLspKey" } })
  end
  buffers.draw(buf, lines)
  vim.bo[buf].bufhidden = "wipe"
  local function choose()
    local choice = question.choices[vim.fn.line(".") - before_choices]
    if choice then
      answer(question, choice)
    end
  end
  local function dismiss()
    answer(question, nil)
  end
  buffers.map(buf, { { "<CR>", "choose", choose }, { "q", "dismiss", dismiss } })
  return buf
end

function show()
  close_window()
  local question = queue[1]
  if not question then
    return
  end
  local width = math.max(math.min(MOST_COLUMNS, vim.o.columns - 4), 1)
  local place = question.folder and " in " .. vim.fs.basename(question.folder.root) or ""
  local opened = vim.api.nvim_open_win(buffer_of(question), false, {
    relative = "editor",
    row = 1,
    col = vim.o.columns - width - 3,
    width = width,
    height = 1,
    border = "rounded",
    title = { { " " .. question.title .. place .. " ", "PiLspLabel" } },
    footer = windows.hints({ { ":PiLsp answer", "(ga in the chat)" }, { "<CR>", "choose" }, { "q", "dismiss " } }),
  })
  win = opened
  windows.dress(opened, { statuscolumn = "", breakindent = false, cursorline = true, smoothscroll = true })
  vim.api.nvim_win_set_height(opened, math.min(vim.api.nvim_win_text_height(opened, {}).all, vim.o.lines - 6))
  local group = vim.api.nvim_create_augroup("pi-lsp.question", {})
  vim.api.nvim_create_autocmd("WinClosed", {
    group = group,
    pattern = tostring(opened),
    callback = vim.schedule_wrap(function()
      if win == opened then
        answer(question, nil)
      end
    end),
  })
  -- A floating window belongs to one tab page, and the question has to follow the user.
  vim.api.nvim_create_autocmd({ "TabEnter", "VimResized" }, { group = group, callback = vim.schedule_wrap(show) })
end

---@param question pi_lsp.Question
function M.ask(question)
  table.insert(queue, question)
  if #queue == 1 then
    show()
  end
end

--- Dismiss the folder's questions.
---@param folder pi_lsp.Folder
function M.withdraw(folder)
  for _, question in ipairs(queue) do
    if question.folder == folder then
      answer(question, nil)
    end
  end
end

--- Go to the first choice, or to the top of a question that is too long to see whole.
function M.focus()
  if not win then
    error("No question is waiting.", 0)
  end
  vim.api.nvim_set_current_win(win)
  if vim.api.nvim_win_text_height(win, {}).all <= vim.api.nvim_win_get_height(win) then
    vim.api.nvim_win_set_cursor(win, { vim.fn.line("$") - #queue[1].choices + 1, 0 })
  end
end

return M
