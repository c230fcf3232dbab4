--- A project folder: the way to its session on the server, and the views that show it.
local server = require("pi-lsp.server")
local task = require("pi-lsp.task")

--- The fields are those of "Status" in docs/protocol.md.
---@alias pi_lsp.Status table<string, any>

---@class pi_lsp.Folder
---@field root string
---@field status? pi_lsp.Status
---@field failure? string Why there is no fresh status.
---@field views { tree?: pi_lsp.List, context?: pi_lsp.List, page?: table, chat?: pi_lsp.Chat }
---@field refresh fun() Ask again for the status and for all that is shown.
---@field private client? vim.lsp.Client
local Folder = {}
Folder.__index = Folder

---@type table<string, pi_lsp.Folder>
Folder.all = {}

---@param path? string
local function root_of(path)
  path = path or vim.b.pi_lsp_root or vim.fn.getcwd()
  return vim.fs.normalize(vim.uv.fs_realpath(path) or path, { expand_env = false })
end

--- The folder at `path`, by default the current view's or else the working directory, if it is in use.
---@param path? string
---@return pi_lsp.Folder?
function Folder.find(path)
  return next(Folder.all) and Folder.all[root_of(path)]
end

---@return pi_lsp.Folder
function Folder.current()
  local root = root_of()
  if not Folder.all[root] then
    local folder = setmetatable({ root = root, views = {} }, Folder)
    folder.refresh = task.coalesced(function()
      folder:reload()
    end)
    Folder.all[root] = folder
    require("pi-lsp.ui.highlights").define()
  end
  return Folder.all[root]
end

--- Run one of the server's commands. Callers spell the name out, so that it can be searched for.
---@async
---@param name string
---@param argument? table
---@return any
function Folder:call(name, argument)
  local client = server.connect()
  if self.client ~= client then
    self.client = client
    self:join(client)
  end
  argument = vim.tbl_extend("force", argument or {}, { folder = self.root })
  local result, retry = server.execute(client, name, argument)
  if not retry then
    return result
  elseif not self:wants(retry) then
    error(task.DECLINED)
  end
  return self:call(name, vim.tbl_extend("force", argument, retry.argument))
end

--- Ask whether to take the other way that an error offers.
---@async
---@private
function Folder:wants(retry)
  local text = #vim.api.nvim_list_uis() == 0 and retry.cause or "That did not work."
  task.tell("pi-lsp: " .. text, vim.log.levels.WARN)
  return retry.title
    == task.await(function(resume)
      require("pi-lsp.ui.question").ask({
        folder = self,
        title = "Try another way?",
        text = retry.cause,
        choices = { retry.title, "Leave the session as it is" },
        on_answer = resume,
      })
    end)
end

--- A server that has just started does not know the folder, and another window may have opened another session.
---@private
---@param client vim.lsp.Client
function Folder:join(client)
  local added = { { uri = vim.uri_from_fname(self.root), name = self.root } }
  client:notify("workspace/didChangeWorkspaceFolders", { event = { added = added, removed = {} } })
  if self.status and self.status.path then
    task.run(function()
      self:call("openSession", { path = self.status.path })
    end)
  end
end

---@async
---@private
function Folder:reload()
  local ok, result = task.try(function()
    return self:call("status")
  end)
  self.failure = not ok and tostring(result) or nil
  if ok and result.draft == "edited" and (self.status or {}).path ~= result.path then
    task.tell("Your draft summary is waiting: :PiLsp draft")
  end
  self.status = ok and result or self.status
  require("pi-lsp.ui.meter").update()
  for _, view in ipairs(vim.tbl_values(self.views)) do
    view:refresh()
  end
  require("pi-lsp.chat.unsent").take_back(self)
end

return Folder
