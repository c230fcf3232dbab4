import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { answered, inert, mention } from "../notices";
import type { Answer, Say, Selection } from "../protocol";
import { Unsent } from "../unsent";
import type { Handlers, Parts } from "./parts";
import { announce } from "./summaries";

export function promptCommands(parts: Parts): Handlers {
  const { server, chat, pages } = parts;

  const unsent = new Unsent(server, chat);

  async function send(prompt: Say): Promise<void> {
    const typed = { id: randomUUID(), text: prompt.text, selection: prompt.selection };
    const result = await unsent.watch(typed, () => server.run("pi-lsp.prompt", { ...prompt, ...typed }));
    if (result.compaction) announce(parts, result.compaction);
    await show(result);
    if (result.editorText) await chat.compose({ text: result.editorText });
  }

  /** What a slash command asks for. */
  async function show({ show, message: title, choices, markdown }: Answer) {
    if (show === "notice") mention({ message: title });
    if (show === "page") pages.show({ title, markdown: markdown ?? "" });
    if (show === "tree") await vscode.commands.executeCommand("piLsp.tree.focus");
    if (show === "menu") {
      const items = (choices ?? []).map((one) => ({
        ...one,
        label: inert(one.label),
        description: inert(one.description),
      }));
      const chosen = await answered(() => vscode.window.showQuickPick(items, { title, matchOnDescription: true }));
      await send({ text: chosen.prompt });
    }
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
    "piLsp.abort": async () => mention(await server.run("pi-lsp.abort", {})),
  };
}

/** With nothing selected, the cursor's line. */
function selectionOf({ document, selection }: vscode.TextEditor): Selection {
  const range = selection.isEmpty ? document.lineAt(selection.start).range : selection;
  const endsWithNewline = range.end.character === 0 && !range.isSingleLine;
  return {
    path: vscode.workspace.asRelativePath(document.uri, false),
    startLine: range.start.line + 1,
    endLine: range.end.line + (endsWithNewline ? 0 : 1),
    text: document.getText(range),
    diagnostics: vscode.languages
      .getDiagnostics(document.uri)
      .filter((found) => found.range.intersection(range))
      .map(
        (found) => `${vscode.DiagnosticSeverity[found.severity]}, line ${found.range.start.line + 1}: ${found.message}`,
      ),
  };
}
