/** The lines between the extension and its child. `pi_lsp/pi_host/wire.py` is the other end. */
import type { ImageContent, TextContent } from "@earendil-works/pi-ai";
import type { CompactionResult, ExtensionAPI, SessionBoundaryDraft } from "@earendil-works/pi-coding-agent";
import type { ModelRequest } from "./serve_models.ts";

export type Level = "info" | "warning" | "error";

/** The child's answer to a call. Each call gives only some of the fields. */
export interface Answer {
  /** For Pi to append. */
  entries?: SessionBoundaryDraft[];
  /** The size of the context above which the child wants to be asked at the end of a turn. */
  askAbove?: number;
  compaction?: Omit<CompactionResult, "firstKeptEntryId"> & { firstKeptEntryId: string | null };
  summary?: Pick<CompactionResult, "summary" | "details" | "usage">;
  cancel?: boolean;
  content?: (TextContent | ImageContent)[];
  /** The entries that the file has gained, and who else is at work on it. */
  newIds?: string[];
  elsewhere?: string | null;
  message?: string;
  status?: string;
  usage?: Parameters<ExtensionAPI["appendUsage"]>[0][];
  error?: string;
  code?: string;
}

/** Any line from the child. One with an id is an answer. */
export interface Line extends Answer {
  id?: number;
  version?: number;
  model?: ModelRequest;
  notice?: string;
  level?: Level;
  progress?: string;
}
