// A hall's prompts: one at a time for a projector, or all on one sheet of paper.

import { api } from "../api.js";
import { button, count, dialog, fill, h } from "../ui.js";

const STEPS = { ArrowLeft: -1, PageUp: -1, ArrowRight: 1, PageDown: 1 };

export const promptsButton = () => button("Prompts", async () => showPrompts(await api("GET", "/prompts")));

/** A text of many short lines is set in columns. */
export const promptToCopy = (text, selector) => h(text.includes("\n") ? `${selector}.sums` : selector, text);

const promptText = ({ title, instruction, text, minutes }, index, prompts) =>
  h(
    "section",
    h("h3", `${index + 1} of ${prompts.length}: ${title} · ${count(minutes, "minute")}`),
    h("p.instruction", instruction),
    promptToCopy(text, "p.copy"),
  );

/** It covers the whole window, so that a projector shows no candidate's name. */
function showPrompts(prompts) {
  const slide = h("div.slide", { tabIndex: 0, role: "group", "aria-label": "Prompt", "aria-live": "polite" });
  const handout = h("div.handout", h("h1", "Copy each text with your own pen"), prompts.map(promptText));
  let shown = 0;
  function step(by) {
    shown = Math.min(Math.max(shown + by, 0), prompts.length - 1);
    fill(slide, promptText(prompts[shown], shown, prompts));
  }
  const next = button("Next", () => step(1), ".primary");
  const tools = [button("Print", () => print()), button("Previous", () => step(-1)), next];
  const element = dialog("Prompts", ".projector", slide, handout, h("div.tools", tools));
  element.onkeydown = ({ key }) => key in STEPS && step(STEPS[key]);
  step(0);
  next.focus();
}
