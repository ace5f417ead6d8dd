"""What was read, drawn: each letter in its own colour under its name, and in grey whatever was passed over."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np

from wid_stream.engine.analysis import Reading, read_whole
from wid_stream.engine.toolkit import Toolkit
from wid_stream.ink.drawing import LETTER_COLOURS, Mark, letter_paths, svg
from wid_stream.ink.orientation import righted
from wid_stream.ink.stroke import Drawn
from wid_stream.ink.trace import Trace


def picture(ink: Sequence[Drawn], readings: Sequence[Reading]) -> str:
    """The ink as SVG. The page is rotated the way that most of its writing was."""
    orientation = int(np.bincount([reading.orientation for reading in readings], minlength=1).argmax())
    strokes = [righted(drawn.points, orientation) for drawn in ink]
    read = {number for reading in readings if reading.piece.letters for number, _ in reading.strokes}
    marks = [Mark([stroke for number, stroke in enumerate(strokes) if number not in read], "#b0b6be")]
    colours = cycle(LETTER_COLOURS)
    for reading in readings:
        trace = Trace.of([strokes[number] for number, _ in reading.strokes])
        marks += [Mark(letter_paths(trace, letter), next(colours), letter.symbol) for letter in reading.piece.letters]
    points = np.concatenate(strokes)
    fallback = max(np.ptp(points.real), np.ptp(points.imag)) / 40 or 1.0
    return svg(marks, float(np.median([reading.size for reading in readings] or [fallback])), pixels=18)


def pictures(toolkit: Toolkit, inks: Sequence[Sequence[Drawn]]) -> list[str]:
    """Read each ink, and draw it."""
    return [picture(ink, readings) for ink, readings in zip(inks, read_whole(toolkit, inks), strict=True)]


def text_of(readings: Sequence[Reading]) -> str:
    """The recognized text."""
    return " ".join(text for reading in readings if (text := reading.piece.text.strip()))
