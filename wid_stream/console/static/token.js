// The browser's one token. It is kept per origin, port included, which a cookie would not be.

const KEY = "wid-stream token";
const FAREWELL = "wid-stream farewell";

// A tab acts with the token that it was loaded with, so that no page goes on under another's name.
const secret = localStorage.getItem(KEY);

/** Fires `change` when this tab or another signs in or out. The tab must then be loaded anew. */
class Token extends EventTarget {
  get() {
    return secret;
  }

  set(next) {
    localStorage.setItem(KEY, next);
    this.announce();
  }

  /** Signs out. The sign-in page shows `reason`. */
  forget(reason = "") {
    sessionStorage.setItem(FAREWELL, reason);
    if (localStorage.getItem(KEY) === secret) localStorage.removeItem(KEY);
    this.announce();
  }

  takeFarewell() {
    const reason = sessionStorage.getItem(FAREWELL);
    sessionStorage.removeItem(FAREWELL);
    return reason;
  }

  announce() {
    if (localStorage.getItem(KEY) !== secret) this.dispatchEvent(new Event("change"));
  }
}

export const token = new Token();

// A page that comes back from the browser's history has missed the storage events.
for (const event of ["storage", "pageshow"]) addEventListener(event, () => token.announce());
