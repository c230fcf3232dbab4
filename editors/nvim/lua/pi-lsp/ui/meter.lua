--- The context meter.
local windows = require("pi-lsp.ui.windows")

local M = {}

local GROUPS = { near = "PiLspMeterNear", over = "PiLspMeterOver" }
-- In a narrower window, the meter would push out the file's name.
local NARROWEST = 70
local ITEM = "%{%v:lua.require'pi-lsp.ui.meter'.item()%}"
-- What Neovim 0.11 draws for an empty 'statusline'.
local CLASSIC = "%<%f %h%w%m%r%=%-14.(%l,%c%V%) %P"

---@param status pi_lsp.Status
local function figures(status)
  local activity = status.activity or status.elsewhere
  return (activity and activity .. "… " or "") .. status.meterText
end

---@param status? pi_lsp.Status
---@return string
function M.text(status)
  return status and figures(status) .. (status.saved.short ~= "" and " · " .. status.saved.short or "") or ""
end

--- The line above a list. Another program's run takes the title's place, and if need be the meter's.
---@param status? pi_lsp.Status
---@param title string
---@param width integer
---@return pi_lsp.Chunk[] left, pi_lsp.Chunk[] right
function M.bar(status, title, width)
  if not status or not status.elsewhere then
    return { { title, "PiLspTitle" } }, M.chunks(status)
  end
  local fits = vim.api.nvim_strwidth(status.elsewhere .. status.meterText) + 3 <= width
  return { { status.elsewhere, "PiLspLabel" } }, { { fits and status.meterText or "", GROUPS[status.meterLevel] } }
end

--- For a sidebar, which has no room for the saving.
---@param status? pi_lsp.Status
---@return pi_lsp.Chunk[]
function M.chunks(status)
  return { { status and figures(status) or "", status and GROUPS[status.meterLevel] } }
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
  windows.popup("Context", vim.split(folder:call("meter").text, "\n"))
end

return M
