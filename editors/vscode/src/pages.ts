// One reused editor tab for entries, previews and reports. VS Code's own Markdown preview would load remote images.

import * as vscode from "vscode";
import { coalesced, messageOf } from "./common";
import { Frame } from "./frame";
import type { Action, Page } from "./messages";
import type { Server } from "./server";

export class Pages {
  private shown?: { panel: vscode.WebviewPanel; frame: Frame };
  /** The entry that was last asked for, and its page once that is on show. */
  private entry?: { entryId: string; query?: string; page?: Page };
  /** What the model sees of an entry changes with the session. */
  private readonly refresh = coalesced(
    async () => {
      const entry = this.entry;
      if (!entry?.page || !this.shown?.panel.visible) return;
      const page = await this.entryPage(entry.entryId, entry.query);
      if (entry !== this.entry || JSON.stringify(page) === JSON.stringify(entry.page)) return;
      entry.page = page;
      this.shown.frame.post({ type: "page", page, keepPlace: true });
    },
    (error) => this.server.log.warn(messageOf(error)),
  );

  constructor(
    private readonly extension: vscode.Uri,
    private readonly server: Server,
  ) {
    let session: unknown;
    server.onChange(() => {
      const path = server.state.status?.path;
      // A page's buttons must not act on another session.
      if (path && session && path !== session) this.close();
      session = path ?? session;
      this.refresh();
    });
  }

  show(page: Page, column?: vscode.ViewColumn): void {
    const { panel, frame } = (this.shown ??= this.open(column));
    this.entry = undefined;
    panel.title = `Pi: ${page.title}`;
    panel.reveal(column, true);
    frame.post({ type: "page", page });
  }

  /** With a query, the page opens at its best match. */
  async showEntry(entryId: string, query?: string, column?: vscode.ViewColumn): Promise<void> {
    const entry = (this.entry = { entryId, query });
    const page = await this.entryPage(entryId, query);
    if (this.entry !== entry) return;
    this.show(page, column);
    this.entry = { ...entry, page };
  }

  close(): void {
    this.shown?.panel.dispose();
  }

  private async entryPage(entryId: string, query?: string): Promise<Page> {
    const { markdown, can, match } = await this.server.run("pi-lsp.entry", { entryId, query });
    const actions: Action[] = [{ title: "Continue from Here", command: "piLsp.continueFrom" }];
    if (can.includes("restore")) actions.push({ title: "Restore", command: "piLsp.restore" });
    if (can.includes("copy")) actions.push({ title: "Bring Back a Copy", command: "piLsp.restoreCopy" });
    if (can.includes("drop")) actions.push({ title: "Drop", command: "piLsp.drop" });
    return { title: "Entry", markdown, match, actions: actions.map((action) => ({ ...action, target: { entryId } })) };
  }

  private open(viewColumn = vscode.ViewColumn.Active) {
    const place = { viewColumn, preserveFocus: true };
    const options = { enableFindWidget: true, retainContextWhenHidden: true };
    const panel = vscode.window.createWebviewPanel("piLsp.page", "Pi", place, options);
    panel.onDidDispose(() => (this.shown = this.entry = undefined));
    panel.onDidChangeViewState(this.refresh);
    return { panel, frame: new Frame(panel.webview, "page", this.extension, this.server) };
  }
}
