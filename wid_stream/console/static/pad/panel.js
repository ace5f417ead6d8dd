// What the pad says beside the sheet.

import { badge, h, meter, name, sentence, statesExplained } from "../ui.js";

const percent = (share) => (share < 0.001 ? "<0.1%" : `${Math.min(100 * share, 99.9).toFixed(1)}%`);

function progress(label, value, max, hint) {
  const figure = value < max ? `${value} of ${max}` : `✓ ${value}`;
  return h(
    "div.progress",
    h("div.between", h("span", label), h("b", figure)),
    meter(value, max, label),
    hint && h("small", hint),
  );
}

export function verdictPanel({ verdict, candidates, finished, nobodyEnrolled }, me) {
  const { state = "insufficient", writer, characters = 0, final } = verdict ?? {};
  // A state resists change, so a writer who follows a stranger can lead the candidates before being named.
  const likeliest = state === "unknown" && candidates?.[0]?.probability >= 0.5 && candidates[0].writer;
  const undecided = final ? "Too little to say" : characters ? "Keep writing" : "Who is writing?";
  const unnamed = likeliest ? "No sure match" : state === "unknown" ? "No match" : undecided;
  const row = (each) =>
    h(
      "li",
      h("div.between", name(each.writer), h("span", percent(each.probability))),
      meter(each.probability, 1, "Probability"),
    );
  const hint = nobodyEnrolled
    ? "Nobody is enrolled yet. Enroll yourself first: it takes one paragraph."
    : "They appear after a few words.";
  return [
    h(
      "section",
      { id: "verdict" },
      h("div.between", h("h3", final ? "Final verdict" : finished ? "Finishing…" : "Verdict"), verdict && badge(state)),
      h(`p.answer${writer || state === "unknown" ? "" : ".muted"}`, writer ? name(writer) : unnamed),
      likeliest &&
        h("small", name(likeliest), " is the likeliest, but not likely enough to name. Did the pen change hands?"),
      progress("Characters", characters, me.sufficiency, statesExplained(me)),
    ),
    candidates &&
      h(
        "section",
        h("h3", "Candidates"),
        candidates.length ? h("ol.candidates", candidates.map(row)) : h("p.muted", hint),
      ),
  ];
}

/** Whether the daemon has stopped recording before there was enough ink. */
export const cutShort = ({ state }) => !["recording", "stopped with enough ink"].includes(state);

export const CUT_SHORT =
  "Recording has stopped, so more writing adds nothing. Once this is saved or discarded, enroll again under the same name.";

export const STOPPED_IN_A_HALL = "Recording has stopped, so more writing adds nothing. Ask whoever is supervising.";

export function enrollmentPanel({ writer, state, hall }, characters, me) {
  return [
    h(
      "section",
      h("div.between", h("h3", "Profile for"), badge("enrolling", state === "recording" ? "enrolling" : "stopped")),
      h("p.answer", name(writer)),
      h(
        "p.muted",
        state !== "recording" && `${sentence(state)}. `,
        `It counts once ${me.role === "pad" || hall ? "an administrator confirms" : "you save"} it.`,
      ),
    ),
    h("section", enrollmentProgress({ state, hall }, characters, me)),
  ];
}

function enrollmentProgress({ state, hall }, characters, me) {
  if (hall) return progress("Characters", characters, me.full_profile, "Copy every prompt, even once this is full.");
  if (cutShort({ state }))
    return h("p.muted", "Only the ink from before that is kept, which may be less than a profile needs.");
  return [
    progress(
      "Quick profile",
      characters,
      me.quick_profile,
      "One paragraph. Good for a shared tablet, or for trying this out.",
    ),
    progress(
      "Full profile",
      characters,
      me.full_profile,
      "Four paragraphs. Needed for an exam, where errors cost more.",
    ),
  ];
}

export const sittingPanel = () =>
  h("section", h("h3", "A sitting is open"), h("p.muted", "Write as usual. No results are shown until it closes."));
