"""What recognizers and matchers are given: a few words of ink."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wid_stream.arrays import Floats, Ints
from wid_stream.batches import in_batches
from wid_stream.ink.frames import Frames, frames_of, to_frames
from wid_stream.ink.stroke import Drawn, Label
from wid_stream.ink.trace import Trace

FRAMED_AT_ONCE = 32


class Letter(NamedTuple):
    """One recognized character.

    Each span is a range `[start, stop)` of indices into the piece's points. They may be fractional,
    since a letter can end between two samples. A late dot or cross is a further span.
    """

    symbol: str
    confidence: float
    spans: tuple[tuple[float, float], ...]
    starts_word: bool = False


@dataclass
class Piece:
    """Whole strokes, turned upright and scaled so that a small letter is about 1 high."""

    trace: Trace
    labels: Sequence[tuple[Label, ...]] = ()
    """For each stroke, what the pen's own recognizer said of it."""
    letters: list[Letter] = field(default_factory=list)
    features: dict[str, Floats] = field(default_factory=dict)
    """Anything that a plugin worked out and another call can reuse, by name."""
    strokes: Sequence[Drawn] = ()
    """The same strokes as the pen sent them."""

    @property
    def times(self) -> Floats | None:
        """For each point, the milliseconds since the first; or None unless every stroke has its times."""
        times = _joined([stroke.times for stroke in self.strokes])
        return None if times is None else times - times[0]

    @property
    def pressures(self) -> Floats | None:
        """For each point, the pressure in the pen's own unit; or None unless every stroke has it."""
        return _joined([stroke.pressures for stroke in self.strokes])

    @cached_property
    def frames(self) -> Frames:
        return to_frames(self.trace)

    @cached_property
    def owners(self) -> Ints:
        """For each frame, the index of its letter, or -1."""
        owners = np.full(len(self.frames), -1)
        edges = [edge for letter in self.letters for span in letter.spans for edge in span]
        frames = iter(self.frames.first_point.searchsorted(edges).tolist())
        for index, letter in enumerate(self.letters):
            for _ in letter.spans:
                owners[next(frames) : next(frames)] = index
        return owners

    @property
    def text(self) -> str:
        return "".join(" " * letter.starts_word + letter.symbol for letter in self.letters)


def _joined(by_stroke: Sequence[Floats | None]) -> Floats | None:
    known = [values for values in by_stroke if values is not None]
    return np.concatenate(known) if known and len(known) == len(by_stroke) else None


def frame_together(pieces: Sequence[Piece]) -> None:
    """Work out the frames now, which costs far less for many pieces at once."""
    for batch in in_batches(pieces, FRAMED_AT_ONCE):
        for piece, frames in zip(batch, frames_of([piece.trace for piece in batch]), strict=True):
            piece.frames = frames
