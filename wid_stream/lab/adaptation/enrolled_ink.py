"""The enrolled ink that adapting learns from and is measured on."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.random import Generator

from wid_stream.batches import in_batches
from wid_stream.db import lookalikes, samples
from wid_stream.engine.analysis import read_whole
from wid_stream.engine.statistic import Kind, Statistic, characters_in
from wid_stream.engine.toolkit import BATCH, Toolkit
from wid_stream.ink.piece import Piece
from wid_stream.ink.stroke import Drawn
from wid_stream.lab.training.augment import on_another_day
from wid_stream.lab.training.capture import captured
from wid_stream.lab.training.hands import hand_of_pieces
from wid_stream.lab.trials import Writer, opening
from wid_stream.writers.installation import Installation

LEAST_WRITTEN = 300  # characters, of the kind of writing that is commonest at the site
MOST_SAMPLES, MOST_WRITTEN = 12, 1500  # for each writer
MOST_WRITERS = 150
PROBED_SHARE = 1 / 3


class ReadPiece(NamedTuple):
    """A piece, with its statistic under the installed models."""

    piece: Piece
    statistic: Statistic


class SiteWriter(NamedTuple):
    """One writer's ink. The newest part of it is the probe, and is also there as another day and app would give it."""

    key: int
    samples: list[int]
    pieces: list[ReadPiece]
    probe_start: int
    altered_probe: list[ReadPiece]

    def for_trials(self, toolkit: Toolkit | None = None) -> Writer:
        """With the statistics of the installed models, or of a toolkit that has other networks."""
        own, altered = (_statistics(pieces, toolkit) for pieces in (self.pieces, self.altered_probe))
        return Writer(own[: self.probe_start], [own[self.probe_start :], altered], self.key)


class EnrolledInk(NamedTuple):
    """The writers who can be used, and how many were left out because their ink may be wrongly labelled."""

    writers: list[SiteWriter]
    doubtful: int


def read_enrolled(site: Installation, fullest_first: Sequence[int], random: Generator) -> EnrolledInk:
    """Read the ink of these writers, or of as many as are of use."""
    toolkit, keys = site.installed_toolkit(), fullest_first[:MOST_WRITERS]
    with site.store.registry.reading() as connection:
        doubtful = samples.writers_in_doubt(connection)
        for pair in lookalikes.pairs(connection).items():
            doubtful.add(max(pair, key=lambda key: (key in doubtful, key)))  # one of the two is enough
    sound = [key for key in keys if key not in doubtful]
    read = {key: _read_samples(site, toolkit, key) for key in site.progress(sound, "Reading enrolled ink")}

    written = Counter[Kind]()
    for _, pieces in read.values():
        for each in pieces:
            written[each.statistic.kind] += each.statistic.characters
    writers, kind = [], max(Kind, key=written.__getitem__)
    for key, (ids, pieces) in read.items():
        pieces = [each for each in pieces if each.statistic.kind is kind]
        statistics = opening([each.statistic for each in pieces], MOST_WRITTEN)
        if (characters := characters_in(statistics)) >= LEAST_WRITTEN:
            pieces, start = pieces[: len(statistics)], len(opening(statistics, (1 - PROBED_SHARE) * characters))
            writers.append(SiteWriter(key, ids, pieces, start, _altered(toolkit, pieces[start:], kind, random)))
    return EnrolledInk(writers, len(keys) - len(sound))


def _read_samples(site: Installation, toolkit: Toolkit, writer: int) -> tuple[list[int], list[ReadPiece]]:
    with site.store.registry.reading() as connection:
        stored = samples.samples_of(connection, writer)[:MOST_SAMPLES]
    inks = [[stroke.drawn() for stroke in samples.strokes_of(each.ink)] for each in stored]
    return [each.id for each in stored], _read(toolkit, inks)


def _read(toolkit: Toolkit, inks: Sequence[Sequence[Drawn]]) -> list[ReadPiece]:
    # A bare copy of each piece is kept, since the networks' outputs in it are ten times its size.
    readings = (each for own in read_whole(toolkit, inks) for each in own if each.statistic.characters)
    return [ReadPiece(Piece(each.piece.trace, letters=each.piece.letters), each.statistic) for each in readings]


def _altered(toolkit: Toolkit, pieces: Sequence[ReadPiece], kind: Kind, random: Generator) -> list[ReadPiece]:
    """Enrolled ink often comes from one sitting, and models that were fitted to that alone would fail the next day."""
    line = hand_of_pieces([each.piece for each in pieces]).trace
    (changed,) = captured([on_another_day(line, random, drift=1.0)], random)
    return [each for each in _read(toolkit, [changed.drawn()]) if each.statistic.kind is kind]


def _statistics(pieces: Sequence[ReadPiece], toolkit: Toolkit | None) -> list[Statistic]:
    if toolkit is None:
        return [each.statistic for each in pieces]
    bare = (Piece(each.piece.trace) for each in pieces)
    rows = [toolkit.measure(toolkit.recognize(batch)) for batch in in_batches(bare, BATCH)]
    values = np.concatenate(rows) if rows else ()
    return [replace(each.statistic, values=own) for each, own in zip(pieces, values, strict=True)]
