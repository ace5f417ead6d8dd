// Access: the tokens, and the audit log of what they did.

import { api } from "../api.js";
import {
  ask,
  badge,
  button,
  dialog,
  field,
  fill,
  h,
  heading,
  input,
  name,
  notice,
  select,
  sentence,
  table,
  when,
} from "../ui.js";

const ROLES = {
  invigilator: "Invigilator: sittings and alerts",
  pad: "Pad: writes as one pen",
  application: "Application: enrolls and identifies, by the API",
  administrator: "Administrator: everything",
};

export async function access(root, { me, reload }) {
  const [tokens, log] = await Promise.all([api("GET", "/tokens"), api("GET", "/audit")]);

  async function revoke({ id, label, role }) {
    const administrators = (await api("GET", "/tokens")).filter(
      (each) => each.role === "administrator" && !each.revoked,
    );
    const consequence =
      id === me.id
        ? "It is the one that you are using, so you will be signed out."
        : "Whoever holds it is signed out at once.";
    const last = [
      h("b", "This is the last administrator's token. "),
      "Nobody can manage the console until another is made on the daemon's machine, with ",
      h("code", "wid-stream tokens create NAME --role administrator"),
    ];
    const content = [
      h("p", "The token of ", h("b", name(label)), ` (${role}) stops working. ${consequence}`),
      administrators.every((each) => each.id === id) && notice("bad", last),
    ];
    ask("Revoke this token?", content, "Revoke", () => api("DELETE", `/tokens/${id}`).then(reload), ".danger");
  }

  function row(token) {
    const { id, label, role, pen, created, revoked } = token;
    return [
      [name(label), id === me.id && h("span.muted", " (you)")],
      [sentence(role), pen && [" ", h("code", pen)]],
      when(created),
      revoked ? badge("closed", "revoked") : button("Revoke", () => revoke(token), ".plain"),
    ];
  }

  // The log tells tokens apart by number, which the eye does not need.
  const brief = (text) => h("span", { title: text }, text.replace(/ \(token \d+\)/, ""));
  const entry = ({ time, actor, action, writer, detail }) => [
    when(time),
    brief(actor),
    sentence(action),
    writer && name(writer),
    brief(detail),
  ];
  fill(
    root,
    heading(
      "Access",
      button("New token", () => create(reload), ".primary"),
    ),
    table(["Token", "Role", "Made", ""], tokens.map(row)),
    h(
      "div.between",
      h("h2", "Audit log"),
      h("small", "The latest entries. ", h("code", "wid-stream audit"), " prints them all."),
    ),
    h("div.log", table(["When", "Who", "Action", "Writer", "Detail"], log.map(entry))),
  );
}

function create(reload) {
  const pen = field("Pen", input("pen", { disabled: true }), "The id that this pad writes as.");
  const onchange = ({ target }) => (pen.hidden = pen.control.disabled = target.value !== "pad");
  pen.hidden = true;
  const content = [
    field("Whose is it?", input("label", { maxLength: 100 }), "The audit log will say this."),
    field("Role", select("role", ROLES, { onchange })),
    pen,
  ];
  ask("New token", content, "Make the token", async (form) => {
    const body = { label: form.label.value, role: form.role.value, pen: pen.hidden ? null : form.pen.value };
    const { link } = await api("POST", "/tokens", { body });
    await reload();
    const box = input("link", { value: link, readOnly: true, "aria-label": "Link", onfocus: () => box.select() });
    const copy = button(
      "Copy",
      () => navigator.clipboard.writeText(link).then(() => (copy.textContent = "Copied")),
      ".primary",
    );
    const about =
      "Open it on the holder's device. It is shown only now, and it replaces any sign-in in the browser that opens it.";
    dialog("The link", "", h("p", about), h("div.faults"), h("div.between", box, copy));
  });
}
