// The context meter in the status bar.

import * as vscode from "vscode";
import { coalesced, messageOf } from "./common";
import { inert } from "./notices";
import type { Server } from "./server";

const BACKGROUNDS = {
  ok: undefined,
  near: new vscode.ThemeColor("statusBarItem.warningBackground"),
  over: new vscode.ThemeColor("statusBarItem.errorBackground"),
};

export function createMeter(server: Server): vscode.StatusBarItem {
  const item = vscode.window.createStatusBarItem("meter", vscode.StatusBarAlignment.Right, 200);
  item.name = "Pi Context Meter";
  item.command = "piLsp.showContext";
  const breakDown = coalesced(
    async () => {
      item.tooltip = new vscode.MarkdownString((await server.run("pi-lsp.meter", {})).markdown);
    },
    (error) => server.log.warn(messageOf(error)),
  );
  server.onChange(() => {
    const { status } = server.state;
    if (!status?.path) {
      item.hide();
      return;
    }
    const text = [status.elsewhere, status.meterText, status.saved.short].filter(Boolean).join(" · ");
    item.text = `$(${status.activity || status.elsewhere ? "loading~spin" : "pie-chart"}) ${inert(text)}`;
    item.accessibilityInformation = { label: `Pi context: ${text}` };
    item.backgroundColor = BACKGROUNDS[status.meterLevel];
    item.show();
    // The breakdown reads the whole context, which is too much for every step of a run.
    if (status.activity || status.elsewhere) item.tooltip = "Click for the Context view";
    else breakDown();
  });
  return item;
}
