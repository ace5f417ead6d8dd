// Cohorts: when each group's writers expire, and erasing a group at once.

import { api } from "../api.js";
import {
  ask,
  button,
  count,
  dialog,
  empty,
  field,
  fill,
  h,
  heading,
  input,
  listed,
  name,
  table,
  toast,
} from "../ui.js";

const withReasons = (waiting) => waiting.map((each) => `${each.name}: ${each.reason}.`);

/** A last day in words. It is a day in UTC, whatever the browser's zone. */
export const keptUntil = (day) =>
  day ? `kept through ${new Date(day).toLocaleDateString([], { dateStyle: "medium", timeZone: "UTC" })}` : "no expiry";

/** Asks for the last day of a writer or a group, and saves it with `save(day)`. */
export function askForLastDay(whose, day, save) {
  const min = new Date().toISOString().slice(0, 10);
  const content = [
    h("p", "After this day in UTC, the daemon erases ", whose, " for good, as soon as no sitting has them."),
    field("Last day", input("day", { type: "date", value: day ?? "", min, required: false }), "Empty means never."),
  ];
  ask("Expiry", content, "Save", (form) => save(form.day.value || null));
}

export async function cohorts(root, page) {
  const { groups, overdue } = await api("GET", "/cohorts", { signal: page.signal });
  fill(
    root,
    h("a.back", { href: "#/writers" }, "← Writers"),
    heading("Cohorts"),
    h("p.muted", "A group's writers can expire on one day, or be erased at once."),
    listed("warn", "Expired, but not erased yet", withReasons(overdue), "\n"),
    groups.length
      ? table(
          ["Group", "Expiry", ""],
          groups.map((group) => row(page, group)),
        )
      : empty("No groups", "Give a group when you enroll a hall or a class, or set one on a writer's page."),
  );
}

function row({ reload }, { name: group, expiries }) {
  const save = (day) => api("PUT", "/cohorts/expiry", { query: { group }, body: { last_day: day } }).then(reload);
  const whose = ["everyone who is now in ", h("b", name(group))];
  const tools = [
    button("Expiry", () => askForLastDay(whose, expiries[0].last_day, save), ".plain"),
    button("Erase", () => erase(group, reload), ".plain.caution"),
  ];
  tools.forEach((each) => each.setAttribute("aria-label", `${each.textContent}: ${group}`));
  return [
    name(group),
    expiries.map((each) => h("div", `${count(each.writers, "writer")}: ${keptUntil(each.last_day)}`)),
    tools,
  ];
}

async function erase(group, reload) {
  const plan = await api("POST", "/cohorts/erase", { query: { group, dry_run: true } });
  const later = (waiting) => listed("warn", "Erased later, once no sitting has them", withReasons(waiting), "\n");
  const content = [
    h("p", "The names, ink and evidence of everyone in ", h("b", name(group)), " are deleted for good."),
    listed("bad", `Erased now: ${count(plan.erased.length, "writer")}`, plan.erased),
    later(plan.waiting),
    listed("warn", "Note", plan.warnings, "\n"),
  ];
  async function act() {
    const done = await api("POST", "/cohorts/erase", { query: { group } });
    await reload();
    const summary = `Erased ${count(done.erased.length, "writer")}.`;
    if (done.waiting.length) dialog("Not everyone is erased yet", "", h("p", summary), later(done.waiting));
    else toast(summary);
  }
  ask("Erase this group?", content, "Erase for good", act, ".danger");
}
