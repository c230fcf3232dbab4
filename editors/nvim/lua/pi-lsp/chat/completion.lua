--- The server's completions for the chat's input, in Neovim's own menu.
local task = require("pi-lsp.task")

local M = {}

--- The text before the cursor, while the user is typing in the buffer and is not moving through the menu.
---@param buf integer
---@return string?
local function typed_in(buf)
  local typing = vim.api.nvim_get_current_buf() == buf and vim.startswith(vim.api.nvim_get_mode().mode, "i")
  if typing and vim.fn.complete_info({ "selected" }).selected < 0 then
    return table.concat(vim.api.nvim_buf_get_text(buf, 0, 0, vim.fn.line(".") - 1, vim.fn.col(".") - 1, {}), "\n")
  end
end

local function menu_item(item)
  -- `equal` keeps Neovim from filtering what the server has already matched.
  return { word = item.insert, abbr = item.label, menu = item.description, equal = 1, dup = 1 }
end

--- Close the menu, and keep what was chosen in it.
---@param buf integer
function M.close(buf)
  if vim.api.nvim_get_current_buf() == buf and vim.fn.complete_info({ "mode" }).mode ~= "" then
    vim.fn.complete(vim.fn.col("."), {})
  end
end

---@param folder pi_lsp.Folder
---@param buf integer
function M.attach(folder, buf)
  local asked
  local offer = task.coalesced(function()
    local text = typed_in(buf)
    -- Opening or closing the menu counts as a change too. After an earlier prompt, a menu would take the next <Up>.
    if not text or text == asked or text == vim.b[buf].pi_lsp_recalled then
      return
    end
    asked = text
    local ok, result = task.try(function()
      return folder:call("complete", { text = text })
    end)
    if ok and text == typed_in(buf) and (#result.items > 0 or vim.fn.complete_info({ "mode" }).mode == "eval") then
      vim.fn.complete(vim.fn.col(".") - #result.replaces, vim.tbl_map(menu_item, result.items))
    end
  end)
  vim.api.nvim_set_option_value("completeopt", "menuone,noselect", { buf = buf })
  vim.api.nvim_create_autocmd({ "TextChangedI", "TextChangedP", "CompleteDone" }, {
    buffer = buf,
    callback = vim.schedule_wrap(offer),
  })
  vim.keymap.set("i", "<Tab>", function()
    return vim.fn.pumvisible() == 1 and "<C-n>" or "<Tab>"
  end, { buffer = buf, expr = true, desc = "next completion" })
end

return M
