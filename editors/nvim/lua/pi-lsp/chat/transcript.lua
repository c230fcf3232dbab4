--- The conversation: stored items, which are only added to, and below them what is still streaming.
local buffers = require("pi-lsp.ui.buffers")
local items = require("pi-lsp.chat.items")
local task = require("pi-lsp.task")

local PAGE = 100
local FRAME_MS = 40
local EMPTY = "Type a prompt below.\n\n`@path` attaches a file, `!command` runs a command, and `/` lists more."

---@class pi_lsp.Transcript
---@field buf integer
---@field load fun() Fetch what is new.
---@field private folder pi_lsp.Folder
---@field private stored pi_lsp.Item[]
---@field private live pi_lsp.Item[] Each gets an `id` when the server has stored it.
---@field private lines pi_lsp.ChatLine[]
---@field private settled integer How many of the lines belong to stored items.
---@field private span { path?: string, firstId?: string, lastId?: string, hasEarlier?: boolean }
---@field private obstacle? { text: string, button?: string, prompt?: string }
---@field private frame_due? boolean
local Transcript = {}
Transcript.__index = Transcript

---@param folder pi_lsp.Folder
---@return pi_lsp.Transcript
function Transcript.create(folder)
  local buf = buffers.create(folder, "chat", "markdown")
  local self = { folder = folder, buf = buf, stored = {}, live = {}, lines = {}, settled = 0, span = {} }
  setmetatable(self, Transcript)
  self.load = task.coalesced(function()
    self:fetch()
  end)
  self:draw({})
  if (folder.status or {}).activity then
    task.run(function()
      folder:call("rejoin")
    end)
  end
  return self
end

---@async
---@private
function Transcript:fetch()
  local folder, covered = self.folder, {}
  if folder.failure then
    self.live = {}
    return self:draw({})
  end
  for _, item in ipairs(self.live) do
    covered[item.id or item] = item.id ~= nil or not (folder.status or {}).activity
  end
  local page = folder:call("transcript", { after = self.span.lastId, limit = PAGE })
  if page.path ~= self.span.path and not page.reset then
    page = folder:call("transcript", { limit = PAGE })
  end
  for _, item in ipairs(page.items) do
    covered[item.id] = true
  end
  self.live = vim.tbl_filter(function(item)
    return not covered[item.id or item]
  end, self.live)
  self.span.lastId, self.obstacle = page.lastId, page.obstacle
  if page.reset then
    self.span, self.stored, self.settled = page, {}, 0
  end
  self:draw(page.items)
end

--- Draw everything again, and keep the current window on its line.
---@private
---@param earlier pi_lsp.Item[]
function Transcript:redraw(earlier)
  local view, count, all = vim.fn.winsaveview(), #self.lines, vim.list_extend(vim.list_slice(earlier), self.stored)
  self.stored, self.settled = {}, 0
  self:draw(all)
  if vim.api.nvim_get_current_buf() == self.buf then
    view.lnum = view.lnum + (#earlier > 0 and #self.lines - count or 0)
    vim.fn.winrestview(view)
  end
end

--- Unfold or fold the item under the cursor.
function Transcript:toggle()
  local number = vim.fn.line(".")
  local fold = self.lines[number].fold or self.lines[number].item
  if fold then
    while number > 1 and self.lines[number - 1].fold == fold do
      number = number - 1
    end
    vim.fn.cursor(number, 1)
    fold.toggled = not fold.toggled
    self:redraw({})
  end
end

--- The file that the line is about, or else the one whose name is nearest to the cursor.
function Transcript:open_file()
  local line, text, column = self.lines[vim.fn.line(".")], vim.api.nvim_get_current_line(), vim.fn.col(".")
  local link, nearest = line.link, math.huge
  for _, named in ipairs(not link and line.item and line.item.links or {}) do
    local first, last = text:find(named.text, 1, true)
    while first do
      local distance = math.max(first - column, column - last, 0)
      if distance < nearest or (distance == nearest and #named.text > #link.text) then
        link, nearest = named, distance
      end
      first, last = text:find(named.text, last + 1, true)
    end
  end
  if not (link and link.path) then
    error(link and link.text .. " is not a file now." or "This line names no file.", 0)
  end
  require("pi-lsp.chat.place").open(link)
end

--- Do what the line offers: open its file, take its remedy, show its whole entry or load earlier messages.
---@async
function Transcript:select()
  local line, span = self.lines[vim.fn.line(".")], self.span
  if line.is_file then
    self:open_file()
  elseif line.prompt then
    require("pi-lsp.actions.prompting").follow(self.folder, line.prompt)
  elseif line.item and not line.item.live then
    require("pi-lsp.actions.entries").show(self.folder, line.item.id)
  elseif line.earlier then
    local before = span.firstId
    local page = self.folder:call("transcript", { before = before, limit = PAGE })
    if self.span == span and span.firstId == before then
      span.firstId, span.hasEarlier = page.firstId, page.hasEarlier
      self:redraw(page.items)
    end
  end
end

---@param event table A `pi-lsp/event`.
function Transcript:stream(event)
  local last = self.live[#self.live]
  last = last and not last.id and last or nil
  local function begin(kind, title)
    table.insert(self.live, { kind = kind, title = title, text = "", detail = "", live = true })
    return self.live[#self.live]
  end
  if event.event == "text" or event.event == "thinking" then
    local item = last and last.kind == "assistant" and last or begin("assistant", "Assistant")
    local field = event.event == "text" and "text" or "detail"
    item[field], item.error = item[field] .. event.text, nil
  elseif event.event == "rejoin" then
    self.live = vim.tbl_filter(function(item)
      return item.id ~= nil
    end, self.live)
  elseif event.event == "retry" then
    local item = last or begin("assistant", "Assistant")
    item.text, item.detail, item.error = "", "", event.text
  elseif event.event == "toolCall" or event.event == "toolStart" then
    begin("tool", event.title or event.text .. "…")
  elseif event.event == "toolOutput" and last then
    last.detail = (last.detail .. event.text):sub(-4000)
  elseif event.event == "compacting" then
    begin("compaction", "Compacting…")
  elseif event.event == "stored" or event.event == "compacted" then
    for _, item in ipairs(self.live) do
      item.id = item.id or (event.entryId ~= vim.NIL and event.entryId or "")
    end
    self.load()
  end
  if not self.frame_due then
    self.frame_due = true
    vim.defer_fn(function()
      self.frame_due = false
      self:draw({})
    end, FRAME_MS)
  end
end

--- The lines below the stored items.
---@private
---@return pi_lsp.ChatLine[]
function Transcript:tail()
  local lines, previous = {}, self.stored[#self.stored]
  for _, item in ipairs(self.live) do
    vim.list_extend(lines, items.lines(item, previous))
    previous = item
  end
  for _, text in ipairs((self.folder.status or {}).queued or {}) do
    vim.list_extend(lines, { {}, { { "Queued: " .. text, "PiLspHint" } } })
  end
  if self.folder.failure then
    vim.list_extend(lines, buffers.lines_of("\n" .. self.folder.failure, "PiLspFailed"))
  end
  lines = (previous or #lines > 0) and lines or buffers.lines_of(EMPTY, "PiLspHint")
  local obstacle = self.obstacle
  if obstacle then
    vim.list_extend(lines, buffers.lines_of("\n" .. obstacle.text, "PiLspLabel"))
    if obstacle.prompt then
      local remedy = ("› %s: send %s"):format(obstacle.button, obstacle.prompt)
      table.insert(lines, { { remedy, "PiLspKey" }, prompt = obstacle.prompt })
    end
  end
  return lines
end

--- Add stored items, and redraw what is below them. A window that shows the end keeps showing it.
---@private
---@param added pi_lsp.Item[]
function Transcript:draw(added)
  if not vim.api.nvim_buf_is_loaded(self.buf) then
    return
  end
  local first, lines = self.settled, {}
  if first == 0 and self.span.hasEarlier then
    lines = { { { "↑ Press Enter here for earlier messages", "PiLspHint" }, earlier = true }, {} }
  end
  for _, item in ipairs(added) do
    vim.list_extend(lines, items.lines(item, self.stored[#self.stored]))
    table.insert(self.stored, item)
  end
  self.settled = first + #lines
  vim.list_extend(lines, self:tail())
  local views = {}
  for _, win in ipairs(vim.fn.win_findbuf(self.buf)) do
    views[win] = vim.api.nvim_win_call(win, function()
      local at_end = vim.fn.line(".") >= vim.fn.line("$") - 1
      return not (first == 0 or at_end) and vim.fn.winsaveview()
    end)
  end
  self.lines = vim.list_extend(vim.list_slice(self.lines, 1, first), lines)
  buffers.draw(self.buf, lines, first)
  for win, view in pairs(views) do
    vim.api.nvim_win_call(win, function()
      if view then
        vim.fn.winrestview(view)
      else
        Transcript.scroll_to_end()
      end
    end)
  end
end

--- In the current window.
function Transcript.scroll_to_end()
  vim.fn.cursor(vim.fn.line("$"), vim.v.maxcol)
end

return Transcript
