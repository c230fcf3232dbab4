--- A Markdown page to read: an entry, a preview or a report.
local buffers = require("pi-lsp.ui.buffers")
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

---@param folder pi_lsp.Folder
---@param page pi_lsp.Page
---@return integer buf
function M.show(folder, page)
  local buf = buffers.create(folder, "page", "markdown")
  vim.bo[buf].bufhidden = "wipe"
  buffers.draw(buf, buffers.lines_of(vim.trim(page.markdown)))
  conceal_escapes(buf)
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
  windows.dress(win, { conceallevel = 2, concealcursor = "nc" })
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
