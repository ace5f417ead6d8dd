"""Made-up formulas in a real writer's characters, which teach the screen that mathematics is handwriting."""

import numpy as np
from numpy.random import Generator

from wid_stream.arrays import Points
from wid_stream.lab.training.doodles import by_hand
from wid_stream.lab.training.hands import Hand

_BOW = np.linspace(-1, 1, 9)
# Each sign's strokes, as corners. The line of writing runs through y = 0.
SIGNS: tuple[list[Points], ...] = (
    [np.array([0, 1.0 + 0j])],
    [np.array([0, 1.0]) - 0.2j, np.array([0, 1.0]) + 0.2j],
    [np.array([0, 1.0 + 0j]), np.array([-0.5j, 0.5j]) + 0.5],
    [np.array([0.8 - 0.4j, 0, 0.8 + 0.4j])],
    [0.35 * _BOW**2 + 1.1j * _BOW],
    [-0.35 * _BOW**2 + 1.1j * _BOW],
    [-0.5 * _BOW**3 + 1.7j * _BOW],
)


def _width(strokes: list[Points]) -> float:
    return float(max(stroke.real.max() for stroke in strokes))


def _from_left(strokes: list[Points]) -> list[Points]:
    left = min(stroke.real.min() for stroke in strokes)
    return [stroke - left for stroke in strokes]


def _term(hand: Hand, random: Generator) -> list[Points]:
    trace = hand.somewhere(random.uniform(0.5, 2), random)
    return _from_left(trace.moved(trace.points - 1j * np.median(trace.points.imag)).strokes())


def _sign(random: Generator) -> list[Points]:
    size = random.lognormal(0, 0.2)
    return _from_left([by_hand(corners * size, random) for corners in SIGNS[random.integers(len(SIGNS))]])


def _part(hand: Hand, random: Generator) -> list[Points]:
    """A term: plain, with a power or an index, over another term, or under a root."""
    term, form = _term(hand, random), random.random()
    if form < 0.4:
        return term
    if form < 0.7:
        place = _width(term) + 0.15 + 1j * random.choice([-1.1, -1.1, 0.7])
        return term + [stroke * 0.6 + place for stroke in _term(hand, random)]
    if form < 0.92:
        below = _term(hand, random)
        bar = by_hand(np.array([-0.2, max(_width(term), _width(below)) + 0.2 + 0j]), random)
        return [*(stroke - 1.3j for stroke in term), bar, *(stroke + 1.4j for stroke in below)]
    root = by_hand(np.array([0, 0.3 + 0.8j, 0.6 - 1.2j, _width(term) + 1 - 1.2j]), random)
    return [root, *(stroke + 0.9 for stroke in term)]


def formula(hand: Hand, random: Generator) -> list[Points]:
    """The strokes of a few terms with signs between them."""
    strokes: list[Points] = []
    right, gap = 0.0, random.uniform(0.3, 1.2)
    for index in range(random.integers(3, 8)):
        part = _sign(random) if index % 2 else _part(hand, random)
        strokes += [stroke + right for stroke in part]
        right += _width(part) + gap
    return strokes
