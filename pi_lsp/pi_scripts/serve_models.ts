/**
 * Lets another process use Pi's models: given its requests and the model registry, sends events.
 * It knows nothing of how the lines travel. `pi_lsp/models/pi/link.py` is the other end.
 */
import {
  type Api,
  type AssistantMessage,
  type Context,
  type Model,
  type ModelThinkingLevel,
  type ProviderResponse,
  type SimpleStreamOptions,
  type Usage,
  clampThinkingLevel,
  isContextOverflow,
  isRetryableAssistantError,
} from "@earendil-works/pi-ai";
import type { ModelRegistry } from "@earendil-works/pi-coding-agent";

interface StreamRequest {
  type: "stream";
  provider: string;
  model: string;
  thinking: ModelThinkingLevel;
  context: Context;
  options: Pick<SimpleStreamOptions, "maxTokens" | "sessionId" | "cacheRetention" | "timeoutMs">;
}

export type ModelRequest = { id: number } & (StreamRequest | { type: "abort" } | { type: "models" });

type Answer =
  | { type: "alive" }
  | { type: "usage"; usage: Usage }
  | { type: "delta"; kind: "text" | "thinking"; index: number; text: string }
  | { type: "call"; index: number; name: string }
  | { type: "done"; message: AssistantMessage }
  | { type: "error"; text: string; status?: number; headers?: object; overflow?: boolean; retryable?: boolean }
  | ({ type: "models" } & ReturnType<typeof listModels>);

/** An answer to the request with this id. "done", "error" and "models" are each the last. */
export type ModelEvent = { id: number } & Answer;

const ALIVE_EVERY_MS = 1000;

/** Returns the function that takes each request. Requests run side by side. */
export function serveModels(
  registry: ModelRegistry,
  send: (event: ModelEvent) => void,
): (request: ModelRequest) => void {
  const running = new Map<number, AbortController>();

  async function serve(request: ModelRequest): Promise<void> {
    const { id } = request;
    if (request.type === "abort") return running.get(id)?.abort();
    const controller = new AbortController();
    running.set(id, controller);
    try {
      if (request.type === "models") send({ id, type: "models", ...listModels(registry) });
      else await streamReply(registry, request, controller.signal, (answer) => send({ id, ...answer }));
    } catch (error) {
      send({ id, type: "error", text: String(error) });
    } finally {
      running.delete(id);
    }
  }

  return (request) => void serve(request);
}

async function streamReply(
  registry: ModelRegistry,
  request: StreamRequest,
  signal: AbortSignal,
  send: (answer: Answer) => void,
): Promise<void> {
  const model = findModel(registry, request.provider, request.model);
  const level = clampThinkingLevel(model, request.thinking);
  let response: ProviderResponse | undefined;
  let lastAlive = 0;
  const events = registry.streamSimple(model, request.context, {
    ...request.options,
    reasoning: level === "off" ? undefined : level,
    signal,
    // The other end retries, and tells the user that it does.
    maxRetries: 0,
    onResponse: (received) => void (response = received),
    onProviderStreamEvent: () => {
      if (Date.now() - lastAlive < ALIVE_EVERY_MS) return;
      lastAlive = Date.now();
      send({ type: "alive" });
    },
  });
  for await (const event of events) {
    if (event.type === "text_delta" || event.type === "thinking_delta") {
      const kind = event.type === "text_delta" ? "text" : "thinking";
      send({ type: "delta", kind, index: event.contentIndex, text: event.delta });
    } else if (event.type === "toolcall_start") {
      const call = event.partial.content[event.contentIndex];
      send({ type: "call", index: event.contentIndex, name: call?.type === "toolCall" ? call.name : "" });
    } else if (event.type === "text_start" || event.type === "thinking_start") {
      send({ type: "usage", usage: event.partial.usage });
    }
  }
  const message = await events.result();
  if (signal.aborted) return;
  if (message.stopReason !== "error") return send({ type: "done", message: { ...message, diagnostics: undefined } });
  const waits = Object.entries(response?.headers ?? {}).filter(([name]) => name.startsWith("retry-after"));
  send({
    type: "error",
    text: await withoutCredentials(registry, model, message.errorMessage ?? ""),
    status: response?.status,
    headers: Object.fromEntries(waits),
    overflow: isContextOverflow(message),
    retryable: isRetryableAssistantError(message),
  });
}

/** Like `pi --model`, this lets a provider be asked for an id that it does not list. */
function findModel(registry: ModelRegistry, provider: string, id: string): Model<Api> {
  const listed = registry.find(provider, id);
  if (listed) return listed;
  const sibling = registry.getAll().find((model) => model.provider === provider);
  if (!sibling) throw new Error(`Pi knows no provider named ${provider}`);
  return { ...sibling, id, name: id };
}

/** A provider may quote the token that it refuses, and no token may leave Pi. */
async function withoutCredentials(registry: ModelRegistry, model: Model<Api>, text: string): Promise<string> {
  const auth = await registry.getApiKeyAndHeaders(model);
  const values = auth.ok ? [auth.apiKey, ...Object.values(auth.headers ?? {})] : [];
  const secrets = values.flatMap((value) => value?.split(" ") ?? []).filter((word) => word.length >= 8);
  return secrets.reduce((shown, secret) => shown.replaceAll(secret, "[hidden]"), text);
}

/** Addresses and headers are left out, since they may hold keys. */
function listModels(registry: ModelRegistry) {
  const available = new Set(registry.getAvailable().map((model) => `${model.provider}/${model.id}`));
  const models = registry.getAll().map((model) => {
    const { provider, id, api, input, reasoning, contextWindow, maxTokens, cost, compat, thinkingLevelMap } = model;
    const offered = available.has(`${provider}/${id}`);
    return { provider, id, api, input, reasoning, contextWindow, maxTokens, cost, compat, thinkingLevelMap, offered };
  });
  return { models, fromExtensions: registry.getRegisteredProviderIds() };
}
