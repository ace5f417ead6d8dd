// Signing in by a link or a pasted token. A token replaces the browser's only once the daemon has accepted it.

import { api, persistently, token } from "./api.js";
import { button, field, h, input, notice } from "./ui.js";

const NOT_IN_FORCE = "That link or token does not work: it is cut off, mistyped or revoked. A first link works once, within an hour.";

async function signInWith(text) {
  const [secret] =
    text
      .split("#token=")
      .at(-1)
      .match(/wid_[\w-]+/) ?? [];
  if (!secret) throw new Error(NOT_IN_FORCE);
  const signedIn = await api("POST", "/sign-in", { secret }).catch((error) => {
    throw error.status === 401 ? new Error(NOT_IN_FORCE) : error;
  });
  token.set(signedIn.secret);
}

/** Signs in with the address's token, if it has one. That is taken out at once, so that it is not seen or bookmarked. */
export async function followLink(returnTo = "/") {
  const link = location.hash;
  if (!link.startsWith("#tok")) return;
  history.replaceState(null, "", returnTo);
  await persistently(() => signInWith(link));
}

export function signInForm(message) {
  const secret = input("token", { type: "password" });
  const submit = button("Sign in", () => form.reportValidity() && signInWith(secret.value), ".primary");
  submit.type = "submit";
  const form = h(
    "form.card.sign-in",
    { onsubmit: (event) => event.preventDefault() },
    h("h1", "Sign in"),
    h("p", "Open the link that ", h("code", "wid-stream serve"), " printed at its first start, or paste it here."),
    field("Link or token", secret),
    h("div.faults", { role: "alert" }, message && notice("bad", message)),
    submit,
    h("p.muted", "Lost or revoked? This makes another:"),
    h("pre", "wid-stream tokens create NAME --role administrator"),
  );
  return form;
}
