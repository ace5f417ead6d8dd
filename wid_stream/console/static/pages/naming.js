// Typing a writer's name, and the words for a profile's quality.

import { count, field, h, name, notice, refill, suggesting } from "../ui.js";

const loosely = (text) => text.normalize("NFC").toLowerCase().replaceAll("’", "'").trim().split(/\s+/).join(" ");

/** The writer whom a typed name means. Letter case and spacing may differ, as in a roster. */
export function writerNamed(everyone, text) {
  const alike = everyone.filter((each) => loosely(each.name) === loosely(text));
  return alike.find((each) => each.name === text.trim()) ?? alike[0];
}

/**
 * A field for a new or known name, which says so while a known one is typed.
 * Returns its content, and a function that gives the writer: `{ id, name }`, with no id for a new one.
 */
export function nameField(everyone) {
  const said = h("div", { role: "status" });
  function oninput() {
    const known = writerNamed(everyone, box.value);
    const text = known?.samples
      ? ` is already enrolled, with ${count(known.samples, "sample")}. This adds to their profile. For someone else, type another name.`
      : " is already listed, with no ink. This begins their profile.";
    refill(said, known?.id ?? null, () => known && notice("busy", h("b", name(known.name)), text));
  }
  const names = everyone.map((each) => each.name);
  const [box, list] = suggesting("writer", names, { maxLength: 200, oninput });
  const chosen = () => writerNamed(everyone, box.value) ?? { name: box.value };
  return [h("div.stack", field("Name", [box, list]), said), chosen];
}

export const qualities = (me) =>
  `A quick profile has about ${me.quick_profile} characters, one paragraph, and is enough for a shared tablet. ` +
  `A full one has ${me.full_profile}, which an exam needs. A thin one has too few to rely on.`;
