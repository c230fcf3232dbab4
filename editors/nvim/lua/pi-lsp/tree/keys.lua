local buffers = require("pi-lsp.ui.buffers")
local pick = require("pi-lsp.ui.pick")

--- Map the sidebar's keys.
---@param tree pi_lsp.Tree
return function(tree)
  local function subcommand(name)
    return function()
      vim.cmd.PiLsp(name)
    end
  end
  local function method(name, ...)
    local arguments = { ... }
    return function()
      tree[name](tree, unpack(arguments))
    end
  end
  local function select()
    local row = tree:line().row
    if row then
      require("pi-lsp.actions.entries").show(tree.folder, row.id)
    else
      tree:toggle()
    end
  end
  local function filter()
    local chosen = pick.one("Show", require("pi-lsp.tree").filters())
    if chosen then
      tree:narrow(chosen, tree.query)
    end
  end
  local function search()
    local query = pick.text("Search the whole session", tree.query)
    if query then
      tree:narrow(tree.filter, vim.trim(query))
    end
  end
  local function close()
    require("pi-lsp.ui.windows").close(vim.api.nvim_get_current_win())
  end

  buffers.map(tree.buf, { { "<2-LeftMouse>", "show the entry", select } })
  buffers.map_with_help(tree.buf, {
    { "<CR>", "show the entry", select },
    { "<Tab>", "unfold or fold the tool calls", method("toggle") },
    { "c", "continue from here", subcommand("goto") },
    { "F", "fork a session from here", subcommand("fork") },
    { "r", "label", subcommand("label") },
    { "p", "pin or unpin", subcommand("pin") },
    { "f", "filter", filter },
    { "s", "search the whole session", search },
    { "<BS>", "clear the filter and search", method("narrow", "default", "") },
    { ".", "go to the current row", method("go", "current") },
    { "gg", "go to the first row", method("go", "first") },
    { "G", "go to the last row", method("go", "last") },
    { "P", "preview a compaction", subcommand("preview") },
    { "K", "break the context down", subcommand("meter") },
    { "o", "open another session", subcommand("open") },
    { "i", "go to the chat", subcommand("chat") },
    { "q", "close", close },
  }, require("pi-lsp.tree.rows").LEGEND)
end
