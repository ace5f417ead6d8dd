// The list of sittings, and making one from a seat plan.

import { api } from "../api.js";
import {
  ask,
  badge,
  button,
  checkSize,
  count,
  empty,
  field,
  fill,
  h,
  heading,
  input,
  name,
  notice,
  table,
  tick,
} from "../ui.js";
import { chosenColumns, columnChoice, rowsAsRead } from "./plan.js";
import { sitting } from "./sitting.js";

const ORDER = ["open", "planned", "closed"];
const MOST_NAMED = 12;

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

/** The plan is checked first, and the sitting is made only by a second press with nothing changed. */
function create(me) {
  const [columns, outcome] = [h("div"), h("div.stack")];
  const content = [
    field("Name", input("title", { maxLength: 200 })),
    field(
      "Seat plan",
      input("plan", { type: "file" }),
      "CSV, xlsx, xls or ods, with the columns candidate, pen and seat.",
    ),
    h(
      "div.pair",
      field("Length in hours", input("hours", { type: "number", value: 2, min: 0.1, step: "any" })),
      field("Days to keep the evidence", input("days", { type: "number", value: 30, min: 1 })),
    ),
    tick("A rehearsal: everyone is honest, to measure false alarms", "rehearsal"),
    columns,
    outcome,
  ];
  let checked = false;
  const setChecked = (value) => (submit.textContent = (checked = value) ? "Create sitting" : "Check the plan");
  const submit = ask("New sitting", content, "Check the plan", async (form) => {
    const [body] = form.plan.files;
    checkSize(body, me);
    if (!(await isUnchanged(body))) return chooseAgain(form.plan);
    const query = {
      name: form.title.value,
      hours: form.hours.value,
      keep_days: form.days.value,
      rehearsal: form.rehearsal.checked,
      column: chosenColumns(columns),
      dry_run: !checked,
    };
    const plan = await api("POST", "/sittings", { query, body });
    if (plan.id) return (location.hash = `#/sittings/${plan.id}`);
    fill(columns, columnChoice(plan, query.column));
    fill(outcome, findings(plan), rowsAsRead(plan));
    setChecked(!plan.faults.length);
    return false;
  });
  /** A browser may not read a file that was saved after it was chosen. The check follows as soon as it is chosen anew. */
  function chooseAgain(control) {
    control.value = "";
    setChecked(false);
    fill(outcome, notice("busy", "The plan has been saved since you chose it. Choose it again, and it is checked."));
    control.addEventListener("change", () => submit.click(), { once: true });
    control.click();
    return false;
  }
  submit.form.oninput = ({ target }) => {
    if (target.name === "plan") fill(columns);
    setChecked(false);
    fill(outcome);
  };
}

const isUnchanged = (file) =>
  file.arrayBuffer().then(
    () => true,
    () => false,
  );

function findings({ candidates, faults, warnings, notes, unknown, thin, forecast }) {
  const listed = (tone, title, items, gap = ", ") => {
    const rest =
      items.length > MOST_NAMED &&
      h("details", h("summary", `and ${items.length - MOST_NAMED} more`), items.slice(MOST_NAMED).join(gap));
    return items.length > 0 && notice(tone, h("b", `${title}\n`), items.slice(0, MOST_NAMED).join(gap), rest);
  };
  return [
    listed("bad", "Mend these, and check again", faults, "\n"),
    listed("warn", "Check these", [...warnings, ...notes], "\n"),
    listed("warn", "Not enrolled, so watched only for a change of hand", unknown),
    listed("warn", "Less than a full profile, so more likely to draw a false alarm", thin),
    !faults.length && notice("busy", `${count(candidates, "candidate")}. ${forecast.text}`),
  ];
}
