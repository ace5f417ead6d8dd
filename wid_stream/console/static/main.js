// Signs in, and shows the page that the address names.

import { api, token } from "./api.js";
import { pad } from "./pad/page.js";
import { access } from "./pages/access.js";
import { evidence } from "./pages/evidence.js";
import { live } from "./pages/live.js";
import { reference } from "./pages/reference.js";
import { sittings } from "./pages/sittings.js";
import { writers } from "./pages/writers.js";
import { ask, button, empty, field, fill, h, input, name, sentence } from "./ui.js";

const PAGES = {
  Pad: pad,
  Live: live,
  Writers: writers,
  Sittings: sittings,
  Evidence: evidence,
  Access: access,
  API: reference,
};
const ALLOWED = { administrator: Object.keys(PAGES), invigilator: ["Sittings", "API"], pad: ["Pad"] };

const main = document.querySelector("main");
let me;
let leaving = new AbortController();

async function show() {
  if (takeToken()) return location.reload();
  if (!me) return;
  leaving.abort();
  leaving = new AbortController();
  for (const open of document.querySelectorAll("dialog")) open.close();
  const [, wanted, key] = location.hash.split("/");
  const allowed = ALLOWED[me.role];
  const title = allowed.find((each) => each.toLowerCase() === wanted) ?? allowed[0];
  const link = (each) => h("a", { href: `#/${each.toLowerCase()}`, "aria-current": each === title && "page" }, each);
  fill(document.querySelector("nav"), allowed.length > 1 && allowed.map(link));
  document.title = `${title} · wid-stream`;
  const root = h("div.page");
  fill(main, root);
  try {
    await PAGES[title](root, { me, key: Number(key) || null, signal: leaving.signal, reload: show });
  } catch (error) {
    fill(root, empty("This page cannot be shown", sentence(error.message)));
  }
}

/** A link's token is taken out of the address at once, so that it is not seen or bookmarked. */
function takeToken() {
  const [, secret] = location.hash.match(/^#token=([\w-]+)$/) ?? [];
  if (secret) {
    token.set(secret);
    history.replaceState(null, "", "/");
  }
  return secret;
}

function signIn() {
  const secret = input("token", {
    type: "password",
    pattern: ".*wid_[\\w\\-]+\\s*",
    title: "A token begins with wid_",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    token.set(secret.value.match(/wid_[\w-]+(?=\s*$)/)[0]);
    location.reload();
  };
  fill(
    main,
    h(
      "form.card.sign-in",
      { onsubmit },
      h("h1", "Sign in"),
      h("p", "Open the link that ", h("code", "wid-stream serve"), " printed at its first start, or paste it here."),
      field("Link or token", secret),
      h("button.primary", "Sign in"),
      h(
        "p.muted",
        "Lost or revoked? This makes another:",
        h("pre", "wid-stream tokens create NAME --role administrator"),
      ),
    ),
  );
}

async function start() {
  takeToken();
  addEventListener("hashchange", show);
  if (!token.get()) return signIn();
  me = await api("GET", "/me");
  const signOut = () => ask("Sign out?", h("p", "You will need your link to sign in again."), "Sign out", token.forget);
  fill(document.querySelector("#who"), name(me.label), button("Sign out", signOut, ".plain"));
  await show();
}

start().catch((error) => fill(main, empty("The console cannot start", sentence(error.message))));
