// The server's life, and the state of the session in the workspace folder that the views show.

import * as vscode from "vscode";
import { type LanguageClient, ResponseError, State } from "vscode-languageclient/node";
import type { Argument, Command, Result } from "./calls";
import { createClient } from "./client";
import { coalesced, messageOf } from "./common";
import { locate } from "./locate";
import { answered, ask, complain, tell } from "./notices";
import type { ErrorData, Status } from "./protocol";
import { request, ServerStopped } from "./request";

export class Server {
  readonly log = vscode.window.createOutputChannel("pi-lsp", { log: true });
  /** The status, or why there is none. */
  state: { status?: Status; trouble?: string } = {};
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onChange = this.changed.event;
  private readonly created = new vscode.EventEmitter<LanguageClient>();
  /** The moment to add handlers to a new client. */
  readonly onClient = this.created.event;
  private client?: LanguageClient;
  /** Settles when the server has started and has its sessions back. */
  private ready: Promise<unknown> = Promise.resolve();
  private readonly openSessions = new Map<string, string | null>();

  constructor(private readonly memory: vscode.Memento) {}

  get folder(): vscode.WorkspaceFolder | undefined {
    return folders().find(({ uri }) => uri.fsPath === this.memory.get("folder")) ?? folders()[0];
  }

  async choose(folder: vscode.WorkspaceFolder): Promise<void> {
    await this.memory.update("folder", folder.uri.fsPath);
    this.refresh();
  }

  /** If the server's error offers another way, the user is asked whether to take it. */
  async run<C extends Command>(command: C, argument: Argument<C>): Promise<Result<C>> {
    const folder = this.folder?.uri.fsPath;
    // A start replaces `ready` while it is being awaited.
    for (let awaited; awaited !== this.ready;) await (awaited = this.ready);
    if (!this.client?.needsStop()) throw new ServerStopped(this.state.trouble ?? "The pi-lsp server is not running.");
    try {
      return (await request(this.client, command, { folder, ...argument })) as Result<C>;
    } catch (error) {
      const retry = error instanceof ResponseError ? (error.data as ErrorData | undefined)?.retry : undefined;
      if (!retry) throw error;
      await answered(() => ask("error", messageOf(error), retry.button));
      return this.run(command, { folder, ...argument, ...retry.argument });
    }
  }

  readonly refresh = coalesced(
    async () => {
      const status = await this.run("pi-lsp.status", {});
      this.openSessions.set(status.folder, status.path);
      this.show({ status });
    },
    (error) => {
      // Whether a server that stopped is trouble, or only a restart, is for `follow` to say.
      if (!(error instanceof ServerStopped)) this.show({ trouble: messageOf(error) });
    },
  );

  restart(): void {
    this.ready = this.ready.then(() => this.start()).catch(complain);
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    // Long enough for the server to end a run and store what was said.
    if (client?.isRunning()) await client.dispose(6000);
  }

  private async start(): Promise<void> {
    await this.stop().catch((error: unknown) => this.log.warn(messageOf(error)));
    if (!this.folder) {
      this.unavailable("noFolder", "Open a folder first. Sessions and settings belong to one.");
      return;
    }
    let program: string;
    try {
      const roots = folders().map(({ uri }) => uri.fsPath);
      program = await locate(vscode.workspace.getConfiguration("piLsp").get("serverPath", ""), roots);
    } catch (error) {
      this.unavailable("missing", messageOf(error));
      tell("warning", messageOf(error), {
        "Try Again": this.restart.bind(this),
        "Set Path": () => vscode.commands.executeCommand("workbench.action.openSettings", "piLsp.serverPath"),
      });
      return;
    }
    this.log.info(`Starting ${program}`);
    const client = (this.client = createClient(program, this.log));
    client.onNotification("pi-lsp/changed", this.refresh);
    client.onDidChangeState(() => {
      // After a crash the library stops and starts in one go. Only where it ends up matters.
      queueMicrotask(() => {
        if (client === this.client) this.follow(client);
      });
    });
    this.created.fire(client);
    // A failed start is logged by the library and shown by `follow`.
    await client.start().catch(() => undefined);
  }

  private follow(client: LanguageClient): void {
    if (client.state === State.Starting) {
      void vscode.commands.executeCommand("setContext", "piLsp.unavailable", undefined);
      this.show({});
      this.ready = client.start().then(
        () => this.reopenSessions(client),
        () => undefined,
      );
      this.refresh();
    } else if (client.state !== State.Running) {
      this.unavailable("stopped", 'The pi-lsp server has stopped. Run "Pi: Restart Server".');
      tell("error", "The pi-lsp server keeps stopping.", { "Show Log": () => this.log.show() });
    }
  }

  /** A new server would open each folder's most recent session, which need not be the one on show. */
  private async reopenSessions(client: LanguageClient): Promise<void> {
    const open = [...this.openSessions].filter(([, path]) => path);
    await Promise.allSettled(open.map(([folder, path]) => request(client, "pi-lsp.openSession", { folder, path })));
  }

  private unavailable(why: "noFolder" | "missing" | "stopped", trouble: string): void {
    void vscode.commands.executeCommand("setContext", "piLsp.unavailable", why);
    this.show({ trouble });
  }

  private show(state: Server["state"]): void {
    this.state = state;
    this.changed.fire();
  }
}

function folders(): vscode.WorkspaceFolder[] {
  return (vscode.workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === "file");
}
