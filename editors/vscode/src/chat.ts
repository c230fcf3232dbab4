// What reaches the chat view from the server: the streamed run, and questions that wait for the user.

import type * as vscode from "vscode";
import type { Approval } from "./messages";
import type { FolderEvent } from "./calls";
import { followPlace } from "./place";
import type { Question, Selection } from "./protocol";
import type { Server } from "./server";
import type { SidebarView } from "./sidebar";

export class Chat {
  private readonly pending = new Map<Approval, (choice: string | null) => void>();
  private asked = 0;

  constructor(
    private readonly view: SidebarView,
    server: Server,
    private readonly context: vscode.ExtensionContext,
  ) {
    const place = followPlace(context, server, showPlace);
    function showPlace() {
      view.post({ type: "place", shown: place() });
    }
    server.onClient((client) => {
      client.onNotification("pi-lsp/event", (event: FolderEvent) => {
        if (event.folder === server.state.status?.folder) view.post({ type: "event", event });
      });
      client.onRequest("pi-lsp/ask", (question: Question, token: vscode.CancellationToken) =>
        this.ask(question, token),
      );
      client.onDidChangeState(() => {
        for (const settle of this.pending.values()) settle(null);
      });
    });
    view.onMessage((message) => {
      if (message.type === "ready") {
        this.showApprovals();
        showPlace();
      }
      if (message.type !== "answer") return;
      for (const [{ id }, settle] of this.pending) if (id === message.id) settle(message.choice);
    });
  }

  /** Open beside the tree, the first time in a workspace. After that, the layout is the user's. */
  async introduce(): Promise<void> {
    if (this.context.workspaceState.get("chatIntroduced")) return;
    await this.context.workspaceState.update("chatIntroduced", true);
    await this.view.reveal({ preserveFocus: true });
  }

  /** Say by the input why a prompt was not sent. A notification would cover it. */
  refuse(text: string): void {
    void this.view.reveal({ preserveFocus: true }, { type: "refused", text });
  }

  /** Focus the input, and add to it. */
  async compose(content: { text?: string; selection?: Selection } = {}): Promise<void> {
    await this.view.reveal({ preserveFocus: false }, { type: "compose", ...content });
  }

  /** Add to the input, and leave the focus where it is, so that typing elsewhere cannot send it. */
  putBack(content: { text: string; selection?: Selection }): void {
    void this.view.reveal({ preserveFocus: true }, { type: "putBack", ...content });
  }

  private ask(question: Question, withdrawn: vscode.CancellationToken): Promise<string | null> {
    const approval = { ...question, id: ++this.asked };
    return new Promise((resolve) => {
      const settle = (choice: string | null) => {
        this.pending.delete(approval);
        this.showApprovals();
        resolve(choice);
      };
      this.pending.set(approval, settle);
      withdrawn.onCancellationRequested(() => settle(null));
      this.showApprovals();
      // The focus stays where it is, so that no keystroke meant for a file can answer.
      void this.view.reveal({ preserveFocus: true });
    });
  }

  private showApprovals(): void {
    this.view.post({ type: "approvals", approvals: [...this.pending.keys()] });
  }
}
