// Selecting several rows by their two ends. The server says what that covers, and a bar offers what can be done.

import { coalesced, messageOf } from "../src/common";
import type { Action, Target } from "../src/messages";
import type { Entries, Selected } from "../src/protocol";
import { execute, on, server } from "./bridge";
import { actionButtons, button, element, fill } from "./dom";
import type { Line, RowList } from "./rows";

const ACTIONS: (Action & { needs: Selected["can"][number] })[] = [
  { needs: "range", title: "Summarise", command: "piLsp.summariseRange" },
  { needs: "drop", title: "Drop", command: "piLsp.drop" },
  { needs: "restore", title: "Restore", command: "piLsp.restore" },
];

interface End {
  row: Line;
  at: number;
}

/** What a command acts on when it comes from one row. A turn's row covers the whole turn. */
export function targetOf({ id, lastId, label }: Line): Target {
  return { entryId: id, entryLabel: label, covers: lastId ? { entryIds: [id, lastId], between: true } : undefined };
}

export class Stretch {
  readonly element = Object.assign(element("div", "stretch"), { role: "status", hidden: true });
  /** What is highlighted, and so what a command acts on. */
  chosen?: { target: Target; selected: Selected };
  private ends?: [End, End];
  /** Whether the other end follows the selection even without Shift. */
  private isPicking = false;
  readonly refresh = coalesced(
    () => this.describe(),
    (error) => this.show(undefined, messageOf(error)),
  );

  constructor(private readonly list: RowList) {
    on("range", ({ step }) => {
      this.clear();
      if (step === "end") return;
      this.begin();
      this.isPicking = this.isActive;
      list.element.focus();
    });
  }

  get isActive(): boolean {
    return this.ends !== undefined;
  }

  /** Called before the selection moves. */
  prepare(extend: boolean): void {
    if (extend) this.begin();
    else if (!this.isPicking) this.clear();
  }

  /** Move the far end to the selected row, unless that cannot be one, as a fork cannot. */
  follow(): void {
    const end = this.end();
    if (this.ends && end) this.ends = [this.ends[0], end];
    this.refresh();
  }

  clear(): void {
    this.ends = this.chosen = undefined;
    this.isPicking = false;
    this.element.hidden = true;
    this.list.cover([]);
  }

  /** Run the command on what is highlighted, once that has caught up with the keys. */
  async act(command: Action["command"]): Promise<void> {
    await this.describe();
    if (this.chosen) execute(command, this.chosen.target);
  }

  private begin(): void {
    const end = this.end();
    if (end) this.ends ??= [end, end];
    this.refresh();
  }

  private end(): End | undefined {
    const { row, cursor } = this.list;
    return row?.can.includes("range") && cursor !== undefined ? { row, at: cursor } : undefined;
  }

  private async describe(): Promise<void> {
    const ends = this.ends;
    if (!ends) return;
    const covers = await this.covers(ends);
    const selected = await server.run("pi-lsp.selection", covers);
    if (ends === this.ends) this.show({ target: { entryId: ends[0].row.id, covers }, selected }, selected.message);
  }

  /** In a list by size, it is the rows between the ends. Otherwise it is that stretch of the conversation. */
  private async covers([one, other]: [End, End]): Promise<Entries> {
    const { source } = this.list;
    if (!source.isRanked()) {
      return { entryIds: [one, other].flatMap(({ row }) => [row.id, row.lastId ?? row.id]), between: true };
    }
    const { rows } = await source.fetch({ offset: Math.min(one.at, other.at), limit: Math.abs(one.at - other.at) + 1 });
    return { entryIds: rows.map(({ id }) => id) };
  }

  private show(chosen: Stretch["chosen"], message: string): void {
    if (!this.ends) return;
    this.chosen = chosen;
    this.list.cover(chosen?.selected.entryIds ?? []);
    const offered = ACTIONS.filter(({ needs }) => chosen?.selected.can.includes(needs));
    const buttons = actionButtons(...offered.map((action) => ({ ...action, target: chosen?.target })));
    buttons.append(
      button("secondary", "Cancel", () => {
        this.clear();
        this.list.element.focus();
      }),
    );
    const hint = this.isPicking && element("div", "hint", "Click the other end, or move to it. Enter summarises.");
    fill(this.element, element("div", "", message), hint, buttons);
    this.element.hidden = false;
  }
}
