--- Where the plugin's buffers are shown.
local M = {}

local NARROWEST_SIDEBAR = 40
local WIDEST_POPUP = 82
local PLAIN = {
  number = false,
  relativenumber = false,
  signcolumn = "no",
  statuscolumn = " ",
  foldcolumn = "0",
  colorcolumn = "",
  foldenable = false,
  spell = false,
  list = false,
  wrap = true,
  linebreak = true,
  breakindent = true,
  breakindentopt = "list:-1",
  fillchars = "eob: ",
}

--- The options last only while the window shows its present buffer.
---@param win integer
---@param options? table<string, any>
function M.dress(win, options)
  local bars = {}
  if vim.api.nvim_win_get_config(win).relative == "" then
    bars = { winbar = "%{%b:pi_lsp_bar%}", statusline = " pi-lsp %{b:pi_lsp_view}%=%P " }
  end
  for name, value in pairs(vim.tbl_extend("force", PLAIN, bars, options or {})) do
    vim.wo[win][0][name] = value
  end
end

--- Text for a status line, where a bare `%` would start an item.
---@param chunks pi_lsp.Chunk[]
---@return string
function M.bar_text(chunks)
  return table.concat(vim.tbl_map(function(chunk)
    local text = chunk[1]:gsub("%%", "%%%%"):gsub("%c", " ")
    return chunk[2] and ("%%#%s#%s%%*"):format(chunk[2], text) or text
  end, chunks))
end

--- The line above each window that shows the buffer. The right side stays when the left does not fit.
---@param buf integer
---@param left pi_lsp.Chunk[]
---@param right? pi_lsp.Chunk[]
function M.set_bar(buf, left, right)
  local bar = (" %%<%s %%=%s "):format(M.bar_text(left), M.bar_text(right or {}))
  if bar ~= vim.b[buf].pi_lsp_bar then
    vim.b[buf].pi_lsp_bar = bar
    vim.cmd.redrawstatus({ bang = true })
  end
end

---@param keys { [1]: string, [2]: string }[]
---@return pi_lsp.Chunk[]
function M.hints(keys)
  local chunks = {}
  for _, key in ipairs(keys) do
    vim.list_extend(chunks, { { "  " .. key[1], "PiLspKey" }, { " " .. key[2], "PiLspHint" } })
  end
  return chunks
end

--- The window in this tab page that shows the buffer.
---@param buf integer
---@return integer?
function M.showing(buf)
  local win = vim.fn.bufwinid(buf)
  return win ~= -1 and win or nil
end

--- On a screen too narrow for two sidebars and a file, it takes the place of the other.
---@param buf integer
---@param side "left"|"right"
---@param width integer
---@return integer
function M.sidebar(buf, side, width)
  width = math.min(width, math.max(math.floor(vim.o.columns / 3), NARROWEST_SIDEBAR))
  local win = vim.api.nvim_open_win(buf, false, { split = side, win = -1, width = width })
  vim.wo[win][0].winfixwidth = true
  for _, other in ipairs(vim.o.columns < 3 * NARROWEST_SIDEBAR and vim.api.nvim_tabpage_list_wins(0) or {}) do
    if other ~= win and vim.wo[other].winfixwidth and vim.b[vim.api.nvim_win_get_buf(other)].pi_lsp_view then
      M.close(other)
      vim.api.nvim_win_set_width(win, width)
    end
  end
  return win
end

--- The window that the user edits in, which is made if the tab page has only sidebars.
---@return integer
function M.main()
  local recent = { vim.api.nvim_get_current_win(), vim.fn.win_getid(vim.fn.winnr("#")) }
  local main = vim.iter(vim.list_extend(recent, vim.api.nvim_tabpage_list_wins(0))):find(function(win)
    local view = vim.b[vim.api.nvim_win_get_buf(win)].pi_lsp_view
    return vim.api.nvim_win_get_config(win).relative == "" and (view == nil or view == "page" or view == "draft")
  end)
  return main or vim.api.nvim_open_win(vim.api.nvim_create_buf(true, false), false, { split = "right", win = -1 })
end

--- Show something to read, in place of the last page or an empty window, or else beside what is there.
---@param buf integer
---@return integer
function M.reader(buf)
  local function shown(win)
    return vim.api.nvim_win_get_buf(win)
  end
  local win = vim.iter(vim.api.nvim_tabpage_list_wins(0)):find(function(candidate)
    return vim.b[shown(candidate)].pi_lsp_view == "page"
  end)
  local context = vim.iter(vim.api.nvim_tabpage_list_wins(0)):find(function(candidate)
    return vim.b[shown(candidate)].pi_lsp_view == "context"
  end)
  if not win and context then
    return vim.api.nvim_open_win(buf, false, { split = "below", win = context })
  elseif not win then
    win = M.main()
    if vim.api.nvim_buf_get_name(shown(win)) ~= "" or vim.bo[shown(win)].modified then
      return vim.api.nvim_open_win(buf, false, { split = "above", win = win })
    end
  end
  vim.api.nvim_win_set_buf(win, buf)
  return win
end

--- Close the window. If it is all that stands between the sidebars, or the last one, it is emptied instead.
---@param win integer
function M.close(win)
  local others = vim.tbl_filter(function(other)
    return other ~= win and vim.api.nvim_win_get_config(other).relative == "" and not vim.wo[other].winfixwidth
  end, vim.api.nvim_tabpage_list_wins(vim.api.nvim_win_get_tabpage(win)))
  if #others > 0 then
    vim.api.nvim_win_close(win, true)
  else
    vim.api.nvim_win_call(win, function()
      vim.cmd("setlocal winfixwidth< | enew!")
    end)
  end
end

--- A note over the top or the bottom of a window, whichever is further from the cursor.
---@param win integer
---@param text string
---@param footer string
---@return integer
function M.note(win, text, footer)
  local buf = require("pi-lsp.ui.buffers").create(nil, "note", "")
  vim.bo[buf].bufhidden = "wipe"
  vim.api.nvim_buf_set_lines(buf, 0, -1, true, { (text:gsub("\n", " ")) })
  local height = vim.fn.winheight(win)
  local is_low = vim.api.nvim_win_call(win, vim.fn.winline) > height / 2
  local note = vim.api.nvim_open_win(buf, false, {
    relative = "win",
    win = win,
    anchor = is_low and "NW" or "SW",
    row = is_low and 0 or height,
    col = 0,
    width = math.max(vim.fn.winwidth(win) - 2, 1),
    height = 1,
    focusable = false,
    style = "minimal",
    border = "rounded",
    footer = footer,
  })
  vim.wo[note].wrap, vim.wo[note].linebreak = true, true
  vim.api.nvim_win_set_height(note, vim.api.nvim_win_text_height(note, {}).all)
  return note
end

--- A window in the middle of the screen, which goes away at the next key.
---@param title string
---@param lines string[]
function M.popup(title, lines)
  local buf = require("pi-lsp.ui.buffers").create(nil, "popup", "")
  vim.bo[buf].bufhidden = "wipe"
  vim.api.nvim_buf_set_lines(buf, 0, -1, true, lines)
  local width = math.min(math.max(unpack(vim.tbl_map(vim.api.nvim_strwidth, lines))), WIDEST_POPUP, vim.o.columns - 2)
  local place = { relative = "editor", row = 0, col = (vim.o.columns - width) / 2 - 1, width = width, height = 1 }
  local look = { style = "minimal", border = "rounded", title = " " .. title .. " ", focusable = false }
  local win = vim.api.nvim_open_win(buf, false, vim.tbl_extend("error", place, look))
  vim.wo[win].wrap, vim.wo[win].linebreak = true, true
  place.height = math.min(vim.api.nvim_win_text_height(win, {}).all, vim.o.lines - 3)
  place.row = (vim.o.lines - place.height) / 2 - 2
  vim.api.nvim_win_set_config(win, place)
  local listener
  listener = vim.on_key(function()
    vim.on_key(nil, listener)
    vim.schedule(function()
      pcall(vim.api.nvim_win_close, win, true)
    end)
  end)
end

return M
