// The pad's pen. It belongs to the tab and not to the Pad page, so that it goes on sending while another is shown.

import { device, Pen } from "/pen.js";
import { token } from "../api.js";

let pen;

/** Connects at the first call. An administrator has a pen on each device, so that two hands never share one. */
export function padPen(me) {
  return (pen ??= new Pen({ url: location.origin, id: me.pen ?? `console-${device}`, token: token.get() }));
}
