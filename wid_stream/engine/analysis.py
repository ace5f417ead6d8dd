"""Reads the next piece from many feeds at once, so that the networks run in batches."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from wid_stream.arrays import Floats
from wid_stream.batches import in_batches
from wid_stream.engine.feed import Feed, Numbered, next_pieces
from wid_stream.engine.marks import repeats_one_mark
from wid_stream.engine.statistic import Statistic, by_kind
from wid_stream.engine.toolkit import BATCH, PluginError, Toolkit, isolating
from wid_stream.engine.traits import Traits
from wid_stream.ink.piece import Piece, frame_together
from wid_stream.ink.stroke import Drawn


class Reading(NamedTuple):
    """One piece, read: its numbered strokes, its letters and its statistic."""

    strokes: list[Numbered]
    piece: Piece
    statistic: Statistic
    size: float
    orientation: int

    @property
    def first(self) -> int:
        """The number of the first stroke."""
        return self.strokes[0][0]

    @property
    def stop(self) -> int:
        """One past the number of the last stroke."""
        return self.strokes[-1][0] + 1


def read_next(toolkit: Toolkit, feeds: Sequence[tuple[Feed, bool]]) -> list[Reading | PluginError | None]:
    """For each (feed, whether its ink is over): a piece, the fault that spoilt one, or None if it has run dry."""
    results: list[Reading | PluginError | None] = [None] * len(feeds)
    approved: dict[int, Piece] = {}

    def spoil(index: int, piece: Piece, error: PluginError) -> None:
        feeds[index][0].pass_over(piece)
        results[index] = error

    wanted = dict(enumerate(feeds))
    while cut := next_pieces(wanted):
        frame_together(list(cut.values()))
        wanted = {}
        for (index, piece), look in zip(cut.items(), isolating(toolkit.look, list(cut.values())), strict=True):
            if isinstance(look, PluginError):
                spoil(index, piece, look)
            elif feeds[index][0].approve(look):
                approved[index] = piece
            else:
                wanted[index] = feeds[index]

    measured = isolating(toolkit.measure, list(approved.values()))
    for (index, piece), values in zip(approved.items(), measured, strict=True):
        if isinstance(values, PluginError):
            spoil(index, piece, values)
        else:
            results[index] = _reading(feeds[index][0], piece, values)
    return results


def _reading(feed: Feed, piece: Piece, values: Floats) -> Reading:
    size = feed.cutter.size
    if repeats_one_mark(piece.letters):
        piece.letters = []
        strokes, values = feed.pass_over(piece), np.zeros_like(values)
    else:
        strokes = feed.release(piece)
    statistic = Statistic(feed.classify(piece), len(piece.letters), values, Traits.of(piece))
    return Reading(strokes, piece, statistic, size, feed.orientation)


def read_whole(toolkit: Toolkit, inks: Sequence[Sequence[Drawn]]) -> Iterator[list[Reading]]:
    """Every piece of each finished ink. A plugin's fault is raised, since here nothing is lost by stopping."""
    for batch in in_batches(inks, BATCH):
        feeds = [Feed(list(enumerate(ink))[::-1]) for ink in batch]
        readings: list[list[Reading]] = [[] for _ in feeds]
        while any(results := read_next(toolkit, [(feed, True) for feed in feeds])):
            for own, result in zip(readings, results, strict=True):
                if isinstance(result, PluginError):
                    raise result
                if result:
                    own.append(result)
        yield from readings


def read_sums(toolkit: Toolkit, inks: Sequence[Sequence[Drawn]]) -> Iterator[list[Statistic]]:
    """Each finished ink's writing, summed by kind."""
    for readings in read_whole(toolkit, inks):
        yield by_kind(reading.statistic for reading in readings if reading.statistic.characters)
