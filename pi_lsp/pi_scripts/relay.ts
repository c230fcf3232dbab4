/** Calls to the child about the session that Pi has open, and all that it says back. */
import { existsSync } from "node:fs";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Child } from "./child.ts";
import type { ModelRequest } from "./serve_models.ts";
import { canUseStore } from "./session_store.ts";
import type { Answer, Level, Line } from "./wire.ts";

const NAME = "pi-lsp";
const LOOPBACK = /^https?:\/\/(localhost|127\.[\d.]+|\[::1\])[:/]/;

/** Pi loads its extensions anew for each session, and the child outlives that. */
const kept = globalThis as { piLspChild?: Child; piLspServe?: Promise<(request: ModelRequest) => void> };

export class Relay {
  private ctx?: ExtensionContext;
  private sentEntries = 0;
  private saving = "";
  private edited = false;
  private shown?: string;
  private serve?: Promise<(request: ModelRequest) => void>;

  constructor(private readonly pi: ExtensionAPI) {}

  get ready(): boolean {
    return this.working && kept.piLspChild?.ready === true;
  }

  get hasPruned(): boolean {
    return this.edited || this.saving !== "";
  }

  get working(): boolean {
    return this.ctx !== undefined && kept.piLspChild?.failure === undefined;
  }

  open(ctx: ExtensionContext, onFailure: () => void): void {
    this.ctx = ctx;
    const child = (kept.piLspChild ??= new Child());
    child.onLine = (line) => this.hear(line);
    child.onFailure = (cause) => {
      this.say(`pi-lsp ${cause}, so Pi compacts in its own way. /reload tries again.`, "warning");
      this.ctx?.ui.setStatus(NAME, undefined);
      if (this.ctx) onFailure();
    };
    if (!canUseStore(ctx)) child.fail("cannot work with this version of Pi");
  }

  /** The context of a session that has ended must not be touched again. */
  close(forGood: boolean): void {
    this.ctx = undefined;
    if (!forGood) return;
    kept.piLspChild?.close();
    kept.piLspChild = undefined;
  }

  /** Resolves to nothing if the child has failed. */
  async ask(name: string, fields: object = {}, signal?: AbortSignal): Promise<Answer | undefined> {
    if (!this.ctx || !this.working) return undefined;
    return kept.piLspChild?.call({ name, place: this.place(this.ctx), ...fields }, signal);
  }

  say(text: string, level: Level): void {
    if (this.ctx?.hasUI) this.ctx.ui.notify(text, level);
    else if (level !== "info") console.error(text);
  }

  private show(activity?: string): void {
    if (this.working) this.ctx?.ui.setStatus(NAME, [NAME, activity].filter(Boolean).join(": "));
  }

  private hear(line: Line): void {
    if (line.model) return this.toModels(line.model);
    if (line.code === "internal") return kept.piLspChild?.fail(`met ${line.error}`);
    if (!this.ctx) return;
    if (line.notice) this.say(line.notice, line.level ?? "info");
    for (const record of line.usage ?? []) this.pi.appendUsage(record);
    const before = this.shown;
    this.saving = line.status ?? this.saving;
    this.edited ||= line.entries?.some((entry) => entry.type === "context_edit") ?? false;
    if (line.id !== undefined || line.progress) this.shown = line.progress ?? line.elsewhere ?? this.saving;
    if (this.shown !== before) this.show(this.shown);
  }

  private toModels(request: ModelRequest): void {
    const registry = this.ctx?.modelRegistry;
    const send = (event: object) => kept.piLspChild?.send({ model: event });
    if (registry)
      kept.piLspServe = this.serve ??= import("./serve_models.ts").then((it) => it.serveModels(registry, send));
    void kept.piLspServe?.then((serve) => serve(request));
  }

  private place(ctx: ExtensionContext): object {
    const session = ctx.sessionManager;
    const path = session.getSessionFile();
    // Pi writes the file only once it has a reply.
    const entries = path && existsSync(path) ? undefined : session.getEntries().slice(this.sentEntries);
    this.sentEntries += entries?.length ?? 0;
    const model = ctx.model && {
      provider: ctx.model.provider,
      id: ctx.model.id,
      api: ctx.model.api as string,
      reasoning: ctx.model.reasoning,
      contextWindow: ctx.model.contextWindow,
      maxTokens: ctx.model.maxTokens,
      cost: ctx.model.cost,
      local: LOOPBACK.test(ctx.model.baseUrl),
    };
    const [header, leafId] = [session.getHeader(), session.getLeafId()];
    return { cwd: ctx.cwd, trusted: ctx.isProjectTrusted(), header, leafId, path, model, entries };
  }
}
