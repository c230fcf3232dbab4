/** pi-lsp's engine inside Pi. This only relays: every decision is the child's, in `pi_lsp/pi_host`. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { addCommands, offerRecall } from "./commands.ts";
import { Relay } from "./relay.ts";
import { Sharing } from "./sharing.ts";
import { keepContextSmall } from "./upkeep.ts";

export default function (pi: ExtensionAPI): void {
  // This Pi was itself started by pi-lsp, only for its models.
  if (process.env.PI_LSP_CHILD) return;
  const relay = new Relay(pi);

  pi.on("session_start", (_event, ctx) => {
    relay.open(ctx, () => withdrawRecall());
    const withdrawRecall = offerRecall(pi, relay);
  });

  pi.on("session_shutdown", async ({ reason }) => {
    // The cost of a summary that was written ahead belongs to this session.
    if (relay.ready) await relay.ask("close", {}, AbortSignal.timeout(1000));
    relay.close(reason === "quit" || reason === "reload");
  });

  const sharing = new Sharing(pi, relay);
  keepContextSmall(pi, relay, sharing);
  addCommands(pi, relay, sharing);
}
