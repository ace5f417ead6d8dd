// The pages' building blocks. Text only ever becomes a text node, so no name or note can turn into markup.

import { connection } from "./connection.js";

const CONTROLS = "a[href], button, input, select, textarea, summary";
const MOST_NAMED = 12;

const nodes = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `h("button.primary", { onclick }, "Save")` */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-") || ["list", "role"].includes(name)) element.setAttribute(name, value);
    else element[name] = value;
  }
  element.append(...nodes(children));
  return element;
}

/** Replaces the children. A focus that was among them goes to the control in its place, or else to `element`. */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  const before = focused ? [...element.querySelectorAll(CONTROLS)] : [];
  element.replaceChildren(...nodes(children));
  if (!focused || focused === document.activeElement) return;
  const after = element.querySelectorAll(CONTROLS);
  const heir = focused.isConnected ? focused : after.length === before.length && after[before.indexOf(focused)];
  if (!heir) element.tabIndex = -1;
  (heir || element).focus({ preventScroll: true });
}

const drawn = new WeakMap();

/** Redraws only when `data` has changed, so that polling takes away no focus, selection or click. */
export function refill(element, data, draw) {
  const key = JSON.stringify(data);
  if (drawn.get(element) !== key) fill(element, draw());
  drawn.set(element, key);
}

/**
 * Keeps one child of `parent` for each item: `make(item)` builds it once, and `update(child, item)` draws it.
 * While the list is pointed at or has the keyboard's focus, no child moves or goes, and new ones join at the end;
 * a child whose item has gone gets the class `gone`. Pass `rearrange` when the user asked for another order.
 */
export function steadyList(parent, items, { key, make, update, rearrange = false }) {
  const children = new Map([...parent.children].map((child) => [child.dataset.key, child]));
  const pointedAt = matchMedia("(any-hover: hover)").matches && parent.matches(":hover");
  const held = !rearrange && (pointedAt || Boolean(parent.querySelector(":focus-visible")));
  const wanted = items.map((item) => {
    const child = children.get(String(key(item))) ?? parent.appendChild(make(item));
    child.dataset.key = key(item);
    child.classList.remove("gone");
    children.delete(child.dataset.key);
    update(child, item);
    return child;
  });
  for (const child of children.values()) {
    if (held) child.classList.add("gone");
    else child.remove();
  }
  if (!held && wanted.some((child, index) => child !== parent.children[index])) fill(parent, wanted);
}

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const when = (iso) => new Date(iso).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const name = (text) => h("bdi", { title: text }, text);
export const matches = (search, ...texts) => texts.join("\n").toLowerCase().includes(search.value.trim().toLowerCase());
export const naturally = new Intl.Collator(undefined, { numeric: true }).compare;

export function toast(text, tone = "good") {
  const element = h(`div.toast.${tone}`, sentence(text));
  fill(document.querySelector("#toasts"), element);
  setTimeout(() => element.remove(), tone === "good" ? 4000 : 10_000);
}

export const notice = (tone, ...children) => h(`div.notice.${tone}`, ...children);

/** A notice with a list of texts, of which all but the first few are folded away. Nothing, if there are none. */
export function listed(tone, title, items, gap = ", ") {
  const rest =
    items.length > MOST_NAMED &&
    h("details", h("summary", `and ${items.length - MOST_NAMED} more`), items.slice(MOST_NAMED).join(gap));
  return items.length > 0 && notice(tone, h("b", `${title}\n`), items.slice(0, MOST_NAMED).join(gap), rest);
}

/** Backquoted words become code. */
export const prose = (text = "") => text.split("`").map((part, index) => (index % 2 ? h("code", part) : part));

/** It rests while its action runs, without losing the focus. A failure is shown in its form or dialog, or as a toast. */
export function button(label, action, look = "") {
  const element = h(`button${look}`, { type: "button" }, label);
  element.onclick = async () => {
    if (element.hasAttribute("aria-disabled")) return;
    const faults = (element.closest("dialog") ?? element.form)?.querySelector(".faults");
    faults?.replaceChildren();
    element.setAttribute("aria-disabled", true);
    try {
      await action();
    } catch (error) {
      if (error.name === "AbortError") return; // the user called it off
      if (faults?.isConnected) fill(faults, notice("bad", sentence(error.message)));
      else toast(error.message, "bad");
    } finally {
      element.removeAttribute("aria-disabled");
    }
  };
  return element;
}

// Every state has a sign and a word as well as a colour.
const LOOKS = {
  identified: ["✓", "good"],
  confirmed: ["✓", "good"],
  full: ["✓", "good"],
  open: ["●", "good"],
  provisional: ["◐", "busy"],
  quick: ["◐", "busy"],
  "short of ink": ["◐", "busy"],
  watched: ["◐", "busy"],
  enrolling: ["+", "busy"],
  unknown: ["?", "warn"],
  silent: ["?", "warn"],
  thin: ["!", "warn"],
  mismatched: ["!", "bad"],
  unreviewed: ["!", "bad"],
  exempt: ["–", "quiet"],
  closed: ["■", "quiet"],
};

export const lookOf = (state) => LOOKS[state] ?? ["○", "quiet"];

export function badge(state, label = state) {
  const [sign, tone] = lookOf(state);
  return h(`span.badge.${tone}`, h("i", { "aria-hidden": true }, sign), sentence(label));
}

/** What the states of a verdict mean, for wherever they are shown. */
export const statesExplained = ({ sufficiency }) =>
  `It takes ${sufficiency} characters, about ${Math.round(sufficiency / 5)} words, before a writer is called identified or unknown. ` +
  "Until then a name is provisional: likely, but it may still change. Insufficient means too little ink to guess.";

export const meter = (value, max, label) => h("progress", { max, value: Math.min(value, max), "aria-label": label });
export const empty = (title, ...children) => h("div.empty", h("h2", title), h("p", ...children));
export const heading = (title, ...tools) => h("div.heading", h("h1", title), h("div.tools", ...tools));
export const field = (label, control, hint) => h("label.field", h("span", label), control, hint && h("small", hint));
export const tick = (label, key, checked = false) =>
  h("label.tick", h("input", { type: "checkbox", name: key, checked }), label);
export const input = (key, more = {}) => h("input", { name: key, required: true, autocomplete: "off", ...more });
export const searchBox = (placeholder, oninput) =>
  h("input", { type: "search", placeholder, oninput, "aria-label": placeholder });

/** A text box that suggests `options` but takes anything. */
export function suggesting(key, options, more) {
  const list = h(
    "datalist",
    { id: `${key}-options` },
    options.map((value) => h("option", { value })),
  );
  return [input(key, { list: list.id, ...more }), list];
}

/** `options` is an object or a Map, from each value to its label. */
export const select = (key, options, more = {}) =>
  h(
    "select",
    { name: key, ...more },
    (options instanceof Map ? [...options] : Object.entries(options)).map(([value, label]) =>
      h("option", { value }, label),
    ),
  );

/** A table's row. On a phone it becomes a card, where each cell is shown with its column's title. */
export const tableRow = (header, cells = []) =>
  h(
    "tr",
    header.map((title, column) => h("td", { "data-label": title }, [cells[column]])),
  );

/** `header` holds the columns' titles, which is "" for a column of buttons. */
export function table(header, rows) {
  const titles = header.map((title) => h("th", { scope: "col" }, title || h("span.unseen", "Actions")));
  const body = rows.map((cells) => tableRow(header, cells));
  return h("div.card.table", h("table", h("thead", h("tr", titles)), h("tbody", body)));
}

/** Gives the focus to the one button that has taken the place of `opener` in a redrawn page, or else to the page. */
function refocus(opener) {
  const main = document.querySelector("main");
  const alike = [...main.querySelectorAll("button")].filter((each) => each.textContent === opener?.textContent);
  (alike.length === 1 ? alike[0] : main).focus({ preventScroll: true });
}

/** A modal dialog. Its `closed` is a signal that aborts when it is closed in any way. */
export function dialog(title, look, ...children) {
  const [closing, opener] = [new AbortController(), document.activeElement];
  function onclose() {
    closing.abort();
    element.remove();
    if (document.activeElement === document.body) refocus(opener);
  }
  const element = h(`dialog${look}`, { "aria-label": title, onclose, closed: closing.signal });
  const close = h("button.plain.close", { onclick: () => element.close(), "aria-label": "Close" }, "✕");
  fill(element, h("div.heading", h("h2", title), close), children);
  document.body.append(element);
  element.showModal();
  element.querySelector("input, select")?.focus();
  return element;
}

/**
 * A form in a dialog. `act(fields, signal)` gets its fields, which cannot be edited meanwhile, and a signal that
 * aborts if the dialog is closed. The dialog closes unless `act` fails or returns false. Returns the submit button.
 */
export function ask(title, content, label, act, look = ".primary") {
  const fields = h("div.fields", content);
  async function run() {
    if (!form.reportValidity()) return;
    submit.focus();
    fields.inert = true;
    try {
      if ((await act(form.elements, element.closed)) !== false) element.close();
    } finally {
      fields.inert = false;
    }
  }
  const [cancel, submit] = [button("Cancel", () => element.close()), button(label, run, look)];
  submit.type = "submit";
  const form = h(
    "form",
    { onsubmit: (event) => event.preventDefault() },
    fields,
    h("div.faults", { role: "alert" }),
    h("div.tools", cancel, submit),
  );
  const element = dialog(title, "", form);
  return submit;
}

/** A place for the notice that a page is behind, and the `onFault` that keeps it. A lost connection has its own. */
export function faultLine() {
  const line = h("div", { role: "alert" });
  function onFault(error) {
    const text = error && !connection.lost && `${sentence(error.message)} What you see may be out of date.`;
    refill(line, text || null, () => text && notice("bad", text));
  }
  return [line, onFault];
}

/** The daemon would refuse the file too, but a browser that is cut off mid-upload shows no reason. */
export function checkSize(file, me, remedy = "") {
  if (file.size > me.largest_upload_mb * 2 ** 20)
    throw new Error(`${file.name} is larger than ${me.largest_upload_mb} MB${remedy}`);
}
