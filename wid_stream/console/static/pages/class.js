// A class at once: from a folder or a zip with a folder for each writer, or from a roster. Nothing changes before
// the plan has been shown.

import { api } from "../api.js";
import {
  badge,
  button,
  checkSize,
  count,
  dialog,
  field,
  fill,
  h,
  input,
  listed,
  name,
  notice,
  sentence,
  toast,
} from "../ui.js";
import { chosenColumns, columnChoice } from "./plan.js";
import { enrollFiles } from "./upload.js";

const COLUMNS = {
  writer: "Id or full name",
  first_name: "First name",
  last_name: "Last name",
  group: "Group",
  route: "Route",
};

/** Each file below a dropped entry, as `{ path, file }`. */
async function filesOf(entry) {
  if (entry.isFile) return [{ path: entry.fullPath.slice(1), file: await new Promise(entry.file.bind(entry)) }];
  const [reader, entries] = [entry.createReader(), []];
  for (let some; (some = await new Promise(reader.readEntries.bind(reader))).length;) entries.push(...some);
  return (await Promise.all(entries.map(filesOf))).flat();
}

const located = (files) => [...files].map((file) => ({ path: file.webkitRelativePath || file.name, file }));

async function dropped({ items, files }) {
  const entries = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  return entries.length ? (await Promise.all(entries.map(filesOf))).flat() : located(files);
}

/** Lets a class be dropped anywhere on the page. */
export function acceptDrops(page) {
  const wanted = ({ dataTransfer }) => dataTransfer.types.includes("Files") && !document.querySelector("dialog");
  addEventListener("dragover", (event) => wanted(event) && event.preventDefault(), { signal: page.signal });
  function ondrop(event) {
    if (!wanted(event)) return;
    event.preventDefault();
    askForClass(page, dropped(event.dataTransfer));
  }
  addEventListener("drop", ondrop, { signal: page.signal });
}

function planned(writers, describe) {
  const line = (each) =>
    h(
      "div.between",
      h("div", h("b", name(each.name)), h("br"), h("small", describe(each))),
      each.known ? badge("open", "already here") : badge("enrolling", "new"),
    );
  return h("div.outcomes", { tabIndex: 0, role: "group", "aria-label": "What will happen" }, writers.map(line));
}

const newAndKnown = (writers) => {
  const known = writers.filter((each) => each.known).length;
  return `${count(writers.length - known, "new writer")}, and ${known} already here.`;
};

/** A plan is `{ content, label, act }`, with no `act` if it cannot be carried out. */
async function planFolders(page, chosen, signal) {
  const paths = chosen.map((each) => each.path);
  const { writers, left_out: leftOut } = await api("POST", "/classes/folders", { body: { paths }, signal });
  const everyone = new Map((await api("GET", "/writers", { signal })).map((each) => [each.name, each]));
  const group = input("group", { required: false, placeholder: "Optional", maxLength: 100 });
  const enrollment = ({ name, files }) => ({
    id: everyone.get(name)?.id,
    name,
    files: files.map((index) => chosen[index].file),
    groups: group.value.trim() && [...(everyone.get(name)?.groups ?? []), group.value],
  });
  function describe({ name, files }) {
    const samples = everyone.get(name)?.samples;
    return count(files.length, "file") + (samples ? `, added to their ${count(samples, "sample")}` : "");
  }
  const content = [
    h("p", newAndKnown(writers)),
    planned(writers, describe),
    listed("warn", "Left out", leftOut, "\n"),
    field("Add them all to the group", group),
  ];
  const act = () => void enrollFiles(page, writers.map(enrollment));
  return { content, label: `Enroll ${count(writers.length, "writer")}`, act: writers.length > 0 && act };
}

async function planRoster(page, body, { signal, column, replan }) {
  const query = { column, dry_run: true };
  const { writers, faults, notes, headings } = await api("POST", "/classes/roster", { body, query, signal });
  const describe = ({ groups, route }) =>
    [groups.length > 0 && `Groups: ${groups.join(", ")}`, route && `Route: ${route}`].filter(Boolean).join(" · ");
  const columns = columnChoice({ headings, columns: faults.length ? {} : { writer: [] } }, column, COLUMNS);
  if (columns) columns.onchange = () => replan(chosenColumns(columns));
  const content = [
    listed("bad", "Mend these and choose the file again, or say which column is which", faults, "\n"),
    !faults.length && [
      h("p", `${newAndKnown(writers)} A roster holds no ink, so the new ones still have to write.`),
      planned(writers, describe),
    ],
    listed("busy", "How it was read", notes, "\n"),
    columns,
  ];
  async function act() {
    await api("POST", "/classes/roster", { body, query: { column } });
    await page.reload();
    toast(`The roster is applied: ${newAndKnown(writers)}`);
  }
  return { content, label: "Apply the roster", act: !faults.length && writers.length > 0 && act };
}

async function plan(page, chosen, { signal, ...columns }) {
  if (chosen.length !== 1 || chosen[0].path.includes("/")) return planFolders(page, chosen, signal);
  const [{ file }] = chosen;
  const zipped = file.name.toLowerCase().endsWith(".zip");
  checkSize(file, page.me, zipped ? "; unpack it, and choose the folder" : "");
  if (!zipped) return planRoster(page, file, { signal, ...columns });
  const unpacked = ({ path, content }) => ({
    path,
    file: new File([Uint8Array.from(atob(content), (each) => each.charCodeAt())], path.split("/").at(-1)),
  });
  return planFolders(page, (await api("POST", "/classes/archive", { body: file, signal })).map(unpacked), signal);
}

/** `first` is a promise of what was dropped, if anything was. */
export function askForClass(page, first) {
  const [outcome, faults, tools] = [h("div.fields"), h("div.faults", { role: "alert" }), h("div.tools")];
  const cancel = button("Cancel", () => element.close());
  let planning = new AbortController();

  async function consider(choice, column = []) {
    planning.abort();
    const { signal } = (planning = new AbortController());
    fill(outcome, h("p.muted", "Reading…"));
    fill(faults);
    fill(tools, cancel);
    try {
      const replan = (columns) => consider(choice, columns);
      const { content, label, act } = await plan(page, await choice, { signal, column, replan });
      fill(outcome, content);
      fill(tools, cancel, act && button(label, () => Promise.resolve(act()).then(() => element.close()), ".primary"));
    } catch (error) {
      if (signal.aborted) return;
      fill(outcome);
      fill(faults, notice("bad", sentence(error.message)));
    }
  }

  function chooser(label, more) {
    const picker = h("input", { type: "file", hidden: true, "aria-label": label, ...more });
    picker.onchange = () => {
      consider(located(picker.files));
    };
    picker.onclick = () => (picker.value = ""); // so that a mended file can be chosen again
    return [button(label, () => picker.click()), picker];
  }

  const zone = h(
    "div.drop",
    h(
      "p",
      "Drop a folder or a zip that holds one folder of ink files for each writer, named after them. Or drop a roster: CSV or a workbook with a column of names, and perhaps their group and route.",
    ),
    h(
      "div.tools",
      chooser("Choose a folder", { webkitdirectory: true }),
      chooser("Choose a zip or roster", { accept: ".zip,.csv,.tsv,.txt,.xlsx,.xls,.ods" }),
    ),
  );
  const element = dialog("Enroll a class", "", zone, outcome, faults, tools);
  fill(tools, cancel);
  element.closed.addEventListener("abort", () => planning.abort());
  element.ondragover = (event) => event.preventDefault();
  element.ondrop = (event) => {
    event.preventDefault();
    consider(dropped(event.dataTransfer));
  };
  if (first) consider(first);
}
