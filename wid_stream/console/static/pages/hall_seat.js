// One person in a hall: their ink, and what can be done about it.

import { api, LONG, request } from "../api.js";
import { ask, badge, button, count, dialog, field, h, input, listed, name, notice, toast } from "../ui.js";
import { inkViewer } from "./ink.js";

// Each state takes the sign and colour of a state that other pages show.
const LOOKS = {
  waiting: "waiting",
  writing: "enrolling",
  "stopped short": "silent",
  "enough ink": "quick",
  doubted: "mismatched",
  enrolled: "confirmed",
};

export const STATES = Object.keys(LOOKS);
export const seatBadge = (state) => badge(LOOKS[state], state);
export const lacks = (seat) => (seat.lacks.length ? `Lacks ${seat.lacks.join(", ")}` : "Covers every manner");

/** Says what came of adding ink to profiles. */
export function reportOutcome({ enrolled, doubted, warnings }) {
  const summary = `Added ink to ${count(enrolled.length, "profile")}.`;
  if (!doubted.length && !warnings.length) return toast(summary);
  const heldBack = listed("warn", "Held back, since some ink may be another person's. Open each, and look", doubted);
  dialog("Some need a look", "", h("p", summary), heldBack, listed("warn", "Check these", warnings, "\n"));
}

export function showSeat(view, id) {
  const seat = view.shown.hall.seats.find((each) => each.id === id);
  if (!seat) return;
  const path = `${view.path}/seats/${id}`;
  const [hasInk, doubted] = [seat.new_characters > 0, seat.state === "doubted"];
  let seen = false;
  const viewer = inkViewer(`The ink of ${seat.candidate}`, async (part) => {
    const response = await request("GET", `${path}/ink`, { query: { part }, signal: element.closed, patience: LONG });
    seen = true;
    return { svg: await response.text(), sheets: Number(response.headers.get("X-Parts")) };
  });

  async function act(method, route, body) {
    const outcome = await api(method, route, { body });
    await view.look();
    element.close();
    if (outcome) reportOutcome(outcome);
  }
  function vouch() {
    if (!seen) throw new Error("Look at the ink first. It has not been drawn yet.");
    return act("POST", `${path}/vouch`);
  }
  function resume(afresh) {
    const content = [
      h("p", afresh ? "What they have written here is deleted." : "What they write is added to what there is."),
      field("Pen", input("pen", { value: seat.pen })),
    ];
    const start = ({ pen }) => act("POST", `${path}/resume`, { pen: pen.value.trim(), afresh });
    ask(afresh ? "Start again?" : "Go on recording", content, "Record", start, afresh ? ".danger" : ".primary");
  }
  function remove() {
    const consequence = h("p", name(seat.candidate), " leaves this hall, and their unconfirmed ink is deleted.");
    ask("Remove this person?", consequence, "Remove", () => act("DELETE", path), ".danger");
  }
  const confirm = () => act("POST", `${view.path}/confirm`, { seats: [id] });

  const facts = [seat.seat && ["Seat ", name(seat.seat), ". "], "Pen ", h("code", seat.pen), ". "];
  const element = dialog(
    seat.candidate,
    hasInk ? ".with-ink" : "",
    h("div", seatBadge(seat.state)),
    h("p", facts, `${count(seat.characters, "character")}; a full profile has ${view.me.full_profile}. ${lacks(seat)}.`),
    seat.doubts.map((doubt) => notice("warn", doubt)),
    hasInk && viewer.element,
    h("div.faults", { role: "alert" }),
    h(
      "div.tools",
      button("Remove", remove, ".caution"),
      hasInk && button("Start again", () => resume(true)),
      button(seat.recording ? "Change pen" : "Go on recording", () => resume(false)),
      hasInk && (doubted ? button("It is all theirs", vouch) : button("Check and confirm", confirm, ".primary")),
    ),
  );
  if (hasInk) viewer.show();
}
