import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { messageOf } from "../common";
import { answered, inert, mention, tell } from "../notices";
import { linesOf, openLink } from "../place";
import type { Answer, Say, Selection } from "../protocol";
import { codeOf } from "../request";
import { Unsent } from "../unsent";
import type { Handlers, Parts } from "./parts";
import { announce } from "./summaries";

export function promptCommands(parts: Parts): Handlers {
  const { server, chat, pages } = parts;

  const unsent = new Unsent(server, chat);

  async function send(prompt: Say): Promise<void> {
    const typed = { id: randomUUID(), text: prompt.text, selection: prompt.selection };
    let answer: Answer;
    try {
      answer = await unsent.watch(typed, () => server.run("pi-lsp.prompt", { ...prompt, ...typed }));
    } catch (error) {
      if (error instanceof vscode.CancellationError) return;
      if (codeOf(error) === "noModel") await setUp();
      else chat.refuse(messageOf(error));
      return;
    }
    await show(answer);
  }

  async function setUp(): Promise<void> {
    await show(await server.run("pi-lsp.setUp", {}));
  }

  /** A step of a menu. It was not typed, so it does not go back in the input if it fails. */
  async function follow(text: string): Promise<void> {
    try {
      const answer = await server.run("pi-lsp.prompt", { text });
      await show(answer);
      // The last step is done, and a prompt may be waiting in the input.
      if (answer.show === "notice") await chat.compose();
    } catch (error) {
      if (!(error instanceof vscode.CancellationError)) chat.refuse(messageOf(error));
    }
  }

  /** What a slash command asks for. */
  async function show({ show, message: title, ...answer }: Answer) {
    if (answer.compaction) announce(parts, answer.compaction);
    if (show === "notice") mention({ message: title });
    if (show === "page") pages.show({ title, markdown: answer.markdown ?? "" });
    if (show === "tree") await vscode.commands.executeCommand("piLsp.tree.focus");
    if (show === "menu") {
      const items = (answer.choices ?? []).map((one) => ({
        ...one,
        label: inert(one.label),
        description: inert(one.description),
      }));
      const chosen = await answered(() => vscode.window.showQuickPick(items, { title, matchOnDescription: true }));
      await follow(chosen.prompt);
    }
    if (show === "input") {
      const typed = await answered(() => vscode.window.showInputBox({ title, ignoreFocusOut: true }));
      await follow(`${answer.prefix ?? ""}${typed}`);
    }
    if (show === "file" && answer.file) {
      const { document } = await vscode.window.showTextDocument(vscode.Uri.file(answer.file), { preview: false });
      // Pi allows comments in models.json, wherever its folder is.
      await vscode.languages.setTextDocumentLanguage(document, "jsonc");
      mention({ message: title });
    }
    if (answer.editorText) await chat.compose({ text: answer.editorText });
  }

  async function abort() {
    const { message, runningIn: folder } = await server.run("pi-lsp.abort", {});
    if (folder) tell("info", message, { "Stop It": async () => mention(await server.run("pi-lsp.abort", { folder })) });
    else mention({ message });
  }

  async function promptWithSelection() {
    const editor = vscode.window.activeTextEditor;
    if (!editor) throw new Error("Select some text in a file first.");
    const folder = vscode.workspace.getWorkspaceFolder(editor.document.uri);
    if (folder) await server.choose(folder);
    await chat.compose({ selection: selectionOf(editor) });
  }

  return {
    "piLsp.prompt": () => chat.compose(),
    "piLsp.promptWithSelection": promptWithSelection,
    "piLsp.send": send,
    "piLsp.follow": ({ text }: Say) => follow(text),
    "piLsp.setUp": setUp,
    "piLsp.openLink": openLink,
    "piLsp.abort": abort,
  };
}

/** With nothing selected, the cursor's line. */
function selectionOf({ document, selection }: vscode.TextEditor): Selection {
  const range = selection.isEmpty ? document.lineAt(selection.start).range : selection;
  const [startLine, endLine] = linesOf(range);
  return {
    path: vscode.workspace.asRelativePath(document.uri, false),
    startLine,
    endLine,
    text: document.getText(range),
    diagnostics: vscode.languages
      .getDiagnostics(document.uri)
      .filter((found) => found.range.intersection(range))
      .map(
        (found) => `${vscode.DiagnosticSeverity[found.severity]}, line ${found.range.start.line + 1}: ${found.message}`,
      ),
  };
}
