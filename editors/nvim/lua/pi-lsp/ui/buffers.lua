--- Buffers that show the server's text. It is only ever text: never a modeline, a name or a command.
local task = require("pi-lsp.task")

local M = {}

local namespace = vim.api.nvim_create_namespace("pi-lsp")

--- Text and its highlight group.
---@alias pi_lsp.Chunk [string, string?]

---@class pi_lsp.Line: pi_lsp.Chunk[]
---@field right? pi_lsp.Chunk[] Shown at the window's edge.

--- Keys, what they do in a few words, their action, and their modes if not Normal.
---@alias pi_lsp.Key { [1]: string, [2]: string, [3]: async fun(), mode?: string[] }

---@param folder? pi_lsp.Folder Where `:PiLsp` acts when it is used from this buffer.
---@param name string
---@param filetype string
---@return integer
function M.create(folder, name, filetype)
  local buf = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_name(buf, ("pi-lsp://%d/%s"):format(buf, name))
  vim.b[buf].pi_lsp_root = folder and folder.root
  vim.b[buf].pi_lsp_view = name
  vim.b[buf].pi_lsp_bar = ""
  vim.bo[buf].modeline = false
  vim.bo[buf].undofile = false
  vim.bo[buf].filetype = filetype
  if filetype == "markdown" then
    vim.treesitter.start(buf)
  end
  return buf
end

---@param line pi_lsp.Line
---@return string
function M.plain(line)
  local text = ""
  for _, chunk in ipairs(line) do
    text = text .. chunk[1]
  end
  return (text:gsub("\n", " "))
end

--- Replace a read-only buffer's lines from `first` on, counted from 0.
---@param buf integer
---@param lines pi_lsp.Line[]
---@param first? integer
function M.draw(buf, lines, first)
  first = first or 0
  vim.bo[buf].undolevels = -1
  vim.bo[buf].modifiable = true
  vim.api.nvim_buf_clear_namespace(buf, namespace, first, -1)
  vim.api.nvim_buf_set_lines(buf, first, -1, false, vim.tbl_map(M.plain, lines))
  vim.bo[buf].modifiable = false
  for number, line in ipairs(lines) do
    local row, column = first + number - 1, 0
    for _, chunk in ipairs(line) do
      if chunk[2] then
        vim.api.nvim_buf_set_extmark(buf, namespace, row, column, { end_col = column + #chunk[1], hl_group = chunk[2] })
      end
      column = column + #chunk[1]
    end
    if line.right then
      local mark = { virt_text = line.right, virt_text_pos = "right_align", hl_mode = "combine" }
      vim.api.nvim_buf_set_extmark(buf, namespace, row, 0, mark)
    end
  end
end

---@param text string
---@param group? string
---@return pi_lsp.Line[]
function M.lines_of(text, group)
  return vim.tbl_map(function(line)
    return { { line, group } }
  end, vim.split(text, "\n"))
end

---@param buf integer
---@return string
function M.text_of(buf)
  return table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, true), "\n")
end

---@param buf integer
---@param keys pi_lsp.Key[]
function M.map(buf, keys)
  for _, key in ipairs(keys) do
    vim.keymap.set(key.mode or "n", key[1], function()
      task.run(key[3])
    end, { buffer = buf, nowait = true, desc = key[2] })
  end
end

local function in_two_columns(lines)
  local half, joined = math.ceil(#lines / 2), {}
  for number = 1, half do
    joined[number] = vim.fn.printf("%-39S %s", lines[number], lines[half + number] or "")
  end
  return joined
end

--- Map the keys, and `g?` to list them above the `legend`.
---@param buf integer
---@param keys pi_lsp.Key[]
---@param legend? string[]
function M.map_with_help(buf, keys, legend)
  local lines = vim.tbl_map(function(key)
    return ("%-6s %s"):format(key[1], key[2])
  end, keys)
  vim.list_extend(lines, legend or {})
  local function help()
    require("pi-lsp.ui.windows").popup("Keys", #lines > vim.o.lines - 4 and in_two_columns(lines) or lines)
  end
  M.map(buf, { { "g?", "list the keys", help }, unpack(keys) })
end

return M
