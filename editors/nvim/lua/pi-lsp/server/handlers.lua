--- What the server may send us.
local Folder = require("pi-lsp.folder")
local edits = require("pi-lsp.server.edits")
local task = require("pi-lsp.task")

local LEVELS = { vim.log.levels.WARN, vim.log.levels.WARN, vim.log.levels.INFO }

---@type table<string, lsp.Handler>
return {
  ["pi-lsp/changed"] = function(_, params)
    local folder = Folder.find(params.folder)
    if folder then
      folder.refresh()
    end
  end,

  ["pi-lsp/event"] = function(_, event)
    local folder = Folder.find(event.folder)
    if folder and folder.views.chat then
      folder.views.chat.transcript:stream(event)
    end
    if event.event == "stored" then
      edits.reload_rewritten()
    end
  end,

  -- Neovim runs a request's handler in a coroutine, and answers with what it returns.
  ["pi-lsp/ask"] = function(_, params)
    local thread = coroutine.running()
    require("pi-lsp.ui.question").ask({
      folder = Folder.find(params.folder),
      title = "The agent needs your approval",
      text = params.question,
      lines = params.diff and require("pi-lsp.chat.items").diff_lines(params.diff),
      choices = params.choices,
      on_answer = function(choice)
        coroutine.resume(thread, choice or vim.NIL)
      end,
    })
    return coroutine.yield()
  end,

  ["pi-lsp/load"] = function(_, params)
    return edits.load(params.uri)
  end,

  ["pi-lsp/save"] = function(_, params)
    return edits.save(params.uri)
  end,

  ["workspace/applyEdit"] = function(_, params)
    return { applied = edits.apply(params.edit.documentChanges[1]) }
  end,

  ["window/showMessage"] = function(_, params)
    task.tell("pi-lsp: " .. params.message, LEVELS[params.type])
  end,
}
