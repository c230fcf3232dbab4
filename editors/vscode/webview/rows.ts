// A list of any length, of which only the rows near the view are fetched and drawn. Every row has the same height.

import { coalesced } from "../src/common";
import type { Row } from "../src/protocol";
import { element } from "./dom";

const ROW_PIXELS = 22;
const FEWEST_FETCHED = 200;
const NEAR_EDGE_ROWS = 20;

/** What the list needs to know of a row. */
export type Line = Pick<Row, "id" | "can" | "pinned"> & Partial<Omit<Row, "state">>;

export interface Where {
  limit: number;
  offset?: number;
  around?: string;
  selected?: string;
}

export interface Fetched<T> {
  rows: T[];
  offset: number;
  total: number;
  holder?: string | null;
  selectedAt?: number | null;
  currentAt?: number | null;
}

export interface Source<T> {
  fetch(where: Where): Promise<Fetched<T>>;
  draw(row: T): HTMLElement;
  /** Whether an edit moves a row elsewhere. Then the view stays at its rank, and does not chase the row. */
  isRanked(): boolean;
  /** The list was loaded or scrolled. */
  shown(): void;
  failed(error: unknown): void;
}

type Place = "current" | "selected" | "start";

export class RowList<T extends Line = Line> {
  readonly element = Object.assign(element("div", "rows"), { tabIndex: 0, ariaMultiSelectable: "true" });
  page: Fetched<T> = { rows: [], offset: 0, total: 0 };
  /** The number of the selected row, and its id once that is known. */
  cursor?: number;
  selected?: string;
  onSelect?: (row: Line) => void;
  readonly reload = coalesced(
    () => this.load(),
    (error) => this.source.failed(error),
  );
  private readonly sheet = Object.assign(element("div", "sheet"), { role: "presentation" });
  private drawn = new Map<string, HTMLElement>();
  private covered = new Set<string>();
  private destination?: Place;
  private held?: string;
  /** The number of a row that has been selected and is not fetched yet. */
  private wanted?: number;
  private selectsFirst = false;
  private seesCurrent = false;
  /** Whether the user selected the row while it was the current one, and so is watching the run. */
  private watches = false;

  constructor(readonly source: Source<T>) {
    this.element.append(this.sheet);
    this.element.onscroll = () => this.look();
    let top: number | undefined;
    new ResizeObserver(() => {
      if (!this.element.clientHeight) return;
      // A notice above the list must not move its rows, and one below must not hide the current row.
      const follows = this.follows();
      const now = this.element.getBoundingClientRect().top;
      if (this.element.scrollTop) this.element.scrollTop += now - (top ?? now);
      top = now;
      if (follows) this.scrollTo(this.page.currentAt);
      this.look();
    }).observe(this.element);
  }

  get row(): T | undefined {
    return this.rowAt(this.cursor);
  }

  get firstInView(): number {
    return Math.round(this.element.scrollTop / ROW_PIXELS);
  }

  get rowsInView(): number {
    return Math.floor(this.element.clientHeight / ROW_PIXELS);
  }

  rowAt(number: number | null | undefined): T | undefined {
    return number == null ? undefined : this.page.rows[number - this.page.offset];
  }

  numberOf(id: string | null | undefined): number | undefined {
    const index = this.page.rows.findIndex((row) => row.id === id);
    return index < 0 ? undefined : this.page.offset + index;
  }

  isInView(number: number | null | undefined): boolean {
    return number != null && number >= this.firstInView - 1 && number <= this.firstInView + this.rowsInView;
  }

  goTo(place: Place): void {
    this.destination = place;
    this.reload();
  }

  /** Reload, with this row staying where it is on the screen. */
  reloadAround(id: string): void {
    this.held = id;
    this.reload();
  }

  select(number: number): void {
    if (!this.page.total) return;
    [this.wanted, this.selected] = [number, undefined];
    this.settle();
    if (!this.row) this.reload();
  }

  /** Once the rows that are on their way have come, so that it is one of a search's results. */
  selectFirstInView(): void {
    this.selectsFirst = true;
    this.reload();
  }

  /** Select a row that may be far away. */
  selectById(id: string): void {
    const number = this.numberOf(id);
    if (number !== undefined) this.select(number);
    else {
      [this.selected, this.wanted, this.watches] = [id, undefined, false];
      this.goTo("selected");
    }
  }

  deselect(): void {
    this.cursor = this.selected = this.wanted = undefined;
    this.paint();
  }

  /** Mark these rows as selected too. */
  cover(ids: string[]): void {
    this.covered = new Set(ids);
    this.paint();
  }

  private async load(): Promise<void> {
    const [place, selected, scrolled] = [this.destination, this.selected, this.element.scrollTop];
    const follows = !place && !this.held && this.follows();
    const anchorAt = place ? undefined : this.anchor();
    const anchor = this.rowAt(anchorAt)?.id;
    const selectsFirst = this.selectsFirst;
    this.destination = this.held = undefined;
    this.selectsFirst = false;
    const limit = Math.max(FEWEST_FETCHED, 2 * (this.rowsInView + 2 * NEAR_EDGE_ROWS));
    const here = { around: anchor, offset: Math.max(this.firstInView - Math.round((limit - this.rowsInView) / 2), 0) };
    const places = { current: {}, selected: { around: selected }, start: { offset: 0 } };
    const where = place ? places[place] : follows && !this.lacksRows() ? {} : here;
    const page = await this.source.fetch({ ...where, selected, limit });

    const [hasScrolled, wasInView] = [this.element.scrollTop !== scrolled, this.isInView(this.cursor)];
    const scrollTop = this.element.scrollTop;
    this.page = page;
    this.draw();
    const now = this.numberOf(page.holder ?? anchor);
    if (anchorAt !== undefined && now !== undefined) this.element.scrollTop = scrollTop + (now - anchorAt) * ROW_PIXELS;
    if (selected !== undefined && selected === this.selected) this.keepSelection(!place && wasInView);
    else if (this.selected !== undefined) this.cursor = this.numberOf(this.selected) ?? this.cursor;
    if (place) this.arrive(place);
    else if (follows && !hasScrolled) this.scrollTo(page.currentAt);
    if (selectsFirst && !this.isInView(this.cursor)) this.select(this.firstInView);
    this.settle();
    this.look();
  }

  /** The view follows the current row while that is in sight, unless the user is looking at another. */
  private follows(): boolean {
    return this.seesCurrent && (!this.isInView(this.cursor) || this.watches || Boolean(this.row?.unfolded));
  }

  /** The row that must not move when others come and go. */
  private anchor(): number | undefined {
    if (this.source.isRanked()) return undefined;
    const candidates = [this.numberOf(this.held), this.cursor, this.firstInView];
    return candidates.find((number) => this.isInView(number) && this.rowAt(number));
  }

  private keepSelection(wasInView: boolean): void {
    const at = this.page.selectedAt ?? undefined;
    // Otherwise the row that has taken its place is selected.
    if (!(wasInView && this.source.isRanked() && !this.isInView(at))) this.cursor = at;
    this.selected = this.row?.id ?? this.selected;
  }

  private arrive(place: Place): void {
    const { currentAt, offset, rows } = this.page;
    if (place === "selected" && this.cursor !== undefined) {
      this.element.scrollTop = (this.cursor - Math.floor(this.rowsInView / 2)) * ROW_PIXELS;
    } else if (place === "start") this.element.scrollTop = 0;
    else {
      this.element.scrollTop = (offset + rows.length) * ROW_PIXELS - this.element.clientHeight;
      this.scrollTo(currentAt);
      this.seesCurrent = currentAt != null;
    }
  }

  /** A row that was selected by its number is announced once it has been fetched. */
  private settle(): void {
    if (this.wanted !== undefined) {
      // The list may have grown since, and the last row is still the one meant.
      this.cursor = Math.min(Math.max(this.wanted, 0), this.page.total - 1);
      this.scrollTo(this.cursor);
    }
    const row = this.selected === undefined ? this.row : undefined;
    if (row || !this.page.total) this.wanted = undefined;
    if (row) [this.selected, this.watches] = [row.id, Boolean(row.current)];
    this.paint();
    if (row) this.onSelect?.(row);
  }

  private scrollTo(number: number | null | undefined): void {
    if (number == null) return;
    const [top, { scrollTop, clientHeight }] = [number * ROW_PIXELS, this.element];
    this.element.scrollTop = Math.min(Math.max(scrollTop, top + ROW_PIXELS - clientHeight), top);
    this.look();
  }

  /** Take note of what is in view, and fetch more if the window's edge is near. */
  private look(): void {
    if (!this.element.clientHeight) return;
    this.seesCurrent = this.isInView(this.page.currentAt);
    if (this.lacksRows()) this.reload();
    this.source.shown();
  }

  private lacksRows(): boolean {
    const { offset, rows, total } = this.page;
    const first = Math.max(this.firstInView - NEAR_EDGE_ROWS, 0);
    const end = Math.min(this.firstInView + this.rowsInView + NEAR_EDGE_ROWS, total);
    return first < offset || end > offset + rows.length;
  }

  /** Rows that have not changed keep their elements, so that a live run spoils no click or tooltip. */
  private draw(): void {
    const { rows, offset, total } = this.page;
    const before = this.drawn;
    this.drawn = new Map(
      rows.map((row) => {
        const content = JSON.stringify(row);
        const line = before.get(content) ?? this.source.draw(row);
        line.id = `row-${row.id}`;
        line.dataset.id = row.id;
        return [content, line];
      }),
    );
    for (const [content, line] of before) if (!this.drawn.has(content)) line.remove();
    let next = this.sheet.firstElementChild;
    for (const line of this.drawn.values()) {
      if (line === next) next = line.nextElementSibling;
      else this.sheet.insertBefore(line, next);
    }
    this.sheet.style.paddingTop = `${offset * ROW_PIXELS}px`;
    this.sheet.style.height = `${total * ROW_PIXELS}px`;
  }

  private paint(): void {
    const id = this.row?.id;
    for (const line of this.drawn.values()) {
      line.classList.toggle("cursor", line.dataset.id === id);
      line.ariaSelected = String(this.covered.size ? this.covered.has(line.dataset.id ?? "") : line.dataset.id === id);
    }
    if (id) this.element.setAttribute("aria-activedescendant", `row-${id}`);
    else this.element.removeAttribute("aria-activedescendant");
  }
}
