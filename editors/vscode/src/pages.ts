// One reused editor tab for entries, previews and reports. VS Code's own Markdown preview would load remote images.

import * as vscode from "vscode";
import { Frame } from "./frame";
import type { Page } from "./messages";
import type { Server } from "./server";

export class Pages {
  private shown?: { panel: vscode.WebviewPanel; frame: Frame };
  private latest?: string;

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
    });
  }

  show(page: Page): void {
    const { panel, frame } = (this.shown ??= this.open());
    panel.title = `Pi: ${page.title}`;
    panel.reveal(undefined, true);
    frame.post({ type: "page", page });
  }

  async showEntry(entryId: string): Promise<void> {
    this.latest = entryId;
    const { markdown } = await this.server.run("pi-lsp.entry", { entryId });
    if (this.latest !== entryId) return;
    const go = { title: "Continue from Here", command: "piLsp.continueFrom", target: { entryId } } as const;
    this.show({ title: "Entry", markdown, actions: [go] });
  }

  close(): void {
    this.shown?.panel.dispose();
  }

  private open() {
    const place = { viewColumn: vscode.ViewColumn.Active, preserveFocus: true };
    const options = { enableFindWidget: true, retainContextWhenHidden: true };
    const panel = vscode.window.createWebviewPanel("piLsp.page", "Pi", place, options);
    panel.onDidDispose(() => (this.shown = undefined));
    return { panel, frame: new Frame(panel.webview, "page", this.extension, this.server) };
  }
}
