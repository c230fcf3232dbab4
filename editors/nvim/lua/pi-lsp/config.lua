---@class pi_lsp.Config
---@field cmd? string[] The server's command line.
---@field statusline boolean Whether to add the meter to Neovim's default status line.
---@field tree_width integer
---@field chat_width integer

---@return pi_lsp.Config
return function()
  local defaults = { statusline = true, tree_width = 52, chat_width = 72 }
  local config = vim.tbl_extend("force", defaults, vim.g.pi_lsp or {})
  vim.validate("vim.g.pi_lsp.cmd", config.cmd, vim.islist, true, "a list of strings")
  for name, default in pairs(defaults) do
    vim.validate("vim.g.pi_lsp." .. name, config[name], type(default))
  end
  return config
end
