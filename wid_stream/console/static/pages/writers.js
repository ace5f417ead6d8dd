// Writers: who is enrolled, sorted and filtered, and the ways to enroll more.

import { api, repeat } from "../api.js";
import {
  badge,
  button,
  count,
  empty,
  faultLine,
  field,
  fill,
  h,
  heading,
  matches,
  meter,
  name,
  naturally,
  refill,
  searchBox,
  select,
  steadyList,
  table,
} from "../ui.js";
import { acceptDrops, askForClass } from "./class.js";
import { askForPenGroup } from "./groups.js";
import { qualities } from "./naming.js";
import { askForPen, recordingCard } from "./recordings.js";
import { askForFiles } from "./upload.js";
import { writer } from "./writer.js";

const PAGE = 300;
const COLUMNS = ["Name", "Profile", "Warnings", "Groups", "Route", "Characters", "Samples"];
const WARNINGS = { unlike_sample: "odd sample", lookalike: "like another writer" };
const UNGROUPED = " "; // no group can have this name
const ORDERS = {
  "A to Z": (a, b) => !a.samples - !b.samples,
  "Weakest profile": (a, b) => a.characters - b.characters,
  Group: (a, b) => !a.groups.length - !b.groups.length || naturally(a.groups.join(), b.groups.join()),
  Warnings: (a, b) => b.warnings.length - a.warnings.length,
};

// Kept while a writer's page is visited, so that a filtered list can be worked through.
const view = { search: "", quality: "", group: "", warnings: "", order: "A to Z" };

const qualityOf = (each) => (each.samples ? each.profile : "none");

function passes(each) {
  const inGroup = view.group === UNGROUPED ? !each.groups.length : !view.group || each.groups.includes(view.group);
  const warned = !view.warnings || each.warnings.length > 0 === (view.warnings === "some");
  return inGroup && warned && (!view.quality || qualityOf(each) === view.quality);
}

function filters(everyone, draw) {
  const groups = [...new Set(everyone.flatMap((each) => each.groups))].sort(naturally);
  function choice(label, key, options) {
    const control = select(key, new Map(options), { onchange: () => draw((view[key] = control.value)) });
    control.value = view[key];
    if (control.selectedIndex < 0) view[key] = control.value = options[0][0];
    return field(label, control);
  }
  const twice = (each) => [each, each];
  return [
    choice(
      "Profile",
      "quality",
      Object.entries({ "": "Any", full: "Full", quick: "Quick", thin: "Thin", none: "No ink" }),
    ),
    choice("Group", "group", [["", "Any"], ...groups.map(twice), [UNGROUPED, "In no group"]]),
    choice("Warnings", "warnings", Object.entries({ "": "Any", some: "With warnings", none: "Without" })),
    choice("Sort by", "order", Object.keys(ORDERS).map(twice)),
  ];
}

function listOf(everyone, me) {
  const list = h("div.stack.writers");
  const search = searchBox("Search writers", () => draw((view.search = search.value)));
  const tally = h("p.muted", { role: "status" });
  let shown = PAGE;
  const row = (each) => [
    h("a", { href: `#/writers/${each.id}` }, name(each.name)),
    each.samples ? badge(each.profile) : badge("none", "no ink"),
    each.warnings.map((kind) => badge("thin", WARNINGS[kind])),
    each.groups.length > 0 && name(each.groups.join(", ")),
    each.route && h("code", each.route),
    h("span.gauge", meter(each.characters, me.full_profile, "Characters"), each.characters),
    each.samples,
  ];

  function draw() {
    const found = everyone.filter((each) => passes(each) && matches(search, each.name, each.route));
    found.sort((a, b) => ORDERS[view.order](a, b) || naturally(a.name, b.name));
    fill(
      tally,
      found.length < everyone.length && `${found.length} of `,
      count(everyone.length, "writer"),
      ". ",
      qualities(me),
    );
    if (!found.length) return fill(list, empty("No writer matches", "Try another search or filter."));
    const more =
      found.length > shown &&
      h(
        "div.more",
        button("Show more", () => draw((shown += PAGE))),
      );
    fill(list, table(COLUMNS, found.slice(0, shown).map(row)), more);
  }

  search.value = view.search;
  const controls = h("div.choices", search, filters(everyone, draw));
  draw();
  return [controls, tally, list];
}

export async function writers(root, page) {
  if (page.key) return writer(root, page);
  const { me, signal } = page;
  const everyone = await api("GET", "/writers", { signal });
  const recordings = h("div.stack");
  const [fault, onFault] = faultLine();
  const tools = [
    button("Cohorts", () => (location.hash = "#/cohorts")),
    button("Limit a pen", askForPenGroup),
    button("Enroll a hall", () => (location.hash = "#/halls")),
    button("Enroll from a live pen", () => askForPen(look)),
    button("Enroll a class", () => askForClass(page)),
    button("Enroll from files", () => askForFiles(page), ".primary"),
  ];
  const hint = [
    "Enroll a class, or one writer from files or a live pen, or enroll yourself on the ",
    h("a", { href: "#/pad" }, "Pad"),
    ".",
  ];
  fill(
    root,
    heading("Writers", tools),
    fault,
    recordings,
    everyone.length ? listOf(everyone, me) : empty("Nobody is enrolled", hint),
  );

  async function look() {
    steadyList(recordings, await api("GET", "/enrollments", { signal }), {
      key: (each) => `${each.pen} ${each.writer}`,
      make: () => h("div"),
      update: (child, each) => refill(child, each, () => recordingCard(page, each)),
    });
  }

  acceptDrops(page);
  repeat(signal, 1500, look, onFault);
}
