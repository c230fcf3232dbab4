// The parts of docs/protocol.md that this client uses.

export interface Status {
  folder: string;
  path: string | null;
  name: string | null;
  model: string | null;
  modelReachable: boolean;
  thinkingLevel: string;
  meterText: string;
  meterLevel: "ok" | "near" | "over";
  skipSummaryPrompt: boolean;
  activity: string | null;
  queued: string[];
  canReattach: boolean;
  awaitingTrust: string[];
  problems: string[];
}

export type Kind = "user" | "assistant" | "tool" | "bash" | "custom" | "compaction" | "branchSummary" | "note";

export interface Row {
  id: string;
  kind: Kind;
  text: string;
  description: string;
  guide: string;
  state: "context" | "summarized" | "hidden" | "otherBranch";
  current: boolean;
  expandable: boolean;
  failed: boolean;
  label: string | null;
  pinned: boolean;
}

export interface Rows {
  rows: Row[];
  offset: number;
  total: number;
  truncated: boolean;
  holder?: string;
}

export interface Search {
  filter?: string;
  query?: string;
}

export interface Item {
  id: string;
  kind: Kind;
  title: string;
  text: string;
  detail: string;
  diff: string | null;
  failed: boolean;
  error: string | null;
}

export interface Transcript {
  items: Item[];
  path: string | null;
  reset: boolean;
  hasEarlier: boolean;
  firstId: string | null;
  lastId: string | null;
}

export interface Selection {
  path: string;
  startLine: number;
  endLine: number;
  text: string;
  diagnostics: string[];
}

export interface Prompt {
  text: string;
  mode: "steer" | "followUp";
  selection?: Selection;
}

export interface Question {
  folder: string;
  question: string;
  choices: string[];
}

export type RunEvent = { folder: string } & (
  | { event: "text" | "thinking" | "toolCall" | "retry" | "toolOutput"; text: string }
  | { event: "toolStart"; title: string }
  | { event: "stored" | "compacting" | "compacted" }
);

export interface Compacted {
  message: string;
  entryId?: string;
}

interface Said {
  message: string;
}

interface Report extends Said {
  markdown: string;
}

interface Summarizing {
  instructions?: string;
  summarizer?: string;
}

/** Each command's argument and result. */
interface Commands {
  "pi-lsp.status": [object, Status];
  "pi-lsp.meter": [object, Report];
  "pi-lsp.listSessions": [object, Said & { sessions: { path: string; title: string; modified: string }[] }];
  "pi-lsp.openSession": [{ path: string }, Said];
  "pi-lsp.newSession": [object, Said];
  "pi-lsp.renameSession": [{ name: string }, Said];
  "pi-lsp.forkSession": [{ entryId?: string }, Said & { editorText: string | null }];
  "pi-lsp.deleteSession": [{ path: string }, Said];
  "pi-lsp.compact": [Summarizing, Compacted];
  "pi-lsp.previewCompaction": [object, Report | null];
  "pi-lsp.draftCompaction": [Summarizing, Said & { summary?: string }];
  "pi-lsp.acceptDraft": [{ summary: string }, Compacted];
  "pi-lsp.discardDraft": [object, Said];
  "pi-lsp.undoCompaction": [object, Said];
  "pi-lsp.reattachCompaction": [object, Compacted];
  "pi-lsp.recall": [{ query: string; limit: number }, Said & { hits: { entryId: string; text: string }[] }];
  "pi-lsp.tree": [Search & { offset?: number; limit?: number; stepsOf?: string; around?: string }, Rows];
  "pi-lsp.entry": [{ entryId: string }, { markdown: string }];
  "pi-lsp.navigate": [Summarizing & { targetId: string; summarize: boolean }, Said & { editorText: string | null }];
  "pi-lsp.label": [{ entryId: string; label: string }, Said];
  "pi-lsp.pin": [{ entryId: string; pinned: boolean }, Said];
  "pi-lsp.prompt": [Prompt, { stored: boolean; errorMessage: string | null; compaction?: Compacted }];
  "pi-lsp.abort": [object, Said];
  "pi-lsp.transcript": [{ after?: string; before?: string }, Transcript];
  "pi-lsp.listModels": [object, Said & { models: { model: string; description: string }[]; thinkingLevels: string[] }];
  "pi-lsp.setModel": [{ model: string }, Said];
  "pi-lsp.setThinkingLevel": [{ level: string }, Said];
  "pi-lsp.projectSettings": [object, { path: string }];
  "pi-lsp.trust": [{ trusted: boolean }, Said];
  "pi-lsp.doctor": [object, Report];
}

export type Command = keyof Commands;
export type Argument<C extends Command> = Commands[C][0] & { folder?: string };
export type Result<C extends Command> = Commands[C][1];
