// Enrolling from a live pen: starting a recording, and the ones that await a decision.

import { api } from "../api.js";
import { ask, button, field, fill, h, name, notice, sentence, suggesting } from "../ui.js";
import { nameField } from "./naming.js";
import { reportEnrollment } from "./writer.js";

export function recordingCard({ me, reload }, { pen, writer, characters, state }) {
  async function confirm() {
    const done = await api("POST", `/enrollments/${pen}/confirm`);
    await reload();
    reportEnrollment(done);
  }
  const remove = () => api("DELETE", `/enrollments/${pen}`).then(reload);
  const discard = () =>
    ask("Discard this enrollment?", h("p", "What the pen recorded is deleted."), "Discard", remove, ".danger");
  const progress = `${sentence(state)}, ${characters} of ${me.full_profile} characters. Confirm only if they wrote it.`;
  return h(
    "div.card.between",
    h("div", h("b", name(writer)), " on ", h("code", pen), h("div.muted", progress)),
    h("div.tools", button("Discard", discard), button("Confirm", confirm, ".primary")),
  );
}

/** A field for a pen's id, which offers the pens that are known. */
export function penField(known, oninput) {
  const pattern = "[A-Za-z0-9_:\\-]{1,64}";
  const ids = known.map((each) => each.pen);
  const [box, list] = suggesting("pen", ids, { pattern, title: "Letters, digits, _, : and -", oninput });
  known.forEach(({ about }, index) => (list.children[index].label = about));
  return field("Pen", [box, list], "The id in the pen's MQTT topic, or a pad token's pen.");
}

/** A pen that was never seen is probably mistyped, so it takes a second press. */
export async function askForPen(onStarted) {
  const [everyone, known] = await Promise.all([api("GET", "/writers"), api("GET", "/pens/known")]);
  const [naming, chosen] = nameField(everyone);
  const question = h("div.stack", { role: "status" });
  const pen = penField(known, () => fill(question));
  function offer(each) {
    function choose() {
      pen.control.value = each.pen;
      fill(question);
    }
    return button([h("code", each.pen), h("small", each.about)], choose, ".offer");
  }
  const present = known.filter((each) => each.present).slice(0, 12);
  const content = [
    h(
      "p",
      "What the pen writes from now on is recorded, until there is enough ink, a long pause or another hand. It counts once you confirm it.",
    ),
    naming,
    pen,
    present.length > 0 && h("div.offers", { role: "group", "aria-label": "In use now" }, present.map(offer)),
    question,
  ];
  ask("Enroll from a live pen", content, "Start recording", async (form) => {
    const id = form.pen.value;
    if (!question.firstChild && !(await api("GET", "/pens/known")).some((each) => each.pen === id)) {
      fill(
        question,
        notice(
          "warn",
          "No pen called ",
          h("code", id),
          " has been seen lately. Check the spelling, or press Start recording again if it is new.",
        ),
      );
      return false;
    }
    await api("PUT", `/enrollments/${id}`, { body: { name: chosen().name } });
    await onStarted();
  });
}
