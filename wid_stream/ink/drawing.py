"""Ink as SVG."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

import numpy as np

from wid_stream.arrays import Points
from wid_stream.ink.piece import Letter
from wid_stream.ink.trace import Trace

LETTER_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#8f4fa8")


class Mark(NamedTuple):
    """Some ink in one colour, with an optional caption above it."""

    paths: Sequence[Points]
    colour: str = "#1b2430"
    caption: str = ""


def letter_paths(trace: Trace, letter: Letter) -> list[Points]:
    """A letter's ink, a path for each stroke that it has part of."""
    paths, index = [], np.arange(len(trace.points))
    for start, stop in letter.spans:
        for first, end in zip(trace.bounds[:-1], trace.bounds[1:], strict=True):
            if start < end and first < stop:
                corners = np.clip(
                    [start, *range(int(max(start, first)) + 1, int(min(stop, end)) + 1), stop], first, end - 1
                )
                paths.append(np.interp(corners, index, trace.points))
    return paths


def svg(marks: Sequence[Mark], size: float, pixels: float = 14) -> str:
    """`size` is the height of a small letter in the ink's unit, and is drawn `pixels` high."""
    points = np.concatenate([path for mark in marks for path in mark.paths] or [np.zeros(1, dtype=complex)])
    scale = pixels / size
    corner = complex(points.real.min(), points.imag.min()) - size * (0.5 + 1.2j)
    width, height = (
        (points.real.max() - corner.real) * scale + pixels,
        (points.imag.max() - corner.imag) * scale + pixels,
    )
    parts = []
    for mark in marks:
        paths = [(path - corner) * scale for path in mark.paths]
        outline = "".join("M" + " ".join(f"{z.real:.1f},{z.imag:.1f}" for z in (path[0], *path)) for path in paths)
        parts.append(f'<path stroke="{escape(mark.colour)}" d="{outline}"/>')
        if mark.caption and paths:
            own = np.concatenate(paths)
            place = f'x="{own.real.mean():.1f}" y="{own.imag.min() - pixels / 4:.1f}" fill="{escape(mark.colour)}"'
            caption = escape("".join(each for each in mark.caption if each.isprintable()))
            parts.append(f"<text {place}>{caption}</text>")
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0f} {height:.0f}" width="{width:.0f}" '
        f'height="{height:.0f}" fill="none" stroke-width="{pixels / 9:.1f}" stroke-linecap="round" '
        'stroke-linejoin="round" '
        f'font-family="sans-serif" font-size="{0.7 * pixels:.0f}" text-anchor="middle">{"".join(parts)}</svg>'
    )
