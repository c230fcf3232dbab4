// Above the input: the place in a file, or the selection, that goes with the next prompt.

import type { ShownPlace } from "../src/messages";
import type { Say, Selection } from "../src/protocol";
import { host } from "./bridge";
import { element, fill, icon, iconButton } from "./dom";
import { pathText } from "./links";

export class PlaceChip {
  readonly element = element("div", "attachment");
  private selection = host.getState()?.selection;
  private shown?: ShownPlace;
  /** It stays off, from file to file, until the user turns it on again. */
  private placeOff = host.getState()?.placeOff ?? false;

  constructor() {
    this.draw();
  }

  get argument(): Pick<Say, "selection" | "place"> {
    return this.selection ? { selection: this.selection } : { place: this.placeOff ? undefined : this.shown?.place };
  }

  moveTo(shown: ShownPlace | undefined): void {
    // Drawing it again would take the focus from its button.
    if (JSON.stringify(shown) === JSON.stringify(this.shown)) return;
    this.shown = shown;
    this.draw();
  }

  attach(selection: Selection | undefined): void {
    this.selection = selection;
    host.setState({ ...host.getState(), selection });
    this.draw();
  }

  private togglePlace(): void {
    this.placeOff = !this.placeOff;
    host.setState({ ...host.getState(), placeOff: this.placeOff });
    this.draw();
    this.element.querySelector("button")?.focus();
  }

  private draw(): void {
    const { selection, shown, placeOff } = this;
    this.element.classList.toggle("off", !selection && placeOff);
    if (selection) {
      const { path, startLine, endLine, diagnostics = [] } = selection;
      fill(
        this.element,
        icon("file-code"),
        pathText(withLines(path, startLine, endLine)),
        diagnostics.length > 0 && element("span", "warning outcome", icon("warning"), ` ${diagnostics.length}`),
        iconButton("close", "Remove the Selection", () => this.attach(undefined)),
      );
    } else if (shown) {
      const title = placeOff ? "Tell the Agent Where You Are" : "Do Not Tell the Agent Where You Are";
      const text = withLines(shown.name, shown.place.line, shown.place.endLine);
      const toggle = iconButton(placeOff ? "add" : "close", title, () => this.togglePlace());
      fill(this.element, icon("location"), pathText(text), toggle);
    } else fill(this.element);
  }
}

function withLines(path: string, first: number, last = first): string {
  return `${path}:${first}${last > first ? `-${last}` : ""}`;
}
