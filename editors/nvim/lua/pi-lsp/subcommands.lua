---@class pi_lsp.Invocation
---@field text? string What follows the subcommand's name.
---@field bang? boolean
---@field lines? [integer, integer] The range.
---@field scope? table What a summary is to cover: `keepFromId`, or `fromId` and `toId`.

---@class pi_lsp.Subcommand
---@field [1] string The module, under `pi-lsp`.
---@field [2] string Its function, which takes the folder and a `pi_lsp.Invocation`.
---@field complete? string Its function that lists arguments, given the folder and what is typed.

---@type table<string, pi_lsp.Subcommand>
return {
  ["abort"] = { "actions.prompting", "abort" },
  ["answer"] = { "ui.question", "focus" },
  ["chat"] = { "chat", "focus" },
  ["compact"] = { "actions.compaction", "compact" },
  ["context"] = { "context", "focus", complete = "orders" },
  ["delete"] = { "actions.sessions", "delete" },
  ["doctor"] = { "actions.setup", "doctor" },
  ["draft"] = { "actions.compaction", "open_draft" },
  ["drop"] = { "actions.context", "drop" },
  ["fork"] = { "actions.sessions", "fork" },
  ["goto"] = { "actions.entries", "continue_from" },
  ["label"] = { "actions.entries", "label" },
  ["meter"] = { "ui.meter", "show_breakdown" },
  ["model"] = { "actions.setup", "model", complete = "models" },
  ["new"] = { "actions.sessions", "new" },
  ["open"] = { "actions.sessions", "open", complete = "files" },
  ["pin"] = { "actions.entries", "pin" },
  ["preview"] = { "actions.context", "preview" },
  ["prompt"] = { "actions.prompting", "prompt" },
  ["prune"] = { "actions.context", "prune" },
  ["reattach"] = { "actions.compaction", "reattach" },
  ["recall"] = { "actions.entries", "recall" },
  ["rename"] = { "actions.sessions", "rename" },
  ["restore"] = { "actions.context", "restore" },
  ["revert"] = { "actions.context", "revert" },
  ["settings"] = { "actions.setup", "settings" },
  ["setup"] = { "actions.prompting", "set_up" },
  ["summarise"] = { "actions.context", "summarise" },
  ["thinking"] = { "actions.setup", "thinking", complete = "thinking_levels" },
  ["tree"] = { "tree", "focus", complete = "filters" },
  ["trust"] = { "actions.setup", "trust", complete = "trust_answers" },
  ["undo"] = { "actions.compaction", "undo" },
  ["upto"] = { "actions.context", "compact_up_to" },
}
