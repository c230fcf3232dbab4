// The scrolling conversation. It stays at the end unless the user has scrolled away.

import { coalesced, messageOf } from "../src/common";
import type { Obstacle } from "../src/protocol";
import { server } from "./bridge";
import { button, element, fill } from "./dom";
import { drawItem } from "./item";
import { Live } from "./live";

const MOST_ITEMS = 400;

export class Transcript {
  readonly live = new Live();
  private readonly items = element("div", "items");
  private readonly trouble = element("p", "error");
  private readonly failed = (error: unknown) => fill(this.trouble, messageOf(error));
  private readonly earlier = button(
    "link",
    "Show earlier messages",
    coalesced(() => this.loadEarlier(), this.failed),
  );
  private readonly content = element("div", "content", this.earlier, this.items, this.live.element, this.trouble);
  readonly element = Object.assign(element("div", "transcript", this.content), { role: "log" });
  readonly update = coalesced(() => this.loadNewer(), this.failed);
  private shown: { path?: string | null; firstId?: string; lastId?: string } = {};
  private following = true;

  constructor(private readonly showObstacle: (obstacle: Obstacle | undefined) => void) {
    const box = this.element;
    let lastTop = 0;
    this.earlier.hidden = true;
    box.onscroll = () => {
      const atEnd = box.scrollHeight - box.scrollTop - box.clientHeight < 8;
      this.following = atEnd || (this.following && box.scrollTop >= lastTop);
      lastTop = box.scrollTop;
    };
    // What the user unfolds must not scroll away from under the pointer.
    box.onclick = ({ target }) => {
      if ((target as Element).closest("details:not([open]) > summary")) this.following = false;
    };
    const growth = new ResizeObserver(() => {
      if (this.following) this.follow();
    });
    growth.observe(this.content);
    growth.observe(box);
  }

  follow(): void {
    this.following = true;
    this.element.scrollTop = this.element.scrollHeight;
  }

  private async loadNewer(): Promise<void> {
    const replaced = this.live.stored();
    let page = await server.run("pi-lsp.transcript", { after: this.shown.lastId });
    // A fork has the same entry ids as its origin.
    if (!page.reset && page.path !== this.shown.path) page = await server.run("pi-lsp.transcript", {});
    if (page.reset) {
      fill(this.items);
      this.shown = { path: page.path, firstId: page.firstId ?? undefined };
      this.earlier.hidden = !page.hasEarlier;
      this.following = true;
    }
    this.shown.lastId = page.lastId ?? undefined;
    this.items.append(...page.items.map(drawItem));
    for (const article of replaced) article.remove();
    fill(this.trouble);
    this.showObstacle(page.obstacle ?? undefined);
    while (this.following && this.items.childElementCount > MOST_ITEMS) {
      this.items.firstElementChild?.remove();
      this.shown.firstId = this.items.querySelector("article")?.dataset.id;
      this.earlier.hidden = false;
    }
    if (this.following) this.follow();
  }

  private async loadEarlier(): Promise<void> {
    const shown = this.shown;
    const page = await server.run("pi-lsp.transcript", { before: shown.firstId });
    if (shown !== this.shown) return;
    const fromEnd = this.element.scrollHeight - this.element.scrollTop;
    this.following = false;
    this.items.prepend(...page.items.map(drawItem));
    this.earlier.hidden = !page.hasEarlier;
    shown.firstId = page.firstId ?? undefined;
    this.element.scrollTop = this.element.scrollHeight - fromEnd;
  }
}
