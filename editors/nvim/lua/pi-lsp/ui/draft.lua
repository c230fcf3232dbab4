--- A summary to edit. Writing the buffer accepts it, and closing it unwritten discards it.
--- The server is told of every edit, so the draft outlives Neovim.
local buffers = require("pi-lsp.ui.buffers")
local task = require("pi-lsp.task")
local windows = require("pi-lsp.ui.windows")

local M = {}

--- Each folder's undecided draft.
---@type table<pi_lsp.Folder, integer>
local drafts = {}

local function remove(buf)
  vim.iter(vim.fn.win_findbuf(buf)):each(windows.close)
end

---@param folder pi_lsp.Folder
---@param text string
---@param outcomes { accept: async fun(text: string), discard: async fun(), keep: async fun(text: string) }
function M.edit(folder, text, outcomes)
  local replaced, buf = drafts[folder], buffers.create(folder, "draft", "markdown")
  drafts[folder] = buf
  if replaced then
    remove(replaced)
  end
  -- Filled without undo, so that `u` cannot empty it.
  buffers.draw(buf, buffers.lines_of(text))
  local options = { buftype = "acwrite", bufhidden = "wipe", modifiable = true, modified = false }
  for name, value in pairs(options) do
    vim.bo[buf][name] = value
  end
  vim.bo[buf].undolevels = vim.go.undolevels
  -- Always a window of its own, so that `:wq` cannot end Neovim.
  local from_preview = vim.b.pi_lsp_view == "page"
  windows.dress(vim.api.nvim_open_win(buf, from_preview, { split = "below", win = windows.main() }))
  local hints = windows.hints({ { ":w", "accept" }, { ":q!", "discard" } })
  windows.set_bar(buf, { { "Draft summary", "PiLspTitle" } }, hints)

  vim.api.nvim_buf_attach(buf, false, {
    on_lines = vim.schedule_wrap(task.coalesced(function()
      if drafts[folder] == buf then
        outcomes.keep(buffers.text_of(buf))
      end
    end)),
  })

  local function accept(edited)
    remove(buf)
    local ok, failure = task.try(function()
      outcomes.accept(edited)
    end)
    if not ok then
      M.edit(folder, edited, outcomes)
      error(failure, 0)
    end
  end
  vim.api.nvim_create_autocmd({ "BufWriteCmd", "BufWipeout" }, {
    buffer = buf,
    callback = function(event)
      if event.event == "BufWriteCmd" and event.match ~= vim.api.nvim_buf_get_name(buf) then
        task.tell("A draft is not a file. Use :w alone to accept it.", vim.log.levels.WARN)
      elseif drafts[folder] == buf and vim.v.exiting == vim.NIL then
        drafts[folder] = nil
        local edited = event.event == "BufWriteCmd" and buffers.text_of(buf)
        vim.bo[buf].modified = false
        vim.schedule(function()
          task.run(edited and function()
            accept(edited)
          end or outcomes.discard)
        end)
      end
    end,
  })
end

return M
