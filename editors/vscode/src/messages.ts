// What the extension and its webviews say to each other.

import type { Link, Place, Question, RunEvent, Say, Selection, Status } from "./protocol";

/** The server commands that a webview may call itself. None changes anything. */
export const READS = [
  "pi-lsp.tree",
  "pi-lsp.transcript",
  "pi-lsp.complete",
  "pi-lsp.earlierPrompts",
  "pi-lsp.rejoin",
] as const;
export type Read = (typeof READS)[number];

export interface Action {
  title: string;
  command: `piLsp.${string}`;
  target?: Target;
}

/** The entry that a command acts on, when it comes from a row or a page. */
export interface Target {
  entryId: string;
  entryLabel?: string | null;
}

export interface Page {
  title: string;
  markdown: string;
  actions?: Action[];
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
  | { type: "page"; page: Page }
  | { type: "event"; event: RunEvent }
  | { type: "approvals"; approvals: Approval[] }
  | { type: "place"; shown?: ShownPlace }
  | { type: "refused"; text: string }
  | { type: "compose"; text?: string; selection?: Selection }
  | { type: "putBack"; text: string; selection?: Selection };

export type FromWebview =
  | { type: "ready" }
  | { type: "read"; id: number; command: Read; argument: object }
  | { type: "command"; command: Action["command"]; argument?: Target | Say | Link }
  | { type: "answer"; id: number; choice: string };
