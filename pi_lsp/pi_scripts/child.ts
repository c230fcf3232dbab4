/** The pi-lsp process: starting it, calling it, and giving up on it. */
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { homedir } from "node:os";
import type { Answer, Line } from "./wire.ts";

const VERSION = 1;
/** A child at work says so every second. */
const SILENCE_MS = 8000;
const TOO_OLD = "is not the version that this extension needs";

export class Child {
  /** Why it is of no more use. */
  failure?: string;
  ready = false;
  onLine: (line: Line) => void = () => {};
  onFailure: (cause: string) => void = () => {};
  private readonly process: ChildProcessWithoutNullStreams;
  private readonly waiting = new Map<number, (answer?: Answer) => void>();
  private nextId = 1;
  private unread = "";
  private watchdog?: NodeJS.Timeout;

  constructor() {
    // Windows looks for a program in the current folder first, and the project may not be trusted.
    this.process = spawn("pi-lsp", ["--pi-host"], { cwd: homedir(), windowsHide: true });
    const { stdin, stdout, stderr } = this.process;
    this.process.on("error", () => this.fail("was not found on PATH"));
    this.process.on("exit", (code) => this.fail(code === 2 && !this.ready ? TOO_OLD : "has stopped"));
    stdin.on("error", () => {});
    stderr.resume();
    stdout.setEncoding("utf8").on("data", (text: string) => this.read(text));
    // Pi exits when it has nothing left to do, and the child then sees its input end.
    for (const handle of [this.process, stdin, stdout, stderr]) (handle as Socket).unref();
    this.watch();
  }

  /** Resolves to nothing if the child fails, and at once if the signal aborts. */
  call(request: object, signal?: AbortSignal): Promise<Answer | undefined> {
    if (this.failure) return Promise.resolve(undefined);
    const id = this.nextId++;
    return new Promise((resolve) => {
      const abort = () => {
        this.send({ cancel: id });
        resolve({ cancel: true });
      };
      signal?.addEventListener("abort", abort, { once: true });
      this.waiting.set(id, (answer) => {
        signal?.removeEventListener("abort", abort);
        resolve(answer);
      });
      this.send({ id, ...request });
      if (this.waiting.size === 1 && this.ready) this.watch();
      this.watchdog?.ref();
      if (signal?.aborted) abort();
    });
  }

  send(line: object): void {
    if (!this.failure) this.process.stdin.write(`${JSON.stringify(line)}\n`);
  }

  close(): void {
    this.onFailure = () => {};
    this.fail("was closed", this.ready);
  }

  fail(cause: string, gently = false): void {
    if (this.failure) return;
    this.failure = cause;
    clearTimeout(this.watchdog);
    this.process.stdin.end();
    if (!gently) this.process.kill("SIGKILL");
    this.onFailure(cause);
    for (const answer of this.waiting.values()) answer(undefined);
  }

  private read(text: string): void {
    const lines = (this.unread + text).split("\n");
    this.unread = lines.pop() ?? "";
    for (const line of lines) {
      let parsed: Line;
      try {
        parsed = { ...(JSON.parse(line) as Line) };
      } catch {
        return this.fail(TOO_OLD);
      }
      if (!this.ready && parsed.version !== VERSION) return this.fail(TOO_OLD);
      this.ready = true;
      const answer = this.waiting.get(parsed.id ?? 0);
      this.waiting.delete(parsed.id ?? 0);
      this.onLine(parsed);
      answer?.(parsed);
    }
    if (lines.length) this.watch();
  }

  private watch(): void {
    clearTimeout(this.watchdog);
    if (this.failure || (this.ready && !this.waiting.size)) return;
    // After a sleep of the machine, the child is given a moment before it is judged.
    const judge = () => (this.watchdog = setTimeout(() => this.fail("does not answer"), SILENCE_MS / 4));
    this.watchdog = setTimeout(judge, (SILENCE_MS * 3) / 4);
    if (!this.waiting.size) this.watchdog.unref();
  }
}
