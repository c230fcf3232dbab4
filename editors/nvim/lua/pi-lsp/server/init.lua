--- The one server process, which all folders share.
local mirror = require("pi-lsp.server.mirror")
local task = require("pi-lsp.task")

local M = {}

-- A server that crashes again this soon would only crash in a loop.
local CRASH_LOOP_SECONDS = 10
local MOST_QUICK_RESTARTS = 3

---@type vim.lsp.Client?
local ready
local starting = false
local last_crash, crashes = 0, 0

--- Who waits for the server, and for what: "start" or a command's name.
---@type table<fun(failure: any, result: any, retry: table?), string>
local waiting = {}

local function wait_for(what, begin)
  local failure, result, retry = task.await(function(resume)
    local function finish(...)
      waiting[finish] = nil
      resume(...)
    end
    waiting[finish] = what
    begin(finish)
  end)
  if failure then
    error(failure, 0)
  end
  return result, retry
end

--- In order of arrival, because the first command decides which session opens.
---@type fun()[]
local on_ready = {}

local function on_init(client)
  local queue = on_ready
  ready, starting, on_ready = client, false, {}
  mirror.start(client)
  for _, finish in ipairs(queue) do
    finish()
  end
end

local function recent_crashes()
  return os.time() - last_crash < CRASH_LOOP_SECONDS and crashes or 0
end

local function restart()
  crashes, last_crash = recent_crashes() + 1, os.time()
  for _, folder in pairs(require("pi-lsp.folder").all) do
    folder.refresh()
  end
  M.connect()
end

local function on_exit(code, signal)
  local crashed = ready and (code ~= 0 or signal ~= 0)
  ready, starting, on_ready = nil, false, {}
  mirror.stop()
  if vim.v.exiting ~= vim.NIL then
    return
  end
  for _, finish in ipairs(vim.tbl_keys(waiting)) do
    finish("The server stopped. Its log is " .. vim.lsp.log.get_filename())
  end
  if crashed then
    task.run(restart)
  end
end

--- The running server, which is started if need be.
---@async
---@return vim.lsp.Client
function M.connect()
  if recent_crashes() > MOST_QUICK_RESTARTS then
    error("The server keeps crashing. Its log is " .. vim.lsp.log.get_filename(), 0)
  elseif not ready and not starting then
    local cmd = require("pi-lsp.server.locate")()
    starting = nil ~= vim.lsp.start({
      name = "pi-lsp",
      cmd = cmd,
      -- So that a command such as `python -m pi_lsp` cannot load code from the workspace.
      cmd_cwd = vim.uv.os_homedir(),
      root_dir = vim.fn.getcwd(),
      init_options = { handlesAsk = true, handlesSave = true, handlesLoad = true },
      -- So that an edit names the version of the text that it was made for.
      capabilities = { workspace = { workspaceEdit = { documentChanges = true } } },
      handlers = require("pi-lsp.server.handlers"),
      on_init = on_init,
      on_exit = vim.schedule_wrap(on_exit),
    }, {
      attach = false,
      silent = true,
      reuse_client = function()
        return false
      end,
    })
    if not starting then
      error(("Cannot run %s. Check vim.g.pi_lsp.cmd."):format(cmd[1]), 0)
    end
  end
  if not ready then
    wait_for("start", function(finish)
      table.insert(on_ready, finish)
    end)
  end
  return assert(ready)
end

--- JSON's null arrives as `vim.NIL`, which is true.
local function without_nulls(value)
  if type(value) == "table" then
    return vim.tbl_map(without_nulls, value)
  elseif value ~= vim.NIL then
    return value
  end
end

--- The metatable of the one error that callers tell apart, since a set-up can follow it.
M.NoModel = {
  __tostring = function(failure)
    return failure.message
  end,
}

--- Returns the result. Raises the server's error message, unless the error offers a `retry`.
---@async
---@param client vim.lsp.Client
---@param name string
---@param argument table
---@return any result, { title: string, argument: table, cause: string }? retry
function M.execute(client, name, argument)
  mirror.flush()
  return wait_for(name, function(finish)
    -- If this cannot be sent, the server has gone, and `on_exit` ends the wait.
    client:request(
      "workspace/executeCommand",
      { command = "pi-lsp." .. name, arguments = { argument } },
      function(failure, result)
        local data = failure and type(failure.data) == "table" and failure.data or {}
        if data.retry then
          finish(nil, nil, vim.tbl_extend("error", data.retry, { cause = failure.message }))
        elseif data.code == "noModel" then
          finish(setmetatable({ message = failure.message }, M.NoModel))
        else
          finish(failure and failure.message, without_nulls(result))
        end
      end
    )
  end)
end

--- Whether every command has its answer. A prompt does not count, since it may be waiting for the user.
---@return boolean
function M.is_idle()
  return vim.iter(vim.tbl_values(waiting)):all(function(what)
    return what == "prompt"
  end)
end

return M
