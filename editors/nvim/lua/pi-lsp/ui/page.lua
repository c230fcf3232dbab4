--- A Markdown page to read: an entry, a preview or a report.
local buffers = require("pi-lsp.ui.buffers")
local task = require("pi-lsp.task")
local windows = require("pi-lsp.ui.windows")

local M = {}

local namespace = vim.api.nvim_create_namespace("pi-lsp.page")

--- The server escapes names and captions, and Neovim would show the backslashes.
local function conceal_escapes(buf)
  local parser = assert(vim.treesitter.get_parser(buf))
  local query = vim.treesitter.query.parse("markdown_inline", "(backslash_escape) @escape")
  parser:parse(true)
  parser:for_each_tree(function(tree, language)
    if language:lang() == "markdown_inline" then
      for _, node in query:iter_captures(tree:root(), buf) do
        local row, column = node:start()
        vim.api.nvim_buf_set_extmark(buf, namespace, row, column, { end_col = column + 1, conceal = "" })
      end
    end
  end)
end

---@class pi_lsp.Page
---@field title string
---@field markdown string
---@field keys? pi_lsp.Key[]
---@field focus? boolean
---@field verbatim? boolean Whether to show every mark, since the text was not written as Markdown.
---@field match? { line: integer, text: string } What to highlight and put the cursor on.
---@field reload? async fun(): pi_lsp.Page How to get it again, when the session has changed.

---@param buf integer
---@param page pi_lsp.Page
---@return integer[]? cursor
local function draw(buf, page)
  local lines = buffers.lines_of((page.markdown:gsub("%s+$", "")))
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  buffers.draw(buf, lines)
  conceal_escapes(buf)
  if page.match then
    local row = page.match.line
    local first, last = lines[row][1][1]:find(page.match.text, 1, true)
    vim.api.nvim_buf_set_extmark(buf, namespace, row - 1, first - 1, { end_col = last, hl_group = "Search" })
    return { row, first - 1 }
  end
end

--- Keep the page true while the session changes. If its subject has gone, it stays as it is.
---@param page pi_lsp.Page
local function follow(folder, buf, page)
  local shown = page.markdown
  local view = {}
  view.refresh = task.coalesced(function()
    local ok, fresh = task.try(page.reload)
    if ok and fresh.markdown ~= shown and vim.api.nvim_buf_is_loaded(buf) then
      shown = fresh.markdown
      draw(buf, fresh)
    end
  end)
  folder.views.page = view
  vim.api.nvim_create_autocmd("BufUnload", {
    buffer = buf,
    callback = function()
      folder.views.page = folder.views.page ~= view and folder.views.page or nil
    end,
  })
end

---@param folder pi_lsp.Folder
---@param page pi_lsp.Page
---@return integer buf
function M.show(folder, page)
  local buf = buffers.create(folder, "page", "markdown")
  vim.bo[buf].bufhidden = "wipe"
  local cursor = draw(buf, page)
  local keys = vim.list_slice(page.keys or {})
  table.insert(keys, {
    "q",
    "close",
    function()
      M.close(buf)
    end,
  })
  buffers.map(buf, keys)
  local win = windows.reader(buf)
  windows.dress(win, { conceallevel = page.verbatim and 0 or 2, concealcursor = "nc" })
  if cursor then
    vim.api.nvim_win_set_cursor(win, cursor)
    vim.fn.win_execute(win, "normal! zz")
  end
  if page.reload then
    follow(folder, buf, page)
  end
  windows.set_bar(buf, { { page.title, "PiLspTitle" } }, windows.hints(keys))
  if page.focus then
    vim.api.nvim_set_current_win(win)
  end
  return buf
end

---@param buf integer
function M.close(buf)
  vim.iter(vim.fn.win_findbuf(buf)):each(windows.close)
end

return M
