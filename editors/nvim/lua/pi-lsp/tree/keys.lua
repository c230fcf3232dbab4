local pick = require("pi-lsp.ui.pick")

--- Map the sidebar's keys.
---@param tree pi_lsp.Tree
return function(tree)
  local function subcommand(name)
    return function()
      vim.cmd.PiLsp(name)
    end
  end
  local function select()
    local row = tree.list:row()
    if row and row.kind ~= "fork" then
      require("pi-lsp.actions.entries").show(tree.folder, row.id, tree.query)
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
  local function search_for(query)
    if query then
      tree:narrow(tree.filter, vim.trim(query))
    end
  end
  local function search()
    search_for(pick.text("Search the whole session", tree.query))
  end
  -- Neovim's own `/` would find only the start of each row, on the page that is loaded.
  local function slash()
    local ok, typed = pcall(vim.fn.input, { prompt = "/", cancelreturn = vim.NIL })
    search_for(ok and typed ~= vim.NIL and typed or nil)
  end
  local function toggle()
    tree:toggle()
  end
  local function widen()
    tree:widen()
  end
  local function to_current()
    tree.list:go("current")
  end

  require("pi-lsp.list.keys")(tree.list, {
    { "<CR>", "show the entry", select },
    { "<Tab>", "unfold or fold", toggle },
    { "f", "filter", filter },
    { "/", "search the whole session", slash },
    { "s", "change the search", search },
    { "<BS>", "clear the filter and search", widen },
    { ".", "go to the current row", to_current },
    { "t", "open the Context view", subcommand("context") },
    { "K", "break the context down", subcommand("meter") },
    { "o", "open another session", subcommand("open") },
  }, require("pi-lsp.tree.rows").LEGEND)
end
