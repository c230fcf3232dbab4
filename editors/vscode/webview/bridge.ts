// A webview's end of the line to the extension.

import type { Action, FromWebview, Read, ToWebview } from "../src/messages";
import type { Argument, Result } from "../src/calls";
import type { Link, Say, Selection } from "../src/protocol";

export const host = acquireVsCodeApi<{ input?: string; placeOff?: boolean; selection?: Selection }>();
const waiting = new Map<number, PromiseWithResolvers<unknown>>();
let requests = 0;

export function post(message: FromWebview): void {
  host.postMessage(message);
}

export function execute(command: Action["command"], argument?: Action["target"] | Say | Link): void {
  post({ type: "command", command, argument });
}

export function on<T extends ToWebview["type"]>(type: T, handle: (message: ToWebview & { type: T }) => void): void {
  window.addEventListener("message", ({ data }: MessageEvent<ToWebview>) => {
    if (data.type === type) handle(data as ToWebview & { type: T });
  });
}

export const server = {
  run<C extends Read>(command: C, argument: Argument<C>): Promise<Result<C>> {
    const answer = Promise.withResolvers<unknown>();
    waiting.set(++requests, answer);
    post({ type: "read", id: requests, command, argument });
    return answer.promise as Promise<Result<C>>;
  },
};

on("result", ({ id, result, error }) => {
  if (error === undefined) waiting.get(id)?.resolve(result);
  else waiting.get(id)?.reject(new Error(error));
  waiting.delete(id);
});
