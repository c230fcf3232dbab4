--- Subcommands on the model, settings and trust.
local pick = require("pi-lsp.ui.pick")
local task = require("pi-lsp.task")

local M = {}

---@async
---@param folder pi_lsp.Folder
---@param given pi_lsp.Invocation
function M.model(folder, given)
  local model = given.text
  if not model then
    local listed = folder:call("listModels")
    if #listed.models == 0 then
      return require("pi-lsp.actions.prompting").set_up(folder, {})
    end
    model = (pick.one("Model", listed.models, function(item)
      return ("%s  (%s)"):format(item.model, item.description)
    end) or {}).model
  end
  if model then
    task.tell(folder:call("setModel", { model = model }).message)
  end
end

---@async
---@param folder pi_lsp.Folder
---@return string[]
function M.models(folder)
  return vim.tbl_map(function(item)
    return item.model
  end, folder:call("listModels").models)
end

---@async
---@param folder pi_lsp.Folder
---@param given pi_lsp.Invocation
function M.thinking(folder, given)
  local level = given.text or pick.one("Thinking level", M.thinking_levels(folder))
  if level then
    task.tell(folder:call("setThinkingLevel", { level = level }).message)
  end
end

---@async
---@param folder pi_lsp.Folder
---@return string[]
function M.thinking_levels(folder)
  return folder:call("listModels").thinkingLevels
end

---@async
---@param folder pi_lsp.Folder
function M.settings(folder)
  require("pi-lsp.chat.place").open(folder:call("projectSettings"))
end

---@async
---@param folder pi_lsp.Folder
---@param given pi_lsp.Invocation
function M.trust(folder, given)
  local prompt = ("Let %s run hooks and choose models?"):format(folder.root)
  local answer = given.text or pick.one(prompt, M.trust_answers())
  if answer and not vim.list_contains(M.trust_answers(), answer) then
    error("Give :PiLsp trust either yes or no.", 0)
  elseif answer then
    task.tell(folder:call("trust", { trusted = answer == "yes" }).message)
  end
end

---@return string[]
function M.trust_answers()
  return { "no", "yes" }
end

---@async
---@param folder pi_lsp.Folder
function M.doctor(folder)
  require("pi-lsp.ui.page").show(folder, { title = "Doctor", markdown = folder:call("doctor").markdown, focus = true })
end

return M
