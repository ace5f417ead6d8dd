"""A percentage with its interval, and tables of them."""

from collections.abc import Sequence

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from wid_stream.lab.forecast import Rate


class Share(msgspec.Struct, frozen=True):
    """`low` and `high` bound a 95% interval."""

    percent: float
    low: float
    high: float
    trials: int

    @classmethod
    def of(cls, hits: ArrayLike, writers: ArrayLike) -> Share:
        """Wilson's interval, widened as far as each writer's trials go the same way. There must be a trial."""
        hits, groups = np.asarray(hits, dtype=float), np.unique(writers, return_inverse=True)[1]
        share = float(hits.mean())
        by_trial, by_writer = np.square(hits - share).sum(), np.square(np.bincount(groups, hits - share)).sum()
        # A few errors cannot show how far they cluster, so start from halfway between not at all and wholly.
        presumed = (1 + len(hits) / (groups.max() + 1)) / 2
        worth = len(hits) / max(float((by_writer + presumed) / (by_trial + 1)), 1)
        low, high = Rate._make((share * worth, worth)).interval
        return cls(round(100 * share, 1), round(100 * low, 1), round(100 * high, 1), len(hits))

    def __str__(self) -> str:
        return f"{self.percent:.1f} ({self.low:.1f}–{self.high:.1f})"


Cell = Share | str | float | None


class Table(msgspec.Struct, frozen=True):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""

    def cells(self) -> list[list[str]]:
        return [["" if cell is None else str(cell) for cell in row] for row in self.rows]
