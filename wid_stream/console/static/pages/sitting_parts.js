// What a sitting's board, seats and alerts are all drawn with.

import { h, name, sentence, when } from "../ui.js";

/** Each state's sign and tone, with the most pressing first. */
export const STATES = {
  mismatched: ["!", "bad"],
  "no pen": ["✕", "bad"],
  "earlier alert": ["!", "warn"],
  silent: ["?", "warn"],
  "alert dismissed": ["◇", "busy"],
  unverified: ["~", "warn"],
  "short of ink": ["◐", "busy"],
  waiting: ["○", "quiet"],
  confirmed: ["✓", "good"],
  exempt: ["–", "quiet"],
};

export const clock = (iso) => new Date(iso).toLocaleTimeString([], { timeStyle: "short" });
export const waits = (alert) => alert.review === "unreviewed" && alert.standing !== "cleared";
export const seatOf = (view, watch) => view.shown.report.seats.find((each) => each.watch === watch);

export function stateBadge(state) {
  const [sign, tone] = STATES[state];
  return h(`span.badge.${tone}`, h("i", { "aria-hidden": true }, sign), sentence(state));
}

/** A seat's spans as [standing, left, width], in whole percent of the time for which the sitting has been open. */
export function stripOf(report, seat) {
  const opened = Date.parse(report.opened);
  const latest = Math.max(...seat.strip.map((span) => Date.parse(span.until)));
  const length = Math.max(report.closed ? Date.parse(report.closed) : Date.now(), latest, opened + 1) - opened;
  const place = (iso) => Math.min(Math.max(Math.round((100 * (Date.parse(iso) - opened)) / length), 0), 98);
  return seat.strip.map(({ standing, since, until }) => [standing, place(since), place(until) - place(since) + 2]);
}

export function strip(spans) {
  function part([standing, left, width]) {
    const element = h(`span.${standing}`);
    Object.assign(element.style, { left: `${left}%`, width: `${width}%` });
    return element;
  }
  return h("span.strip", { "aria-hidden": true }, spans.map(part));
}

export function historyList(acts) {
  const entry = ({ time, actor, action, detail, note }) =>
    h(
      "li",
      h("small", `${when(time)} · `, name(actor ?? "not recorded")),
      h("p", sentence(action), detail && `: ${detail}`),
      note && h("blockquote", note),
    );
  return acts.length ? h("ol.history", acts.map(entry)) : h("p.muted", "Nothing is recorded yet.");
}
