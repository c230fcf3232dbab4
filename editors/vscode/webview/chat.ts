// The chat view: the transcript, what the agent is doing or asking, and the input.

import type { Approval } from "../src/messages";
import type { Obstacle, RunEvent, Status } from "../src/protocol";
import { execute, on, post, server } from "./bridge";
import { Composer } from "./composer";
import { button, element, fill, icon, iconButton } from "./dom";
import { diff } from "./markdown";
import { Transcript } from "./transcript";
import "./chat.css";

const transcript = new Transcript(showObstacle);
const composer = new Composer(() => {
  fill(refusal);
  transcript.follow();
});
const refusal = Object.assign(element("div", "refusal"), { role: "status" });
const obstacle = Object.assign(element("div", "obstacle"), { role: "status" });
const activity = Object.assign(element("div", "activity"), { role: "status" });
const queue = element("div", "queue");
const approvals = element("div", "approvals");
let status: Status | undefined;
let step: string | undefined;

function showActivity(): void {
  const doing = status?.activity && (step ?? `${status.activity.replace(/./, (first) => first.toUpperCase())}…`);
  if (activity.textContent === (doing ?? "")) return;
  fill(activity, doing && icon("loading codicon-modifier-spin"), doing && element("span", "text", doing));
}

function showObstacle({ text = "", button: remedy, prompt }: Partial<Obstacle> = {}): void {
  if (text === (obstacle.firstChild?.textContent ?? "")) return;
  // Whatever was refused may work now.
  if (!text) fill(refusal);
  const action = remedy && prompt && button("primary", remedy, () => execute("piLsp.follow", { text: prompt }));
  fill(obstacle, text && element("p", "", text), action);
}

function showRefusal(text: string): void {
  fill(
    refusal,
    element("p", "error", text),
    iconButton("close", "Dismiss", () => fill(refusal)),
  );
}

function stepOf(event: RunEvent): string | undefined {
  if (event.event === "retry") return event.text;
  if (event.event === "toolCall") return `Calling ${event.text}…`;
  return event.event === "compacting" ? "Compacting the context…" : undefined;
}

function drawApproval({ id, folder, question, choices, diff: change }: Approval): HTMLElement {
  const [, asked = question, subject] = /^(.*)\n\n([^]*)$/.exec(question) ?? [];
  const answers = choices.map((choice, n) =>
    button(n ? "secondary" : "primary", choice, () => post({ type: "answer", id, choice })),
  );
  const card = element(
    "div",
    "approval",
    folder !== status?.folder && element("p", "warning", `In ${folder}`),
    element("p", "", asked),
    subject && element("pre", "", subject),
    change && diff(change),
    element("div", "buttons", ...answers),
  );
  return Object.assign(card, { role: "alert" });
}

on("state", (state) => {
  const isOtherFolder = state.status?.folder !== status?.folder;
  if (state.status && isOtherFolder) {
    transcript.live.clear();
    // A failure here is the transcript's too, which shows it.
    server.run("pi-lsp.rejoin", {}).catch(() => undefined);
  }
  if (!state.status?.activity || isOtherFolder) {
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
on("place", ({ shown }) => composer.place.moveTo(shown));
on("refused", ({ text }) => showRefusal(text));
on("compose", ({ text, selection }) => composer.add(text, selection));
on("putBack", ({ text, selection }) => composer.putBack(text, selection));
// The second click of a double click would land on the next question.
approvals.addEventListener("click", (event) => event.detail > 1 && event.stopPropagation(), { capture: true });

document.body.append(transcript.element, approvals, activity, queue, refusal, obstacle, composer.element);
post({ type: "ready" });
