// An entry, a preview or a report, in an editor tab.

import { on, post } from "./bridge";
import { actionButtons, fill } from "./dom";
import { markdown } from "./markdown";
import "./page.css";

on("page", ({ page }) => {
  fill(document.body, page.actions && actionButtons(...page.actions), markdown(page.markdown));
  scrollTo(0, 0);
});
post({ type: "ready" });
