// The editable buffer that holds a draft summary until it is accepted or discarded.

import * as vscode from "vscode";
import { complain } from "./notices";
import type { Compacted } from "./protocol";
import type { Server } from "./server";

const LENSES = [
  { title: "$(check) Accept and compact", command: "piLsp.acceptDraft" },
  { title: "$(discard) Discard", command: "piLsp.discardDraft" },
];

export class Draft {
  private held?: { document: vscode.TextDocument; folder?: string; lenses: vscode.Disposable };

  constructor(private readonly server: Server) {}

  async open(summary: string, folder?: string): Promise<void> {
    await this.close();
    const document = await vscode.workspace.openTextDocument({ language: "markdown", content: summary });
    const provideCodeLenses = (asked: vscode.TextDocument) =>
      asked === document ? LENSES.map((command) => new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), command)) : [];
    const lenses = vscode.languages.registerCodeLensProvider({ scheme: "untitled" }, { provideCodeLenses });
    this.held = { document, folder, lenses };
    await vscode.commands.executeCommand("setContext", "piLsp.drafts", [document.uri.toString()]);
    await vscode.window.showTextDocument(document, { preview: false });
  }

  async accept(): Promise<Compacted> {
    if (!this.held) throw new Error('There is no draft. Run "Pi: Preview Compaction" first.');
    const { document, folder } = this.held;
    const compacted = await this.server.run("pi-lsp.acceptDraft", { folder, summary: document.getText() });
    await this.close();
    return compacted;
  }

  async discard(): Promise<void> {
    const folder = this.held?.folder;
    await this.close();
    await this.server.run("pi-lsp.discardDraft", { folder });
  }

  discardOnClose(): vscode.Disposable {
    return vscode.workspace.onDidCloseTextDocument((document) => {
      // A change of language also fires this event.
      if (document === this.held?.document && document.isClosed) this.discard().catch(complain);
    });
  }

  private async close(): Promise<void> {
    if (!this.held) return;
    const { document, lenses } = this.held;
    this.held = undefined;
    lenses.dispose();
    await vscode.commands.executeCommand("setContext", "piLsp.drafts", undefined);
    if (document.isClosed) return;
    // An empty untitled buffer closes without the offer to save it.
    const emptying = new vscode.WorkspaceEdit();
    emptying.delete(document.uri, new vscode.Range(0, 0, document.lineCount, 0));
    await vscode.workspace.applyEdit(emptying);
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    await vscode.window.tabGroups.close(
      tabs.filter(
        ({ input }) => input instanceof vscode.TabInputText && input.uri.toString() === document.uri.toString(),
      ),
    );
  }
}
