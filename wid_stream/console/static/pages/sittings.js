// The list of sittings, and making one from a seat plan.

import { api } from "../api.js";
import {
  badge,
  button,
  count,
  empty,
  field,
  fill,
  h,
  heading,
  input,
  listed,
  name,
  notice,
  table,
  tick,
} from "../ui.js";
import { askForPlan } from "./plan.js";
import { sitting } from "./sitting.js";

const ORDER = ["open", "planned", "closed"];

export async function sittings(root, page) {
  if (page.key) return sitting(root, page);
  const found = (await api("GET", "/sittings")).sort((a, b) => ORDER.indexOf(a.state) - ORDER.indexOf(b.state));
  const row = (each) => [
    h("a", { href: `#/sittings/${each.id}` }, name(each.name)),
    badge(each.state),
    each.rehearsal ? "Rehearsal" : "Exam",
    each.held && "Under a hold",
  ];
  fill(
    root,
    heading(
      "Sittings",
      button("New sitting", () => create(page.me), ".primary"),
    ),
    found.length
      ? table(["Name", "State", "Kind", ""], found.map(row))
      : empty(
          "No sittings yet",
          "A sitting watches each seat of an exam for another hand. Start with a seat plan: CSV or a workbook with the columns candidate, pen and seat.",
        ),
  );
}

function create(me) {
  const fields = [
    h(
      "div.pair",
      field("Length in hours", input("hours", { type: "number", value: 2, min: 0.1, step: "any" })),
      field("Days to keep the evidence", input("days", { type: "number", value: 30, min: 1 })),
    ),
    tick("A rehearsal: everyone is honest, to measure false alarms", "rehearsal"),
  ];
  const options = (form) => ({
    hours: form.hours.value,
    keep_days: form.days.value,
    rehearsal: form.rehearsal.checked,
  });
  askForPlan(me, { title: "New sitting", label: "Create sitting", path: "/sittings", fields, options, findings });
}

function findings({ candidates, faults, warnings, notes, unknown, thin, lacking, forecast }) {
  const gaps = Object.entries(lacking).filter(([, names]) => names.length);
  const gap = ([manner, names]) => h("details", h("summary", `${names.length} without ${manner}`), names.join(", "));
  return [
    listed("bad", "Mend these, and check again", faults, "\n"),
    listed("warn", "Check these", [...warnings, ...notes], "\n"),
    listed("warn", "Not enrolled, so watched only for a change of hand", unknown),
    listed("warn", "Less than a full profile, so more likely to draw a false alarm", thin),
    gaps.length > 0 &&
      notice("warn", h("b", "Ink in a manner that a profile lacks may go unverified, or draw an alert"), gaps.map(gap)),
    !faults.length && notice("busy", `${count(candidates, "candidate")}. ${forecast.text}`),
  ];
}
