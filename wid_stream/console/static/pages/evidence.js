// Shows a page of evidence exactly as it would be saved, in a frame where no script can run.

import { api, LONG, request, save } from "../api.js";
import { button, checkSize, dialog, field, fill, h, heading, input, suggesting } from "../ui.js";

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

export async function evidence(root, { me }) {
  const names = (await api("GET", "/writers")).filter((each) => each.samples).map((each) => each.name);
  const explain = () => {
    if (!form.reportValidity()) return;
    const [body] = form.elements.ink.files;
    checkSize(body, me);
    return showEvidence("POST", "/evidence", { query: { claim: form.elements.claim.value }, body });
  };
  const form = h(
    "form.card",
    { onsubmit: (event) => event.preventDefault() },
    h("h2", "For a file"),
    field("Ink file", input("ink", { type: "file" }), "It is read and not kept."),
    field(
      "Said to be written by",
      suggesting("claim", names, { required: false, placeholder: "Optional" }),
      "With a name, the evidence is about whether the hand is theirs.",
    ),
    h("div.tools", button("Show the evidence", explain, ".primary")),
  );
  const link = (label) => h("a", { href: `#/${label.toLowerCase()}` }, label);
  const elsewhere = h(
    "div.card",
    h("h2", "For live ink"),
    h(
      "p",
      "Evidence shows the score over time, the questioned ink, and the letters that weighed most beside the same letters from enrollment. It can be made for as long as the ink is held.",
    ),
    h("p", h("b", "An open session: "), "press Evidence on the ", link("Pad"), " or in ", link("Live"), "."),
    h("p", h("b", "An alert or a seat: "), "choose it under ", link("Sittings"), "."),
  );
  fill(root, heading("Evidence"), h("div.halves", form, elsewhere));
}
