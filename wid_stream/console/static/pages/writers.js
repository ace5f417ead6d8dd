// Writers: who is enrolled, and enrolling more from files or from a live pen.

import { api, repeat } from "../api.js";
import {
  ask,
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
  sentence,
  suggesting,
  table,
} from "../ui.js";
import { reportEnrollment, upload, writer } from "./writer.js";

const MOST_SHOWN = 300;

export async function writers(root, page) {
  if (page.key) return writer(root, page);
  const { me, signal, reload } = page;
  const everyone = (await api("GET", "/writers")).sort((a, b) => !a.samples - !b.samples || naturally(a.name, b.name));
  const names = everyone.map((each) => each.name);
  const [search, recordings, list] = [searchBox("Search writers", draw), h("div.stack"), h("div")];
  const [fault, onFault] = faultLine();
  const tools = [
    button("Enroll from a live pen", () => record(names, look)),
    button("Enroll from files", () => upload(page, names), ".primary"),
  ];
  fill(
    root,
    heading("Writers", tools),
    fault,
    recordings,
    everyone.length > 0 && h("div.filters", h("span.muted", count(everyone.length, "writer")), search),
    list,
  );

  function draw() {
    const found = everyone.filter((each) => matches(search, each.name));
    const row = (each) => [
      h("a", { href: `#/writers/${each.id}` }, name(each.name)),
      each.samples ? badge(each.profile) : badge("none", "no ink"),
      h("span.gauge", meter(each.characters, me.full_profile, "Characters"), each.characters),
      each.samples,
    ];
    const hint = [
      "Enroll someone from files or a live pen, or enroll yourself on the ",
      h("a", { href: "#/pad" }, "Pad"),
      ".",
    ];
    if (!found.length)
      return fill(
        list,
        everyone.length ? empty("No writer matches", "Try another search.") : empty("Nobody is enrolled", hint),
      );
    const rest =
      found.length > MOST_SHOWN && h("div.more.muted", `Search to find the other ${found.length - MOST_SHOWN}.`);
    fill(list, table(["Name", "Profile", "Characters", "Samples"], found.slice(0, MOST_SHOWN).map(row)), rest);
  }

  function recording({ pen, writer, characters, state }) {
    const confirm = async () => {
      const done = await api("POST", `/enrollments/${pen}/confirm`);
      await reload();
      reportEnrollment(done);
    };
    const discard = () =>
      ask(
        "Discard this enrollment?",
        h("p", "What the pen recorded is deleted."),
        "Discard",
        () => api("DELETE", `/enrollments/${pen}`).then(reload),
        ".danger",
      );
    return h(
      "div.card.between",
      h(
        "div",
        h("b", name(writer)),
        " on ",
        h("code", pen),
        h(
          "div.muted",
          `${sentence(state)}, ${characters} of ${me.full_profile} characters. Confirm only if they wrote it.`,
        ),
      ),
      h("div.tools", button("Discard", discard), button("Confirm", confirm, ".primary")),
    );
  }

  async function look() {
    const found = await api("GET", "/enrollments", { signal });
    refill(recordings, found, () => found.map(recording));
  }

  draw();
  repeat(signal, 1500, look, onFault);
}

async function record(names, done) {
  const pens = (await api("GET", "/pens")).map((each) => each.pen);
  const content = [
    h(
      "p",
      "What the pen writes from now on is recorded, until there is enough ink, a long pause or another hand. It counts once you confirm it.",
    ),
    field("Name", suggesting("writer", names, { maxLength: 200 })),
    field(
      "Pen",
      suggesting("pen", pens, { pattern: "[A-Za-z0-9_:\\-]{1,64}" }),
      "The id in the pen's MQTT topic, or a pad token's pen.",
    ),
  ];
  ask("Enroll from a live pen", content, "Start recording", (form) =>
    api("PUT", `/enrollments/${form.pen.value}`, { body: { name: form.writer.value } }).then(done),
  );
}
