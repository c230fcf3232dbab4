--- What the sidebar lists: one page of rows, with the steps of its open turns.
local buffers = require("pi-lsp.ui.buffers")
local rows = require("pi-lsp.tree.rows")

local M = {}

--- A line, and what it stands for: a row, or the way to more of them.
---@class pi_lsp.TreeLine: pi_lsp.Line
---@field row? pi_lsp.Row
---@field turn? string The id of the row that it is folded under.
---@field more? "earlier"|"later"|"steps"

---@class pi_lsp.Listing
---@field lines pi_lsp.TreeLine[]
---@field offset integer
---@field count integer
---@field total integer

local EMPTY = [[

 No conversation here yet.

 :PiLsp chat     start one
 :PiLsp open     open a session
 :PiLsp doctor   check the set-up]]

local function more(which, text, turn)
  return { { text, "PiLspHint" }, more = which, turn = turn }
end

---@param text string
---@return pi_lsp.Listing
function M.message(text)
  return { lines = buffers.lines_of(text), offset = 0, count = 0, total = 0 }
end

---@async
---@param folder pi_lsp.Folder
---@param request { filter: string, query: string, offset?: integer, limit: integer }
---@param open table<string, integer> How many steps to list under each open turn.
---@param width integer
---@return pi_lsp.Listing
function M.fetch(folder, request, open, width)
  local page = folder:call("tree", request)
  if page.total > 0 and #page.rows == 0 then
    page = folder:call("tree", { filter = request.filter, query = request.query, limit = request.limit })
  elseif page.total == 0 then
    local narrowed = request.filter ~= "default" or request.query ~= ""
    return M.message(narrowed and "\n Nothing matches. <BS> shows every turn." or EMPTY)
  end
  local lines = { page.offset > 0 and more("earlier", ("↑ %d earlier"):format(page.offset)) or nil }
  local function add(row, place, turn)
    table.insert(lines, vim.tbl_extend("error", rows.line(row, place), { row = row, turn = turn }))
  end
  for _, row in ipairs(page.rows) do
    local wanted = row.expandable and open[row.id]
    add(row, { width = width, open = wanted })
    if wanted then
      local steps = folder:call("tree", { stepsOf = row.id, limit = wanted })
      for _, step in ipairs(steps.rows) do
        add(step, { width = width, step = true }, row.id)
      end
      if steps.total > wanted then
        table.insert(lines, more("steps", ("      … %d more (<CR>)"):format(steps.total - wanted), row.id))
      end
    end
  end
  local later = page.total - page.offset - #page.rows
  if later > 0 then
    table.insert(lines, more("later", ("↓ %d later"):format(later)))
  elseif page.truncated then
    table.insert(lines, { { "There are more matches. Add a word to the search.", "PiLspHint" } })
  end
  return { lines = lines, offset = page.offset, count = #page.rows, total = page.total }
end

return M
