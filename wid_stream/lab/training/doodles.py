"""Made-up ink that is not handwriting, for teaching the screen and for testing it."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from wid_stream.arrays import Points


def by_hand(corners: Points, random: Generator) -> Points:
    """A polyline as a hand would draw it: densely sampled, with round corners and a slow wobble."""
    arc = np.r_[0, np.abs(np.diff(corners)).cumsum()]
    reached = np.linspace(0, arc[-1], min(int(arc[-1] * 10) + 4, 1500))
    width = int(random.integers(1, 5))
    path = np.convolve(np.pad(np.interp(reached, arc, corners), width, "edge"), np.ones(width) / width, "valid")
    waves = np.sin(np.arange(len(path))[:, None] * random.uniform(0.01, 0.15, 4) + random.uniform(0, 7, 4))
    drawn: Points = path + waves @ (random.normal(0, random.uniform(0.01, 0.08), 8).view(complex))
    return drawn


def rules(random: Generator) -> list[Points]:
    """Ruled lines, hatching, or a grid."""
    line = np.array([0, random.uniform(5, 30)], dtype=complex)
    lines = [line + 1j * row * random.uniform(1.5, 2) for row in range(random.integers(1, 6))]
    if random.random() < 0.4:
        lines += [1j * line * random.uniform(0.5, 1) + column * 3 for column in range(random.integers(1, 5))]
    return [each * (1 if random.random() < 0.6 else np.exp(1j * random.uniform(0, 7))) for each in lines]


def polygon(random: Generator) -> list[Points]:
    sides = int(random.choice([3, 4, 4, 4, 5, 6]))
    step = 2 if sides == 5 and random.random() < 0.6 else 1  # a star
    corners = np.exp(2j * np.pi * (np.arange(sides + 1) * step + 0.5) / sides)
    corners = corners.real * random.uniform(2.5, 9) + 1j * corners.imag * random.uniform(2.5, 7)
    return [corners] if random.random() < 0.6 else [corners[side : side + 2] for side in range(sides)]


def ring(random: Generator) -> list[Points]:
    """A circle, an arc or a spiral."""
    turns = random.choice([random.uniform(0.4, 1.2), 1.05, random.uniform(2, 4)])
    angles = np.linspace(0, 2 * np.pi * turns, 120) * random.choice([-1, 1]) + random.uniform(0, 7)
    radius = np.linspace(1, 0.2 if turns > 2 else random.uniform(0.9, 1.1), 120)
    return [radius * (np.cos(angles) * random.uniform(2, 9) + 1j * np.sin(angles) * random.uniform(2, 6))]


def arrow(random: Generator) -> list[Points]:
    length, heading = random.uniform(4, 16), np.exp(1j * random.uniform(0, 7))
    return [np.array([0, length]) * heading, (length + np.array([-1 - 0.6j, 0, -1 + 0.6j])) * heading]


def scribble(random: Generator) -> list[Points]:
    """A crossing-out: back and forth, up and down, or round and round."""
    swings = np.arange(random.integers(5, 24))
    sway = random.normal(0, 0.12, 2 * len(swings)).view(complex)
    form = random.integers(3)
    if form == 0:
        return [(swings[:9] % 2) * random.uniform(3, 9) + 1j * swings[:9] * random.uniform(0, 0.3) + sway[:9]]
    swing = random.uniform(1.2, 3.5)
    if form == 1:
        return [swings * random.uniform(0.08, 0.45) + (swings % 2) * swing * (random.normal(0, 0.4) + 1j) + sway]
    angles = np.linspace(0, np.pi * (len(swings) + 4), 8 * len(swings))
    return [angles * random.uniform(0.02, 0.08) + swing / 2 * np.exp(1j * angles * random.choice([-1, 1]))]


def curve(random: Generator) -> list[Points]:
    """A graph, an outline or a free sweep."""
    along = np.linspace(0, 1, 150)
    waves = np.sin(along[:, None] * random.uniform(2, random.uniform(6, 28), 3) + random.uniform(0, 7, 3))
    if random.random() < 0.4:
        return [along * random.uniform(10, 30) + 1j * waves[:, 0] * random.uniform(1.5, 5)]
    return [waves @ random.normal(0, random.uniform(1.5, 4), 6).view(complex) + along * random.uniform(0, 15)]


def dashes(random: Generator) -> list[Points]:
    """A dashed line or arc, or the ticks along an axis."""
    count, length = random.integers(6, 24), random.uniform(0.3, 2)
    headings = np.exp(1j * (_lie(random) + np.arange(count) * random.choice([0, random.normal(0, 0.12)])))
    starts = (headings * (length + random.uniform(0.3, 1.5))).cumsum()
    starts += random.normal(0, 0.07, 2 * count).view(complex)
    ends = starts + headings * length * random.lognormal(0, 0.15, count) * random.choice([1, 1, 1, 1j])
    return list(np.c_[starts, ends])


def hatching(random: Generator) -> list[Points]:
    """Close parallel strokes that shade an area, and perhaps a second set across them."""
    count, length = random.integers(7, 24), random.uniform(0.8, 7)
    starts = np.arange(count) * random.uniform(0.15, 0.9) + random.normal(0, 0.08, 2 * count).view(complex)
    lengths = length * (1 - random.random() * np.linspace(random.uniform(-1, 0), 1, count) ** 2 * 0.8)
    slope = random.uniform(0.5, 2.6)
    headings = np.exp(1j * (slope + random.normal(0, 0.05, count)))
    lines = list(np.c_[starts, starts + lengths * headings])
    if random.random() < 0.2:
        lines += list(np.c_[starts, starts - lengths * headings.conj()])
    lie, to_and_fro = np.exp(1j * _lie(random)), random.random() < 0.25
    return [lie * (line[::-1] if to_and_fro and index % 2 else line) for index, line in enumerate(lines)]


def dots(random: Generator) -> list[Points]:
    """A dotted line or a scatter. A dot is a single point, or a few that tremble."""
    count = random.integers(6, 32)
    places = random.normal(0, 1, 2 * count).view(complex)
    if random.random() < 0.5:
        places = places * 0.07 + np.arange(count) * random.uniform(0.3, 2.5) * np.exp(1j * _lie(random))
    else:
        places *= random.uniform(0.7, 7)
    tremble, most = random.uniform(0.005, 0.07), random.choice([1, 4, 12])
    return [place + random.normal(0, tremble, 2 * random.integers(1, most + 1)).view(complex) for place in places]


def _lie(random: Generator) -> float:
    """An angle, which is level more often than not."""
    return random.normal(0, 0.05) if random.random() < 0.55 else random.uniform(0, 2 * np.pi)


FIGURES: tuple[Callable[[Generator], list[Points]], ...] = (rules, polygon, ring, arrow, scribble, curve)
MARKS: tuple[Callable[[Generator], list[Points]], ...] = (dashes, hatching)


def doodle(random: Generator) -> list[Points]:
    """One figure near the origin, beside writing of size 1."""
    return [by_hand(corners, random) for corners in FIGURES[random.integers(len(FIGURES))](random)]


def marks(random: Generator) -> list[Points]:
    """Many dots, dashes or strokes of hatching near the origin. One or two of them alone could be writing."""
    if random.random() < 0.4:
        return dots(random)
    return [by_hand(corners, random) for corners in MARKS[random.integers(len(MARKS))](random)]


def struck_or_underlined(left: float, right: float, random: Generator) -> list[Points]:
    """Lines through or under the writing between `left` and `right`, whose middle is at y = 0."""
    ends = np.array([left, max(right, left + 4.5)]) + 1j * random.choice([0.0, 1.2])
    lines = [ends + 0.3j * row + random.normal(0, 0.2, 4).view(complex) for row in range(random.integers(1, 3))]
    return [by_hand(line[:: random.choice([1, 1, 1, -1])], random) for line in lines]
