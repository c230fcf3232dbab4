// What the extension and its webviews say to each other.

import type {
  Entries,
  Found,
  Link,
  Place,
  PreviewCompaction,
  Question,
  RunEvent,
  Say,
  Selection,
  Status,
} from "./protocol";

/** The server commands that a webview may call itself. None changes anything. */
export const READS = [
  "pi-lsp.tree",
  "pi-lsp.transcript",
  "pi-lsp.complete",
  "pi-lsp.earlierPrompts",
  "pi-lsp.rejoin",
  "pi-lsp.request",
  "pi-lsp.selection",
] as const;
export type Read = (typeof READS)[number];

export interface Action {
  title: string;
  command: `piLsp.${string}`;
  target?: Target | Previewed;
}

/** What a preview was of, so that its draft covers the same. */
export interface Previewed {
  scope: PreviewCompaction;
}

/** The entry that a command acts on, when it comes from a row or a page. */
export interface Target {
  entryId: string;
  entryLabel?: string | null;
  /** All that it stands for, if that is more than the entry: a whole turn, or several selected rows. */
  covers?: Entries;
  /** The words that it was found by. */
  query?: string;
  /** VS Code adds this when the command comes from a menu. */
  webview?: string;
}

export interface Page {
  title: string;
  markdown: string;
  actions?: Action[];
  match?: Found | null;
}

/** `name` is the path as the editor shows it. */
export interface ShownPlace {
  place: Place;
  name: string;
}

export type Approval = Question & { id: number };

export type ToWebview =
  | { type: "state"; status?: Status; trouble?: string }
  | { type: "result"; id: number; result?: unknown; error?: string }
  | { type: "page"; page: Page; keepPlace?: boolean }
  | { type: "range"; step: "start" | "end" }
  | { type: "event"; event: RunEvent }
  | { type: "approvals"; approvals: Approval[] }
  | { type: "place"; shown?: ShownPlace }
  | { type: "refused"; text: string }
  | { type: "compose"; text?: string; selection?: Selection }
  | { type: "putBack"; text: string; selection?: Selection };

export type FromWebview =
  | { type: "ready" }
  | { type: "read"; id: number; command: Read; argument: object }
  | { type: "command"; command: Action["command"]; argument?: Action["target"] | Say | Link }
  | { type: "answer"; id: number; choice: string };
