--- Sending prompts, and stopping what they started.
local task = require("pi-lsp.task")

local M = {}

--- How many prompts have not ended yet.
---@type table<pi_lsp.Folder, integer>
local under_way = {}

local function selection_of(first, last)
  local diagnostics = {}
  for _, found in ipairs(vim.diagnostic.get(0)) do
    if found.lnum < last and (found.end_lnum or found.lnum) >= first - 1 then
      local severity = vim.diagnostic.severity[found.severity]:lower()
      table.insert(diagnostics, ("line %d, %s: %s"):format(found.lnum + 1, severity, found.message))
    end
  end
  return {
    path = vim.api.nvim_buf_get_name(0),
    startLine = first,
    endLine = last,
    text = table.concat(vim.api.nvim_buf_get_lines(0, first - 1, last, true), "\n"),
    diagnostics = diagnostics,
  }
end

--- What a slash command asks for.
---@async
---@param folder pi_lsp.Folder
local function show(folder, answer)
  if answer.show == "notice" then
    task.tell(answer.message)
  elseif answer.show == "page" then
    vim.cmd.stopinsert()
    require("pi-lsp.ui.page").show(folder, { title = answer.message, markdown = answer.markdown, focus = true })
  elseif answer.show == "tree" then
    vim.cmd.stopinsert()
    require("pi-lsp.tree").focus(folder, {})
  elseif answer.show == "menu" then
    local chosen = require("pi-lsp.ui.pick").one(answer.message, answer.choices, function(choice)
      return choice.description == "" and choice.label or ("%s  (%s)"):format(choice.label, choice.description)
    end)
    if chosen then
      M.follow(folder, chosen.prompt)
    end
  elseif answer.show == "input" then
    local typed = require("pi-lsp.ui.pick").text(answer.message)
    if typed then
      M.follow(folder, answer.prefix .. typed)
    end
  elseif answer.show == "file" then
    require("pi-lsp.chat.place").open({ path = answer.file })
    task.tell(answer.message)
  end
  require("pi-lsp.chat").hand_back(folder, answer.editorText)
end

--- A step of a menu. It was not typed, so it does not go back in the input if it fails.
---@async
---@param folder pi_lsp.Folder
---@param text string
function M.follow(folder, text)
  -- Below the lines that Neovim's own picker leaves, the next message would have to be dismissed.
  vim.cmd.redraw()
  show(folder, folder:call("prompt", { text = text }))
end

---@async
---@param folder pi_lsp.Folder
---@param given pi_lsp.Invocation
function M.set_up(folder, given)
  show(folder, folder:call("setUp", { text = given.text }))
end

--- Returns when the run has ended. A prompt that never reached the session goes back in the input.
---@async
---@param folder pi_lsp.Folder
---@param text string
---@param options { follow_up?: boolean, selection?: table }
function M.send(folder, text, options)
  local mode = options.follow_up and "followUp" or "steer"
  local id, unsent = ("%x-%x"):format(vim.fn.getpid(), vim.uv.hrtime()), require("pi-lsp.chat.unsent")
  local place = require("pi-lsp.chat.place")
  local where = not place.off and place.find(folder.root) or nil
  under_way[folder] = (under_way[folder] or 0) + 1
  local ok, result = unsent.watch(folder, { id = id, text = text, selection = options.selection }, function()
    return folder:call("prompt", { id = id, text = text, mode = mode, selection = options.selection, place = where })
  end)
  -- Approvals belong to a run. Neovim does not tell a handler its request's id, so `$/cancelRequest` is no use.
  -- A slash command, or a prompt that is refused, can end while the run goes on.
  under_way[folder] = under_way[folder] - 1
  if under_way[folder] == 0 then
    require("pi-lsp.ui.question").withdraw(folder)
  end
  local chat = require("pi-lsp.chat").of(folder)
  if not ok and getmetatable(result) == require("pi-lsp.server").NoModel then
    return M.set_up(folder, {})
  elseif not ok then
    error(result, 0)
  elseif result.errorMessage and not require("pi-lsp.ui.windows").showing(chat.transcript.buf) then
    error(result.errorMessage, 0)
  elseif result.compaction then
    task.tell(result.compaction.message)
  end
  show(folder, result)
end

---@async
---@param folder pi_lsp.Folder
---@param given pi_lsp.Invocation
function M.prompt(folder, given)
  local selection = given.lines and selection_of(unpack(given.lines))
  local text = given.text or require("pi-lsp.ui.pick").text(selection and "About the selection" or "Prompt")
  if text and vim.trim(text) ~= "" then
    -- Sent before the chat opens, because a view would open the latest session and a prompt starts a new one.
    task.run(function()
      M.send(folder, text, { follow_up = given.bang, selection = selection })
    end)
    require("pi-lsp.chat").of(folder):show()
  end
end

---@async
---@param folder pi_lsp.Folder
function M.abort(folder)
  task.tell(folder:call("abort").message)
end

return M
