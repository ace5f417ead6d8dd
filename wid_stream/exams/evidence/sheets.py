"""A seat's ink drawn where the pen put it, in a colour for each standing."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from wid_stream.db.evidence import Evidence, EvidenceKind
from wid_stream.engine.coverage import Stretch
from wid_stream.ink.drawing import Mark, svg
from wid_stream.ink.pages import parts_of
from wid_stream.ink.stroke import Drawn

COLOURS = {"verified": "#1b2430", "contradicted": "#c2410c", "unverified": "#0b62a4", "not scored": "#8a94a3"}
WIDEST = 860  # pixels


def standing_of(row: Evidence, strip: Sequence[Stretch]) -> str:
    """One of the keys of `COLOURS`."""
    if row.kind is not EvidenceKind.STROKE:
        return "not scored"
    index = bisect_right(strip, row.position, key=lambda stretch: stretch.stop)
    return strip[index].standing if index < len(strip) else "unverified"


def sheets(rows: Sequence[Evidence], strip: Sequence[Stretch]) -> Iterator[tuple[Sequence[Evidence], str]]:
    """One session's strokes, page by page: each page's rows, and its picture."""
    first = 0
    for part in parts_of([row.drawn() for row in rows]):
        own = rows[first : first + len(part)]
        yield own, picture(part, [standing_of(row, strip) for row in own])
        first += len(part)


def picture(ink: Sequence[Drawn], standings: Sequence[str]) -> str:
    """These strokes as SVG, at a size that can be read and that fits the page."""
    marks = [
        Mark([drawn.points for drawn, _ in alike], COLOURS[standing])
        for standing, alike in groupby(zip(ink, standings, strict=True), key=lambda pair: pair[1])
    ]
    points = np.concatenate([drawn.points for drawn in ink])
    extent = float(max(np.ptp(points.real), np.ptp(points.imag)))
    letter = float(np.median([np.ptp(drawn.points.imag) for drawn in ink]))
    return svg(marks, max(letter, extent * 12 / WIDEST) or 1.0, pixels=12)
