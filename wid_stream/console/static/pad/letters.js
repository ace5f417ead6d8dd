// Colours the letters that the daemon has cut out of the sheet's ink.

const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#8f4fa8"];

export function drawLetters(context, letters) {
  Object.assign(context, { lineWidth: 2.4, font: "600 11px system-ui", textAlign: "center" });
  letters.forEach(({ symbol, paths }, index) => {
    context.fillStyle = context.strokeStyle = COLOURS[index % COLOURS.length];
    context.beginPath();
    for (const path of paths) {
      context.moveTo(path[0][0] - 0.01, path[0][1]); // so that a dot shows
      for (const [x, y] of path) context.lineTo(x, y);
    }
    context.stroke();
    const points = paths.flat();
    const middle = points.reduce((sum, [x]) => sum + x, 0) / points.length;
    context.fillText(symbol, middle, points.reduce((top, [, y]) => Math.min(top, y), Infinity) - 5);
  });
}
