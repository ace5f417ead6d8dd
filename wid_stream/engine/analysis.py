"""Reads ink in two steps, recognizing and measuring. Each takes many pieces, so that the networks run in batches."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from wid_stream.batches import in_batches
from wid_stream.cores import in_threads
from wid_stream.engine.feed import Feed, Numbered, next_pieces
from wid_stream.engine.marks import repeats_one_mark
from wid_stream.engine.statistic import Kind, Statistic, by_kind
from wid_stream.engine.toolkit import BATCH, PluginError, Toolkit, isolating
from wid_stream.engine.traits import Traits
from wid_stream.ink.piece import Piece, frame_together
from wid_stream.ink.stroke import Drawn

FEWEST_MEASURED = 4  # pieces of finished ink at once: with more, the two steps of one page hardly overlap


class Recognition(NamedTuple):
    """One piece with its letters, before any matcher has seen it."""

    source: int  # the index of its feed
    strokes: list[Numbered]
    piece: Piece
    kind: Kind
    size: float
    orientation: int
    only_marks: bool  # it then has no letters, and counts for nothing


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
    recognitions, faults = _recognize_next(toolkit, feeds)
    results: list[Reading | PluginError | None] = [faults.get(index) for index in range(len(feeds))]
    for each, result in zip(recognitions, isolating(partial(_measured, toolkit), recognitions), strict=True):
        results[each.source] = result
    return results


def read_whole(toolkit: Toolkit, inks: Sequence[Sequence[Drawn]]) -> Iterator[list[Reading]]:
    """Every piece of each finished ink. A plugin's fault is raised, since here nothing is lost by stopping."""
    for batch in in_batches(inks, BATCH):
        readings: list[list[Reading]] = [[] for _ in batch]
        for source, reading in _read_side_by_side(toolkit, batch):
            readings[source].append(reading)
        yield from readings


def read_sums(toolkit: Toolkit, inks: Sequence[Sequence[Drawn]]) -> Iterator[list[Statistic]]:
    """Each finished ink's writing, summed by kind. No piece is kept, so memory does not grow with the ink."""
    for batch in in_batches(inks, BATCH):
        sums: list[list[Statistic]] = [[] for _ in batch]
        for source, reading in _read_side_by_side(toolkit, batch):
            if reading.statistic.characters:
                sums[source] = by_kind([*sums[source], reading.statistic])
        yield from sums


def recognize_whole(toolkit: Toolkit, inks: Sequence[Sequence[Drawn]]) -> Iterator[list[Recognition]]:
    """As `read_whole`, without the matchers."""
    for batch in in_batches(inks, BATCH):
        recognitions: list[list[Recognition]] = [[] for _ in batch]
        for each in _recognize_side_by_side(toolkit, batch):
            recognitions[each.source].append(each)
        yield from recognitions


def _measured(toolkit: Toolkit, recognitions: Sequence[Recognition]) -> list[Reading]:
    """The pieces, each with its statistic."""
    rows = toolkit.measure([each.piece for each in recognitions])
    readings = []
    for each, row in zip(recognitions, rows, strict=True):
        values = np.zeros_like(row) if each.only_marks else row
        statistic = Statistic(each.kind, len(each.piece.letters), values, Traits.of(each.piece))
        readings.append(Reading(each.strokes, each.piece, statistic, each.size, each.orientation))
    return readings


def _read_side_by_side(toolkit: Toolkit, inks: Sequence[Sequence[Drawn]]) -> Iterator[tuple[int, Reading]]:
    """Each piece, after the index of its ink. Cutting needs no matcher, so they work behind it in a second thread."""

    def measure(batch: list[Recognition]) -> list[tuple[int, Reading]]:
        return [(each.source, reading) for each, reading in zip(batch, _measured(toolkit, batch), strict=True)]

    batches = in_batches(_recognize_side_by_side(toolkit, inks), max(len(inks), FEWEST_MEASURED))
    for readings in in_threads(measure, batches, most=1):
        yield from readings


def _recognize_side_by_side(toolkit: Toolkit, inks: Sequence[Sequence[Drawn]]) -> Iterator[Recognition]:
    feeds = [(Feed(list(enumerate(ink))[::-1]), True) for ink in inks]
    while True:
        recognitions, faults = _recognize_next(toolkit, feeds)
        if faults:
            raise faults[min(faults)]
        if not recognitions:
            return
        yield from recognitions


def _recognize_next(
    toolkit: Toolkit, feeds: Sequence[tuple[Feed, bool]]
) -> tuple[list[Recognition], dict[int, PluginError]]:
    """The next piece of each feed that has one, and by the feed's index any fault that spoilt one."""
    approved: dict[int, Piece] = {}
    faults: dict[int, PluginError] = {}

    def spoil(index: int, piece: Piece, error: PluginError) -> None:
        feeds[index][0].pass_over(piece)
        faults[index] = error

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

    recognitions = []
    recognized = isolating(toolkit.recognize, list(approved.values()))
    for (index, piece), result in zip(approved.items(), recognized, strict=True):
        if isinstance(result, PluginError):
            spoil(index, piece, result)
        else:
            recognitions.append(_taken_from(feeds[index][0], index, piece))
    return recognitions, faults


def _taken_from(feed: Feed, index: int, piece: Piece) -> Recognition:
    size = feed.cutter.size
    if only_marks := repeats_one_mark(piece.letters):
        piece.letters = []
        strokes = feed.pass_over(piece)
    else:
        strokes = feed.release(piece)
    return Recognition(index, strokes, piece, feed.classify(piece), size, feed.orientation, only_marks)
