// A sitting's queue of alerts, and the review of one.

import { api } from "../api.js";
import { ask, badge, button, count, field, h, name, refill, steadyList } from "../ui.js";
import { showEvidence } from "./evidence.js";
import { clock, seatOf, waits } from "./sitting_parts.js";
import { spotCheckButton } from "./sitting_spot_check.js";

const HEADLINES = {
  other_hand_from_start: "Possibly another hand from the start",
  other_hand_midway: "Possibly another hand midway",
  seat_swap: "Possibly a swap of seats",
};
const REVIEWS = { unreviewed: "to review", confirmed: "hand differed", dismissed: "dismissed" };
const SPOT_CHECKS = { match: "matched", differ: "differed", undecided: "did not decide" };

export function alertQueue(view) {
  const [total, list] = [h("div.card", { role: "status" }), h("div.queue")];

  function draw() {
    const { report, queue } = view.shown;
    const byId = new Map(report.seats.flatMap((seat) => seat.alerts.map((alert) => [alert.id, { seat, alert }])));
    const raised = queue.map((id) => byId.get(id));
    const waiting = raised.filter(({ alert }) => waits(alert)).length;
    if (!view.signal.aborted) document.title = `${waiting ? `(${waiting}) ` : ""}Sitting · wid-stream`;
    const none = raised.length ? "All alerts are reviewed" : "No alerts";
    const title = waiting ? `${count(waiting, "alert")} to review${waiting > 1 ? ", strongest first" : ""}` : none;
    refill(total, title, () => [h("b", title), h("p.muted", report.caution)]);
    steadyList(list, raised, {
      key: ({ alert }) => alert.id,
      make: () => h("div.card.alert"),
      update: (card, { seat, alert }) =>
        refill(card, [seat.candidate, seat.spot_check_since, alert], () => alertCard(view, seat, alert)),
    });
  }

  return { element: h("aside.alerts", { "aria-label": "Alerts" }, total, list), draw };
}

export function alertCard(view, seat, alert) {
  const details = [
    clock(alert.raised),
    alert.strength !== null && ` · strength ${alert.strength}`,
    alert.likely && [" · more like ", name(alert.likely)],
    alert.returned && ` · right hand back at ${clock(alert.returned)}`,
    alert.spot_check && ` · a spot check ${SPOT_CHECKS[alert.spot_check]}`,
  ];
  const [pending, cleared] = [waits(alert), alert.standing === "cleared"];
  return [
    h(
      "div.between",
      h("b", alert.seat && `${alert.seat} · `, name(seat.candidate)),
      badge(pending ? "unreviewed" : "closed", cleared ? "cleared" : REVIEWS[alert.review]),
    ),
    h("p", HEADLINES[alert.alert]),
    alert.remarks.map((remark) => h("p.muted", remark)),
    alert.note && h("blockquote", alert.note),
    h("small", details),
    h(
      "div.tools",
      !cleared && spotCheckButton(view, seat, alert.id, alert.manner),
      button(pending ? "Review" : "Evidence", () => review(view, alert), pending ? ".primary" : ".plain"),
    ),
  ];
}

async function review(view, { id, watch }) {
  const note = h("textarea", { rows: 2, maxLength: 4000 });
  async function record(confirmed) {
    await api("PUT", `/alerts/${id}/review`, { body: { confirmed, note: note.value } });
    note.value = "";
    await Promise.all([view.look(), viewer.refresh()]);
  }
  const judge = (confirmed) => () => {
    const earlier = seatOf(view, watch).alerts.find((each) => each.id === id);
    if (earlier.review !== (confirmed ? "dismissed" : "confirmed") || !note.value.trim()) return record(confirmed);
    const content = [
      h("p", name(earlier.reviewer), ` ${earlier.review} this alert. Both reviews stay in the history.`),
      h("blockquote", earlier.note),
    ];
    ask("Reverse the review?", content, "Reverse it", () => record(confirmed), ".danger");
  };
  const form = h(
    "div.review",
    field("What did you see?", note),
    h("div.tools", button("Dismiss", judge(false)), button("Confirm: the hand differed", judge(true))),
  );
  const viewer = await showEvidence("GET", `/alerts/${id}/evidence`, {}, form);
  keepNote(form.closest("dialog"), note);
}

/** Has Esc and the close button ask first, while `note` holds text that is not recorded. */
function keepNote(element, note) {
  function guard(event) {
    if (!note.value.trim()) return;
    event.preventDefault();
    event.stopPropagation();
    const text = h("p", "It is recorded only when you dismiss or confirm the alert.");
    ask("Discard your note?", text, "Discard", () => element.close(), ".danger");
  }
  // A browser lets a second Esc close a dialog whatever its `cancel` event says, so the key itself is caught.
  element.addEventListener("keydown", (event) => event.key === "Escape" && guard(event));
  element.addEventListener("cancel", guard);
  element.addEventListener("click", (event) => event.target.closest(".close") && guard(event), { capture: true });
}
