"""The drawings on a page of evidence, as SVG. None holds a user's text: names go in the template, which escapes."""

from collections.abc import Sequence
from html import escape

import numpy as np

from wid_stream.arrays import Floats, Points
from wid_stream.engine.analysis import Reading
from wid_stream.ink.drawing import Mark, letter_paths, svg
from wid_stream.ink.trace import Trace

INK, QUESTIONED, REFERENCE = "#1b2430", "#b4480b", "#0b62a4"
ALARM = "#a3221b"
LINES = ((REFERENCE, "none"), (QUESTIONED, "7 4"), ("#667085", "2 4"))  # told apart in grey print too
WIDTH, HEIGHT, LEFT, TOP, BOTTOM = 860, 250, 44, 26, 40
LINE_LENGTH, LINE_HEIGHT, WORD_GAP = 74.0, 5.0, 2.0  # in heights of a small letter
SPECIMENS, LARGEST_SPECIMEN = 5, 5.0  # a larger one has taken in a stroke from elsewhere


def chart(
    ends: Sequence[int],
    series: Sequence[Sequence[float]],
    span: range,
    marks: Sequence[tuple[int, str]],
    threshold: float | None = None,
) -> str:
    """The scores along the ink, with a line at the `threshold` for an alert.

    `ends` counts the characters up to each piece's end. The shaded `span` and the `marks` are in characters too.
    """
    low, high = min(-2.0, threshold or 0, *map(min, series)) * 1.1, max(2.0, *map(max, series)) * 1.1
    floor = HEIGHT - BOTTOM

    def x(characters: float) -> float:
        return round(LEFT + (WIDTH - LEFT - 16) * characters / ends[-1], 1)

    def y(score: float) -> float:
        return round(TOP + (floor - TOP) * (high - score) / (high - low), 1)

    width = x(span.stop) - x(span.start)
    parts = [f'<rect x="{x(span.start)}" y="{TOP}" width="{width:.1f}" height="{floor - TOP}" fill="#fdf3e7"/>']
    for tick in _ticks(low, high, 5):
        parts.append(f'<path d="M{LEFT} {y(tick)}H{x(ends[-1])}" stroke="{"#d9dde3" if tick else "#667085"}"/>')
        parts.append(f'<text x="{LEFT - 8}" y="{y(tick) + 4}" text-anchor="end">{tick:g}</text>')
    parts += [f'<text x="{x(tick)}" y="{floor + 16}">{tick:g}</text>' for tick in _ticks(0, ends[-1], 8)]
    parts.append(f'<text x="{(WIDTH + LEFT) / 2}" y="{HEIGHT - 4}">characters written</text>')
    if threshold is not None:
        parts.append(f'<path d="M{LEFT} {y(threshold)}H{x(ends[-1])}" stroke="{ALARM}" stroke-dasharray="3 3"/>')
        place = f'x="{LEFT + 4}" y="{y(threshold) - 4}" text-anchor="start"'
        parts.append(f'<text {place} fill="{ALARM}">threshold for an alert</text>')
    middles = (np.array(ends) + np.array([0, *ends[:-1]])) / 2
    for scores, (colour, dashes) in zip(series, LINES, strict=False):
        points = [f"{x(at)},{y(score)}" for at, score in zip(middles, scores, strict=True)]
        look = f'fill="none" stroke="{colour}" stroke-width="2.2" stroke-dasharray="{dashes}" stroke-linecap="round"'
        parts.append(f'<polyline points="{" ".join([points[0], *points])}" stroke-linejoin="round" {look}/>')
    for index, (at, label) in enumerate(marks):
        side = "start" if x(at) < WIDTH - 140 else "end"
        parts.append(f'<path class="change" d="M{x(at)} {TOP}V{floor}" stroke="{INK}" stroke-width="1.5"/>')
        place = f'x="{x(at)}" y="{TOP - 4 - 12 * (index % 2)}" text-anchor="{side}"'
        parts.append(f'<text {place} fill="{INK}" font-weight="600">{escape(label)}</text>')
    return (
        f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="The score along the ink" font-size="12" '
        f'text-anchor="middle" fill="#566070">{"".join(parts)}</svg>'
    )


def _ticks(low: float, high: float, most: int) -> list[float]:
    step = next(
        base * 10**power for power in range(12) for base in (1, 2, 5) if (high - low) / (base * 10**power) <= most
    )
    return [float(step * count) for count in range(int(np.ceil(low / step)), int(high // step) + 1)]


def passage(readings: Sequence[Reading], colour: str = INK) -> str:
    """The pieces upright and at one size, set in lines: a pad or a screen writes page after page on the same spot."""
    marks, place = [], 0j
    for reading in readings:
        for strokes in _lines(reading.piece.trace):
            points = np.concatenate(strokes)
            width = float(np.ptp(points.real))
            if place.real and place.real + width > LINE_LENGTH:
                place = 1j * (place.imag + LINE_HEIGHT)
            corner = complex(points.real.min(), np.median(points.imag))
            marks.append(Mark([stroke - corner + place for stroke in strokes], colour))
            place += width + WORD_GAP
    return svg(marks, 1.0, pixels=11) if marks else ""


def _lines(trace: Trace) -> list[list[Points]]:
    """A piece's strokes, parted wherever the pen went on to another line."""
    lines: list[list[Points]] = []
    last = complex(np.inf)
    for stroke in trace.strokes():
        move = stroke.mean() - last
        if not lines or abs(move.imag) > 2 * LINE_HEIGHT or (abs(move.real) > 12 and abs(move.imag) > 2):
            lines.append([])
        lines[-1].append(stroke)
        last = complex(stroke.mean())
    return lines


def specimens(readings: Sequence[Reading], symbol: str, colour: str) -> tuple[str, int]:
    """The most surely read instances of a letter, side by side; and how many there are in all."""
    found = [
        (each.piece.trace, letter) for each in readings for letter in each.piece.letters if letter.symbol == symbol
    ]
    marks: list[Mark] = []
    left = 0.0
    for trace, letter in sorted(found, key=lambda pair: -pair[1].confidence):
        if len(marks) == SPECIMENS:
            break
        points = np.concatenate(paths) if (paths := letter_paths(trace, letter)) else np.zeros(1)
        if paths and max(np.ptp(points.real), np.ptp(points.imag)) <= LARGEST_SPECIMEN:
            corner = complex(points.real.min() - left, (points.imag.min() + points.imag.max()) / 2)
            marks.append(Mark([path - corner for path in paths], colour))
            left += float(np.ptp(points.real)) + 0.8
    return svg(marks, 1.0, pixels=15), len(found)


def usage(questioned: Floats, reference: Floats) -> str:
    """A bar for each prototype: the questioned ink's use of it above the line, and the reference's below."""
    scale, step = 24 / max(float(questioned.max()), float(reference.max()), 1e-6), 180 / len(questioned)
    bars = [
        f'<path fill="{colour}" d="'
        + "".join(
            f"M{step * at:.1f} 25h{0.75 * step:.1f}v{way * scale * use:.1f}h{-0.75 * step:.1f}z"
            for at, use in enumerate(uses)
        )
        + '"/>'
        for uses, colour, way in ((questioned, QUESTIONED, -1), (reference, REFERENCE, 1))
    ]
    return (
        '<svg viewBox="0 0 180 50" width="180" height="50" role="img" aria-label="Prototype usage">'
        f'{"".join(bars)}<path d="M0 25H180" stroke="#667085" stroke-width=".6"/></svg>'
    )
