// Generated from the server's types by `make types`. Do not edit.

export interface Say {
  text: string;
  mode?: "followUp" | "steer";
  selection?: Selection | null;
  place?: Place | null;
  summarizer?: string | null;
  id?: string | null;
}

/** Lines of a file, counted from 1. */
export interface Selection {
  path: string;
  startLine: number;
  endLine: number;
  text: string;
  diagnostics?: string[];
}

/** Where the user is in a file. Lines are counted from 1. */
export interface Place {
  path: string;
  line: number;
  endLine?: number;
}

/** The end of a prompt. If `stored` is false, it neither reached the session nor was carried out. */
export interface Answer {
  message: string;
  stopReason: "aborted" | "error" | "length" | "stop";
  text: string;
  errorMessage: string | null;
  stored: boolean;
  compaction?: Compacted | null;
  show?: "file" | "input" | "menu" | "notice" | "page" | "tree" | null;
  choices?: Choice[] | null;
  markdown?: string | null;
  editorText?: string | null;
  prefix?: string | null;
  file?: string | null;
}

/** A stored compaction, or only `cancelled`. */
export interface Compacted {
  message: string;
  cancelled?: boolean;
  entryId?: string;
  summary?: string;
  firstKeptEntryId?: string;
  tokensBefore?: number | null;
  tokensAfter?: number | null;
  details?: unknown;
  summarizer?: string;
}

/** One line of a menu. To choose it is to send `prompt`. */
export interface Choice {
  label: string;
  description: string;
  prompt: string;
}

export interface TakeUnsent {
  inDoubt?: Typed[];
}

/** A prompt as the user left it in the input. */
export interface Typed {
  id: string;
  text: string;
  selection?: Selection | null;
}

/** Prompts to put back in the input. `text` holds them all, with their selections. */
export interface Unsent {
  prompts: Typed[];
  text: string;
  message: string;
}

/** The base of every command's argument. */
export interface Arguments {
}

export interface Stopped {
  aborted: boolean;
  runningIn?: string | null;
  message: string;
}

export interface TranscriptPage {
  after?: string | null;
  before?: string | null;
  limit?: number;
}

/** A page of the conversation. With `reset`, it replaces what the client shows. */
export interface Transcript {
  items: Item[];
  path: string | null;
  reset: boolean;
  hasEarlier: boolean;
  firstId: string | null;
  lastId: string | null;
  obstacle?: Obstacle | null;
}

/** One entry of the conversation. `text` is Markdown, except the user's. `detail` is what a client folds. */
export interface Item {
  id: string;
  kind: "assistant" | "bash" | "branchSummary" | "compaction" | "custom" | "note" | "tool" | "user";
  title: string;
  text: string;
  detail: string;
  diff: string | null;
  failed: boolean;
  error: string | null;
  outcome?: string;
  links?: Link[];
  attached?: Attached[];
  changes?: Changes | null;
  setAside?: boolean;
}

/** `text` stands for a file. There is no `path` if that is not a file now. */
export interface Link {
  text: string;
  path: string | null;
  line?: number;
}

export interface Attached {
  kind: "cursor" | "file" | "image" | "missing" | "skill";
  link: Link;
  description: string;
}

export interface Changes {
  title: string;
  files: Change[];
}

export interface Change {
  file: Link;
  size: string;
  diff: string;
}

/** Why no prompt can be sent now. If there is a remedy, it is called `button`, and is to send `prompt`. */
export interface Obstacle {
  text: string;
  button?: string | null;
  prompt?: string | null;
}

export interface Compact {
  instructions?: string | null;
  summarizer?: string | null;
  keepFromId?: string | null;
  fromId?: string | null;
  toId?: string | null;
}

export interface PreviewCompaction {
  summarizer?: string | null;
  keepFromId?: string | null;
  fromId?: string | null;
  toId?: string | null;
}

/** What a compaction would do. */
export interface Preview {
  message: string;
  firstKeptEntryId: string | null;
  isSplitTurn: boolean;
  tokensBefore: number;
  keptTokens: number;
  summarizedEntries: number;
  keptEntries: number;
  readFiles: string[];
  modifiedFiles: string[];
  summarizer: string;
  markdown: string;
}

export interface WriteDraft {
  instructions?: string | null;
  summarizer?: string | null;
  replace?: boolean;
  keepFromId?: string | null;
  fromId?: string | null;
  toId?: string | null;
}

/** A summary that is not stored yet, or only `cancelled`. */
export interface Drafted {
  message: string;
  cancelled?: boolean;
  draftId?: string;
  summary?: string;
  summarizer?: string;
}

export interface EditDraft {
  summary: string;
  draftId?: string | null;
}

/** A result with a sentence to show the user. */
export interface WithMessage {
  message: string;
}

export interface Accept {
  summary?: string | null;
  draftId?: string | null;
}

export interface Undo {
  entryId?: string | null;
}

/** The open session, its model and its meter. */
export interface Status {
  message: string;
  folder: string;
  path: string | null;
  name: string | null;
  entries: number;
  leafId: string | null;
  model: string | null;
  modelReachable: boolean;
  thinkingLevel: string;
  contextTokens: number;
  contextWindow: number;
  windowSource: "catalogue" | "error" | "guess" | "models.json" | "server";
  compactAt: number;
  counter: "estimate" | "pi" | "tiktoken";
  meterText: string;
  meterLevel: "near" | "ok" | "over";
  settings: BudgetsInForce;
  skipSummaryPrompt: boolean;
  activity: string | null;
  elsewhere: string | null;
  queued: string[];
  unsent: string[];
  draft: "edited" | "written" | null;
  saved: Saved;
  canUndo: boolean;
  undoId: string | null;
  canReattach: boolean;
  trusted: boolean;
  awaitingTrust: string[];
  problems: string[];
}

export interface BudgetsInForce {
  enabled: boolean;
  reserveTokens: number;
  keepRecentTokens: number;
}

/** `short` suits a status line and `text` a page. Both are empty until something is pruned. */
export interface Saved {
  prunedTokens: number;
  unsentTokens: number;
  dollars: number | null;
  short: string;
  text: string;
}

export interface RecallQuery {
  query?: string | null;
  entryId?: string | null;
  offset?: number;
  limit?: number;
}

export interface Recalled {
  hits: Hit[];
  message: string;
}

/** An entry that recall found, with all or part of its text. `title` says what it is. */
export interface Hit {
  entryId: string;
  role: string;
  title: string;
  time: string;
  text: string;
}

export interface Complete {
  text: string;
}

/** Best first. An item's `insert` takes the place of `replaces`, which is the end of the text. */
export interface Completions {
  items: Completion[];
  replaces: string;
  message: string;
}

export interface Completion {
  kind: "command" | "file" | "folder" | "skill" | "template";
  label: string;
  description: string;
  insert: string;
}

/** Newest first, each once. */
export interface EarlierPrompts {
  prompts: string[];
  message: string;
}

export interface RequestPage {
  order?: "largest" | "sent";
  limit?: number | null;
  offset?: number | null;
  around?: string | null;
  selected?: string | null;
  withDropped?: boolean;
}

/** A page of `items`, out of `total`. `dropped` are those that it no longer holds, unless they are listed too. */
export interface NextRequest {
  message: string;
  items: RequestItem[];
  offset: number;
  total: number;
  selectedAt: number | null;
  dropped: RequestItem[];
  tokens: number;
  largest: number;
  parts: Part[];
  saved: Saved;
  notes: string[];
  undoable: string | null;
}

/** One entry as the model will see it. `role` says what it is, in a word. */
export interface RequestItem {
  entryId: string;
  kind: "assistant" | "bash" | "branchSummary" | "compaction" | "custom" | "note" | "tool" | "user";
  role: string;
  title: string;
  tokens: number;
  state: "context" | "dropped" | "pruned" | "restored" | "summary" | "trimmed";
  pinned: boolean;
  can: ("compact" | "copy" | "drop" | "prune" | "range" | "restore" | "undo")[];
}

/** One kind of content. `colour` is a number from 0 to 7, the same for the same kind. */
export interface Part {
  name: string;
  tokens: number;
  colour: number;
}

/** With `between`, the ids stand for the whole stretch from the earliest of them to the latest. */
export interface Entries {
  entryIds: string[];
  between?: boolean;
}

/** The entries that a selection covers. `from_id` and `to_id` are its ends in order, if it is a stretch. */
export interface Selected {
  message: string;
  entryIds: string[];
  fromId: string | null;
  toId: string | null;
  can: ("compact" | "copy" | "drop" | "prune" | "range" | "restore" | "undo")[];
}

export interface Prune {
  entryIds?: string[] | null;
  between?: boolean;
}

/** `entry_ids` are those that changed, and running the commands in `undo` brings them back. */
export interface Edited {
  message: string;
  entryIds: string[];
  tokensBefore: number;
  tokensAfter: number;
  undo: Reversal[];
  editId: string | null;
}

/** A command that takes part of an edit back, and the `entryIds` to give it. */
export interface Reversal {
  command: "drop" | "prune" | "restore";
  entryIds: string[];
}

export interface UndoEdit {
  editId?: string | null;
}

export interface ModelList {
  models: ModelItem[];
  thinkingLevels: ("high" | "low" | "max" | "medium" | "minimal" | "off" | "xhigh")[];
  message: string;
}

export interface ModelItem {
  model: string;
  description: string;
}

export interface ChooseModel {
  model: string;
}

export interface ChooseThinking {
  level: "high" | "low" | "max" | "medium" | "minimal" | "off" | "xhigh";
}

export interface FileToOpen {
  path: string;
  message: string;
}

export interface Trust {
  trusted: boolean;
}

export interface Trusted {
  trusted: boolean;
  message: string;
}

export interface Diagnosis {
  message: string;
  facts: Fact[];
  problems: string[];
  markdown: string;
}

export interface Fact {
  name: string;
  value: string;
}

export interface SetUp {
  text?: string;
}

/** What fills the context, and what the whole session has used. `text` is `markdown` without its marks. */
export interface MeterReport {
  message: string;
  parts: Part[];
  usage: Usage;
  markdown: string;
  text: string;
}

/** `input` leaves out the cached tokens. */
export interface Usage {
  cacheRead: number;
  cacheWrite: number;
  cost: Cost;
  input: number;
  output: number;
  totalTokens: number;
}

export interface Cost {
  cacheRead: number;
  cacheWrite: number;
  input: number;
  output: number;
  total: number;
}

export interface ContextEntries {
  entryIds: string[];
  tokens: number;
  message: string;
}

export interface SessionList {
  message: string;
  sessions: SessionItem[];
}

export interface SessionItem {
  path: string;
  name: string | null;
  firstMessage: string;
  title: string;
  modified: string;
  bytes: number;
}

export interface Open {
  path?: string | null;
}

export interface Rename {
  name: string;
}

export interface Fork {
  entryId?: string | null;
}

/** The status of a fork, and the user's message that it stops short of. */
export interface Forked {
  message: string;
  folder: string;
  path: string | null;
  name: string | null;
  entries: number;
  leafId: string | null;
  model: string | null;
  modelReachable: boolean;
  thinkingLevel: string;
  contextTokens: number;
  contextWindow: number;
  windowSource: "catalogue" | "error" | "guess" | "models.json" | "server";
  compactAt: number;
  counter: "estimate" | "pi" | "tiktoken";
  meterText: string;
  meterLevel: "near" | "ok" | "over";
  settings: BudgetsInForce;
  skipSummaryPrompt: boolean;
  activity: string | null;
  elsewhere: string | null;
  queued: string[];
  unsent: string[];
  draft: "edited" | "written" | null;
  saved: Saved;
  canUndo: boolean;
  undoId: string | null;
  canReattach: boolean;
  trusted: boolean;
  awaitingTrust: string[];
  problems: string[];
  editorText: string | null;
}

export interface Delete {
  path: string;
}

export interface TreePage {
  filter?: "all" | "default" | "labeled" | "pinned" | "summaries" | "user";
  query?: string;
  offset?: number | null;
  limit?: number;
  stepsOf?: string | null;
  around?: string | null;
  unfolded?: string[] | null;
  selected?: string | null;
}

/** A page of rows. `holder` is the row that is, or folds, the entry that the page was asked to be around. */
export interface Rows {
  rows: Row[];
  offset: number;
  total: number;
  truncated: boolean;
  holder?: string | null;
  revealed?: string[] | null;
  selectedAt?: number | null;
  currentAt?: number | null;
  lastMove?: string | null;
}

/** One line of the tree. A turn's row covers the entries up to `last_id`, and `pruned` counts those of them. */
export interface Row {
  id: string;
  kind: "assistant" | "bash" | "branchSummary" | "compaction" | "custom" | "fork" | "note" | "tool" | "user";
  text: string;
  description: string;
  size: string;
  depth: number;
  guide: string;
  tokens: number;
  expandable: boolean;
  state: "context" | "dropped" | "hidden" | "otherBranch" | "pruned" | "summarized" | "summary";
  active: boolean;
  current: boolean;
  failed: boolean;
  label: string | null;
  pinned: boolean;
  can: ("compact" | "copy" | "drop" | "prune" | "range" | "restore" | "undo")[];
  lastId?: string | null;
  pruned?: number;
  parent?: string | null;
  isStep?: boolean;
  unfolded?: boolean;
}

export interface ShowEntry {
  entryId: string;
  query?: string;
}

export interface EntryPage {
  entryId: string;
  title: string;
  markdown: string;
  can: ("compact" | "copy" | "drop" | "prune" | "range" | "restore" | "undo")[];
  match?: Found | null;
}

/** Where a page best answers a query: a line of its Markdown, counted from 1, and the words there. */
export interface Found {
  line: number;
  text: string;
}

export interface Label {
  entryId: string;
  label?: string | null;
}

export interface Pin {
  entryId: string;
  pinned?: boolean;
}

export interface Navigate {
  targetId: string;
  summarize?: boolean;
  instructions?: string | null;
  summarizer?: string | null;
}

export interface Moved {
  message: string;
  leafId: string | null;
  summaryEntryId: string | null;
  editorText: string | null;
  cancelled: boolean;
}

/** More of the reply. */
export interface TextDelta {
  event: "text";
  text: string;
}

/** More of the model's thinking. */
export interface ThinkingDelta {
  event: "thinking";
  text: string;
}

/** The model has begun a call to the tool that `text` names. */
export interface CallBegun {
  event: "toolCall";
  text: string;
}

/** The request failed and is being repeated, so the partial reply is void. */
export interface Retrying {
  event: "retry";
  text: string;
}

/** The message under way, if there is one, is about to be reported again from its start. */
export interface Rejoined {
  event: "rejoin";
}

/** A tool, or the user's own command, is running. */
export interface ToolStarted {
  event: "toolStart";
  callId: string;
  title: string;
}

/** More of a running tool's output. */
export interface ToolPrinted {
  event: "toolOutput";
  callId: string;
  text: string;
}

/** What was streaming is now an entry. */
export interface Stored {
  event: "stored";
  entryId: string;
}

/** An automatic compaction has begun. */
export interface CompactionStarted {
  event: "compacting";
  reason: "manual" | "overflow" | "threshold";
}

/** It has ended. There is no entry if nothing was summarised. */
export interface CompactionEnded {
  event: "compacted";
  reason: "manual" | "overflow" | "threshold";
  entryId: string | null;
  tokensBefore?: number;
  tokensAfter?: number;
}

/** The `data` of an LSP error. */
export interface ErrorData {
  code: "aborted" | "busy" | "draftEdited" | "noModel" | "nothingToCompact" | "provider" | "session" | "settings" | "summary" | "tool" | "usage";
  retry?: Retry | null;
}

/** Another way to do what failed: the same command, with these fields added to its argument. */
export interface Retry {
  title: string;
  button: string;
  argument: Record<string, unknown>;
}

/** The request `pi-lsp/ask`. */
export interface Question {
  folder: string;
  question: string;
  choices: string[];
  diff?: string | null;
}

export type RunEvent = TextDelta | ThinkingDelta | CallBegun | Retrying | Rejoined | ToolStarted | ToolPrinted | Stored | CompactionStarted | CompactionEnded;

/** Each call's argument and result. */
export interface Commands {
  "pi-lsp.prompt": [Say, Answer];
  "pi-lsp.takeUnsent": [TakeUnsent, Unsent];
  "pi-lsp.abort": [Arguments, Stopped];
  "pi-lsp.transcript": [TranscriptPage, Transcript];
  "pi-lsp.rejoin": [Arguments, null];
  "pi-lsp.compact": [Compact, Compacted];
  "pi-lsp.previewCompaction": [PreviewCompaction, Preview | null];
  "pi-lsp.draftCompaction": [WriteDraft, Drafted];
  "pi-lsp.openDraft": [Arguments, Drafted];
  "pi-lsp.editDraft": [EditDraft, WithMessage];
  "pi-lsp.acceptDraft": [Accept, Compacted];
  "pi-lsp.discardDraft": [Arguments, WithMessage];
  "pi-lsp.undoCompaction": [Undo, Status];
  "pi-lsp.reattachCompaction": [Arguments, Compacted];
  "pi-lsp.recall": [RecallQuery, Recalled];
  "pi-lsp.complete": [Complete, Completions];
  "pi-lsp.earlierPrompts": [Arguments, EarlierPrompts];
  "pi-lsp.request": [RequestPage, NextRequest];
  "pi-lsp.selection": [Entries, Selected];
  "pi-lsp.prune": [Prune, Edited];
  "pi-lsp.drop": [Entries, Edited];
  "pi-lsp.restore": [Entries, Edited];
  "pi-lsp.undoEdit": [UndoEdit, WithMessage];
  "pi-lsp.listModels": [Arguments, ModelList];
  "pi-lsp.setModel": [ChooseModel, Status];
  "pi-lsp.setThinkingLevel": [ChooseThinking, Status];
  "pi-lsp.projectSettings": [Arguments, FileToOpen];
  "pi-lsp.trust": [Trust, Trusted];
  "pi-lsp.doctor": [Arguments, Diagnosis];
  "pi-lsp.setUp": [SetUp, Answer];
  "pi-lsp.status": [Arguments, Status];
  "pi-lsp.meter": [Arguments, MeterReport];
  "pi-lsp.context": [Arguments, ContextEntries];
  "pi-lsp.listSessions": [Arguments, SessionList];
  "pi-lsp.openSession": [Open, Status];
  "pi-lsp.newSession": [Arguments, Status];
  "pi-lsp.renameSession": [Rename, Status];
  "pi-lsp.forkSession": [Fork, Forked];
  "pi-lsp.deleteSession": [Delete, WithMessage];
  "pi-lsp.tree": [TreePage, Rows];
  "pi-lsp.entry": [ShowEntry, EntryPage];
  "pi-lsp.label": [Label, WithMessage];
  "pi-lsp.pin": [Pin, WithMessage];
  "pi-lsp.navigate": [Navigate, Moved];
}
