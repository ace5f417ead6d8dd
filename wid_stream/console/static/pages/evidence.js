// Shows a page of evidence exactly as it would be saved, in a frame where no script can run.

import { api, LONG, request, save, together } from "../api.js";
import {
  badge,
  button,
  checkSize,
  count,
  dialog,
  field,
  fill,
  h,
  heading,
  input,
  name,
  statesExplained,
  suggesting,
} from "../ui.js";
import { inkViewer } from "./ink.js";
import { writerNamed } from "./naming.js";

const FINDINGS = {
  true: ["confirmed", "Probably the same hand"],
  false: ["mismatched", "Probably different hands"],
  null: ["unknown", "The ink does not decide"],
};

export async function showEvidence(method, path, options, footer) {
  const frame = h("iframe", { title: "Evidence", sandbox: "allow-same-origin allow-modals" });
  const refresh = async () =>
    (frame.srcdoc = await (await request(method, path, { patience: LONG, ...options })).text());
  await refresh();
  const saveIt = () =>
    save(
      new Blob([frame.srcdoc], { type: "text/html" }),
      `evidence-${new Date().toISOString().slice(0, 19).replaceAll(":", "")}.html`,
    );
  const element = dialog("Evidence", ".evidence", frame, h("div.faults"), footer);
  element.querySelector(".heading h2").after(
    h(
      "div.tools",
      button("Print", () => frame.contentWindow.print()),
      button("Save as HTML", saveIt),
    ),
  );
  return { refresh };
}

/** A card with a form, and a button that submits it. */
function formCard(title, content, label, act) {
  const submit = button(label, () => form.reportValidity() && act(form.elements), ".primary");
  submit.type = "submit";
  const onsubmit = (event) => event.preventDefault();
  const form = h(
    "form.card",
    { onsubmit },
    h("h2", title),
    content,
    h("div.faults", { role: "alert" }),
    h("div.tools", submit),
  );
  return form;
}

function forFile({ me, signal }, enrolled) {
  const names = enrolled.map((each) => each.name);
  const content = [
    field("Ink file", input("ink", { type: "file" }), "It is read and not kept."),
    field(
      "Said to be written by",
      suggesting("claim", names, { required: false, placeholder: "Optional" }),
      "With a name, the evidence is about whether the hand is theirs.",
    ),
  ];
  return formCard("For a file", content, "Show the evidence", ({ ink, claim }) => {
    const [body] = ink.files;
    checkSize(body, me);
    const query = { claim: writerNamed(enrolled, claim.value)?.name ?? claim.value };
    return showEvidence("POST", "/evidence", { query, body, signal });
  });
}

function showComparison({ comparison: { same_hand: same, score, characters }, pictures, parts: totals }, files) {
  function side(file, index) {
    const parts = pictures[index];
    const viewer = inkViewer(file.name, (sheet) => ({ svg: parts[sheet], sheets: parts.length }));
    viewer.show();
    const cut =
      totals[index] > parts.length &&
      h("small", `All of it was compared, and the first ${parts.length} of its ${totals[index]} parts are shown.`);
    return h(
      "section.card",
      h("p", h("b", name(file.name)), h("small", ` · ${count(characters[index], "character")}`)),
      viewer.element,
      cut,
    );
  }
  const meaning =
    `Score ${score.toFixed(1)}: above 0 speaks for one hand, and below 0 for two. ` +
    (same === null ? "More handwriting on both sides may decide it. " : "") +
    "This is an estimate from the ink alone, and can be wrong.";
  dialog(
    "Comparison",
    ".wide",
    h("p.finding", badge(...FINDINGS[same])),
    h("p", meaning),
    h("div.halves", files.map(side)),
  );
}

function forTwoFiles({ me, signal }) {
  const content = [
    field("First document", input("first", { type: "file" })),
    field(
      "Second document",
      input("second", { type: "file" }),
      "Neither writer need be enrolled. Both files are read and not kept.",
    ),
  ];
  return formCard("Compare two documents", content, "Compare", async ({ first, second }) => {
    const files = [...first.files, ...second.files];
    checkSize({ name: "The pair of files", size: files[0].size + files[1].size }, me);
    showComparison(await api("POST", "/evidence/comparison", { ...(await together(files)), signal }), files);
  });
}

export async function evidence(root, page) {
  const enrolled = (await api("GET", "/writers", { signal: page.signal })).filter((each) => each.samples);
  const link = (label) => h("a", { href: `#/${label.toLowerCase()}` }, label);
  const elsewhere = h(
    "div.card.stack",
    h("h2", "For live ink"),
    h(
      "p",
      "Evidence shows the score over time, the questioned ink, and the letters that weighed most beside the same letters from enrollment. It can be made for as long as the ink is held.",
    ),
    h("p", h("b", "An open session: "), "press Evidence on the ", link("Pad"), " or in ", link("Live"), "."),
    h("p", h("b", "An alert or a seat: "), "choose it under ", link("Sittings"), "."),
  );
  fill(
    root,
    heading("Evidence"),
    h("div.halves", forFile(page, enrolled), forTwoFiles(page)),
    elsewhere,
    h("small", statesExplained(page.me)),
  );
}
