"""What was read, drawn: each letter in its own colour under its name, and in grey whatever was passed over."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np

from wid_stream.engine.analysis import Recognition, recognize_whole
from wid_stream.engine.toolkit import Toolkit
from wid_stream.ink.drawing import LETTER_COLOURS, Mark, letter_paths, svg
from wid_stream.ink.orientation import righted
from wid_stream.ink.stroke import Drawn
from wid_stream.ink.trace import Trace


def picture(ink: Sequence[Drawn], pieces: Sequence[Recognition]) -> str:
    """The ink as SVG. The page is rotated the way that most of its writing was."""
    orientation = int(np.bincount([each.orientation for each in pieces], minlength=1).argmax())
    strokes = [righted(drawn.points, orientation) for drawn in ink]
    read = {number for each in pieces if each.piece.letters for number, _ in each.strokes}
    marks = [Mark([stroke for number, stroke in enumerate(strokes) if number not in read], "#b0b6be")]
    colours = cycle(LETTER_COLOURS)
    for each in pieces:
        trace = Trace.of([strokes[number] for number, _ in each.strokes])
        marks += [Mark(letter_paths(trace, letter), next(colours), letter.symbol) for letter in each.piece.letters]
    points = np.concatenate(strokes)
    fallback = max(np.ptp(points.real), np.ptp(points.imag)) / 40 or 1.0
    return svg(marks, float(np.median([each.size for each in pieces] or [fallback])), pixels=18)


def pictures(toolkit: Toolkit, inks: Sequence[Sequence[Drawn]]) -> list[str]:
    """Read each ink, and draw it."""
    return [picture(ink, pieces) for ink, pieces in zip(inks, recognize_whole(toolkit, inks), strict=True)]


def text_of(pieces: Sequence[Recognition]) -> str:
    """The recognized text."""
    return " ".join(text for each in pieces if (text := each.piece.text.strip()))
