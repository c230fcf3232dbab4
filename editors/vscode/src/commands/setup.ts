import * as vscode from "vscode";
import { answered, inert, mention, tell } from "../notices";
import type { Handlers, Parts } from "./parts";

export function setupCommands({ server, pages }: Parts): Handlers {
  async function pickOne<T extends string>(
    title: string,
    current: unknown,
    options: { value: T; description?: string }[],
  ) {
    const items = options.map((option) => ({
      ...option,
      label: inert(option.value),
      iconPath: new vscode.ThemeIcon(option.value === current ? "check" : "blank"),
    }));
    return (await answered(() => vscode.window.showQuickPick(items, { title }))).value;
  }

  async function chooseModel() {
    const { models } = await server.run("pi-lsp.listModels", {});
    if (!models.length) {
      await vscode.commands.executeCommand("piLsp.setUp");
      return;
    }
    const options = models.map(({ model, description }) => ({ value: model, description }));
    await server.run("pi-lsp.setModel", { model: await pickOne("Model", server.state.status?.model, options) });
  }

  async function chooseThinkingLevel() {
    const options = (await server.run("pi-lsp.listModels", {})).thinkingLevels.map((value) => ({ value }));
    const level = await pickOne("Thinking level", server.state.status?.thinkingLevel, options);
    await server.run("pi-lsp.setThinkingLevel", { level });
  }

  async function trust() {
    if (!vscode.workspace.isTrusted) {
      tell("warning", "No project is trusted in Restricted Mode. Trust the workspace first.", {
        "Manage Workspace Trust": () => vscode.commands.executeCommand("workbench.trust.manage"),
      });
      return;
    }
    const folder = server.folder?.uri.fsPath;
    const detail = "A trusted project can run code from its .pi folder and choose where your conversation is sent.";
    const question = inert(`Trust ${folder ?? "this project"}?`);
    const choice = await answered(() =>
      vscode.window.showWarningMessage(question, { modal: true, detail }, "Trust", "Do Not Trust"),
    );
    mention(await server.run("pi-lsp.trust", { folder, trusted: choice === "Trust" }));
  }

  return {
    "piLsp.chooseModel": chooseModel,
    "piLsp.chooseThinkingLevel": chooseThinkingLevel,
    "piLsp.trust": trust,
    "piLsp.openProjectSettings": async () =>
      await vscode.window.showTextDocument(vscode.Uri.file((await server.run("pi-lsp.projectSettings", {})).path)),
    "piLsp.doctor": async () =>
      pages.show({ title: "Doctor", markdown: (await server.run("pi-lsp.doctor", {})).markdown }),
    "piLsp.restart": () => server.restart(),
    "piLsp.showLog": () => server.log.show(),
  };
}
