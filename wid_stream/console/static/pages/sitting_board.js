// A sitting's board: a tile for each seat, with a strip that shows over time how much of its ink was verified.

import { count, fill, h, matches, name, refill, searchBox, sentence } from "../ui.js";
import { STATES, stateBadge, strip, stripOf, waits } from "./sitting_parts.js";
import { showSeat } from "./sitting_seat.js";

const ROOMY = 60; // seats, up to which each tile has room for a name
const WIDEST_LABEL = 16; // characters, beyond which a label takes a second line

const labelOf = (seat) => seat.seat || seat.pen || seat.candidate;

export function seatBoard(view) {
  let only = null;
  const [legend, element, found] = [h("div.legend"), h("div.board"), h("small", { role: "status" })];
  const search = searchBox("Find a seat, name or pen", () => {
    draw();
    bestMatch()?.scrollIntoView({ block: "nearest" });
  });
  search.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault(); // or the same key would press the dialog's first button
    bestMatch()?.click();
  };
  const isShown = (seat) => matches(search, seat.seat, seat.candidate, seat.pen) && (!only || seat.state === only);

  /** "Desk 7" is meant before "Desk 70". */
  function bestMatch() {
    const [{ seats }, wanted] = [view.shown.report, search.value.trim().toLowerCase()];
    const isExact = (seat) => [seat.seat, seat.candidate, seat.pen].some((text) => text.toLowerCase() === wanted);
    const best = wanted && (seats.find((seat) => isShown(seat) && isExact(seat)) ?? seats.find(isShown));
    return best ? element.children[seats.indexOf(best)].firstChild : null;
  }

  function drawLegend(seats) {
    const counts = Object.keys(STATES).map((state) => [state, seats.filter((seat) => seat.state === state).length]);
    function choice([state, number]) {
      const onclick = () => draw((only = only === state ? null : state));
      return h("button", { ariaPressed: only === state, onclick }, stateBadge(state), h("b", number));
    }
    const present = counts.filter(([state, number]) => number || state === only);
    refill(legend, [present, only], () => present.map(choice));
  }

  function draw() {
    const { report } = view.shown;
    const { seats } = report;
    const roomy = seats.length <= ROOMY;
    drawLegend(seats);
    element.classList.toggle("roomy", roomy);
    const longest = Math.max(3, ...seats.map((seat) => (seat.seat || seat.pen).length));
    element.style.setProperty("--label", Math.min(longest, WIDEST_LABEL));
    seats.forEach((seat, index) => {
      const spans = stripOf(report, seat);
      const look = { roomy, spans, dimmed: !isShown(seat), flagged: seat.alerts.some(waits) };
      const cell = element.children[index] ?? element.appendChild(h("div"));
      const facts = [seat.watch, seat.seat, seat.pen, seat.candidate, seat.state, roomy, look.dimmed, look.flagged];
      refill(cell, facts, () => tile(view, seat, look));
      // The strip moves as time passes, and must not take the tile from under a click.
      refill(cell.querySelector(".over-time"), spans, () => strip(spans));
    });
    while (element.children.length > seats.length) element.lastChild.remove();
    const matching = seats.filter(isShown).length;
    fill(found, search.value.trim() && (matching ? `${count(matching, "seat")}. Enter opens the first.` : "No seat"));
  }

  return { element, filters: h("div.filters", legend, h("div.search", found, search)), draw };
}

function tile(view, seat, { roomy, dimmed, flagged }) {
  const [sign, tone] = STATES[seat.state];
  const title = `${seat.seat} ${seat.candidate}: ${seat.state}${flagged ? ", with an alert to review" : ""}`.trim();
  return h(
    `button.seat.${tone}${flagged ? ".flagged" : ""}${dimmed ? ".dimmed" : ""}`,
    { title, "aria-label": title, "data-state": seat.state, onclick: () => showSeat(view, seat.watch) },
    h("span.between", h("b", labelOf(seat)), h("i", sign)),
    roomy && [name(seat.candidate), h("small", sentence(seat.state))],
    h("span.over-time"),
  );
}
