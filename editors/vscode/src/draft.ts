// A draft summary as an editable document. Its text lives in the server, so it survives a reload or a restart.

import * as vscode from "vscode";
import { messageOf } from "./common";
import { answered, ask } from "./notices";
import type { Compacted } from "./protocol";
import type { Server } from "./server";

const SCHEME = "pi-lsp-draft";
const LENSES = [
  { title: "$(check) Accept and compact", command: "piLsp.acceptDraft" },
  { title: "$(discard) Discard", command: "piLsp.discardDraft" },
];

export class Draft {
  constructor(private readonly server: Server) {}

  register(): vscode.Disposable {
    const provideCodeLenses = () => LENSES.map((command) => new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), command));
    const showCommands = () =>
      vscode.commands.executeCommand("setContext", "piLsp.draft", !!this.server.state.status?.draft);
    return vscode.Disposable.from(
      vscode.workspace.registerFileSystemProvider(SCHEME, this.fileSystem()),
      vscode.languages.registerCodeLensProvider({ scheme: SCHEME }, { provideCodeLenses }),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (document.uri.scheme === SCHEME) void this.keep(document.uri, document.getText());
      }),
      this.server.onChange(showCommands),
    );
  }

  async open(draftId: string, folder = ""): Promise<void> {
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${draftId}/Draft summary.md`, query: folder });
    await vscode.window.showTextDocument(uri, { preview: false });
    await this.close((other) => other.query === folder && other.path !== uri.path);
    void vscode.commands.executeCommand("setContext", "piLsp.draft", true);
  }

  async accept(): Promise<Compacted> {
    const document = this.document();
    const edited = document && { ...placeOf(document.uri), summary: document.getText() };
    const compacted = await this.server.run("pi-lsp.acceptDraft", edited ?? {});
    await this.close((uri) => uri.query === document?.uri.query);
    return compacted;
  }

  async discard(): Promise<void> {
    const uri = this.document()?.uri;
    if (this.document()?.isDirty || this.server.state.status?.draft === "edited") {
      await answered(() => ask("warning", "Discard the draft summary, with your edits?", "Discard"));
    }
    await this.server.run("pi-lsp.discardDraft", uri ? { folder: uri.query } : {});
    await this.close((other) => other.query === uri?.query);
  }

  /** The draft in the active editor, or else the one that is open for the folder on show. */
  private document(): vscode.TextDocument | undefined {
    const active = vscode.window.activeTextEditor?.document;
    if (active?.uri.scheme === SCHEME) return active;
    const open = new Set(draftTabs().map(([, uri]) => uri.toString()));
    return vscode.workspace.textDocuments.find(
      ({ uri }) => open.has(uri.toString()) && uri.query === this.server.folder?.uri.fsPath,
    );
  }

  /** If this fails, the text is still in the editor, and accepting sends it. */
  private async keep(uri: vscode.Uri, summary: string): Promise<void> {
    await this.server
      .run("pi-lsp.editDraft", { ...placeOf(uri), summary })
      .catch((error: unknown) => this.server.log.warn(messageOf(error)));
  }

  private async close(matches: (uri: vscode.Uri) => boolean): Promise<void> {
    for (const [tab, uri] of draftTabs().filter(([, uri]) => matches(uri))) {
      // Saved first, so that closing does not ask.
      if (tab.isDirty) await vscode.workspace.save(uri);
      await vscode.window.tabGroups.close(tab);
    }
  }

  private fileSystem(): vscode.FileSystemProvider {
    const refuse = () => {
      throw vscode.FileSystemError.NoPermissions();
    };
    return {
      readFile: async (uri) => {
        const { draftId, summary } = await this.server.run("pi-lsp.openDraft", { folder: uri.query });
        if (draftId !== placeOf(uri).draftId) throw vscode.FileSystemError.FileNotFound(uri);
        return new TextEncoder().encode(summary);
      },
      writeFile: (uri, content) => this.keep(uri, new TextDecoder().decode(content)),
      stat: () => ({ type: vscode.FileType.File, ctime: 0, mtime: 0, size: 0 }),
      watch: () => new vscode.Disposable(() => undefined),
      onDidChangeFile: new vscode.EventEmitter<vscode.FileChangeEvent[]>().event,
      readDirectory: () => [],
      createDirectory: () => undefined,
      delete: refuse,
      rename: refuse,
    };
  }
}

function placeOf(uri: vscode.Uri) {
  return { folder: uri.query, draftId: uri.path.split("/")[1] };
}

function draftTabs(): [vscode.Tab, vscode.Uri][] {
  return vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .flatMap((tab) =>
      tab.input instanceof vscode.TabInputText && tab.input.uri.scheme === SCHEME ? [[tab, tab.input.uri]] : [],
    );
}
