// One server command, with its progress report and its cancel button.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import {
  ErrorCodes,
  ExecuteCommandRequest,
  type LanguageClient,
  ResponseError,
  State,
  WorkDoneProgress,
} from "vscode-languageclient/node";
import { inert } from "./notices";
import type { Command } from "./calls";
import type { ErrorData } from "./protocol";

// Work that ends sooner than this gets no notification, which would only flash.
const QUICK_MS = 500;
// After a crash, these may come before the client's state has changed.
const CUT_OFF: number[] = [
  ErrorCodes.PendingResponseRejected,
  ErrorCodes.MessageWriteError,
  ErrorCodes.ConnectionInactive,
];

/** There was no server to answer. It may be about to start again. */
export class ServerStopped extends Error {}

export async function request(client: LanguageClient, command: Command, argument: object): Promise<unknown> {
  // With a token of ours, the report comes here and not to the library, which would show its text as it is.
  const workDoneToken = randomUUID();
  const cancel = new vscode.CancellationTokenSource();
  const params = { command, arguments: [argument], workDoneToken };
  const answer: Promise<unknown> = client.sendRequest(ExecuteCommandRequest.type, params, cancel.token);
  let bar: vscode.Progress<{ message: string }> | undefined;
  let message = "";
  let delay: NodeJS.Timeout | undefined;
  function showProgress(title: string) {
    const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
    void vscode.window.withProgress(options, (progress, button) => {
      (bar = progress).report({ message });
      button.onCancellationRequested(() => cancel.cancel());
      return Promise.allSettled([answer]);
    });
  }
  const listener = client.onProgress(WorkDoneProgress.type, workDoneToken, (report) => {
    message = inert(report.message ?? "");
    bar?.report({ message });
    // The chat shows a prompt's progress.
    if (report.kind === "begin" && command !== "pi-lsp.prompt")
      delay = setTimeout(showProgress, QUICK_MS, report.title);
  });
  try {
    return await answer;
  } catch (error) {
    if (cancel.token.isCancellationRequested) throw new vscode.CancellationError();
    const isCutOff = client.state !== State.Running || (error instanceof ResponseError && CUT_OFF.includes(error.code));
    throw isCutOff ? new ServerStopped("The pi-lsp server stopped before it answered.") : error;
  } finally {
    clearTimeout(delay);
    listener.dispose();
    cancel.dispose();
  }
}

/** The kind of a failure that the server reported. */
export function codeOf(error: unknown): ErrorData["code"] | undefined {
  return error instanceof ResponseError ? (error.data as ErrorData | undefined)?.code : undefined;
}
