// One writer: their samples and the quality of their profile; renaming, merging, exporting and erasing.

import { api, download, request } from "../api.js";
import {
  ask,
  badge,
  button,
  checkSize,
  count,
  dialog,
  empty,
  field,
  fill,
  h,
  heading,
  input,
  meter,
  name,
  notice,
  sentence,
  suggesting,
  tick,
  toast,
  when,
} from "../ui.js";

export function reportEnrollment({ name, characters, profile, advice, warnings }) {
  const summary = `Enrolled ${name}, with ${characters} characters in all: ${advice}.`;
  if (!warnings.length) return toast(summary, profile === "thin" ? "warn" : "good");
  dialog(
    "Enrolled, with a warning",
    "",
    h("p", summary),
    h(
      "div.stack",
      warnings.map((each) => notice("warn", each)),
    ),
  );
}

/** A file that is refused does not stop the others. */
export function upload({ me, reload }, names, value = "") {
  const content = [
    field("Name", suggesting("writer", names, { maxLength: 200, value })),
    field(
      "Ink files",
      input("files", { type: "file", multiple: true }),
      `JSON, InkML, CSV, Xournal++ and other pen formats, up to ${me.largest_upload_mb} MB each. Not scans or photos.`,
    ),
  ];
  ask("Enroll from files", content, "Enroll", async (form) => {
    const warnings = [];
    let done;
    for (const file of form.files.files) {
      try {
        checkSize(file, me);
        done = await api("POST", "/writers", { query: { name: form.writer.value }, body: file });
        warnings.push(...done.warnings);
      } catch (error) {
        warnings.push(`Not enrolled: ${error.message}`);
      }
    }
    if (!done) throw new Error(warnings.join("\n"));
    await reload();
    reportEnrollment({ ...done, warnings: [...new Set(warnings)] });
  });
}

export async function writer(root, page) {
  const { me, key, reload, signal } = page;
  const path = `/writers/${key}`;
  const profile = await api("GET", path);
  const leave = (message) => {
    location.hash = "#/writers";
    toast(message);
  };

  const rename = () =>
    ask("Rename", field("Name", input("writer", { value: profile.name, maxLength: 200 })), "Rename", (form) =>
      api("PATCH", path, { body: { name: form.writer.value } }).then(reload),
    );
  async function merge() {
    const others = (await api("GET", "/writers")).filter((each) => each.id !== key).map((each) => each.name);
    const content = [
      h(
        "p",
        "All samples of ",
        name(profile.name),
        " move to the other writer, who must be the same person. This cannot be undone.",
      ),
      field("Merge into", suggesting("into", others)),
    ];
    ask("Merge", content, "Merge", (form) =>
      api("POST", `${path}/merge`, { body: { into: form.into.value } }).then(() => leave("Merged.")),
    );
  }
  function erase() {
    const content = [
      h("p", "The name, ink and evidence of ", h("b", name(profile.name)), " are deleted for good."),
      tick("Also erase evidence that is under a hold", "hold"),
    ];
    const act = (form) =>
      api("DELETE", path, { query: { override_hold: form.hold.checked } }).then(() => leave("Erased."));
    ask("Erase this writer?", content, "Erase for good", act, ".danger");
  }

  // Drawing a sample means reading it again, so each waits until it is scrolled to.
  const seen = new IntersectionObserver((entries) => {
    for (const { target } of entries.filter((each) => each.isIntersecting)) {
      seen.unobserve(target);
      request("GET", `${path}/samples/${target.dataset.sample}`, { signal })
        .then((response) => response.text())
        .then((text) => fill(target, new DOMParser().parseFromString(text, "image/svg+xml").documentElement))
        .catch((error) => fill(target, sentence(error.message)));
    }
  });
  function sample({ id, enrolled, characters, strokes }) {
    const picture = h("div.picture.muted", { "data-sample": id }, "Reading…");
    const act = () => api("DELETE", `${path}/samples/${id}`).then(reload);
    const remove = () =>
      ask(
        "Remove this sample?",
        h("p", "Its ink is deleted, and the profile is rebuilt without it."),
        "Remove",
        act,
        ".danger",
      );
    seen.observe(picture);
    const about = `${when(enrolled)} · ${count(characters ?? 0, "character")} · ${count(strokes, "stroke")}`;
    return h(
      "div.card",
      h("div.between", h("span.muted", { title: `Sample ${id}` }, about), button("Remove", remove, ".plain")),
      picture,
    );
  }

  const tools = [
    button("Rename", rename),
    button("Merge", merge),
    button("Export", () => download(`${path}/export`, `${profile.name}.zip`)),
    button("Erase", erase, ".caution"),
    button("Add files", () => upload(page, [], profile.name), ".primary"),
  ];
  fill(
    root,
    h("a.back", { href: "#/writers" }, "← Writers"),
    heading(name(profile.name), tools),
    h(
      "div.card.between",
      h(
        "div",
        badge(profile.profile),
        h("p", `${sentence(profile.advice)}${profile.profile === "full" ? ", good for an exam" : ""}.`),
        profile.styles.length > 0 && h("small", `Styles, with their characters: ${profile.styles.join(", ")}`),
      ),
      h("span.gauge", meter(profile.characters, me.full_profile, "Characters"), count(profile.characters, "character")),
    ),
    h("h2", "Samples"),
    profile.samples.length
      ? h("div.samples", profile.samples.map(sample))
      : empty("No ink", "This name is known only from a seat plan, a group or an unfinished enrollment."),
  );
}
