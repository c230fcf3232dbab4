// One row of the session tree.

import type { Row } from "../src/protocol";
import { execute } from "./bridge";
import { element, icon, iconButton, KIND_ICONS } from "./dom";
import { targetOf } from "./stretch";

const STATES: Record<Row["state"], string> = {
  context: "The model sees this",
  pruned: "The model sees a pruned form",
  summary: "The model sees the summary of a range here",
  dropped: "Dropped from the context",
  summarized: "Summarised away",
  hidden: "Kept from the model",
  otherBranch: "On another branch",
};

export function drawRow(row: Row): HTMLElement {
  const guides = row.guide.match(/\S/g) ?? [];
  const go = iconButton("debug-continue", "Continue from Here", () => execute("piLsp.continueFrom", targetOf(row)));
  go.tabIndex = -1;
  const line = element(
    "div",
    `row ${row.kind} ${row.state}${row.isStep ? " step" : ""}${row.failed ? " failed" : ""}`,
    ...guides.map((mark) => element("span", mark === "│" ? "guide" : "guide opening")),
    element("span", "twistie", row.expandable && icon(row.unfolded ? "chevron-down" : "chevron-right")),
    icon(iconOf(row)),
    row.pinned && icon("pinned"),
    row.label && element("span", "badge label", row.label),
    element("span", "text", row.text),
    Boolean(row.pruned) && icon("screen-cut"),
    element("span", "size long", row.description),
    element("span", "size short", row.size),
    row.current && element("span", "badge here", "current"),
    row.kind !== "fork" && go,
  );
  line.role = "treeitem";
  const about = [STATES[row.state], row.description].filter(Boolean).join(" · ");
  line.title = `${row.label ? `[${row.label}] ` : ""}${row.text}\n${about}`;
  line.ariaLevel = String(row.depth + (row.isStep ? 2 : 1));
  line.ariaCurrent = String(row.current);
  line.ariaExpanded = row.expandable ? String(Boolean(row.unfolded)) : null;
  return line;
}

function iconOf({ kind, state, failed }: Row): string {
  if (kind === "fork") return "repo-forked";
  return state === "summary" ? "fold" : failed ? "error" : KIND_ICONS[kind];
}
