// One seat's dialog: how much was verified, what is open, and the changes that an invigilator can make.

import { api, download } from "../api.js";
import { ask, button, count, field, h, input, name, notice, refill, tick, toast } from "../ui.js";
import { showEvidence } from "./evidence.js";
import { alertCard } from "./sitting_alerts.js";
import { clock, historyList, seatOf, stateBadge, STATES, strip, stripOf } from "./sitting_parts.js";
import { spotCheckButton } from "./sitting_spot_check.js";

const penAndSeat = ({ pen, seat }, required) =>
  h(
    "div.pair",
    field("Pen", input("pen", { value: pen, required })),
    field("Seat", input("seat", { value: seat, required: false, maxLength: 100 })),
  );

export function showSeat(view, watch) {
  const seat = seatOf(view, watch);
  const closed = view.shown.report.state === "closed";
  const before = { pen: seat.pen, seat: seat.seat, exempt: seat.state === "exempt" };
  const [summary, history, warnings] = [h("div.stack"), h("div"), h("div.stack")];
  const thenClose = (action) => async () => {
    closeIt();
    await action();
  };
  const content = [
    summary,
    !closed && [
      penAndSeat(seat, false),
      tick("Exempt, as for a scribe: their ink is neither scored nor kept", "exempt", before.exempt),
    ],
    h(
      "div.seat-tools",
      seat.characters > 0 && button("Evidence", () => showEvidence("GET", `/seats/${watch}/evidence`), ".plain"),
      view.shown.report.opened && button("Appeal pack", () => appealPack(view, seat), ".plain"),
      !closed &&
        button(
          "Correct the name",
          thenClose(() => addCandidate(view, seat)),
          ".plain",
        ),
      !closed &&
        !seat.strokes &&
        button(
          "Remove",
          thenClose(() => removeCandidate(view, seat)),
          ".plain",
        ),
    ),
    h("details", h("summary", "History"), history),
    warnings,
  ];
  function changes(form) {
    if (closed) return null;
    // Only what was changed is sent, so that a colleague's change to the rest stands.
    const now = { pen: form.pen.value.trim(), seat: form.seat.value.trim(), exempt: form.exempt.checked };
    const changed = Object.entries(now).filter(([what, value]) => value !== before[what]);
    return changed.length ? Object.fromEntries(changed) : null;
  }
  const request = { method: "PATCH", path: `${view.path}/seats/${watch}`, bodyOf: changes };
  const element = askWithWarnings(view, seat.candidate, content, closed ? "Done" : "Save", warnings, request);
  const closeIt = () => element.close();

  function draw() {
    const latest = seatOf(view, watch);
    if (!latest) return closeIt();
    const { state, coverage, questions, alerts, unverified_stretches: stretches, spot_check_since: since } = latest;
    refill(summary, [state, coverage, questions, alerts, stretches, since], () => summaryOf(view, latest));
    refill(history, latest.history, () => historyList(latest.history));
  }
  view.changes.addEventListener("change", draw, { signal: element.closed });
  draw();
  // What is open about the seat comes first, so the dialog must not begin at its fields.
  element.querySelector(".close").focus();
  element.scrollTop = 0;
}

function summaryOf(view, seat) {
  const { report } = view.shown;
  const share = ([standing, number]) => h(`span.key.${standing}`, `${number.toLocaleString("en")} ${standing}`);
  const minutes = `${seat.monitored_minutes} min monitored, ${seat.unmonitored_minutes} min not`;
  const stretch = (each) =>
    h(
      "div.card.between",
      h("span", `${count(each.characters, "character")} from ${clock(each.since)} are unverified: ${each.cause}.`),
      spotCheckButton(view, seat, each.id),
    );
  return [
    h("div.between", stateBadge(seat.state), report.opened && h("small", minutes)),
    report.opened && [
      strip(stripOf(report, seat)),
      h("div.between", h("small", clock(report.opened)), h("small", report.closed ? clock(report.closed) : "now")),
      h("p.keys", "Characters:", Object.entries(seat.coverage).map(share)),
    ],
    seat.remark && notice("warn", seat.remark),
    seat.questions.map(({ state, text }) => notice(STATES[state][1], text)),
    seat.spot_check_since &&
      h("div.card.between", `A spot check began at ${clock(seat.spot_check_since)}.`, spotCheckButton(view, seat)),
    seat.alerts.map((alert) => h("div.card.alert", alertCard(view, seat, alert))),
    seat.unverified_stretches.map(stretch),
  ];
}

/** A form whose request is tried first. If that gives warnings, only a second press sends it. Returns the dialog. */
function askWithWarnings(view, title, content, label, warnings, { method, path, bodyOf }) {
  let warned = false;
  function show(texts) {
    warned = texts.length > 0;
    warnings.replaceChildren(...texts.map((text) => notice("warn", text)));
    submit.textContent = warned ? `${label} anyway` : label;
    if (warned) submit.scrollIntoView({ block: "nearest" });
  }
  const submit = ask(title, content, label, async (form) => {
    const body = bodyOf(form);
    if (!body) return;
    if (!warned) {
      show((await api(method, path, { body, query: { dry_run: true } })).warnings);
      if (warned) return false;
    }
    await api(method, path, { body });
    await view.look();
  });
  warnings.setAttribute("role", "alert");
  submit.form.addEventListener("input", () => show([]));
  return submit.closest("dialog");
}

/** With `mistaken`, the new candidate takes that seat's place. */
export function addCandidate(view, mistaken) {
  const warnings = h("div.stack");
  const content = [
    mistaken && h("p", "Who sits here instead of ", h("b", name(mistaken.candidate)), "?"),
    field("Candidate", input("candidate", { maxLength: 200 }), "As they are enrolled."),
    penAndSeat(mistaken ?? { pen: "", seat: "" }, true),
    warnings,
  ];
  const bodyOf = (form) => ({
    candidate: form.candidate.value,
    pen: form.pen.value.trim(),
    seat: form.seat.value,
    instead_of: mistaken?.watch,
  });
  const [title, label] = mistaken ? ["Correct the candidate", "Correct"] : ["Add a candidate", "Add"];
  askWithWarnings(view, title, content, label, warnings, { method: "POST", path: `${view.path}/seats`, bodyOf });
}

function removeCandidate(view, seat) {
  const text = h("p", h("b", name(seat.candidate)), " is taken out of this sitting. Their profile stays.");
  const remove = () => api("DELETE", `${view.path}/seats/${seat.watch}`).then(view.look);
  ask("Remove this candidate?", text, "Remove", remove, ".danger");
}

function appealPack(view, seat) {
  const content = [
    h("p", "A zip file with this seat's pages, scores, history and digests, and the measured error rates."),
    tick("A copy for the candidate, with no other name and no notes", "own", true),
  ];
  ask("Appeal pack", content, "Download", async ({ own }) => {
    const file = `${view.shown.report.sitting} - ${seat.candidate}${own.checked ? "" : " - for staff"}.zip`;
    await download(`${view.path}/seats/${seat.watch}/appeal`, file, { for_candidate: own.checked });
    toast("The pack is saved. Begin with appeal.html in it.");
  });
}
