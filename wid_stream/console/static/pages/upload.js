// Sends writers' files to be enrolled, and shows what became of each.

import { api, pause, persistently, Refused, together, Unreachable } from "../api.js";
import {
  ask,
  badge,
  button,
  checkSize,
  count,
  dialog,
  field,
  fill,
  h,
  input,
  meter,
  name,
  notice,
  refill,
  sentence,
  toast,
} from "../ui.js";
import { nameField } from "./naming.js";

const MOST_TOGETHER = 20; // files in one request
const MOST_TRIES = 3;
const LOOKS = {
  waiting: "waiting",
  sending: "watched",
  "not confirmed": "unknown",
  enrolled: "confirmed",
  "already enrolled": "exempt",
  refused: "mismatched",
  "not enrolled": "closed",
};

export const standing = ({ characters, advice }) => `${count(characters, "character")} in all: ${advice}.`;

/** One writer's files on their way. They go together where they fit, so that each is judged beside the others. */
class Enrollment {
  answer = null; // the daemon's latest
  warnings = [];
  #earlier = null; // the samples that they had before, whose files may have the same names

  constructor({ id, name, files, groups }) {
    Object.assign(this, { id, name, groups });
    this.items = files.map((file) => ({ file, outcome: "waiting" }));
  }

  having(...outcomes) {
    return this.items.filter((each) => outcomes.includes(each.outcome));
  }

  async run(me, signal, draw) {
    for (const batch of this.#batches(me)) await this.#send(batch, signal, draw);
    if (this.answer && this.groups)
      await persistently(() => api("PATCH", `/writers/${this.id}`, { body: { groups: this.groups }, signal }), signal);
  }

  /** After a cancellation, finds out whether the files that were under way got in. */
  async reconcile() {
    mark(this.having("waiting"), "not enrolled");
    const unsure = this.having("sending", "not confirmed");
    if (!unsure.length) return;
    mark(unsure, "not confirmed", "It may have got in. Sending it again does no harm.");
    await pause(500); // the daemon may be storing them this instant
    const id =
      this.id ?? (await api("GET", "/writers")).find((each) => each.name === this.name.normalize("NFC").trim())?.id;
    const samples = (await samplesOf(id)).filter((each) => this.#earlier?.every((old) => old.id !== each.id));
    for (const item of unsure)
      mark([item], samples.some((each) => each.file === item.file.name) ? "enrolled" : "not enrolled");
  }

  #batches(me) {
    const batches = [];
    let room = 0;
    for (const item of this.items) {
      try {
        checkSize(item.file, me);
      } catch (error) {
        mark([item], "refused", error.message);
        continue;
      }
      if (!batches.length || item.file.size > room || batches.at(-1).length === MOST_TOGETHER) {
        batches.push([]);
        room = me.largest_upload_mb * 2 ** 20;
      }
      batches.at(-1).push(item);
      room -= item.file.size;
    }
    return batches;
  }

  async #send(batch, signal, draw) {
    for (let tries = 1; ; tries++) {
      mark(batch, "sending");
      draw();
      try {
        this.#earlier ??= await samplesOf(this.id, signal);
        const files = batch.map((each) => each.file);
        const [path, query] = this.id ? [`/writers/${this.id}/samples`, {}] : ["/writers", { name: this.name }];
        this.answer = await api("POST", path, { ...(await together(files, query)), signal });
        break;
      } catch (error) {
        signal.throwIfAborted();
        if (!(error instanceof Unreachable))
          return mark(
            batch,
            "refused",
            error instanceof Refused ? error.message : `a file cannot be read: ${error.message}`,
          );
        if (tries === MOST_TRIES) return mark(batch, "not confirmed", "No answer came. Sending it again does no harm.");
        mark(batch, "not confirmed", "The connection dropped. It is sent again when that is back.");
        batch.resent = true;
        draw();
        await persistently(() => api("GET", "/me", { signal }), signal);
      }
    }
    ({ id: this.id, name: this.name, warnings: this.warnings } = this.answer);
    this.answer.files.forEach(({ outcome, detail }, index) => {
      // A file that is found there on a second try got in on the first.
      mark([batch[index]], batch.resent && outcome === "already enrolled" ? "enrolled" : outcome, detail);
    });
  }
}

const samplesOf = async (id, signal) => (id ? (await api("GET", `/writers/${id}`, { signal })).samples : []);

function mark(items, outcome, detail = null) {
  for (const item of items) Object.assign(item, { outcome, detail });
}

function account(enrollment, brief) {
  const { answer, items, warnings } = enrollment;
  const line = ({ file, outcome, detail }) =>
    h("li", h("span.between", name(file.name), badge(LOOKS[outcome], outcome)), detail && h("small", sentence(detail)));
  const [{ outcome, detail }] = items;
  const alike = brief && !detail && enrollment.having(outcome).length === items.length;
  return [
    h(
      "div.between",
      h("b", name(enrollment.name)),
      alike && badge(LOOKS[outcome], `${count(items.length, "file")}: ${outcome}`),
    ),
    !alike && h("ul.files", items.map(line)),
    answer && h("small", standing(answer)),
    warnings.map((each) => notice("warn", each)),
  ];
}

/** Enrolls `writers`, each `{ id, name, files, groups }`, one after another. Closing the dialog stops it. */
export async function enrollFiles({ me, reload }, writers) {
  const enrollments = writers.map((each) => new Enrollment(each));
  const having = (...outcomes) => enrollments.flatMap((each) => each.having(...outcomes));
  const total = having("waiting").length;
  const blocks = enrollments.map(() => h("div.stack"));
  const [progress, summary, tools] = [h("div"), h("p", { role: "status" }), h("div.tools")];
  const list = h("div.outcomes", { tabIndex: 0, role: "group", "aria-label": "What became of each file" }, blocks);
  const element = dialog("Enrolling", "", summary, progress, list, tools);
  const stop = new AbortController();
  element.closed.addEventListener("abort", () => stop.abort());
  addEventListener("beforeunload", (event) => event.preventDefault(), { signal: stop.signal });
  fill(
    tools,
    button("Cancel", () => stop.abort()),
  );

  function draw() {
    const others = ["already enrolled", "refused", "not confirmed", "not enrolled"]
      .filter((each) => having(each).length)
      .map((each) => `, ${having(each).length} ${each}`);
    fill(summary, `${having("enrolled").length} of ${count(total, "file")} enrolled${others.join("")}.`);
    fill(progress, meter(total - having("waiting", "sending").length, total, "Files"));
    enrollments.forEach((each, index) => refill(blocks[index], each, () => account(each, enrollments.length > 1)));
  }

  let title = "Enrollment finished";
  for (const each of enrollments) {
    try {
      stop.signal.throwIfAborted();
      await each.run(me, stop.signal, draw);
    } catch (error) {
      if (stop.signal.aborted) {
        title = "Enrollment stopped";
        await each.reconcile().catch(() => {}); // they then stay "not confirmed"
      } else each.warnings.push(`Their group was not set: ${error.message}`);
    }
  }
  stop.abort();
  draw();
  reload();

  const [first] = enrollments;
  if (enrollments.length === 1 && having("enrolled").length === total && first.answer && !first.warnings.length) {
    element.close();
    return toast(
      `Enrolled ${first.name}, with ${standing(first.answer)}`,
      first.answer.profile === "thin" ? "warn" : "good",
    );
  }
  if (!element.open) return toast(`${title}: ${summary.textContent}`, "warn");
  element.querySelector("h2").textContent = element.ariaLabel = title;
  progress.remove();
  fill(
    tools,
    button("Done", () => element.close(), ".primary"),
  );
}

/** Asks for files, and for a name unless `writer` is given. */
export async function askForFiles(page, writer) {
  const [naming, chosen] = writer ? [null, () => writer] : nameField(await api("GET", "/writers"));
  const files = field(
    "Ink files",
    input("files", { type: "file", multiple: true }),
    `JSON, InkML, CSV, Xournal++ and other pen formats, up to ${page.me.largest_upload_mb} MB each. Not scans or photos.`,
  );
  ask(writer ? `Add files to ${writer.name}` : "Enroll from files", [naming, files], "Enroll", (form) => {
    const { id, name } = chosen();
    enrollFiles(page, [{ id, name, files: [...form.files.files] }]);
  });
}
