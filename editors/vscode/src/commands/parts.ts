import type { Chat } from "../chat";
import type { Draft } from "../draft";
import type { Pages } from "../pages";
import type { Server } from "../server";

/** What commands work with. */
export interface Parts {
  server: Server;
  chat: Chat;
  pages: Pages;
  draft: Draft;
}

export type Handlers = Record<`piLsp.${string}`, (argument: never) => unknown>;
