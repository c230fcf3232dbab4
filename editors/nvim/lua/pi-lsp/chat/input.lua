--- Where prompts are typed.
local buffers = require("pi-lsp.ui.buffers")

---@class pi_lsp.Input
---@field buf integer
---@field private history pi_lsp.History
local Input = {}
Input.__index = Input

---@param folder pi_lsp.Folder
---@return pi_lsp.Input
function Input.create(folder)
  local buf = buffers.create(folder, "prompt", "markdown")
  require("pi-lsp.chat.completion").attach(folder, buf)
  return setmetatable({ buf = buf, history = require("pi-lsp.chat.history").attach(folder, buf) }, Input)
end

--- Empty the input, and return what it held.
---@return string
function Input:take()
  require("pi-lsp.chat.completion").close(self.buf)
  self.history:forget()
  -- The first line keeps its indentation.
  local text = buffers.text_of(self.buf):gsub("^%s*\n", ""):match("^(.*%S)") or ""
  vim.api.nvim_buf_set_lines(self.buf, 0, -1, true, {})
  return text
end

--- What the user has typed since is kept, below.
---@param text string
function Input:put_back(text)
  local typed = self:take()
  vim.api.nvim_buf_set_lines(self.buf, 0, -1, true, vim.split(typed == "" and text or text .. "\n\n" .. typed, "\n"))
end

return Input
