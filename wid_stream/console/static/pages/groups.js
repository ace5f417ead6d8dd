// Groups and routes: a writer's, and the group to which a pen is limited.

import { api } from "../api.js";
import { ask, count, field, h, input, name, select, table, toast } from "../ui.js";
import { penField } from "./recordings.js";

export function askForGroups({ reload }, { id, groups, route }) {
  const content = [
    field(
      "Groups",
      input("groups", { value: groups.join(", "), required: false }),
      "Such as a class or a team, with commas between them. A pen can be limited to one group.",
    ),
    field(
      "Route",
      input("route", {
        value: route ?? "",
        required: false,
        pattern: "[A-Za-z0-9_:\\-]{1,64}",
        title: "Letters, digits, _, : and -",
      }),
      "Where this writer's ink is passed on to, such as their own notebook or recognizer.",
    ),
  ];
  ask("Groups and route", content, "Save", async (form) => {
    // Only what was changed is sent, so that a colleague's change to the other stands.
    const body = {};
    if (form.groups.value !== groups.join(", ")) body.groups = form.groups.value.split(/[,;]/);
    if (form.route.value !== (route ?? "")) body.route = form.route.value;
    await api("PATCH", `/writers/${id}`, { body });
    await reload();
  });
}

export async function askForPenGroup() {
  const [groups, known] = await Promise.all([api("GET", "/groups"), api("GET", "/pens/known")]);
  const row = (group) => [name(group.name), count(group.writers, "writer"), group.pens.join(", ") || "None"];
  const choices = new Map([["", "Everyone"], ...groups.map((each) => [each.name, each.name])]);
  const content = [
    h(
      "p",
      "A pen that is limited to a group names only its members. A writer's groups are set on their page, or by a roster.",
    ),
    groups.length > 0 && table(["Group", "Members", "Pens"], groups.map(row)),
    penField(known),
    field("May name", select("group", choices)),
  ];
  ask("Limit a pen to a group", content, "Save", async ({ pen, group }) => {
    await api("PUT", `/pens/${pen.value}/group`, { body: { group: group.value } });
    toast(`The pen ${pen.value} may now name ${group.value ? `only the group ${group.value}` : "everyone"}.`);
  });
}
