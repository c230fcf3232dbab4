--- The chat: a transcript above an input, in a sidebar.
local Input = require("pi-lsp.chat.input")
local Transcript = require("pi-lsp.chat.transcript")
local buffers = require("pi-lsp.ui.buffers")
local meter = require("pi-lsp.ui.meter")
local place = require("pi-lsp.chat.place")
local windows = require("pi-lsp.ui.windows")

local M = {}

local INPUT_LINES = 5
-- In a narrower bar, every key would leave no room for the place.
local WIDE_COLUMNS = 64

---@class pi_lsp.Chat
---@field folder pi_lsp.Folder
---@field transcript pi_lsp.Transcript
---@field input pi_lsp.Input
local Chat = {}
Chat.__index = Chat

---@param chat pi_lsp.Chat
local function map_keys(chat)
  local function sender(follow_up)
    return function()
      local text = chat.input:take()
      if text ~= "" then
        vim.api.nvim_win_call(chat:show(), Transcript.scroll_to_end)
        require("pi-lsp.actions.prompting").send(chat.folder, text, { follow_up = follow_up })
      end
    end
  end
  local function abort()
    require("pi-lsp.actions.prompting").abort(chat.folder)
  end
  local function close()
    for _, buf in ipairs({ chat.input.buf, chat.transcript.buf }) do
      vim.iter({ windows.showing(buf) }):each(windows.close)
    end
  end
  local function select()
    chat.transcript:select()
  end
  local function toggle_fold()
    chat.transcript:toggle()
  end
  local function open_file()
    chat.transcript:open_file()
  end
  local function toggle_place()
    place.off = not place.off
    chat:show_input_bar()
  end
  local function type_prompt()
    M.focus(chat.folder)
  end
  local shared = {
    { "<C-c>", "stop the agent", abort },
    { "ga", "go to the waiting question", require("pi-lsp.ui.question").focus },
    { "q", "close", close },
  }
  buffers.map_with_help(chat.input.buf, {
    { "<CR>", "send, or steer a run", sender(false) },
    { "<C-s>", "the same, in Insert mode too", sender(false), mode = { "n", "i" } },
    { "g<CR>", "send when the run has finished", sender(true) },
    { "gp", "tell the agent your place, or stop", toggle_place },
    unpack(shared),
  }, { "<Up>   earlier prompts" })
  buffers.map_with_help(chat.transcript.buf, {
    { "<CR>", "show the whole entry", select },
    { "<Tab>", "unfold or fold", toggle_fold },
    { "gf", "open the file", open_file },
    { "i", "type a prompt", type_prompt },
    unpack(shared),
  })
end

---@param folder pi_lsp.Folder
---@return pi_lsp.Chat
function M.of(folder)
  local chat = folder.views.chat or setmetatable({ folder = folder }, Chat)
  folder.views.chat = chat
  -- The user may have deleted either buffer.
  for part, class in pairs({ transcript = Transcript, input = Input }) do
    if not (chat[part] and vim.api.nvim_buf_is_loaded(chat[part].buf)) then
      chat[part] = class.create(folder)
    end
  end
  map_keys(chat)
  return chat
end

function Chat:refresh()
  local status = self.folder.status or {}
  if #vim.fn.win_findbuf(self.transcript.buf) > 0 then
    local model = status.model or "No model"
    windows.set_bar(self.transcript.buf, { { model, "PiLspTitle" } }, meter.chunks(self.folder.status))
    self.transcript.load()
  end
  self:show_input_bar()
end

function Chat:show_input_bar()
  local win = windows.showing(self.input.buf)
  if not win then
    return
  end
  local keys = { { "<C-s>", "send" }, { "g?", "keys" } }
  if (self.folder.status or {}).activity then
    local is_wide = vim.api.nvim_win_get_width(win) >= WIDE_COLUMNS
    keys = is_wide and { { "<C-s>", "steer" }, { "g<CR>", "follow up" } } or {}
    table.insert(keys, { "<C-c>", "stop" })
  end
  windows.set_bar(self.input.buf, place.chunks(self.folder.root), windows.hints(keys))
end

--- Open the windows, and leave the cursor where it is.
---@return integer transcript, integer input
function Chat:show()
  local above, below = windows.showing(self.transcript.buf), windows.showing(self.input.buf)
  if not above then
    above = below and vim.api.nvim_open_win(self.transcript.buf, false, { split = "above", win = below })
      or windows.sidebar(self.transcript.buf, "right", require("pi-lsp.config")().chat_width)
    windows.dress(above, { conceallevel = 2, concealcursor = "nc", smoothscroll = true })
    vim.api.nvim_win_call(above, Transcript.scroll_to_end)
    self.folder.refresh()
  end
  if not below then
    below = vim.api.nvim_open_win(self.input.buf, false, { split = "below", win = above, height = INPUT_LINES })
    windows.dress(below, { winfixheight = true, winfixwidth = true })
    self:show_input_bar()
    vim.api.nvim_create_autocmd({ "CursorMoved", "BufEnter" }, {
      group = vim.api.nvim_create_augroup("pi-lsp.place." .. self.input.buf, {}),
      desc = "Show the user's place above the chat's input",
      callback = function()
        self:show_input_bar()
        return #vim.fn.win_findbuf(self.input.buf) == 0
      end,
    })
  end
  return above, below
end

--- Open the chat, ready to type.
---@param folder pi_lsp.Folder
function M.focus(folder)
  vim.api.nvim_set_current_win((select(2, M.of(folder):show())))
  vim.cmd.startinsert({ bang = true })
end

--- Put one of the user's messages back in the input, to edit and send again.
---@param folder pi_lsp.Folder
---@param text? string
function M.hand_back(folder, text)
  if text then
    local chat, in_tree = M.of(folder), vim.b.pi_lsp_view == "tree"
    chat.input:put_back(text)
    local _, input = chat:show()
    -- A summary takes a while, and the user may have gone back to their code.
    if in_tree then
      vim.api.nvim_set_current_win(input)
    end
  end
end

return M
