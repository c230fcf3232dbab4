--- The keys that the tree and the Context view share.
local buffers = require("pi-lsp.ui.buffers")

local BOTH = { "n", "x" }

--- Map them, after the list's `own`.
---@param list pi_lsp.List
---@param own pi_lsp.Key[] The first is also a double click.
---@param legend? string[]
return function(list, own, legend)
  local function action(module, name)
    return function()
      require("pi-lsp." .. module)[name](list.folder, {})
    end
  end
  local function go(target)
    return function()
      list:go(target)
    end
  end
  local function close()
    require("pi-lsp.ui.windows").close(vim.api.nvim_get_current_win())
  end
  local function cancel()
    list.range:clear()
  end
  local drop = action("actions.context", "drop")

  buffers.map(list.buf, {
    { "<2-LeftMouse>", unpack(own[1], 2) },
    { "<Esc>", "cancel the range", cancel },
    { "d", "drop these", drop, mode = { "x" } },
  })
  local shared = {
    { "c", "continue from here", action("actions.entries", "continue_from") },
    { "F", "fork a session from here", action("actions.sessions", "fork") },
    { "r", "label", action("actions.entries", "label") },
    { "p", "pin or unpin", action("actions.entries", "pin") },
    { "dd", "drop this, or the whole turn", drop },
    { "D", "drop only this message", action("actions.context", "drop_message") },
    { "R", "restore", action("actions.context", "restore"), mode = BOTH },
    { "x", "prune this", action("actions.context", "prune_chosen"), mode = BOTH },
    { "X", "prune now", action("actions.context", "prune") },
    { "C", "compact up to here", action("actions.context", "compact_up_to") },
    { "S", "start a range; summarise it", action("actions.context", "summarise"), mode = BOTH },
    { "P", "preview a compaction or range", action("actions.context", "preview"), mode = BOTH },
    { "u", "undo the last of those", action("actions.context", "revert") },
    { "U", "undo this summary", action("actions.context", "undo_summary") },
    { "gg", "go to the first row", go("first"), mode = BOTH },
    { "G", "go to the last row", go("last"), mode = BOTH },
    { "i", "go to the chat", action("chat", "focus") },
    { "q", "close", close },
  }
  buffers.map_with_help(list.buf, vim.list_extend(own, shared), legend)
end
