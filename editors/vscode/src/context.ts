// The Context view's editor tab, kept up to date with the session's state while it is visible.

import * as vscode from "vscode";
import { Frame } from "./frame";
import type { FromWebview, ToWebview } from "./messages";
import type { Server } from "./server";

export class ContextView {
  static readonly id = "piLsp.context";
  private shown?: { panel: vscode.WebviewPanel; frame: Frame };

  constructor(
    private readonly extension: vscode.Uri,
    private readonly server: Server,
  ) {
    server.onChange(() => this.update());
  }

  get isVisible(): boolean {
    return this.shown?.panel.visible ?? false;
  }

  /** Where a page can go without hiding the view. */
  get beside(): vscode.ViewColumn {
    // Columns count from 1, so the view's own number is the index of the next group.
    const column = this.shown?.panel.viewColumn;
    return (column && vscode.window.tabGroups.all[column]?.viewColumn) ?? vscode.ViewColumn.Beside;
  }

  show(): void {
    const options = { retainContextWhenHidden: true };
    if (this.shown) this.shown.panel.reveal();
    else this.adopt(vscode.window.createWebviewPanel(ContextView.id, "Pi: Context", vscode.ViewColumn.Active, options));
  }

  post(message: ToWebview): void {
    this.shown?.frame.post(message);
  }

  /** The tab comes back after the window is reloaded. */
  register(): vscode.Disposable {
    const deserializeWebviewPanel = (panel: vscode.WebviewPanel) => Promise.resolve(this.adopt(panel));
    return vscode.window.registerWebviewPanelSerializer(ContextView.id, { deserializeWebviewPanel });
  }

  private adopt(panel: vscode.WebviewPanel): void {
    this.shown?.panel.dispose();
    this.shown = { panel, frame: new Frame(panel.webview, "context", this.extension, this.server) };
    panel.webview.onDidReceiveMessage(({ type }: FromWebview) => type === "ready" && this.update());
    panel.onDidChangeViewState(() => this.update());
    panel.onDidDispose(() => (this.shown = undefined));
  }

  private update(): void {
    if (this.isVisible) this.post({ type: "state", ...this.server.state });
  }
}
