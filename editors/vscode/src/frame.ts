// The extension's end of a webview: its locked-down document, and the requests that any of them may make.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { messageOf } from "./common";
import { type FromWebview, READS, type ToWebview } from "./messages";
import type { Server } from "./server";

export class Frame {
  private readonly ready: Promise<void>;

  constructor(
    private readonly webview: vscode.Webview,
    name: "tree" | "chat" | "page" | "context",
    extension: vscode.Uri,
    private readonly server: Server,
  ) {
    const root = vscode.Uri.joinPath(extension, "dist", "webview");
    const asset = (file: string) => webview.asWebviewUri(vscode.Uri.joinPath(root, file)).toString();
    const nonce = randomUUID();
    const policy = `default-src 'none'; base-uri 'none'; form-action 'none'; script-src 'nonce-${nonce}'`;
    webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [root] };
    webview.html = `<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">
      <meta http-equiv="Content-Security-Policy"
        content="${policy}; style-src ${webview.cspSource}; font-src ${webview.cspSource}">
      <link rel="stylesheet" href="${asset(`${name}.css`)}"></head>
      <body id="${name}"><script nonce="${nonce}" src="${asset(`${name}.js`)}"></script></body></html>`;
    this.ready = new Promise((resolve) => {
      webview.onDidReceiveMessage((message: FromWebview) => {
        if (message.type === "ready") resolve();
        else if (message.type === "read" && READS.includes(message.command)) void this.read(message);
        else if (message.type === "command" && message.command.startsWith("piLsp.")) {
          void vscode.commands.executeCommand(message.command, message.argument);
        }
      });
    });
  }

  /** What is posted before the script has loaded would be lost, so it waits. */
  post(message: ToWebview): void {
    void this.ready.then(() => this.webview.postMessage(message));
  }

  private async read({ id, command, argument }: FromWebview & { type: "read" }): Promise<void> {
    try {
      this.post({ type: "result", id, result: await this.server.run(command, argument) });
    } catch (error) {
      this.post({ type: "result", id, error: messageOf(error) });
    }
  }
}
