// One sitting: what can be done to it as a whole, around its board of seats and its queue of alerts.

import { api, download, repeat } from "../api.js";
import { ask, badge, button, dialog, faultLine, fill, h, heading, name, notice, refill, when } from "../ui.js";
import { addToProfiles } from "./rehearsal_ink.js";
import { alertQueue } from "./sitting_alerts.js";
import { seatBoard } from "./sitting_board.js";
import { historyList } from "./sitting_parts.js";
import { addCandidate } from "./sitting_seat.js";

const BLIND =
  "No seat is being watched: the daemon cannot reach its broker or cannot store ink. Tell an administrator.";
const PENDING = "Analysis is pending: some ink is stored but not yet read, so the report may still change.";
const MODELS = "The models changed after this sitting opened. Its history says when.";

export async function sitting(root, { me, key, signal }) {
  const path = `/sittings/${key}`;
  /** What the page's parts share. `shown` is the daemon's latest answer, and `look` fetches another. */
  const view = { me, path, signal, shown: await api("GET", path), look, changes: new EventTarget() };
  const [head, facts, board, alerts] = [h("div"), h("div.stack"), seatBoard(view), alertQueue(view)];
  const [fault, onFault] = faultLine();
  const back = h("a.back", { href: "#/sittings" }, "← Sittings");
  fill(root, back, head, fault, facts, board.filters, h("div.hall", board.element, alerts.element));

  let asked = 0;
  async function look() {
    const turn = ++asked;
    const answer = await api("GET", path, { signal });
    if (turn < asked) return; // a later answer is on its way
    view.shown = answer;
    draw();
    view.changes.dispatchEvent(new Event("change"));
  }

  function draw() {
    const { report } = view.shown;
    const look = [report.state, report.held, report.past_keep_time];
    refill(head, look, () => heading([name(report.sitting), badge(report.state)], tools(view)));
    const lines = notices(view.shown).filter(([, text]) => text);
    refill(facts, lines, () => lines.map((line) => notice(...line)));
    board.draw();
    alerts.draw();
  }

  draw();
  repeat(signal, 2000, look, onFault);
}

function notices({ report, rehearsal_outcome: outcome, taking_ink: takingInk }) {
  const until = report.evidence_kept_until;
  return [
    ["bad", report.state === "open" && !takingInk && BLIND],
    ["warn", report.state === "closed" && report.analysis_pending && PENDING],
    ["busy", report.history.some((act) => act.action === "change models") && MODELS],
    ["busy", outcome],
    ["busy", report.held ? "The evidence is under a hold." : until && `The evidence is kept until ${when(until)}.`],
  ];
}

function tools(view) {
  const { path, me } = view;
  const { state, held, rehearsal, sitting: title, past_keep_time: overdue } = view.shown.report;
  const act = (method, leaf, body) => () => api(method, path + leaf, { body }).then(view.look);
  const asking = (label, text, action, look) => () =>
    ask(`${label} this sitting?`, h("p", text), `${label} the sitting`, action, look);
  const leave = () => (location.hash = "#/sittings");

  const opening = "Watching starts now. Profiles, models and thresholds are fixed from here on.";
  const open = asking("Open", opening, act("POST", "/open"));
  const closing = "Watching stops now, and the sitting cannot be opened again.";
  const close = asking("Close", closing, act("POST", "/close"), ".danger");
  const deleting = "Its seats, alerts and evidence are deleted for good.";
  const remove = asking("Delete", deleting, () => api("DELETE", path).then(leave), ".danger");
  const releaseAndDelete = () =>
    ask(
      "Release the hold?",
      h("p", `The time to keep this sitting has passed. ${deleting}`),
      "Release and delete",
      () => api("PUT", `${path}/hold`, { body: { held: false, delete_now: true } }).then(leave),
      ".danger",
    );
  const hold = held && overdue ? releaseAndDelete : act("PUT", "/hold", { held: !held });
  const report = (format) =>
    button(`Report (${format.toUpperCase()})`, () => download(`${path}/report`, `${title}.${format}`, { format }));
  const administrator = me.role === "administrator";
  return [
    administrator && state !== "open" && !held && button("Delete", remove, ".caution"),
    administrator && state === "closed" && button(held ? "Release the hold" : "Hold the evidence", hold),
    administrator && state === "closed" && rehearsal && button("Add to profiles", () => addToProfiles(view)),
    state !== "closed" && button("Add a candidate", () => addCandidate(view)),
    button("History", () => dialog("History of the sitting", "", historyList(view.shown.report.history))),
    state !== "planned" && [report("csv"), report("json")],
    state === "planned" && button("Open", open, ".primary"),
    state === "open" && button("Close", close, ".primary"),
  ];
}
