// The halls that are being enrolled, and starting one from a seat plan.

import { api } from "../api.js";
import { button, count, empty, field, fill, h, heading, input, listed, name, notice, table, when } from "../ui.js";
import { hall } from "./hall.js";
import { askForPlan } from "./plan.js";
import { promptsButton } from "./prompts.js";

export async function halls(root, page) {
  if (page.key) return hall(root, page);
  const found = await api("GET", "/halls", { signal: page.signal });
  const row = (each) => [
    h("a", { href: `#/halls/${each.id}` }, name(each.name)),
    each.group && name(each.group),
    when(each.started),
  ];
  fill(
    root,
    h("a.back", { href: "#/writers" }, "← Writers"),
    heading(
      "Enroll a hall",
      promptsButton(),
      button("New hall", () => start(page.me), ".primary"),
    ),
    found.length
      ? table(["Name", "Group", "Started"], found.map(row))
      : empty(
          "No hall is being enrolled",
          "Give a seat plan, and every pen in it starts to record. People copy five prompts in about ten minutes, and you confirm them all at once.",
        ),
  );
}

function start(me) {
  const hint = "Optional. Whoever is confirmed joins it, so that they can all expire or be erased together.";
  const fields = field("Group", input("group", { required: false }), hint);
  const options = (form) => ({ group: form.group.value });
  askForPlan(me, { title: "New hall", label: "Start every pen", path: "/halls", fields, options, findings });
}

function findings({ faults, warnings, rows, new_names: newNames }) {
  const known = rows.length - newNames.length;
  const people = `${count(rows.length, "candidate")}: ${newNames.length} new, and ${known} adding to a profile.`;
  return [
    listed("bad", "Mend these, and check again", faults, "\n"),
    listed("warn", "Check these", warnings, "\n"),
    !faults.length && notice("busy", people),
  ];
}
