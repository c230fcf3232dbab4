-- Only entry points: nothing else loads, and no server starts, until one is used.
if vim.g.loaded_pi_lsp then
  return
end
vim.g.loaded_pi_lsp = true

if vim.fn.has("nvim-0.11") == 0 then
  vim.notify("pi-lsp needs Neovim 0.11 or later.", vim.log.levels.ERROR)
  return
end

vim.api.nvim_create_user_command("PiLsp", function(command)
  require("pi-lsp.command").run(command)
end, {
  desc = "Sessions, compaction and chat",
  nargs = "*",
  bang = true,
  range = true,
  complete = function(lead, line, column)
    return require("pi-lsp.command").complete(lead, line:sub(1, column))
  end,
})

for name in pairs(require("pi-lsp.subcommands")) do
  vim.keymap.set("n", ("<Plug>(pi-lsp-%s)"):format(name), ("<Cmd>PiLsp %s<CR>"):format(name))
end
vim.keymap.set("x", "<Plug>(pi-lsp-prompt)", ":PiLsp prompt<CR>", { silent = true })

local group = vim.api.nvim_create_augroup("pi-lsp", {})

-- Neovim does not tell a plugin whether a file is newer than its buffer, and the server may start long after it loads.
vim.api.nvim_create_autocmd({ "BufReadPost", "BufWritePost" }, {
  group = group,
  desc = "Note the time of the file that a buffer holds",
  callback = function(event)
    vim.b[event.buf].pi_lsp_file_time = (vim.uv.fs_stat(vim.api.nvim_buf_get_name(event.buf)) or {}).mtime
  end,
})

vim.api.nvim_create_autocmd({ "BufReadPost", "BufNewFile", "BufFilePost" }, {
  group = group,
  pattern = { "settings.json", "models.json" },
  desc = "Help in Pi's settings files",
  callback = function(event)
    require("pi-lsp.server.settings").offer_help(event.buf)
  end,
})
