--- Earlier prompts on <Up> and <Down>. As in a shell, what was typed or edited on the way is kept until one is sent.
local buffers = require("pi-lsp.ui.buffers")
local task = require("pi-lsp.task")

---@class pi_lsp.History
---@field private folder pi_lsp.Folder
---@field private buf integer
---@field private texts string[] What the user was typing, and then the prompts, newest first.
---@field private at integer
local History = {}
History.__index = History

---@param folder pi_lsp.Folder
---@param buf integer
---@return pi_lsp.History
function History.attach(folder, buf)
  local self = setmetatable({ folder = folder, buf = buf, texts = {}, at = 1 }, History)
  for key, step in pairs({ ["<Up>"] = 1, ["<Down>"] = -1 }) do
    local function move()
      self:move(step)
    end
    vim.keymap.set({ "n", "i" }, key, function()
      if vim.fn.pumvisible() == 1 or vim.fn.line(".") ~= (step == 1 and 1 or vim.fn.line("$")) then
        return key
      end
      vim.schedule(function()
        task.run(move)
      end)
      return ""
    end, { buffer = buf, expr = true, desc = "earlier and later prompts" })
  end
  return self
end

function History:forget()
  self.texts, self.at = {}, 1
end

---@async
---@private
---@param step integer
function History:move(step)
  if self.at == 1 and step == 1 then
    local typed = buffers.text_of(self.buf)
    local prompts = self.folder:call("earlierPrompts").prompts
    if self.at == 1 then
      self.texts = typed == buffers.text_of(self.buf) and vim.list_extend({ "" }, prompts) or {}
    end
  end
  local text = self.texts[self.at + step]
  if text and vim.api.nvim_get_current_buf() == self.buf then
    self.texts[self.at], self.at = buffers.text_of(self.buf), self.at + step
    vim.api.nvim_buf_set_lines(self.buf, 0, -1, true, vim.split(text, "\n"))
    -- On the line from which the same key goes on.
    vim.fn.cursor(step == 1 and 1 or vim.fn.line("$"), vim.v.maxcol)
    vim.b[self.buf].pi_lsp_recalled = text
  end
end

return History
