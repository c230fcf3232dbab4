/**
 * The extension in the Pi that pi-lsp keeps in RPC mode. `pi_lsp/models/pi/kept.py` is the other end.
 *
 * Pi owns standard input and output, so lines travel in its UI records: a request is the answer to an
 * input dialog, and an event is a status. Pi is never prompted, so its own agent never runs.
 */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type ModelRequest, serveModels } from "./serve_models.ts";

const CHANNEL = "pi-lsp";

export default function (pi: ExtensionAPI): void {
  pi.on("session_start", (_event, ctx) => void listen(ctx));
}

async function listen({ ui, modelRegistry }: ExtensionContext): Promise<void> {
  const nextLine = ui.input.bind(ui, CHANNEL);
  // Nobody is here to answer other extensions, and Pi exits if one waits for an answer as the session starts.
  const dismiss = () => Promise.resolve(undefined);
  Object.assign(ui, { select: dismiss, input: dismiss, editor: dismiss, confirm: () => Promise.resolve(false) });
  const serve = serveModels(modelRegistry, (event) => ui.setStatus(CHANNEL, JSON.stringify(event)));
  for (let line = await nextLine(); line; line = await nextLine()) {
    serve(JSON.parse(line) as ModelRequest);
  }
}
