"""Each corpus writer's ink as one long line at size 1, from which training cuts passages."""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from wid_stream.arrays import Floats, Ints, Points
from wid_stream.ink.piece import Piece
from wid_stream.ink.size import vertical_runs, writing_size
from wid_stream.ink.trace import Trace
from wid_stream.lab.corpus import Page, Unit

HELD_OUT_ONE_IN = 9
UNITS_SIZED_TOGETHER = 30
PIECE_GAP = 1.5  # writing sizes
LENGTH_PER_CHARACTER = (1.0, 14.0)  # outside this, a unit's label and ink do not belong together


@dataclass(frozen=True, slots=True)
class Hand:
    writer: str
    device: str
    trace: Trace
    texts: list[str]
    unit_bounds: Ints  # the first stroke of each unit, then the number of strokes
    written: Floats  # characters written before each stroke, then in all

    @property
    def characters(self) -> float:
        return float(self.written[-1])

    def passage(self, start: float, characters: float) -> Trace:
        first, stop = self.written.searchsorted([start, start + characters]).tolist()
        first = min(first, len(self.trace) - 1)
        return self.trace.part(first, min(max(stop, first + 1), len(self.trace)))

    def somewhere(self, characters: float, random: np.random.Generator) -> Trace:
        return self.passage(random.uniform(0, max(self.characters - characters, 0)), characters)


def is_held_out(writer: str) -> bool:
    """Whether a writer is kept from the networks, so that calibration and tests meet writers that are new."""
    return zlib.crc32(writer.encode()) % HELD_OUT_ONE_IN == 0


def draw_hands(hands: list[Hand], random: np.random.Generator, most: float = 2000) -> Iterator[int]:
    """Indices without end. A few writers wrote far more than the rest, and variety matters more than amount."""
    shares = np.minimum([hand.characters for hand in hands], most) ** 0.75
    while True:
        yield from random.choice(len(hands), 256, p=shares / shares.sum()).tolist()


def gather_hands(pages: list[Page]) -> list[Hand]:
    by_writer: dict[tuple[str, str], list[Unit]] = defaultdict(list)
    for page in pages:
        by_writer[page.writer, page.device] += page.units
    return [hand for (writer, device), units in by_writer.items() if (hand := line_up(writer, device, units))]


def line_up(writer: str, device: str, units: list[Unit]) -> Hand | None:
    """Units were often written in boxes and in alphabetical order, so gaps and order are made up here."""
    random = np.random.default_rng(zlib.crc32(writer.encode()))
    gap, right = random.uniform(0.9, 2.6), 0.0
    strokes: list[Points] = []
    texts, unit_bounds, shares = [], [0], []
    sized = _sized(units)
    for text, trace in (sized[index] for index in random.permutation(len(sized))):
        lengths, characters = trace.lengths() + 0.25, len(text.replace(" ", ""))
        if not LENGTH_PER_CHARACTER[0] < lengths.sum() / characters < LENGTH_PER_CHARACTER[1]:
            continue
        x = trace.points.real
        place = right - x.min() + gap * random.lognormal(0, 0.25) - 1j * (_midline(text, trace) + random.normal(0, 0.1))
        right = float(x.max() + place.real)
        strokes += trace.moved(trace.points + place).strokes()
        texts.append(text)
        unit_bounds.append(len(strokes))
        shares.append(lengths / lengths.sum() * characters)
    if not texts:
        return None
    written = np.r_[0, np.concatenate(shares).cumsum()]
    return Hand(writer, device, Trace.of(strokes), texts, np.array(unit_bounds), written)


def hand_of_pieces(pieces: Sequence[Piece], writer: str = "", device: str = "") -> Hand:
    """From ink that has no transcription, but has been cut and sized. The recognizer's text stands in for one."""
    strokes: list[Points] = []
    shares, right = [], 0.0
    for piece in pieces:
        points, lengths = piece.trace.points, piece.trace.lengths() + 0.25
        place = right + PIECE_GAP - points.real.min() - 1j * np.median(points.imag)
        right = float(points.real.max() + place.real)
        strokes += piece.trace.moved(points + place).strokes()
        shares.append(lengths / lengths.sum() * len(piece.letters))
    unit_bounds = np.cumsum([0, *(len(piece.trace) for piece in pieces)])
    written = np.r_[0, np.concatenate(shares).cumsum()]
    return Hand(writer, device, Trace.of(strokes), [piece.text for piece in pieces], unit_bounds, written)


def _sized(units: list[Unit]) -> list[tuple[str, Trace]]:
    # A lone mark has no line to stand on. One collection separates letters with "@".
    units = [unit for unit in units if len(unit.trace) and (len(unit.text.strip()) > 1 or unit.text.isalnum())]
    sized = []
    for first in range(0, len(units), UNITS_SIZED_TOGETHER):
        group = units[first : first + UNITS_SIZED_TOGETHER]
        runs = [vertical_runs(unit.trace) for unit in group]
        for unit, own in zip(group, runs, strict=True):
            if len(own):
                text = unit.text.replace("@", "") if unit.text[1:4:2] == "@@" or unit.text[1::2] == "@" else unit.text
                size = writing_size(own if len(text) > 12 else np.concatenate(runs))
                sized.append((" ".join(text.split()), unit.trace.moved(unit.trace.points / size)))
    return sized


def _midline(text: str, trace: Trace) -> float:
    y = trace.points.imag
    if len(text) > 1:
        return float(np.median(y))
    return float(y.min() + 0.5 if text in "gjpqy" else y.max() - 0.5)
