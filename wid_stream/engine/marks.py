"""Finds dots, dashes and hatching, which say nothing of a hand but can be read as letters.

The tests use no writing size, since a page of marks has none.
"""

from collections.abc import Sequence
from itertools import groupby, pairwise
from math import atan2, hypot, inf, radians

from wid_stream.ink.outline import Outline
from wid_stream.ink.piece import Letter

SHORTEST_RUN = 11  # strokes: writing has many dots and bars in a row, as in "illi" or between two quotations
FEWEST_ALONE = 3  # long lines fill a piece before they can make such a run
DOT_SPACING = 5.0  # a dot lies this many times its own extent from its neighbours
STRAIGHT = 1.2  # the greatest length of a straight stroke, in diagonals of its box
PARALLEL = radians(20)

# What the marks of a chart or a shaded area are read as.
LOOKALIKES = (frozenset(".,'\"-=_/\\|!:;()lIi1"), frozenset("xX+t*"), frozenset("oO0"))
FEWEST_LOOKALIKES, LOOKALIKE_SHARE = 5, 0.8


def marks_among(strokes: Sequence[Outline]) -> list[bool]:
    """For each stroke, whether it is in a run of dots, or of straight strokes that lie parallel."""
    if len(strokes) < FEWEST_ALONE:
        return [False] * len(strokes)
    extents = [hypot(each.right - each.left, each.bottom - each.top) for each in strokes]
    gaps = [inf, *(hypot(one.left - other.left, one.top - other.top) for one, other in pairwise(strokes)), inf]
    dots = [DOT_SPACING * extent <= min(around) for extent, around in zip(extents, pairwise(gaps), strict=True)]
    plain = [dot or each.length <= STRAIGHT * extent for each, extent, dot in zip(strokes, extents, dots, strict=True)]

    marks = [False] * len(strokes)
    shortest = min(SHORTEST_RUN, len(strokes))
    for is_plain, group in groupby(range(len(strokes)), key=plain.__getitem__):
        if is_plain and len(indices := list(group)) >= shortest:
            for run in _parallel_runs(indices, strokes, dots):
                if len(run) >= shortest:
                    marks[run[0] : run[-1] + 1] = [True] * len(run)
    return marks


def repeats_one_mark(letters: Sequence[Letter]) -> bool:
    """Whether what was read is only one mark over and over, such as the crosses or rings of a scatter plot."""
    needed = max(FEWEST_LOOKALIKES, LOOKALIKE_SHARE * len(letters))
    return any(sum(letter.symbol in symbols for letter in letters) >= needed for symbols in LOOKALIKES)


def _parallel_runs(indices: list[int], strokes: Sequence[Outline], dots: list[bool]) -> list[list[int]]:
    """Split plain strokes wherever the slope changes. A dot has no slope, so it goes on any run."""
    runs: list[list[int]] = [[]]
    last_slope = None
    for index in indices:
        if not dots[index]:
            stroke = strokes[index]
            slope = atan2(stroke.bottom - stroke.top, stroke.right - stroke.left)
            if last_slope is not None and abs(slope - last_slope) > PARALLEL:
                runs.append([])
            last_slope = slope
        runs[-1].append(index)
    return runs
