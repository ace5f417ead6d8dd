// One hall: each person's progress, and confirming those whose ink is sound.

import { api, repeat } from "../api.js";
import {
  ask,
  button,
  count,
  faultLine,
  field,
  fill,
  h,
  heading,
  input,
  matches,
  meter,
  name,
  notice,
  refill,
  searchBox,
  steadyList,
  tick,
} from "../ui.js";
import { lacks, reportOutcome, seatBadge, showSeat, STATES } from "./hall_seat.js";
import { promptsButton } from "./prompts.js";

const BLIND = "No ink is being recorded: the daemon cannot reach its broker or cannot store ink.";

export async function hall(root, { me, key, signal }) {
  const path = `/halls/${key}`;
  const view = { me, path, shown: await api("GET", path, { signal }), look };
  const [facts, legend, board] = [h("div.stack"), h("div.legend"), h("div.people")];
  const summary = h("p.muted", { role: "status" });
  const search = searchBox("Search people, seats, pens", draw);
  const [fault, onFault] = faultLine();
  const back = h("a.back", { href: "#/halls" }, "← Halls");
  const head = heading(name(view.shown.hall.name), tools(view));
  fill(root, back, head, fault, facts, summary, h("div.filters", legend, search), board);

  let [asked, only] = [0, null];
  async function look() {
    const number = ++asked;
    const answer = await api("GET", path, { signal });
    if (number < asked) return; // a later answer is on its way
    view.shown = answer;
    draw();
  }

  function filter([state, people]) {
    const onclick = () => draw((only = only === state ? null : state));
    return h("button", { type: "button", "aria-pressed": only === state, onclick }, seatBadge(state), people);
  }

  function draw(byUser) {
    const { hall: shown, taking_ink: takingInk } = view.shown;
    const counts = STATES.map((state) => [state, shown.seats.filter((seat) => seat.state === state).length]);
    const enrolled = `${new Map(counts).get("enrolled")} of ${shown.seats.length} are enrolled.`;
    refill(facts, takingInk, () => !takingInk && notice("bad", BLIND));
    refill(
      summary,
      enrolled,
      () => `${enrolled} Ink counts once you confirm it, and is deleted if you do not in a day.`,
    );
    refill(legend, [counts, only], () => counts.map(filter));
    const wanted = (seat) => (!only || seat.state === only) && matches(search, seat.candidate, seat.seat, seat.pen);
    steadyList(board, shown.seats.filter(wanted), {
      key: (seat) => seat.id,
      make: ({ id }) => h("button.person", { type: "button", onclick: () => showSeat(view, id) }),
      update: (tile, seat) => refill(tile, seat, () => tileContent(me, seat)),
      rearrange: byUser !== undefined,
    });
  }

  draw();
  repeat(signal, 2000, look, onFault);
}

const tileContent = (me, seat) => [
  h("span.between", h("b", name(seat.candidate)), h("small", name(seat.seat || seat.pen))),
  h("span.between", seatBadge(seat.state), h("small", count(seat.characters, "character"))),
  meter(seat.characters, me.full_profile, "Characters"),
  h("small", lacks(seat)),
];

function tools(view) {
  return [
    button("End", () => end(view), ".caution"),
    button("Add a person", () => add(view)),
    promptsButton(),
    button("Confirm the sound ones", () => confirmSound(view), ".primary"),
  ];
}

async function confirmSound(view) {
  await view.look();
  const ready = view.shown.hall.seats.filter((seat) => seat.state === "enough ink");
  if (!ready.length) throw new Error("Nobody has enough ink that is still to be confirmed.");
  const complete = ready.filter((seat) => !seat.lacks.length);
  const wanting = ready.length - complete.length;
  const content = [
    h("p", `With enough ink: ${count(ready.length, "candidate")}. Confirm only if each was seen to write their own.`),
    h(
      "p",
      "The ink is checked first, and any that may be another person's is held back. A large hall takes some minutes.",
    ),
    wanting > 0 && [
      notice("warn", `Still lacking a manner: ${wanting}. Confirming them stops their pens.`),
      complete.length > 0 && tick("Leave those to write on", "complete"),
    ],
  ];
  ask("Confirm the sound ones?", content, "Check and confirm", async (form) => {
    const seats = (form.complete?.checked ? complete : ready).map((seat) => seat.id);
    const outcome = await api("POST", `${view.path}/confirm`, { body: { seats } });
    await view.look();
    reportOutcome(outcome);
  });
}

function add(view) {
  const content = [
    field("Name", input("candidate", { maxLength: 200 })),
    h("div.pair", field("Pen", input("pen")), field("Seat", input("seat", { required: false }))),
  ];
  ask("Add a person", content, "Start recording", async ({ candidate, pen, seat }) => {
    const body = { candidate: candidate.value, pen: pen.value.trim(), seat: seat.value };
    await api("POST", `${view.path}/seats`, { body });
    await view.look();
  });
}

async function end(view) {
  await view.look();
  const left = view.shown.hall.seats.filter((seat) => seat.state !== "enrolled").length;
  const content = [
    h("p", "Every pen is free again. Those who are enrolled stay so."),
    left > 0 && notice("warn", `Not confirmed: ${count(left, "candidate")}. What they wrote is deleted.`),
  ];
  const act = () => api("DELETE", view.path).then(() => (location.hash = "#/halls"));
  ask("End this hall?", content, "End the hall", act, ".danger");
}
