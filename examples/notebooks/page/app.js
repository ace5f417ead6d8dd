import { device, Pen } from "./pen.js";

const PARAGRAPH =
  "Our class went to the zoo by bus last Friday. We saw a quiet old fox, five young giraffes and a very noisy parrot, " +
  "and just before we left, the keeper let us help to carry a big box of apples to the elephants.";

const [form, task, who, notice, shelf] = ["form", "#task", "#who", "#notice", "#notebooks"].map((selector) =>
  document.querySelector(selector),
);
const say = (text) => (notice.textContent = text);

async function call(method, path, body) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(path, { method, headers, body: body && JSON.stringify(body) });
  if (!response.ok) throw new Error((await response.json()).detail);
  return response.json();
}

const id = `tablet-${device}`;
const pen = new Pen({ url: await call("GET", "daemon"), id, token: () => call("POST", `pens/${id}/token`) });
const sheet = pen.attach(document.querySelector("canvas"));

pen.addEventListener("verdict", ({ detail: { writer, state } }) => {
  who.textContent = writer ? `${writer} is writing` : state === "unknown" ? "Someone new is writing" : "Keep writing";
});
let troubled = false;
pen.addEventListener("state", ({ detail: { reason, waiting } }) => {
  if (reason || troubled) say(reason && `Not connected: ${reason}. Strokes kept on this tablet: ${waiting}.`);
  troubled = Boolean(reason);
});
pen.addEventListener("problem", ({ detail }) => say(detail.detail));

function show(signingUp) {
  sessionStorage.signingUp = signingUp ? "yes" : "";
  form.pupil.hidden = form.begin.hidden = signingUp;
  form.finish.hidden = form.cancel.hidden = !signingUp;
  task.textContent = signingUp ? `Copy this: ${PARAGRAPH}` : "Write anything, and pass the tablet on when you like.";
  sheet.clear();
}

/** A step of signing up. All ink so far is stored before it is taken, and later ink has a session of its own. */
const step = (work) => async (event) => {
  event.preventDefault();
  try {
    say("");
    if (!(await pen.flush(20_000))) throw new Error("Some strokes are still on their way. Try again in a moment.");
    await work(`pens/${id}/sign-up`);
    pen.end();
  } catch (error) {
    say(error.message);
  }
};

form.onsubmit = step(async (path) => {
  await call("PUT", path, { name: form.pupil.value });
  form.reset();
  show(true);
});
form.finish.onclick = step(async (path) => {
  const { name, profile, advice, warnings } = await call("POST", path);
  who.textContent = `Welcome, ${name}`;
  say([...warnings, ...(profile === "thin" ? [`This is ${advice}.`] : [])].join(" "));
  show(false);
});
form.cancel.onclick = step((path) => call("DELETE", path).then(() => show(false)));
form.next.onclick = () => sheet.clear();
show(Boolean(sessionStorage.signingUp));

function drawing(strokes) {
  const make = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const svg = make("svg");
  for (const { x, y } of strokes)
    svg.appendChild(make("polyline")).setAttribute("points", x.map((each, index) => [each, y[index]]).join(" "));
  return svg;
}

function drawNotebooks(notebooks) {
  shelf.replaceChildren();
  for (const { name, entries } of notebooks.filter((each) => each.name || each.entries.length)) {
    const title = Object.assign(document.createElement("h2"), { textContent: name ?? "Not yet named" });
    shelf.appendChild(document.createElement("section")).append(title, ...entries.map(drawing));
  }
  for (const svg of shelf.querySelectorAll("svg")) {
    const { x, y, width, height } = svg.getBBox();
    svg.setAttribute("viewBox", [x - 5, y - 5, Math.max(width, 400) + 10, height + 10].join(" "));
  }
}

for (let drawn; ; await new Promise((resolve) => setTimeout(resolve, 1500))) {
  const notebooks = await call("GET", "notebooks").catch((error) => void say(error.message));
  if (notebooks && drawn !== JSON.stringify(notebooks)) drawNotebooks(notebooks);
  drawn = JSON.stringify(notebooks);
}
