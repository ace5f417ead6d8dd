"""Made-up writers, for the demo and for tests. They say nothing about accuracy on people.

Each writes with their own choice among some shapes for each letter, and has their own slant, width and rhythm.
"""

from functools import cache
from pathlib import Path

import numpy as np

from wid_stream.arrays import Floats, Points
from wid_stream.ink.stroke import Stroke

WORDS = """the morning train left before anyone was awake and we walked along the river to find some bread
there were small boats under every bridge with people who had lived on them for years a woman told us
that winter comes early here so they keep wood on deck and paint their doors in bright colours later
we found a market full of apples honey cheese and old books nobody seemed to hurry children played
between the tables while music came from an open window above the square""".split()  # noqa: SIM905
TALL, DEEP, DOTTED = "bdfhklt", "gpqy", "ij"
LINE = 45.0  # in heights of a small letter
HZ = 100
POINTS = 30  # in one letter


@cache
def _shapes() -> dict[str, Floats]:
    """For each letter, (20, POINTS, 3): x, y and whether the pen is down.

    They are averaged letters of many writers, as the matcher `thesis` has. They have a file of their own, so that
    training new models leaves every simulated hand as it is.
    """
    with np.load(Path(__file__).with_name("simulated_letters.npz")) as file:
        return dict(file)


class SimulatedWriter:
    """The same seed gives the same hand, and the same pages in the same order."""

    def __init__(self, seed: int) -> None:
        self.random = random = np.random.default_rng(seed)
        self.slant, self.width = random.uniform(-0.25, 0.4), random.uniform(0.75, 1.3)
        self.reach, self.spacing, self.gap = random.uniform(0.7, 1.3), random.uniform(0.1, 0.5), random.uniform(1, 2.2)
        self.rhythm = random.uniform(-0.8, 0.8), random.uniform(0, 2 * np.pi)
        self.letters = {letter: shapes[random.integers(len(shapes))] for letter, shapes in _shapes().items()}

    def page(self, characters: int = 170) -> list[Stroke]:
        words: list[str] = []
        while sum(map(len, words)) < characters:
            words.append(str(self.random.choice(WORDS)))
        return self.write(" ".join(words))

    def write(self, text: str) -> list[Stroke]:
        """`text` may hold small letters and spaces."""
        strokes, place, clock = [], 0j, 0.0
        for word in text.split():
            if place.real > LINE:
                place = 1j * (place.imag + 4.5)
            for letter in word:
                paths = self._letter(letter)
                for path in paths:
                    points = self._sampled(path - self.slant * path.imag + place) * 40
                    times = clock + np.arange(len(points)) * 1000 / HZ
                    strokes.append(Stroke(points.real.round(1).tolist(), points.imag.round(1).tolist(), times.tolist()))
                    clock = times[-1] + 180
                place += max(float(path.real.max()) for path in paths) + self.spacing
            place += self.gap
        return strokes

    def _letter(self, letter: str) -> list[Points]:
        """Strokes from x = 0 on, with the baseline at y = 0."""
        shape, random = self.letters[letter], self.random
        top = -1 - self.reach * (letter in TALL) * (0.7 if letter == "t" else 1) - 0.7 * (letter in DOTTED)
        bottom = self.reach * (letter in DEEP + "j")
        x, y = shape[:, 0] - shape[:, 0].min(), shape[:, 1] - shape[:, 1].min()
        scale = (bottom - top) / y.max() * random.lognormal(0, 0.05)
        wobble = np.sin(np.linspace(0, random.uniform(3, 8), POINTS) + random.uniform(0, 7)) * complex(
            *random.normal(0, 0.04, 2)
        )
        path = x * min(scale * self.width, 1.8 / x.max()) + 1j * (top + y * scale) + wobble
        down = shape[:, 2] > 0.5
        parts = np.split(np.arange(POINTS), np.flatnonzero(np.diff(down)) + 1)
        return [path[part] for part in parts if down[part[0]]]

    def _sampled(self, path: Points) -> Points:
        along = np.linspace(0, 1, max(int(np.abs(np.diff(path)).sum() * 8), 2))
        depth, phase = self.rhythm
        along += depth * (np.sin(4 * np.pi * along + phase) - np.sin(phase)) / (4 * np.pi)
        points: Points = np.interp(along * (len(path) - 1), np.arange(len(path)), path)
        return points
