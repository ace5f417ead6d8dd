// Shows ink a sheet at a time, and enlarged.

import { button, dialog, fill, h, sentence } from "../ui.js";

const ZOOMS = [1, 1.5, 2, 3, 4, 6];
const SMALLEST_ENLARGED = 900; // px

/**
 * `load(sheet)` gives `{ svg, sheets }` for a sheet, counted from 0. Nothing is loaded before `show` is called.
 * Returns `{ element, show }`.
 */
export function inkViewer(title, load, enlarged = false) {
  const picture = h(
    "div.picture",
    { tabIndex: enlarged ? 0 : -1, role: "group", "aria-label": title },
    h("p.muted", "Reading…"),
  );
  const place = h("span.muted", { role: "status" });
  let [sheet, sheets, zoom] = [0, 1, 0];
  const step = (label, by) => button(label, () => show((sheet + by + sheets) % sheets), ".plain");
  const paging = h("div.paging", { hidden: true }, step("Previous", -1), place, step("Next", 1));

  async function show(wanted = 0) {
    sheet = wanted;
    try {
      const loaded = await load(wanted);
      if (sheet !== wanted) return;
      const drawing = new DOMParser().parseFromString(loaded.svg, "image/svg+xml").documentElement;
      drawing.setAttribute("role", "img");
      drawing.setAttribute("aria-label", "Handwriting");
      fill(picture, drawing);
      picture.scrollTo(0, 0);
      sheets = loaded.sheets;
      paging.hidden = sheets === 1;
      fill(place, `Part ${sheet + 1} of ${sheets}`);
      scale(0);
    } catch (error) {
      fill(
        picture,
        h("p.muted", sentence(error.message)),
        button("Try again", () => show(wanted)),
      );
    }
  }

  function scale(by) {
    zoom = Math.min(Math.max(zoom + by, 0), ZOOMS.length - 1);
    const drawing = picture.querySelector("svg");
    if (enlarged && drawing)
      drawing.style.width = `${ZOOMS[zoom] * Math.max(picture.clientWidth, SMALLEST_ENLARGED)}px`;
  }

  function enlarge() {
    const large = inkViewer(title, load, true);
    dialog(title, ".enlarged", large.element);
    return large.show(sheet);
  }

  const sizing = enlarged
    ? [button("Zoom out", () => scale(-1), ".plain"), button("Zoom in", () => scale(1), ".plain")]
    : button("Enlarge", enlarge, ".plain");
  return { element: h("div.ink", picture, h("div.between", paging, h("div.tools", sizing))), show };
}
