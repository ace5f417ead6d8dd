// One sitting: the board of seats, its alerts, and what an invigilator does during the exam.

import { api, download, repeat } from "../api.js";
import {
  ask,
  badge,
  button,
  count,
  faultLine,
  field,
  fill,
  h,
  heading,
  input,
  lookOf,
  matches,
  name,
  notice,
  refill,
  searchBox,
  sentence,
  tick,
  toast,
  when,
} from "../ui.js";
import { showEvidence } from "./evidence.js";

const STATES = ["mismatched", "silent", "short of ink", "waiting", "confirmed", "exempt"];
const ALERTS = {
  other_hand_from_start: "Possibly another hand from the start",
  other_hand_midway: "Possibly another hand midway",
  seat_swap: "Possibly a swap of seats",
};
const REVIEWS = { unreviewed: "to review", confirmed: "hand differed", dismissed: "dismissed" };
const ROOMY = 60; // seats, up to which each tile has room for a name

const unreviewed = (seat) => seat.alerts.some((alert) => alert.review === "unreviewed");
const clock = (iso) => new Date(iso).toLocaleTimeString([], { timeStyle: "short" });

export async function sitting(root, { me, key, signal }) {
  const path = `/sittings/${key}`;
  let [shown, only] = [await api("GET", path), null];
  const [head, facts, legend, board, alerts] = [
    h("div"),
    h("div.stack"),
    h("div.legend"),
    h("div.board"),
    h("aside.alerts"),
  ];
  const search = searchBox("Find a seat, name or pen", draw);
  const [fault, onFault] = faultLine();
  fill(
    root,
    h("a.back", { href: "#/sittings" }, "← Sittings"),
    head,
    fault,
    facts,
    h("div.filters", legend, search),
    h("div.hall", board, alerts),
  );

  async function look() {
    shown = await api("GET", path, { signal });
    draw();
  }
  const act = (method, leaf, body) => api(method, path + leaf, { body }).then(look);

  function tools({ state, held, sitting: title }) {
    const confirm = (label, text, action, look) => () =>
      ask(`${label} this sitting?`, h("p", text), `${label} the sitting`, action, look);
    const open = confirm("Open", "Watching starts now. Profiles, models and thresholds are fixed from here on.", () =>
      act("POST", "/open"),
    );
    const close = confirm(
      "Close",
      "Watching stops now, and the sitting cannot be opened again.",
      () => act("POST", "/close"),
      ".danger",
    );
    const remove = confirm(
      "Delete",
      "Its seats, alerts and evidence are deleted for good.",
      () => api("DELETE", path).then(() => (location.hash = "#/sittings")),
      ".danger",
    );
    const report = (format) =>
      button(`Report (${format.toUpperCase()})`, () => download(`${path}/report`, `${title}.${format}`, { format }));
    const administrator = me.role === "administrator";
    return [
      administrator && state !== "open" && !held && button("Delete", remove, ".caution"),
      administrator &&
        state === "closed" &&
        button(held ? "Release the hold" : "Hold the evidence", () => act("PUT", "/hold", { held: !held })),
      state !== "planned" && [report("csv"), report("json")],
      state === "planned" && button("Open", open, ".primary"),
      state === "open" && button("Close", close, ".primary"),
    ];
  }

  function tile(seat, roomy, dimmed) {
    const [sign, tone] = lookOf(seat.state);
    const title =
      `${seat.seat} ${seat.candidate}: ${seat.state}${unreviewed(seat) ? ", with an alert to review" : ""}`.trim();
    const marks = `${unreviewed(seat) ? ".flagged" : ""}${dimmed ? ".dimmed" : ""}`;
    return h(
      `button.seat.${tone}${marks}`,
      { title, "aria-label": title, "data-state": seat.state, onclick: () => showSeat(seat.watch) },
      h("span.between", h("b", seat.seat || seat.pen), h("i", sign)),
      roomy && [name(seat.candidate), h("small", sentence(seat.state))],
    );
  }

  function showSeat(watch) {
    const seat = shown.report.seats.find((each) => each.watch === watch);
    const closed = shown.report.state === "closed";
    const written = `${count(seat.characters, "character")}, ${seat.monitored_minutes} min monitored, ${seat.unmonitored_minutes} min not`;
    const content = [
      h(
        "div.between",
        badge(seat.state),
        seat.characters > 0 && button("Evidence", () => showEvidence("GET", `/seats/${watch}/evidence`), ".plain"),
      ),
      h("p.muted", written),
      seat.remark && notice("warn", seat.remark),
      h(
        "fieldset",
        { disabled: closed },
        h(
          "div.pair",
          field("Pen", input("pen", { value: seat.pen, required: false })),
          field("Seat", input("seat", { value: seat.seat, required: false })),
        ),
        tick("Exempt, as for a scribe: their ink is neither scored nor kept", "exempt", seat.state === "exempt"),
      ),
    ];
    ask(seat.candidate, content, closed ? "Done" : "Save", async (form) => {
      // Only what was changed is sent, so that a colleague's change to the rest stands.
      const before = { pen: seat.pen, seat: seat.seat, exempt: seat.state === "exempt" };
      const now = { pen: form.pen.value.trim(), seat: form.seat.value.trim(), exempt: form.exempt.checked };
      const changed = Object.entries(now).filter(([what, value]) => value !== before[what]);
      if (!changed.length) return;
      const { left_without_a_pen: other } = await api("PATCH", `${path}/seats/${watch}`, {
        body: Object.fromEntries(changed),
      });
      if (other) toast(`This pen was taken from ${other}, who is not watched until they are given another.`, "warn");
      await look();
    });
  }

  function review(alert) {
    const note = h("textarea", { rows: 2, maxLength: 4000, value: alert.note ?? "" });
    const judge = (confirmed) => async () => {
      await api("PUT", `/alerts/${alert.id}/review`, { body: { confirmed, note: note.value } });
      await Promise.all([look(), (await viewer).refresh()]);
    };
    const form = h(
      "div.review",
      field("What did you see?", note),
      h("div.tools", button("Dismiss", judge(false)), button("Confirm: the hand differed", judge(true))),
    );
    const viewer = showEvidence("GET", `/alerts/${alert.id}/evidence`, {}, form);
    return viewer;
  }

  function card({ seat, candidate, alert }) {
    const details = [
      clock(alert.raised),
      alert.likely && [" · more like ", name(alert.likely)],
      alert.returned && ` · right hand back at ${clock(alert.returned)}`,
    ];
    const pending = alert.review === "unreviewed";
    return h(
      "div.card",
      h(
        "div.between",
        h("b", seat && `${seat} · `, name(candidate)),
        badge(pending ? "unreviewed" : "closed", REVIEWS[alert.review]),
      ),
      h("p", ALERTS[alert.alert]),
      alert.note && h("blockquote", alert.note),
      h(
        "div.between",
        h("small", details),
        button(pending ? "Review" : "Evidence", () => review(alert), pending ? ".primary" : ".plain"),
      ),
    );
  }

  function draw() {
    const { report, rehearsal_outcome: outcome, taking_ink: takingInk } = shown;
    const { seats, state } = report;
    refill(head, [state, report.held], () => heading([name(report.sitting), badge(state)], tools(report)));
    const kept = report.held
      ? "The evidence is under a hold."
      : report.evidence_kept_until && `The evidence is kept until ${when(report.evidence_kept_until)}.`;
    const blind = state === "open" && !takingInk;
    refill(facts, [outcome, kept, blind], () => [
      blind &&
        notice(
          "bad",
          "No seat is being watched: the daemon cannot reach its broker or cannot store ink. Tell an administrator.",
        ),
      [outcome, kept].map((text) => text && notice("busy", text)),
    ]);

    const counts = STATES.map((each) => seats.filter((seat) => seat.state === each).length);
    const choice = (each, index) =>
      h(
        "button",
        { ariaPressed: only === each, onclick: () => draw((only = only === each ? null : each)) },
        badge(each),
        h("b", counts[index]),
      );
    refill(legend, [counts, only], () => STATES.map(choice));

    const roomy = seats.length <= ROOMY;
    board.classList.toggle("roomy", roomy);
    seats.forEach((seat, index) => {
      const dimmed = !matches(search, seat.seat, seat.candidate, seat.pen) || (only !== null && seat.state !== only);
      const look = [seat.watch, seat.seat, seat.pen, seat.candidate, seat.state, unreviewed(seat), dimmed];
      refill(board.children[index] ?? board.appendChild(h("div")), look, () => tile(seat, roomy, dimmed));
    });
    while (board.children.length > seats.length) board.lastChild.remove();

    const raised = seats.flatMap(({ seat, candidate, alerts }) => alerts.map((alert) => ({ seat, candidate, alert })));
    const pending = ({ alert }) => alert.review === "unreviewed";
    raised.sort((a, b) => pending(b) - pending(a) || b.alert.raised.localeCompare(a.alert.raised));
    const waiting = raised.filter(pending).length;
    if (!signal.aborted) document.title = `${waiting ? `(${waiting}) ` : ""}Sitting · wid-stream`;
    refill(alerts, raised, () => [
      h(
        "div.card",
        { role: "status" },
        h(
          "b",
          waiting ? `${count(waiting, "alert")} to review` : raised.length ? "All alerts are reviewed" : "No alerts",
        ),
        h("p.muted", report.caution),
      ),
      raised.map(card),
    ]);
  }

  draw();
  repeat(signal, 2000, look, onFault);
}
