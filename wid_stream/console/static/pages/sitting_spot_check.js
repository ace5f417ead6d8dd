// A spot check: the candidate writes a few lines while watched, and those are compared with the doubted ink.

import { api } from "../api.js";
import { button, checkSize, dialog, field, fill, h, input, name, notice } from "../ui.js";
import { clock, seatOf } from "./sitting_parts.js";

const TONES = { match: "good", differ: "bad", undecided: "warn", abandoned: "quiet" };
const MANNERS = { print: "in print", joined: "in joined writing", capitals: "in capitals", figures: "in figures" };

/** `about` is the id of an alert or of an unverified stretch. A seat's check that is under way is taken up first. */
export const spotCheckButton = (view, seat, about, manner) =>
  button(
    seat.spot_check_since ? "Finish the spot check" : "Spot check",
    () => spotCheck(view, seat.watch, about, manner),
    ".plain",
  );

function spotCheck(view, watch, about, manner) {
  const [step, note] = [h("div.fields"), h("textarea", { rows: 2, maxLength: 1000 })];
  const noteField = field("Note", note, "For instance, how you checked who they are.");
  const element = dialog("Spot check", "", step, h("div.faults", { role: "alert" }));
  const seat = seatOf(view, watch);
  const lines = `three lines ${MANNERS[manner] ?? "in the same manner as the doubted ink"}`;

  async function conclude(request) {
    const { outcome, text } = await request;
    await view.look();
    const done = button("Done", () => element.close(), ".primary");
    fill(step, h("div", { role: "status" }, notice(TONES[outcome], text)), h("div.tools", done));
    done.focus();
  }

  function whileWriting(since) {
    const path = `/seats/${watch}/spot-check/finish`;
    const finish = (abandon) => () => conclude(api("POST", path, { body: { note: note.value, abandon } }));
    fill(
      step,
      h("p", "What ", h("b", name(seat.candidate)), `'s pen has sent since ${clock(since)} is the sample.`),
      h("p", `Watch them write ${lines}, and then compare.`),
      noteField,
      h("div.tools", button("Abandon", finish(true)), button("Compare", finish(false), ".primary")),
    );
  }

  function beforehand() {
    const file = input("sample", { type: "file" });
    async function start() {
      await api("POST", "/spot-checks", { query: { about } });
      await view.look();
      whileWriting(Date.now());
    }
    function upload() {
      if (!file.reportValidity()) return;
      const [body] = file.files;
      checkSize(body, view.me);
      return conclude(api("POST", "/spot-checks/from-file", { query: { about, note: note.value }, body }));
    }
    const live = view.shown.report.state === "open";
    fill(
      step,
      notice("warn", "First check that the writer is ", name(seat.candidate), ". A stand-in matches their own ink."),
      h("p", `They write ${lines}, while you watch.`),
      live && h("div.tools", button("Start at the seat", start, ".primary")),
      field(live ? "Or use a file that they were seen to write" : "A file that they were seen to write", file),
      noteField,
      h("div.tools", button("Compare the file", upload, live ? "" : ".primary")),
    );
  }

  if (seat.spot_check_since) whileWriting(seat.spot_check_since);
  else beforehand();
}
