// Signs in, and shows the page that the address names.

import { api, persistently, token } from "./api.js";
import { connection } from "./connection.js";
import { pad } from "./pad/page.js";
import { padPen } from "./pad/pen.js";
import { access } from "./pages/access.js";
import { cohorts } from "./pages/cohorts.js";
import { evidence } from "./pages/evidence.js";
import { halls } from "./pages/halls.js";
import { live } from "./pages/live.js";
import { reference } from "./pages/reference.js";
import { sittings } from "./pages/sittings.js";
import { writers } from "./pages/writers.js";
import { followLink, signInForm } from "./signing.js";
import { ask, button, dialog, empty, fill, h, name, notice, sentence } from "./ui.js";

const PAGES = {
  Pad: pad,
  Live: live,
  Writers: writers,
  Sittings: sittings,
  Evidence: evidence,
  Access: access,
  API: reference,
  Halls: halls,
  Cohorts: cohorts,
};
const PARENTS = { Halls: "Writers", Cohorts: "Writers" }; // these are reached from there, and are not in the menu
const ALLOWED = { administrator: Object.keys(PAGES), invigilator: ["Sittings", "API"], pad: ["Pad"] };

const [main, nav, menu] = ["main", "nav", "#menu"].map((selector) => document.querySelector(selector));
let me;
let showing = new AbortController();

function leave() {
  showing.abort();
  for (const open of document.querySelectorAll("dialog")) open.close();
  menu.setAttribute("aria-expanded", false);
  fill(main);
}

async function show() {
  leave();
  const [, wanted, key] = location.hash.split("/");
  const allowed = ALLOWED[me.role] ?? ["API"];
  const title = allowed.find((each) => each.toLowerCase() === wanted) ?? allowed[0];
  const current = PARENTS[title] ?? title;
  const link = (each) => h("a", { href: `#/${each.toLowerCase()}`, "aria-current": each === current && "page" }, each);
  fill(nav, allowed.length > 1 && allowed.filter((each) => !PARENTS[each]).map(link));
  menu.hidden = allowed.length === 1;
  document.title = `${title} · wid-stream`;
  const root = h("div.page");
  fill(main, root);

  /** Draws the page anew in place, leaving dialogs open. It does nothing once the page has been left. */
  async function reload() {
    if (!root.isConnected) return;
    showing.abort();
    const { signal } = (showing = new AbortController());
    try {
      await persistently(() => PAGES[title](root, { me, key: Number(key) || null, signal, reload }), signal);
    } catch (error) {
      if (!signal.aborted) fill(root, empty("This page cannot be shown", sentence(error.message)));
    }
  }
  await reload();
}

/** Says why a link was turned down, and leaves whoever is signed in as they are. */
function reportLink({ message }) {
  if (!me) return fill(main, signInForm(sentence(message)));
  dialog(
    "The link was not accepted",
    "",
    notice("bad", sentence(message)),
    h("p", "You are still signed in as ", name(me.label), "."),
  );
}

function onAddress({ oldURL }) {
  if (location.hash.startsWith("#tok")) return followLink(oldURL).catch(reportLink);
  if (!me) return;
  show();
  main.focus({ preventScroll: true });
}

function onConnection() {
  const text = "Reconnecting. The daemon does not answer, so what you see may be out of date.";
  fill(document.querySelector("#connection"), connection.lost && notice("bad", text));
}

async function start() {
  let replaced = false;
  token.addEventListener("change", () => {
    replaced = true;
    me = null;
    leave();
    location.reload();
  });
  connection.addEventListener("change", onConnection);
  addEventListener("hashchange", onAddress);
  menu.onclick = () => menu.setAttribute("aria-expanded", menu.getAttribute("aria-expanded") !== "true");
  nav.onclick = () => menu.setAttribute("aria-expanded", false);

  const refusal = await followLink().catch((error) => error);
  if (replaced) return;
  if (!token.get()) return fill(main, signInForm(refusal ? sentence(refusal.message) : token.takeFarewell()));
  me = await persistently(() => api("GET", "/me"));
  if (ALLOWED[me.role]?.includes("Pad")) padPen(me); // it may hold strokes from an earlier visit
  const signOut = () =>
    ask("Sign out?", h("p", "You will need your link to sign in again."), "Sign out", () => token.forget());
  fill(document.querySelector("#who"), name(me.label), button("Sign out", signOut, ".plain"));
  show();
  if (refusal) reportLink(refusal);
}

start().catch((error) => fill(main, empty("The console cannot start", sentence(error.message))));
