// Live: every active pen, pushed by the daemon. With thousands of pens only the first rows are drawn.

import { follow } from "../api.js";
import {
  badge,
  button,
  count,
  empty,
  faultLine,
  fill,
  h,
  heading,
  matches,
  meter,
  name,
  naturally,
  notice,
  prose,
  refill,
  searchBox,
  sentence,
  statesExplained,
  steadyList,
  table,
  tableRow,
} from "../ui.js";
import { showEvidence } from "./evidence.js";

const PAGE = 100;
const COLUMNS = ["Pen", "State", "Writer", "Characters", "Note", ""];
const troubled = (row) => Boolean(row.problem) || ["mismatched", "unknown"].includes(row.state);
const FILTERS = {
  All: () => true,
  Problems: troubled,
  Named: (row) => ["identified", "provisional"].includes(row.state),
  Undecided: (row) => row.state === "insufficient",
  "In a sitting": (row) => row.sitting !== null,
};
const urgency = (row) => (row.state === "mismatched" ? 0 : row.problem ? 1 : row.final ? 4 : troubled(row) ? 2 : 3);

function note({ problem, final, tied, turn }) {
  const remarks = [
    problem,
    tied.length > 0 && `matches ${tied.length} writers`,
    turn > 0 && count(turn, "change") + " of hand",
    final && "finished",
  ];
  const text = sentence(remarks.filter(Boolean).join("; "));
  return text && h(`span.note.${problem ? "problem" : "muted"}`, { title: text }, text);
}

/** A worker's sign of drift. In a fleet the counts are that worker's alone, so it is named. */
function driftNotice({ seen, advice, pens, worker }) {
  return notice(
    "warn",
    h("p", h("strong", sentence(seen)), worker && ` (worker ${worker})`),
    pens && h("p", pens.map((pen, index) => [index > 0 && ", ", h("code", pen)])),
    h("p", prose(sentence(advice)), "."),
  );
}

export async function live(root, { me, signal }) {
  const pens = new Map();
  let [filter, shown] = ["All", PAGE];
  const search = searchBox("Search pens and writers", draw);
  const [status, filters, list, more] = [h("span.health"), h("div.segments"), h("div.pens"), h("div.more")];
  // In full below the rows, where they push none aside.
  const [troubles, drifts] = [h("div.stack", { role: "status" }), h("div.stack.drifts", { role: "status" })];
  const drifting = h("span");
  const [fault, onFault] = faultLine();
  const choices = Object.keys(FILTERS).map((label) => button(label, () => draw((filter = label))));
  fill(filters, choices);
  fill(
    root,
    heading("Live", drifting, status),
    fault,
    h("div.filters", filters, search),
    list,
    more,
    troubles,
    drifts,
    h("small", statesExplained(me)),
  );

  function cells(row) {
    const explain = () => showEvidence("GET", `/pens/${row.pen}/evidence`, { query: { session: row.session } });
    const held = !row.final && row.state !== "enrolling" && row.characters > 0;
    return [
      h("code", row.pen),
      row.problem && row.final ? badge("thin", "incomplete") : badge(row.state),
      row.writer ? name(row.writer) : row.tied.length ? name(row.tied.join(" or ")) : h("span.muted", "–"),
      h(
        "span.gauge",
        meter(row.characters, row.state === "enrolling" ? me.full_profile : me.sufficiency, "Characters"),
        row.characters,
      ),
      note(row),
      row.sitting
        ? h("a", { href: `#/sittings/${row.sitting}` }, "Sitting")
        : held && button("Evidence", explain, ".plain"),
    ];
  }

  function draw(rearrange = true) {
    const found = [...pens.values()].filter((row) => matches(search, row.pen, row.writer, row.tied));
    Object.entries(FILTERS).forEach(([label, test], index) => {
      choices[index].ariaPressed = label === filter;
      choices[index].dataset.count = found.filter(test).length.toLocaleString("en");
    });
    const rows = found.filter(FILTERS[filter]).sort((a, b) => urgency(a) - urgency(b) || naturally(a.pen, b.pen));
    const hidden = rows.length - shown;
    refill(
      more,
      hidden > 0 && hidden,
      () =>
        hidden > 0 && [
          h("span.muted", `${count(hidden, "more pen")}`),
          button("Show more", () => draw((shown += PAGE))),
        ],
    );
    refill(list, [rows.length > 0, pens.size > 0], () => {
      if (rows.length) return table(COLUMNS, []);
      if (pens.size) return empty("No pen matches", "Try another search or filter.");
      return empty(
        "No pen is writing",
        "A pen appears here with its first stroke. Try the ",
        h("a", { href: "#/pad" }, "Pad"),
        " in another window.",
      );
    });
    const body = list.querySelector("tbody");
    if (!body) return;
    steadyList(body, rows.slice(0, shown), { key: (row) => row.pen, make: () => tableRow(COLUMNS), update, rearrange });
  }

  /** Cells are redrawn one by one, so that a button outlives the count that ticks beside it. */
  function update(line, row) {
    const key = { ...row, characters: row.characters > 0 };
    cells(row).forEach((cell, column) => refill(line.cells[column], column === 3 ? row : key, () => cell));
  }

  function onEvent({ changed, gone, fleet }, first) {
    if (first) pens.clear();
    for (const row of changed) pens.set(row.pen, row);
    for (const pen of gone) pens.delete(pen);
    const { trouble, partitions, workers } = fleet;
    const well = partitions > 1 || workers.length > 1 ? count(workers.length, "worker") : "connected";
    refill(status, trouble ?? well, () => (trouble ? badge("mismatched", trouble) : badge("open", well)));
    const told = [...new Set([trouble, ...workers.flatMap((each) => [each.trouble, ...each.warnings])])].filter(
      Boolean,
    );
    refill(troubles, told, () => told.map((each) => notice("bad", sentence(each))));
    showDrift(fleet);
    if (!document.hidden) draw(false);
  }

  function showDrift({ workers, changed_pens: changedPens }) {
    const found = workers.flatMap(({ worker, drift }) =>
      drift.map((each) => ({
        ...each,
        worker: workers.length > 1 && worker,
        pens: each.cause === "pen_capture" && changedPens[worker],
      })),
    );
    refill(drifting, found.length > 0, () => found.length > 0 && badge("thin", "drift: see below"));
    refill(drifts, found, () => found.map(driftNotice));
  }

  follow("/pens/feed", signal, onEvent, (error) => {
    if (error) refill(status, "lost", () => badge("silent", "reconnecting"));
    onFault(error);
  });
}
