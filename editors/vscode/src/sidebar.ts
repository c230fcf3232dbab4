// A view in the sidebar, kept up to date with the session's state while it is visible.

import * as vscode from "vscode";
import { Frame } from "./frame";
import type { FromWebview, ToWebview } from "./messages";
import type { Server } from "./server";

const TITLES = { tree: "Session", chat: "Pi Chat" };

export class SidebarView implements vscode.WebviewViewProvider {
  private readonly received = new vscode.EventEmitter<FromWebview>();
  readonly onMessage = this.received.event;
  private shown?: { view: vscode.WebviewView; frame: Frame };
  private readonly waiting: ToWebview[] = [];

  constructor(
    private readonly name: "tree" | "chat",
    private readonly context: vscode.ExtensionContext,
    private readonly server: Server,
  ) {
    const options = { webviewOptions: { retainContextWhenHidden: true } };
    context.subscriptions.push(vscode.window.registerWebviewViewProvider(`piLsp.${name}`, this, options));
    server.onChange(() => this.update());
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    this.shown = { view, frame: new Frame(view.webview, this.name, this.context.extensionUri, this.server) };
    view.webview.onDidReceiveMessage((message: FromWebview) => {
      // A view that is dragged elsewhere loads again.
      if (message.type === "ready") this.update();
      this.received.fire(message);
    });
    view.onDidChangeVisibility(() => this.update());
    view.onDidDispose(() => (this.shown = undefined));
    for (const message of this.waiting.splice(0)) this.post(message);
  }

  /** Dropped if the view has never been opened. */
  post(message: ToWebview): void {
    this.shown?.frame.post(message);
  }

  async reveal(options: { preserveFocus: boolean }, ...messages: ToWebview[]): Promise<void> {
    await vscode.commands.executeCommand(`piLsp.${this.name}.focus`, options);
    if (!this.shown) this.waiting.push(...messages);
    for (const message of messages) this.post(message);
  }

  private update(): void {
    if (!this.shown?.view.visible) return;
    const several = (vscode.workspace.workspaceFolders?.length ?? 0) > 1;
    const names = [several && this.server.folder?.name, this.name === "tree" && this.server.state.status?.name];
    // A view that has a side bar to itself shows its title, and no description.
    this.shown.view.title = names.filter(Boolean).join(" · ") || TITLES[this.name];
    this.post({ type: "state", ...this.server.state });
  }
}
