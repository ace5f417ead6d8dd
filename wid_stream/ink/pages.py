"""Cuts a long document into parts that are each small enough to be read as one picture."""

from collections.abc import Sequence

import numpy as np

from wid_stream.arrays import Floats
from wid_stream.ink.stroke import Drawn

# Lengths are in heights of a usual stroke, which is about that of a letter.
TALLEST, WIDEST = 48, 130
LINE_BREAK = 10  # a longer move of the pen begins a new line
BACK_TO_THE_TOP = 8  # a move this far above the lowest ink begins a page that is written over the last
FEWEST_STROKES, MOST_STROKES = 25, 600


def parts_of(ink: Sequence[Drawn]) -> list[Sequence[Drawn]]:
    """The ink cut into runs of strokes, between lines where possible. It goes by position alone, and reads nothing."""
    if not ink:
        return []
    boxes = np.array([_box(drawn) for drawn in ink])
    heights = boxes[:, 3] - boxes[:, 1]
    boxes /= float(np.median(heights) or heights.max() or 1)
    parts, first, covered = [], 0, boxes[0]
    for number in range(1, len(ink)):
        box = boxes[number]
        covered = np.concatenate([np.minimum(covered[:2], box[:2]), np.maximum(covered[2:], box[2:])])
        width, height = covered[2:] - covered[:2]
        new_line = np.hypot(*(box[:2] - boxes[number - 1][:2])) > LINE_BREAK
        new_page = covered[3] - box[3] > BACK_TO_THE_TOP and _stays_up(boxes, number)
        full = width > WIDEST or (new_line and (height > TALLEST or new_page))
        if number - first >= (FEWEST_STROKES if full else MOST_STROKES):
            parts.append(ink[first:number])
            first, covered = number, box
    return [*parts, ink[first:]]


def _box(drawn: Drawn) -> tuple[float, float, float, float]:
    x, y = drawn.points.real, drawn.points.imag
    return float(x.min()), float(y.min()), float(x.max()), float(y.max())


def _stays_up(boxes: Floats, number: int) -> bool:
    """Whether the writing goes on up there, as it does not after a correction to an earlier line."""
    return bool(np.median(boxes[number : number + FEWEST_STROKES, 3]) < boxes[number - 1, 3] - BACK_TO_THE_TOP / 2)
