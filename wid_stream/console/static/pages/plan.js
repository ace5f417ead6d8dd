// Asking for a seat plan, and showing how it was read: which column is which, and the rows that came of it.

import { api } from "../api.js";
import { ask, checkSize, field, fill, h, input, name, notice, table } from "../ui.js";

const ROLES = {
  candidate: "Candidate's id or full name",
  pen: "Pen",
  first_name: "First name",
  last_name: "Last name",
  room: "Room",
  row: "Row",
  seat: "Seat",
};
const GUESS = "guess";
const MOST_ROWS = 500;

/** The choices that were made in `element`, as the API takes them. */
export const chosenColumns = (element) =>
  [...element.querySelectorAll("select")].map((each) => each.value).filter((value) => value !== GUESS);

/** A list of the plan's headings for each role. It is open if the plan cannot be read without a choice. */
export function columnChoice({ headings, columns }, chosen, roles = ROLES) {
  function choice([role, label]) {
    const option = (value, text) => h("option", { value, selected: chosen.includes(value) }, text);
    const guessed = !chosen.some((each) => each.startsWith(`${role}=`)) && columns[role]?.join(" or ");
    const options = [
      option(GUESS, guessed ? `Guessed: ${guessed}` : "Guess"),
      option(`${role}=`, "None"),
      headings.map((heading) => option(`${role}=${heading}`, heading)),
    ];
    return field(label, h("select", options));
  }
  const open = chosen.length > 0 || Object.keys(columns).length === 0;
  return (
    headings.length > 0 &&
    h("details", { open }, h("summary", "Which column is which"), h("div.pair", Object.entries(roles).map(choice)))
  );
}

/** The seats that the sitting would have. */
export function rowsAsRead({ rows }) {
  const cells = ({ row, candidate, pen, seat }) => [row, name(candidate), pen, seat];
  return (
    rows.length > 0 &&
    h(
      "details",
      { open: rows.length <= 12 },
      h("summary", "The rows as they were read"),
      table(["Row", "Candidate", "Pen", "Seat"], rows.slice(0, MOST_ROWS).map(cells)),
      rows.length > MOST_ROWS && h("p", `and ${rows.length - MOST_ROWS} more`),
    )
  );
}

const isUnchanged = (file) =>
  file.arrayBuffer().then(
    () => true,
    () => false,
  );

/**
 * Asks for a name, a seat plan and further `fields`, which `options(form)` turns into a query for `path`. The plan is
 * checked first, and `findings(answer)` are shown. Only a second press, with nothing changed, makes anything.
 */
export function askForPlan(me, { title, label, path, fields, options, findings }) {
  const [columns, outcome] = [h("div"), h("div.stack")];
  const content = [
    field("Name", input("title", { maxLength: 200 })),
    field(
      "Seat plan",
      input("plan", { type: "file" }),
      "CSV, xlsx, xls or ods, with the columns candidate, pen and seat.",
    ),
    fields,
    columns,
    outcome,
  ];
  let checked = false;
  const setChecked = (value) => (submit.textContent = (checked = value) ? label : "Check the plan");
  const submit = ask(title, content, "Check the plan", async (form) => {
    const [body] = form.plan.files;
    checkSize(body, me);
    if (!(await isUnchanged(body))) return chooseAgain(form.plan);
    const query = { name: form.title.value, ...options(form), column: chosenColumns(columns), dry_run: !checked };
    const plan = await api("POST", path, { query, body });
    if (plan.id) return (location.hash = `#${path}/${plan.id}`);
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
