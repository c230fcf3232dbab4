// The chat view: the transcript, what the agent is doing or asking, and the input.

import type { Approval } from "../src/messages";
import type { RunEvent, Status } from "../src/protocol";
import { on, post } from "./bridge";
import { Composer } from "./composer";
import { button, element, fill, icon } from "./dom";
import { Transcript } from "./transcript";
import "./chat.css";

const transcript = new Transcript();
const composer = new Composer(() => transcript.follow());
const activity = Object.assign(element("div", "activity"), { role: "status" });
const queue = element("div", "queue");
const approvals = element("div", "approvals");
let status: Status | undefined;
let step: string | undefined;

function showActivity(): void {
  const doing = status?.activity && (step ?? `${status.activity}…`);
  if (activity.textContent === (doing ?? "")) return;
  fill(activity, doing && icon("loading codicon-modifier-spin"), doing && element("span", "text", doing));
}

function stepOf(event: RunEvent): string | undefined {
  if (event.event === "retry") return event.text;
  if (event.event === "toolCall") return `calling ${event.text}…`;
  return event.event === "compacting" ? "compacting…" : undefined;
}

function drawApproval({ id, folder, question, choices }: Approval): HTMLElement {
  const answers = choices.map((choice, n) =>
    button(n ? "secondary" : "primary", choice, () => post({ type: "answer", id, choice })),
  );
  const card = element(
    "div",
    "approval",
    folder !== status?.folder && element("p", "warning", `In ${folder}`),
    element("pre", "", question),
    element("div", "buttons", ...answers),
  );
  return Object.assign(card, { role: "alert" });
}

on("state", (state) => {
  if (!state.status?.activity || state.status.folder !== status?.folder) {
    transcript.live.drop();
    step = undefined;
  }
  status = state.status;
  showActivity();
  composer.show(status);
  const waiting = status?.activity ? status.queued : [];
  fill(queue, ...waiting.map((text) => element("div", "queued", icon("history"), element("span", "text", text))));
  if (status) transcript.update();
});
on("event", ({ event }) => {
  transcript.live.take(event);
  step = stepOf(event);
  showActivity();
});
on("approvals", (message) => fill(approvals, ...message.approvals.map(drawApproval)));
on("compose", ({ text, selection }) => composer.add(text, selection));
on("putBack", ({ text, selection }) => composer.putBack(text, selection));
// The second click of a double click would land on the next question.
approvals.addEventListener("click", (event) => event.detail > 1 && event.stopPropagation(), { capture: true });

document.body.append(transcript.element, approvals, activity, queue, composer.element);
post({ type: "ready" });
