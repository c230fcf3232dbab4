// Every notification goes through here, so that text from a session, a file or a provider stays text.

import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { messageOf } from "./common";

const REFOCUS_MS = 150;
const SHOW = {
  info: vscode.window.showInformationMessage,
  warning: vscode.window.showWarningMessage,
  error: vscode.window.showErrorMessage,
};

/** VS Code makes a link of `[a](command:b)` and an icon of `$(c)`. A zero-width space undoes both. */
export function inert(text: string): string {
  return text.replace(/([\]$])\(/g, "$1\u200b(");
}

export function tell(level: keyof typeof SHOW, text: string, buttons: Record<string, () => unknown> = {}): void {
  ask(level, text, ...Object.keys(buttons))
    .then((choice) => choice && buttons[choice]?.())
    .catch(complain);
}

export async function ask(level: keyof typeof SHOW, text: string, ...choices: string[]): Promise<string | undefined> {
  return SHOW[level](inert(text), ...choices);
}

/** For a success whose effect is already in view. */
export function mention(result: { message: string }): void {
  vscode.window.setStatusBarMessage(inert(result.message), 5000);
}

export function complain(error: unknown): void {
  if (!(error instanceof vscode.CancellationError)) tell("error", messageOf(error));
}

/** A dismissed question ends the command quietly. */
export async function answered<T>(question: () => Thenable<T | undefined>): Promise<T> {
  // A closing palette or menu gives a webview its focus back a moment late, which would dismiss the question.
  await sleep(REFOCUS_MS);
  const answer = await question();
  if (answer === undefined) throw new vscode.CancellationError();
  return answer;
}
