// Choosing whose ink from a rehearsal is added to their profile.

import { api } from "../api.js";
import { ask, count, h, listed, name, tick } from "../ui.js";
import { reportOutcome } from "./hall_seat.js";

export async function addToProfiles({ path, look }) {
  const seats = await api("GET", `${path}/profile-ink`);
  const offered = seats.filter((seat) => !seat.obstacle);
  const leftOut = seats.filter((seat) => seat.obstacle).map((seat) => `${seat.candidate}: ${seat.obstacle}.`);
  const choice = ({ watch, candidate, characters, verified }) =>
    tick(
      h("span", name(candidate), h("small", ` ${count(characters, "character")}, ${verified} verified`)),
      watch,
      true,
    );
  const choices = h("div.outcomes", offered.map(choice));
  const content = [
    h(
      "p",
      "All that the ticked candidates wrote here joins their profiles, verified or not. Do this only if the rehearsal was supervised, so that each wrote their own.",
    ),
    offered.length > 0 && choices,
    listed("warn", "Left out", leftOut, "\n"),
  ];
  ask("Add this ink to profiles?", content, "Add to profiles", async () => {
    const watches = [...choices.querySelectorAll(":checked")].map((box) => Number(box.name));
    if (!watches.length) throw new Error("Nobody is ticked.");
    const outcome = await api("POST", `${path}/profile-ink`, { body: { watches } });
    await look();
    reportOutcome(outcome);
  });
}
