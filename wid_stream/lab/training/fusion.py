"""Fits the shipped calibrations, on mock sites whose writers shared a device."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from wid_stream.engine.analysis import read_whole
from wid_stream.engine.gallery import Question
from wid_stream.engine.statistic import Kind, Statistic, characters_in, total
from wid_stream.engine.toolkit import Toolkit
from wid_stream.ink.trace import Trace
from wid_stream.lab.training import augment
from wid_stream.lab.training.hands import Hand
from wid_stream.lab.trials import MockSite, Writer, gallery_of

SITE_SIZES = (1,) * 80 + (2, 3, 3) * 20 + (6, 12) * 12 + (25, 40) * 7  # a small site gives few trials
PASSAGE, MOST_ENROLLED = 220, 700  # characters
SAME_PERSON = 0.6  # two ids whose styles agree this well are taken for one person who wrote twice


def on_another_day(trace: Trace, random: Generator) -> Trace:
    """A corpus writer sat once. People drift from page to page, some much more than others."""
    drift = random.uniform(0.3, 1.7)
    trace = augment.wavering(trace, random, 0.06 * drift)
    trace = augment.reshaped(trace, random.normal(0, 0.08 * drift), random.lognormal(0, 0.1 * drift))
    return augment.placed(trace, random, tilt=2 * drift, size=0)


def read_writers(toolkit: Toolkit, hands: list[Hand], random: Generator) -> list[list[Writer]]:
    """The writers with enough text, by source, each person once. `style` must lead the toolkit."""
    sources = defaultdict(list)
    for hand in hands:
        if hand.characters > 2 * PASSAGE:
            enrolled = min(MOST_ENROLLED, hand.characters - PASSAGE)
            later = [on_another_day(hand.passage(at, PASSAGE), random) for at in (enrolled, hand.characters - PASSAGE)]
            first, *passages = (
                [each.statistic for each in readings if each.statistic.kind is Kind.TEXT]
                for readings in read_whole(toolkit, [ink.drawn() for ink in (hand.passage(0, enrolled), *later)])
            )
            if min(map(characters_in, (first, *passages))) > PASSAGE / 2:
                # Collections from one source share their first two letters, and often their writers.
                sources[hand.device[:2]].append(Writer(first, passages))
    return [_each_once(toolkit, writers) for writers in sources.values() if len(writers) >= 4]


def _each_once(toolkit: Toolkit, writers: list[Writer]) -> list[Writer]:
    answers = gallery_of(toolkit, [writer.enrolled for writer in writers]).answer(
        [Question(total(writer.enrolled)) for writer in writers]
    )
    return [
        writer
        for number, (writer, answer) in enumerate(zip(writers, answers, strict=True), 1)
        if not any(other < number and score > SAME_PERSON for other, score in answer.writers.items())
    ]


def narrowed(writer: Writer, columns: np.ndarray) -> Writer:
    """With the statistics of some of the matchers only."""

    def narrow(pieces: list[Statistic]) -> list[Statistic]:
        return [Statistic(piece.kind, piece.characters, piece.values[columns]) for piece in pieces]

    return Writer(narrow(writer.enrolled), [narrow(passage) for passage in writer.passages])


def mock_sites(sources: list[list[Writer]], random: Generator) -> Iterator[MockSite]:
    for size in SITE_SIZES:
        near = [
            sources[source][index]
            for source in random.permutation(len(sources))
            for index in random.permutation(len(sources[source]))
        ][: 2 * size + 2]
        writers = [near[index] for index in random.permutation(len(near))]
        if size >= 12:
            writers = [Writer(writer.enrolled, writer.passages[:1]) for writer in writers]
        members = min(size, len(writers) // 2)
        yield MockSite(writers[:members], writers[members:], np.exp(random.uniform(np.log(80), np.log(900))))
