import * as vscode from "vscode";
import type { Target } from "../messages";
import { answered, inert, mention } from "../notices";
import type { Handlers, Parts } from "./parts";

export function sessionCommands({ server, chat }: Parts): Handlers {
  async function pickSession(title: string) {
    const { sessions, message } = await server.run("pi-lsp.listSessions", {});
    const items = sessions.map(({ path, title, modified }) => ({
      path,
      label: inert(title),
      description: new Date(modified).toLocaleString(vscode.env.language, { dateStyle: "medium", timeStyle: "short" }),
      iconPath: new vscode.ThemeIcon(path === server.state.status?.path ? "check" : "blank"),
    }));
    return answered(() =>
      vscode.window.showQuickPick(items, { title, placeHolder: message, matchOnDescription: true }),
    );
  }

  async function fork(target?: Target) {
    const result = await server.run("pi-lsp.forkSession", { entryId: target?.entryId });
    mention(result);
    if (result.editorText) await chat.compose({ text: result.editorText });
  }

  return {
    "piLsp.newSession": async () => {
      await server.run("pi-lsp.newSession", {});
      await chat.compose();
    },
    "piLsp.openSession": async () =>
      await server.run("pi-lsp.openSession", { path: (await pickSession("Open a session")).path }),
    "piLsp.openSessionFile": async () => {
      const [file] = await answered(() => vscode.window.showOpenDialog({ filters: { "Pi sessions": ["jsonl"] } }));
      if (file) await server.run("pi-lsp.openSession", { path: file.fsPath });
    },
    "piLsp.renameSession": async () => {
      const options = { title: "Name of the session", value: server.state.status?.name ?? "" };
      await server.run("pi-lsp.renameSession", { name: await answered(() => vscode.window.showInputBox(options)) });
    },
    "piLsp.forkSession": () => fork(),
    "piLsp.forkFrom": fork,
    "piLsp.deleteSession": async () => {
      const { path, label } = await pickSession("Delete a session");
      await answered(() => vscode.window.showWarningMessage(`Delete "${label}"?`, { modal: true }, "Move to Trash"));
      mention(await server.run("pi-lsp.deleteSession", { path }));
    },
    "piLsp.chooseFolder": async () => {
      const options = { placeHolder: "Show the sessions of which folder?" };
      await server.choose(await answered(() => vscode.window.showWorkspaceFolderPick(options)));
    },
  };
}
