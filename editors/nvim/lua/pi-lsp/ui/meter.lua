--- The context meter.
local windows = require("pi-lsp.ui.windows")

local M = {}

local GROUPS = { near = "PiLspMeterNear", over = "PiLspMeterOver" }
-- In a narrower window, the meter would push out the file's name.
local NARROWEST = 70
local ITEM = "%{%v:lua.require'pi-lsp.ui.meter'.item()%}"
-- What Neovim 0.11 draws for an empty 'statusline'.
local CLASSIC = "%<%f %h%w%m%r%=%-14.(%l,%c%V%) %P"

---@param status? pi_lsp.Status
---@return string
function M.text(status)
  return status and (status.activity and status.activity .. "… " or "") .. status.meterText or ""
end

---@param status? pi_lsp.Status
---@return pi_lsp.Chunk[]
function M.chunks(status)
  return { { M.text(status), status and GROUPS[status.meterLevel] } }
end

--- What the default status line shows, in the current window only.
---@return string
function M.item()
  local status = require("pi-lsp").status()
  local is_current = tonumber(vim.g.actual_curwin) == vim.api.nvim_get_current_win()
  if not status or not is_current or vim.fn.winwidth(0) < NARROWEST then
    return ""
  end
  -- No colour: text colours are chosen to be read on the editor's background, not on a status line's.
  local text = windows.bar_text({ { M.text(status) .. (status.meterLevel == "ok" and "" or " !") } })
  return "%@v:lua.require'pi-lsp.ui.meter'.click@" .. text .. "%X  "
end

function M.click()
  vim.cmd("PiLsp meter")
end

--- Redraw the meter. It joins the status line only if nobody has changed that.
function M.update()
  local default = vim.api.nvim_get_option_info2("statusline", {}).default
  if require("pi-lsp.config")().statusline and vim.go.statusline == default then
    vim.go.statusline = (default == "" and CLASSIC or default):gsub("%%=", function(separator)
      return separator .. ITEM
    end, 1)
  end
  vim.api.nvim_exec_autocmds("User", { pattern = "PiLspStatus", modeline = false })
  vim.cmd.redrawstatus({ bang = true })
end

---@async
---@param folder pi_lsp.Folder
function M.show_breakdown(folder)
  windows.popup("Context", vim.split(folder:call("meter").markdown, "\n"), "markdown")
end

return M
