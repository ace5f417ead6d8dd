// One writer: their samples and the quality of their profile; renaming, merging, exporting and erasing.

import { api, download, LONG, request } from "../api.js";
import {
  ask,
  badge,
  button,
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
import { askForLastDay, keptUntil } from "./cohorts.js";
import { askForGroups } from "./groups.js";
import { inkViewer } from "./ink.js";
import { writerNamed } from "./naming.js";
import { askForFiles, standing } from "./upload.js";

const DOUBTS = {
  unlike:
    "Unlike the others. Remove it if someone else wrote it, or they may be named as this writer. Keep it if it is this writer's other style, such as print.",
  merged_unlike:
    "Unlike the others: it was merged in although the hands differed. Remove it if someone else wrote it, or they may be named as this writer.",
};

/** Says how a live enrollment went. */
export function reportEnrollment(done) {
  const summary = `${done.added ? "Enrolled" : "Nothing new was enrolled for"} ${done.name}, with ${standing(done)}`;
  if (!done.warnings.length) return toast(summary, done.profile === "thin" ? "warn" : "good");
  dialog(
    "Enrolled, with a warning",
    "",
    h("p", summary),
    h(
      "div.stack",
      done.warnings.map((each) => notice("warn", each)),
    ),
  );
}

function rename({ reload }, profile) {
  ask("Rename", field("Name", input("writer", { value: profile.name, maxLength: 200 })), "Rename", (form) =>
    api("PATCH", `/writers/${profile.id}`, { body: { name: form.writer.value } }).then(reload),
  );
}

/** The hands are compared first. Unless they match, merging takes a second press. */
async function merge(profile) {
  const others = (await api("GET", "/writers")).filter((each) => each.id !== profile.id);
  const warning = h("div.stack", { role: "alert" });
  function oninput() {
    fill(warning);
    submit.textContent = "Merge";
  }
  const content = [
    h(
      "p",
      "All samples of ",
      name(profile.name),
      " move to the other writer, who must be the same person. This cannot be undone.",
    ),
    field(
      "Merge into",
      suggesting(
        "into",
        others.map((each) => each.name),
        { oninput },
      ),
    ),
    warning,
  ];
  const submit = ask("Merge", content, "Merge", async (form, signal) => {
    const into = writerNamed(others, form.into.value);
    if (!into) throw new Error(`There is no other writer named ${form.into.value}.`);
    if (!warning.firstChild && profile.samples.length && into.samples) {
      const { same_hand: same } = await api("GET", `/writers/${profile.id}/likeness/${into.id}`, {
        signal,
        patience: LONG,
      });
      if (!same) {
        const finding =
          same === false ? "These look like two different hands." : "The ink does not show that these are one hand.";
        fill(
          warning,
          notice("bad", h("b", finding), " If they are two people, both will be named as ", name(into.name), "."),
        );
        submit.textContent = "Merge anyway";
        return false;
      }
    }
    await api("POST", `/writers/${profile.id}/merge`, { body: { into: into.id } });
    location.hash = `#/writers/${into.id}`;
    toast(`Merged ${profile.name} into ${into.name}.`);
  });
}

async function erase({ key }) {
  const profile = await api("GET", `/writers/${key}`); // a sitting may have seated them since
  const content = [
    h("p", "The name, ink and evidence of ", h("b", name(profile.name)), " are deleted for good."),
    profile.erasure_warnings.map((each) => notice("bad", each)),
    tick("Also erase evidence that is under a hold", "hold"),
  ];
  async function act(form) {
    await api("DELETE", `/writers/${profile.id}`, { query: { override_hold: form.hold.checked } });
    location.hash = "#/writers";
    toast("Erased.");
  }
  ask("Erase this writer?", content, "Erase for good", act, ".danger");
}

function sampleCard(
  { key, reload, signal },
  { id, file, enrolled, characters, strokes, doubt, merged_from: mergedFrom },
) {
  const path = `/writers/${key}/samples/${id}`;
  const title = file ?? `Sample ${id}`;
  const viewer = inkViewer(title, async (sheet) => {
    const response = await request("GET", path, { query: { part: sheet }, signal, patience: LONG });
    return { svg: await response.text(), sheets: Number(response.headers.get("X-Parts")) };
  });
  // Drawing a sample means reading it again, so each waits until it is scrolled to.
  const watcher = new IntersectionObserver((entries) => {
    if (!entries.some((each) => each.isIntersecting)) return;
    watcher.disconnect();
    viewer.show();
  });
  watcher.observe(viewer.element);

  const consequence = h("p", "The ink of ", h("b", name(title)), " is deleted, and the profile is rebuilt without it.");
  const remove = () =>
    ask("Remove this sample?", consequence, "Remove", () => api("DELETE", path).then(reload), ".danger");
  const keep = () => api("POST", `${path}/keep`).then(reload);
  const about = `${when(enrolled)} · ${count(characters ?? 0, "character")} · ${count(strokes, "stroke")}`;
  return h(
    `section.card.sample${doubt ? ".doubted" : ""}`,
    h(
      "div.between",
      h("div", h("b", name(title)), h("br"), h("small", about, mergedFrom && [" · merged from ", name(mergedFrom)])),
      h("div.tools", doubt && button("Keep", keep, ".plain"), button("Remove", remove, ".plain")),
    ),
    doubt && notice("warn", DOUBTS[doubt]),
    viewer.element,
  );
}

function overview({ me }, profile) {
  const { groups, route, lookalike, samples, styles } = profile;
  const doubted = samples.filter((each) => each.doubt).length;
  const fit = profile.profile === "full" && !doubted && !lookalike;
  const other = lookalike && h("a", { href: `#/writers/${lookalike.id}` }, name(lookalike.name));
  return [
    doubted > 0 &&
      notice(
        "warn",
        `${count(doubted, "sample")} marked below may be by someone else. Look before you rely on this profile.`,
      ),
    lookalike &&
      notice(
        "warn",
        h(
          "p",
          "This hand is also enrolled as ",
          other,
          ", so neither may be named. Look at both: remove a sample that is in the wrong place or, if they are one person, merge them.",
        ),
      ),
    h(
      "div.card.between",
      h(
        "div",
        samples.length
          ? [badge(profile.profile), h("p", `${sentence(profile.advice)}${fit ? ", good for an exam" : ""}.`)]
          : badge("none", "no ink"),
        h("p", "Groups: ", name(groups.join(", ") || "none"), ". Route: ", route ? h("code", route) : "none", "."),
        h("p", `Manners covered: ${profile.manners.join(", ") || "none"}. ${sentence(keptUntil(profile.last_day))}.`),
        styles.length > 0 && h("small", `Styles, with their characters: ${styles.join(", ")}`),
      ),
      h("span.gauge", meter(profile.characters, me.full_profile, "Characters"), count(profile.characters, "character")),
    ),
  ];
}

export async function writer(root, page) {
  const profile = await api("GET", `/writers/${page.key}`, { signal: page.signal });
  const saveLastDay = (day) =>
    api("PUT", `/writers/${profile.id}/expiry`, { body: { last_day: day } }).then(page.reload);
  const tools = [
    button("Rename", () => rename(page, profile)),
    button("Groups and route", () => askForGroups(page, profile)),
    button("Expiry", () => askForLastDay(name(profile.name), profile.last_day, saveLastDay)),
    button("Merge", () => merge(profile)),
    button("Export", () => download(`/writers/${profile.id}/export`, `${profile.name}.zip`)),
    button("Erase", () => erase(page), ".caution"),
    button("Add files", () => askForFiles(page, profile), ".primary"),
  ];
  const samples = profile.samples.toSorted((a, b) => !a.doubt - !b.doubt);
  fill(
    root,
    h("a.back", { href: "#/writers" }, "← Writers"),
    heading(name(profile.name), tools),
    overview(page, profile),
    h("h2", "Samples"),
    samples.length
      ? h(
          "div.samples",
          samples.map((each) => sampleCard(page, each)),
        )
      : empty("No ink", "This name is known only from a roster, a seat plan or an unfinished enrollment."),
  );
}
