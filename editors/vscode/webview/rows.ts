// A window onto the tree's rows. It slides as the user scrolls, so a session of any size costs the same.

import type { Row, Rows, TreePage } from "../src/protocol";
import { server } from "./bridge";
import { button, element, fill } from "./dom";
import { drawRow } from "./row";

const WINDOW = 200;
const SLIDE = 60;
const STEPS = 100;
const NEAR_EDGE_PIXELS = 300;

export type Place = "current" | "selected" | "start" | "end";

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
    // When the view shrinks, as it does for a notice, the last rows stay in sight and the leaf is still followed.
    let height = 0;
    new ResizeObserver(() => {
      if (!this.element.clientHeight) return;
      this.element.scrollTop += Math.max(height - this.element.clientHeight, 0);
      height = this.element.clientHeight;
    }).observe(this.element);
  }

  get lines(): HTMLElement[] {
    return [...this.element.querySelectorAll<HTMLElement>(".row")];
  }

  get leaf(): HTMLElement | undefined {
    return this.lines.findLast((line) => line.ariaCurrent === "true");
  }

  /** With no place to go to, the rows in view stay put, unless the user is watching the leaf and it moves. */
  async load(search: TreePage, place?: Place): Promise<void> {
    const fetch = (where = {}) => server.run("pi-lsp.tree", { ...search, ...where, limit: WINDOW });
    const slide = this.slide();
    const watching = () => !place && !slide && this.inView(this.leaf);
    const places = {
      here: { offset: Math.max(this.page.offset + slide, 0) },
      current: {},
      selected: { around: this.selected },
      start: { offset: 0 },
      end: { offset: Math.max(this.page.total - WINDOW, 0) },
    };
    let page = await fetch(places[place ?? "here"]);
    if (!page.rows.length || (watching() && !page.rows.some((row) => row.current))) page = await fetch();
    if (page.holder && page.holder !== this.selected) this.unfolded.set(page.holder, STEPS);
    const steps = await this.stepsUnder(page.rows);
    const [followed, oldLeaf] = [watching(), this.leaf?.id];
    this.draw(page, steps);
    if (place) this.element.scrollTop = place === "start" ? 0 : this.element.scrollHeight;
    if (page.holder) (this.line(this.selected) ?? this.line(page.holder))?.scrollIntoView({ block: "center" });
    else if (place === "current" || place === "selected" || (followed && this.leaf?.id !== oldLeaf)) {
      this.leaf?.scrollIntoView({ block: "nearest" });
    }
    if (this.slide()) this.reload();
  }

  toggle(id: string): void {
    if (!this.unfolded.delete(id)) this.unfolded.set(id, STEPS);
    this.reload();
  }

  select(id: string | undefined): void {
    this.selected = id;
    for (const line of this.lines) line.ariaSelected = String(line.dataset.id === id);
    this.element.setAttribute("aria-activedescendant", `row-${id ?? ""}`);
  }

  private async stepsUnder(rows: Row[]): Promise<Map<string, Rows>> {
    const steps = new Map<string, Rows>();
    for (const { id, expandable } of rows) {
      const limit = this.unfolded.get(id);
      if (expandable && limit) steps.set(id, await server.run("pi-lsp.tree", { stepsOf: id, limit }));
    }
    return steps;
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
        under &&
          under.total > under.rows.length &&
          button("link more", `${under.total - under.rows.length} more…`, more),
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

  /** How far the window should move, given where the user has scrolled to. */
  private slide(): number {
    const { scrollTop, scrollHeight, clientHeight } = this.element;
    const { offset, rows, total } = this.page;
    const nearTop = scrollTop < NEAR_EDGE_PIXELS;
    const nearBottom = scrollHeight - scrollTop - clientHeight < NEAR_EDGE_PIXELS;
    if (nearTop && !nearBottom && offset > 0) return -SLIDE;
    return nearBottom && !nearTop && offset + rows.length < total ? SLIDE : 0;
  }

  private line(id: string | undefined): HTMLElement | null {
    return document.getElementById(`row-${id ?? ""}`);
  }

  private inView(line: HTMLElement | undefined): boolean {
    const frame = this.element.getBoundingClientRect();
    return line !== undefined && top(line) > frame.top - line.offsetHeight && top(line) < frame.bottom;
  }
}

function top(line: Element): number {
  return line.getBoundingClientRect().top;
}
