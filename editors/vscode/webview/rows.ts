// A window onto the tree's rows. It slides as the user scrolls, so a session of any size costs the same.

import type { Rows } from "../src/protocol";
import { server } from "./bridge";
import { button, element, fill } from "./dom";
import { drawRow } from "./row";

const WINDOW = 200;
const SLIDE = 60;
const STEPS = 100;
const NEAR_EDGE_PIXELS = 300;

export type Place = "current" | "start" | "end";

export class RowList {
  readonly element = Object.assign(element("div", "rows"), { role: "tree", ariaLabel: "Session tree", tabIndex: 0 });
  /** How many steps each unfolded turn shows. */
  readonly unfolded = new Map<string, number>();
  selected?: string;
  page: Rows = { rows: [], offset: 0, total: 0, truncated: false };
  private drawn = "";

  constructor(private readonly reload: () => void) {
    this.element.onscroll = () => {
      if (this.slide()) reload();
    };
  }

  get lines(): HTMLElement[] {
    return [...this.element.querySelectorAll<HTMLElement>(".row")];
  }

  /** With no place to go to, the rows in view stay put, unless the user is watching the leaf and it moves. */
  async load(search: { filter: string; query: string }, place?: Place): Promise<void> {
    const fetch = (offset?: number) => server.run("pi-lsp.tree", { ...search, offset, limit: WINDOW });
    const slide = this.slide();
    const offsets = { current: undefined, start: 0, end: Math.max(this.page.total - WINDOW, 0) };
    const watching = () => !place && !slide && this.inView(this.leaf());
    let page = await fetch(place ? offsets[place] : Math.max(this.page.offset + slide, 0));
    if (!page.rows.length || (watching() && !page.rows.some((row) => row.current))) page = await fetch();
    const turns = page.rows.filter((row) => row.expandable && this.unfolded.has(row.id));
    const steps = await Promise.all(
      turns.map(async ({ id }) => [id, await server.run("pi-lsp.tree", { stepsOf: id, limit: this.unfolded.get(id) })] as const),
    );
    const [followed, leaf] = [watching(), this.leaf()?.id];
    this.draw(page, new Map(steps));
    if (place === "start") this.element.scrollTop = 0;
    else if (place) this.element.scrollTop = this.element.scrollHeight;
    if (place === "current" || (followed && this.leaf()?.id !== leaf)) this.leaf()?.scrollIntoView({ block: "nearest" });
    if (this.slide()) this.reload();
  }

  select(id: string | undefined): void {
    this.selected = id;
    for (const line of this.lines) line.ariaSelected = String(line.dataset.id === id);
    this.element.setAttribute("aria-activedescendant", `row-${id ?? ""}`);
  }

  private draw(page: Rows, steps: Map<string, Rows>): void {
    this.page = page;
    const content = JSON.stringify([page.rows, [...steps]]);
    if (content === this.drawn) return;
    this.drawn = content;
    const anchors = this.lines.filter((line) => this.inView(line)).map((line) => [line.id, top(line)] as const);
    const lines = page.rows.flatMap((row) => {
      const under = steps.get(row.id);
      const more = () => {
        this.unfolded.set(row.id, (under?.rows.length ?? 0) + STEPS);
        this.reload();
      };
      return [
        drawRow(row, 1, under !== undefined),
        ...(under?.rows ?? []).map((step) => drawRow(step, 2, false)),
        under && under.total > under.rows.length && button("link more", `${under.total - under.rows.length} more…`, more),
      ];
    });
    fill(this.element, ...lines);
    this.select(this.selected);
    for (const [id, was] of anchors) {
      const line = document.getElementById(id);
      if (!line) continue;
      this.element.scrollTop += top(line) - was;
      break;
    }
  }

  toggle(id: string): void {
    if (!this.unfolded.delete(id)) this.unfolded.set(id, STEPS);
    this.reload();
  }

  /** How far the window should move, given where the user has scrolled to. */
  private slide(): number {
    const { scrollTop, scrollHeight, clientHeight } = this.element;
    const { offset, rows, total } = this.page;
    const nearTop = scrollTop < NEAR_EDGE_PIXELS;
    const nearBottom = scrollHeight - scrollTop - clientHeight < NEAR_EDGE_PIXELS;
    if (nearTop && !nearBottom && offset > 0) return -SLIDE;
    return nearBottom && !nearTop && offset + rows.length < total ? SLIDE : 0;
  }

  private leaf(): HTMLElement | undefined {
    return this.lines.findLast((line) => line.ariaCurrent === "true");
  }

  private inView(line: HTMLElement | undefined): boolean {
    const frame = this.element.getBoundingClientRect();
    return line !== undefined && top(line) > frame.top - line.offsetHeight && top(line) < frame.bottom;
  }
}

function top(line: Element): number {
  return line.getBoundingClientRect().top;
}
