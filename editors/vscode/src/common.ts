// Shared by the extension and its webviews.

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Calls made while `work` is under way become one more run after it, so a burst of changes never piles up. */
export function coalesced(work: () => Promise<void>, failed: (error: unknown) => void): () => void {
  let running = false;
  let wanted = false;
  async function drain() {
    running = true;
    while (wanted) {
      wanted = false;
      await work().catch(failed);
    }
    running = false;
  }
  return () => {
    wanted = true;
    if (!running) void drain();
  };
}
