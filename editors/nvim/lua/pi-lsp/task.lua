--- Coroutines, so that a conversation with the server and the user reads from top to bottom.
local M = {}

--- Raised to end a task quietly, when the user has backed out of it.
M.DECLINED = {}

---@param text string
---@param level? integer
function M.tell(text, level)
  vim.notify(text, level or vim.log.levels.INFO, { title = "pi-lsp" })
end

---@type table<thread, fun(ok: boolean, result: any)>
local endings = {}

local function step(thread, ...)
  local ok, result = coroutine.resume(thread, ...)
  if coroutine.status(thread) == "dead" then
    local ending = endings[thread]
    endings[thread] = nil
    ending(ok, result)
  end
end

local function spawn(work, ending)
  local thread = coroutine.create(work)
  endings[thread] = ending
  step(thread)
end

--- Start `work`, and show the user any error that it raises.
---@param work async fun()
function M.run(work)
  spawn(work, function(ok, failure)
    if not ok and failure ~= M.DECLINED then
      -- A warning, because an error message would abort whichever script or mapping is running.
      M.tell("pi-lsp: " .. tostring(failure), vim.log.levels.WARN)
    end
  end)
end

--- Pause until `start`'s callback is called, and return its arguments.
---@async
---@param start fun(resume: function)
function M.await(start)
  local thread, early, paused = coroutine.running(), nil, false
  start(function(...)
    if paused then
      paused = false
      step(thread, ...)
    else
      early = vim.F.pack_len(...)
    end
  end)
  if early then
    return vim.F.unpack_len(early)
  end
  paused = true
  return coroutine.yield()
end

--- `pcall` for work that pauses, which plain Lua 5.1 does not allow.
---@async
---@param work async fun(): any
---@return boolean ok, any result
function M.try(work)
  return M.await(function(resume)
    spawn(work, resume)
  end)
end

--- A function that starts `work`. Calls made while it runs add up to one more run.
---@param work async fun()
---@return fun()
function M.coalesced(work)
  local running, again = false, false
  return function()
    again = true
    if running then
      return
    end
    running = true
    M.run(function()
      local ok, failure
      while again do
        again = false
        ok, failure = M.try(work)
      end
      running = false
      if not ok then
        error(failure, 0)
      end
    end)
  end
end

return M
