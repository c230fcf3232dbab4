import * as vscode from "vscode";
import { Chat } from "./chat";
import { compactionCommands } from "./commands/compaction";
import { contextCommands } from "./commands/context";
import { entryCommands } from "./commands/entries";
import { promptCommands } from "./commands/prompts";
import { sessionCommands } from "./commands/sessions";
import { setupCommands } from "./commands/setup";
import { messageOf } from "./common";
import { ContextView } from "./context";
import { Draft } from "./draft";
import { createMeter } from "./meter";
import { complain, tell } from "./notices";
import { Pages } from "./pages";
import { codeOf } from "./request";
import { Server } from "./server";
import { SidebarView } from "./sidebar";

// An empty tree, for the welcome text that package.json gives it.
const welcome: vscode.TreeDataProvider<vscode.TreeItem> = { getChildren: () => [], getTreeItem: (item) => item };
let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = (running = new Server(context.workspaceState));
  const parts = {
    server,
    tree: new SidebarView("tree", context, server),
    contextView: new ContextView(context.extensionUri, server),
    chat: new Chat(new SidebarView("chat", context, server), server, context),
    pages: new Pages(context.extensionUri, server),
    draft: new Draft(server),
  };
  parts.tree.onMessage(({ type }) => type === "ready" && parts.chat.introduce());
  function explain(error: unknown) {
    // The notification lies over the chat's own Stop button.
    if (codeOf(error) !== "busy" || !server.state.status?.activity) return complain(error);
    tell("error", messageOf(error), { "Stop It": () => vscode.commands.executeCommand("piLsp.abort") });
  }
  const groups = [compactionCommands, contextCommands, entryCommands, sessionCommands, promptCommands, setupCommands];
  for (const [id, handler] of groups.flatMap((group) => Object.entries(group(parts)))) {
    // Left to VS Code, an error's text would be shown with its links live.
    const guarded = (argument: never) => Promise.resolve(argument).then(handler).catch(explain);
    context.subscriptions.push(vscode.commands.registerCommand(id, guarded));
  }
  context.subscriptions.push(
    server.log,
    createMeter(server),
    parts.draft.register(),
    parts.contextView.register(),
    vscode.window.registerTreeDataProvider("piLsp.welcome", welcome),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.restart()),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("piLsp.serverPath")) server.restart();
    }),
    vscode.workspace.onDidChangeWorkspaceFolders(() => (server.state.status ? server.refresh() : server.restart())),
  );
  server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
