"""How a gallery keeps its projected styles, so that a crowd is small in memory and quick to change and to search."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress

import numpy as np

from wid_stream.arrays import Flags, Floats
from wid_stream.engine.toolkit import checked, table_of
from wid_stream.roles import Fit, Matcher, Skimmer


@dataclass(frozen=True, eq=False)
class Shelf:
    """One matcher's rows. Each is an array of its own, which the next gallery shares and erasing frees.

    A `compact` shelf keeps the upper half of each float32. That widens ten times as fast as a float16 does.
    """

    rows: list[np.ndarray]
    compact: bool = False

    def only(self, kept: Flags) -> "Shelf":
        return Shelf(list(compress(self.rows, kept.tolist())), self.compact)

    def compacted(self) -> "Shelf":
        return self if self.compact else Shelf([_halved(row) for row in self.rows], compact=True)

    def extended(self, rows: Floats) -> "Shelf":
        return Shelf(self.rows + [row.copy() for row in self.shelved(rows)], self.compact)

    def shelved(self, rows: Floats) -> np.ndarray:
        return _halved(rows) if self.compact else rows

    def take(self, listed: Iterable[int], visitors: Iterable[np.ndarray] = ()) -> Floats:
        """The listed rows, and then some others that have been `shelved`."""
        rows = np.array([*map(self.rows.__getitem__, listed), *visitors], dtype=np.uint32 if self.compact else None)
        return np.left_shift(rows, 16, out=rows).view(np.float32) if self.compact else rows


@dataclass(frozen=True, eq=False)
class Index:
    """The lead matcher's rows, side by side for scoring against all at once. In a crowd they are its sketches."""

    matcher: Matcher
    fit: Fit
    crowded: bool = False
    parts: Sequence[np.ndarray] = ()

    def updated(self, kept: Flags, shelf: Shelf) -> "Index":
        """`shelf` holds the kept rows, and then the new ones."""
        reused = int(kept.sum()) if shelf.compact == self.crowded else 0
        blocks = [[part[kept] for part in self.parts]] if reused else []
        for start in range(reused, len(shelf.rows), 256):
            rows = shelf.take(range(start, min(start + 256, len(shelf.rows))))
            blocks.append(self._sketch(rows) if shelf.compact else [rows])
        return Index(self.matcher, self.fit, shelf.compact, [np.concatenate(own) for own in zip(*blocks, strict=True)])

    def scores(self, probes: Floats) -> Floats:
        """(probes, rows), which rank as the lead matcher's scores do."""
        if not self.parts:
            return np.empty((len(probes), 0))
        if self._skimmer and self.crowded:
            score = partial(self._skimmer.skim, probes, self.parts)
        else:
            score = partial(self.matcher.score, self.fit, probes, *self.parts)
        return checked(self.matcher, score, table_of(len(probes), len(self.parts[0])))

    @property
    def _skimmer(self) -> Skimmer | None:
        return self.matcher if isinstance(self.matcher, Skimmer) else None

    def _sketch(self, rows: Floats) -> list[np.ndarray]:
        if not self._skimmer:
            return [rows]
        sketch = partial(self._skimmer.sketch, rows)
        return checked(self.matcher, sketch, lambda parts: {len(part) for part in parts} == {len(rows)})


def _halved(rows: Floats) -> np.ndarray:
    bits = np.ascontiguousarray(rows, dtype=np.float32).view(np.uint32)
    return ((bits + 0x8000) >> 16).astype(np.uint16)
