import type { Chat } from "../chat";
import type { ContextView } from "../context";
import type { Draft } from "../draft";
import type { Pages } from "../pages";
import type { Server } from "../server";
import type { SidebarView } from "../sidebar";

/** What commands work with. */
export interface Parts {
  server: Server;
  chat: Chat;
  pages: Pages;
  draft: Draft;
  tree: SidebarView;
  contextView: ContextView;
}

export type Handlers = Record<`piLsp.${string}`, (argument: never) => unknown>;
