--- Shows the server the text of the user's file buffers.
---
--- They are not attached through `vim.lsp`. That would set 'omnifunc' and `K` in every file, and run the
--- user's LspAttach mappings for a server that has nothing to say about their code.
local settings = require("pi-lsp.server.settings")

local M = {}

local TYPING_PAUSE_MS = 100
-- The agent does not edit larger files.
local MOST_BYTES = 10000000

---@class pi_lsp.Mirrored
---@field uri string
---@field version integer
---@field sent integer The version that the server has.

---@type table<integer, pi_lsp.Mirrored>
local mirrored = {}
---@type vim.lsp.Client?
local client

---@param buf integer
---@return string
function M.text_of(buf)
  local ending = vim.bo[buf].fileformat == "dos" and "\r\n" or "\n"
  return table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, true), ending) .. ending
end

--- Send what has changed.
function M.flush()
  for buf, document in pairs(mirrored) do
    if client and document.sent ~= document.version then
      document.sent = document.version
      client:notify("textDocument/didChange", {
        textDocument = { uri = document.uri, version = document.version },
        contentChanges = { { text = M.text_of(buf) } },
      })
    end
  end
end

local timer = assert(vim.uv.new_timer())

local function close(buf)
  local document = mirrored[buf]
  mirrored[buf] = nil
  if client and document then
    client:notify("textDocument/didClose", { textDocument = { uri = document.uri } })
  end
end

local function is_text_file(buf)
  local name = vim.api.nvim_buf_get_name(buf)
  return vim.api.nvim_buf_is_loaded(buf)
    and vim.bo[buf].buftype == ""
    and not vim.bo[buf].binary
    and name ~= ""
    and not name:find("^%a[%w+.-]+://")
    and vim.api.nvim_buf_get_offset(buf, vim.api.nvim_buf_line_count(buf)) <= MOST_BYTES
end

local function open(buf)
  close(buf)
  if not client or not is_text_file(buf) then
    return
  elseif settings.is_pis(buf) then
    vim.lsp.buf_attach_client(buf, client.id)
    return
  end
  local version = vim.api.nvim_buf_get_changedtick(buf)
  local document = { uri = vim.uri_from_bufnr(buf), version = version, sent = version }
  mirrored[buf] = document
  client:notify("textDocument/didOpen", {
    textDocument = { uri = document.uri, version = version, languageId = vim.bo[buf].filetype, text = M.text_of(buf) },
  })
  local function changed()
    if mirrored[buf] ~= document then
      return true
    end
    document.version = document.version + 1
    timer:start(TYPING_PAUSE_MS, 0, vim.schedule_wrap(M.flush))
  end
  local function reloaded()
    local outdated = changed()
    M.flush()
    return outdated
  end
  vim.api.nvim_buf_attach(buf, false, { on_lines = changed, on_reload = reloaded })
end

---@param new_client vim.lsp.Client
function M.start(new_client)
  client = new_client
  local group = vim.api.nvim_create_augroup("pi-lsp.mirror", {})
  vim.api.nvim_create_autocmd({ "BufReadPost", "BufNewFile", "BufFilePost", "BufWritePost", "BufUnload" }, {
    group = group,
    callback = function(event)
      if event.event == "BufUnload" then
        close(event.buf)
      -- Writing is how an unnamed buffer gets its name. A reload is a change, and `on_reload` reports it.
      elseif event.event == "BufFilePost" or not mirrored[event.buf] or not is_text_file(event.buf) then
        open(event.buf)
      elseif client and event.event == "BufWritePost" and event.match == vim.api.nvim_buf_get_name(event.buf) then
        M.flush()
        client:notify("textDocument/didSave", { textDocument = { uri = mirrored[event.buf].uri } })
      end
    end,
  })
  for _, buf in ipairs(vim.api.nvim_list_bufs()) do
    -- The server takes a buffer that differs from its file for unsaved text, so one that is only old stays out.
    local time = (vim.uv.fs_stat(vim.api.nvim_buf_get_name(buf)) or {}).mtime
    if vim.bo[buf].modified or vim.deep_equal(time, vim.b[buf].pi_lsp_file_time or time) then
      open(buf)
    else
      vim.api.nvim_create_autocmd({ "TextChanged", "TextChangedI" }, {
        group = group,
        buffer = buf,
        once = true,
        callback = function()
          open(buf)
        end,
      })
    end
  end
end

function M.stop()
  client, mirrored = nil, {}
end

--- The version of a buffer's present text, as the server would number it.
---@param buf integer
---@return integer
function M.version_of(buf)
  return mirrored[buf] and mirrored[buf].version or vim.lsp.util.buf_versions[buf]
end

---@return integer[]
function M.buffers()
  return vim.list_extend(vim.tbl_keys(mirrored), vim.tbl_keys(client and client.attached_buffers or {}))
end

return M
