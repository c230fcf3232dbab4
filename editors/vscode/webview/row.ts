// One row of the session tree.

import type { Target } from "../src/messages";
import type { Row } from "../src/protocol";
import { execute } from "./bridge";
import { element, icon, iconButton, KIND_ICONS } from "./dom";

const STATES: Record<Row["state"], string> = {
  context: "The model sees this",
  pruned: "Pruned to a stub",
  dropped: "Dropped from the context",
  summarized: "Summarised away",
  hidden: "Kept from the model",
  otherBranch: "On another branch",
};

export function drawRow(row: Row, level: 1 | 2, expanded: boolean): HTMLElement {
  const target: Target = { entryId: row.id, entryLabel: row.label };
  const guides = row.guide.match(/\S/g) ?? [];
  const go = iconButton("debug-continue", "Continue from Here", () => execute("piLsp.continueFrom", target));
  go.tabIndex = -1;
  const line = element(
    "div",
    `row ${row.kind} ${row.state}${row.failed ? " failed" : ""}`,
    ...guides.map((mark) => element("span", mark === "│" ? "guide" : "guide fork")),
    element("span", "twistie", row.expandable && icon(expanded ? "chevron-down" : "chevron-right")),
    icon(row.failed ? "error" : KIND_ICONS[row.kind]),
    row.pinned && icon("pinned"),
    row.label && element("span", "badge", row.label),
    element("span", "text", row.text),
    element("span", "size", row.description),
    row.current && !expanded && element("span", "badge here", "current"),
    go,
  );
  line.id = `row-${row.id}`;
  line.role = "treeitem";
  line.title = `${row.text}\n${[STATES[row.state], row.description].filter(Boolean).join(" · ")}`;
  line.ariaLevel = String(level);
  line.ariaCurrent = String(row.current);
  line.ariaExpanded = row.expandable ? String(expanded) : null;
  line.dataset.id = row.id;
  // VS Code builds the context menu from this, and passes it to the chosen command.
  line.dataset.vscodeContext = JSON.stringify({ ...target, webviewSection: "entry", entryPinned: row.pinned });
  return line;
}
