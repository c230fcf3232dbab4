// The language client: how the server is started, and what it may ask of the editor.

import { homedir } from "node:os";
import spawn from "cross-spawn";
import * as vscode from "vscode";
import {
  LanguageClient,
  MessageType,
  RevealOutputChannelOn,
  ShowMessageNotification,
} from "vscode-languageclient/node";
import { tell } from "./notices";

export function createClient(program: string, outputChannel: vscode.LogOutputChannel): LanguageClient {
  // Not in the workspace, where a version manager's shim would obey the repository's files.
  const start = () => Promise.resolve(spawn(program, ["--stdio"], { cwd: homedir(), windowsHide: true }));
  const client = new QuietClient("piLsp", "pi-lsp", start, {
    // Every file is synchronised, so that the agent reads unsaved text. Only settings files get help.
    documentSelector: [{ scheme: "file" }],
    middleware: {
      provideCompletionItem: (document, position, context, token, next) =>
        isSettings(document) ? next(document, position, context, token) : undefined,
      provideHover: (document, position, token, next) =>
        isSettings(document) ? next(document, position, token) : undefined,
      provideCodeActions: () => undefined,
    },
    initializationOptions: {
      restricted: !vscode.workspace.isTrusted,
      handlesAsk: true,
      handlesSave: true,
      handlesLoad: true,
    },
    initializationFailedHandler: () => false,
    outputChannel,
    revealOutputChannelOn: RevealOutputChannelOn.Never,
  });
  // The library's own handler would turn the message's text into links.
  client.onNotification(ShowMessageNotification.type, ({ type, message }) =>
    tell(type === MessageType.Error ? "error" : type === MessageType.Warning ? "warning" : "info", message),
  );
  client.onRequest("pi-lsp/save", async ({ uri }: { uri: string }) => {
    const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
    return !document.isDirty || document.save();
  });
  // After a reload, a tab has no document until it is clicked.
  client.onRequest("pi-lsp/load", async ({ uri }: { uri: string }) => {
    const file = vscode.Uri.parse(uri);
    const inputs = vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.map(({ input }) => input));
    const hasTab = inputs.some((input) => input instanceof vscode.TabInputText && input.uri.fsPath === file.fsPath);
    if (hasTab) await vscode.workspace.openTextDocument(file);
    return hasTab;
  });
  return client;
}

/** The library pops up each failure of the connection in its own terms. Here they only go to the log. */
class QuietClient extends LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

function isSettings(document: vscode.TextDocument): boolean {
  return /\/(settings|models)\.json$/.test(document.uri.path);
}
