// The pages' building blocks. Text only ever becomes a text node, so no name or note can turn into markup.

const nodes = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `h("button.primary", { onclick }, "Save")` */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-") || name === "list") element.setAttribute(name, value);
    else element[name] = value;
  }
  element.append(...nodes(children));
  return element;
}

export const fill = (element, ...children) => element.replaceChildren(...nodes(children));

const drawn = new WeakMap();

/** Redraws only when `data` has changed, so that polling takes away no focus, selection or click. */
export function refill(element, data, draw) {
  const key = JSON.stringify(data);
  if (drawn.get(element) !== key) fill(element, draw());
  drawn.set(element, key);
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

/** It is disabled while its action runs, and a refusal is shown. */
export function button(label, action, look = "") {
  const element = h(`button${look}`, { type: "button" }, label);
  element.onclick = async () => {
    const faults = element.closest("dialog")?.querySelector(".faults");
    faults?.replaceChildren();
    element.disabled = true;
    try {
      await action();
    } catch (error) {
      if (faults) fill(faults, notice("bad", sentence(error.message)));
      else toast(error.message, "bad");
    }
    element.disabled = false;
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

export function table(header, rows) {
  const cells = (tag, row) =>
    h(
      "tr",
      row.map((cell) => h(tag, [cell])),
    );
  return h(
    "div.card.table",
    h(
      "table",
      h("thead", cells("th", header)),
      h(
        "tbody",
        rows.map((row) => cells("td", row)),
      ),
    ),
  );
}

export function dialog(title, look, ...children) {
  const element = h(`dialog${look}`, { "aria-label": title, onclose: () => element.remove() });
  const close = h("button.plain", { onclick: () => element.close(), "aria-label": "Close" }, "✕");
  fill(element, h("div.heading", h("h2", title), close), children);
  document.body.append(element);
  element.showModal();
  element.querySelector("input")?.focus();
  return element;
}

/** A form in a dialog. `act` gets its fields; the dialog closes unless that is refused or returns false. */
export function ask(title, content, label, act, look = ".primary") {
  const form = h("form", content, h("div.faults"));
  const submit = button(
    label,
    async () => {
      if (form.reportValidity() && (await act(form.elements)) !== false) element.close();
    },
    look,
  );
  submit.type = "submit";
  form.onsubmit = (event) => event.preventDefault();
  form.append(
    h(
      "div.tools",
      button("Cancel", () => element.close()),
      submit,
    ),
  );
  const element = dialog(title, "", form);
  return submit;
}

/** A place for the notice that what is shown may be out of date, and the function that keeps it. */
export function faultLine() {
  const line = h("div");
  const draw = (error) => error && notice("bad", `${sentence(error.message)} What you see may be out of date.`);
  return [line, (error) => refill(line, error?.message ?? null, () => draw(error))];
}
