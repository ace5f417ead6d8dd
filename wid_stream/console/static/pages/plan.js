// How a seat plan was read: which column is which, and the rows that came of it.

import { field, h, name, table } from "../ui.js";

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
