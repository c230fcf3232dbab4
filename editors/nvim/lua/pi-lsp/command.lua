--- `:PiLsp`: from the command line to a subcommand.
local Folder = require("pi-lsp.folder")
local server = require("pi-lsp.server")
local subcommands = require("pi-lsp.subcommands")
local task = require("pi-lsp.task")

local M = {}

local COMPLETION_MS = 5000

local names = vim.tbl_keys(subcommands)
table.sort(names)

---@param command vim.api.keyset.create_user_command.command_args
function M.run(command)
  local name, text = command.args:match("^%s*(%S*)%s*(.-)%s*$")
  task.run(function()
    local subcommand = subcommands[name == "" and "tree" or name]
    if not subcommand then
      error(("There is no subcommand %s. There are: %s."):format(name, table.concat(names, ", ")), 0)
    end
    require("pi-lsp." .. subcommand[1])[subcommand[2]](Folder.current(), {
      text = text ~= "" and text or nil,
      bang = command.bang,
      lines = command.range > 0 and { command.line1, command.line2 } or nil,
    })
  end)
  -- A script's next line, often `:quit`, needs the work to be done.
  if #vim.api.nvim_list_uis() == 0 then
    vim.wait(2 ^ 31 - 1, server.is_idle, 10)
  end
end

---@param lead string The word being completed.
---@param line string The command line up to the cursor.
---@return string[]
function M.complete(lead, line)
  local name = line:match("Pi%a*!?%s+(%S+)%s")
  local subcommand, candidates = subcommands[name], nil
  if not name then
    candidates = names
  elseif subcommand and subcommand.complete then
    task.run(function()
      local ok, listed = task.try(function()
        return require("pi-lsp." .. subcommand[1])[subcommand.complete](Folder.current(), lead)
      end)
      candidates = ok and listed or {}
    end)
    vim.wait(COMPLETION_MS, function()
      return candidates ~= nil
    end, 10)
  end
  return vim.tbl_filter(function(candidate)
    return name == "open" or candidate:find(lead, 1, true) == 1 or candidate:find("/" .. lead, 1, true) ~= nil
  end, candidates or {})
end

return M
