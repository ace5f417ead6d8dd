"""Mock sites on which the shipped calibrations are fitted.

A corpus writer sat once, at one device. So probes are changed as another day or another app would change them.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np
from msgspec.structs import replace
from numpy.random import Generator

from wid_stream.engine.analysis import read_whole
from wid_stream.engine.gallery import Question
from wid_stream.engine.statistic import Kind, Statistic, characters_in, total
from wid_stream.engine.toolkit import Toolkit
from wid_stream.lab.corpus import Unit
from wid_stream.lab.training.augment import on_another_day
from wid_stream.lab.training.capture import captured
from wid_stream.lab.training.hands import Hand, line_up
from wid_stream.lab.trials import MockSite, Writer, gallery_of

Source = list[Writer]
"""Writers who used one device, and wrote one kind of thing."""

# How many sites there are of each size. Many that are lightly probed give steadier weights than a few probed in full.
SITES = {1: 120, 2: 40, 3: 40, 4: 40, 6: 40, 10: 40, 16: 50, 25: 80, 50: 120, 100: 50}
MIXED_SITES = {6: 20, 12: 20, 25: 20, 40: 20}
FEWEST_STRANGERS, MOST_PROBED = 4, 8
GOLDEN = (5**0.5 - 1) / 2
PASSAGE, LEAST_WRITTEN, MOST_ENROLLED = 220, 240, 700  # characters
LEAST_DRIFT, MOST_DRIFT = 0.3, 1.7  # some people vary much more than others
MOST_LIKENESS, WRITERS_PER_MODEL = 0.5, 12
SAME_PERSON = 0.35  # two ids whose styles agree this well are taken for one person who wrote twice
LABELS: dict[Kind, Callable[[str], bool]] = {
    Kind.CAPITALS: str.isupper,
    Kind.FIGURES: lambda text: not any(map(str.isalpha, text)),
}


def _part_of(hand: Hand, kind: Kind) -> Hand | None:
    """The hand's capitals or figures alone, or all of it for running text."""
    if kind is Kind.TEXT:
        return hand
    spans = zip(hand.texts, hand.unit_bounds[:-1], hand.unit_bounds[1:], strict=True)
    units = [Unit(text, hand.trace.part(first, stop)) for text, first, stop in spans if LABELS[kind](text)]
    return line_up(hand.writer, hand.device, units)


def read_writer(toolkit: Toolkit, hand: Hand, kind: Kind, random: Generator) -> Writer | None:
    """Ink to enroll, and two later passages: one on another day, and one through another device as well."""
    length = min(PASSAGE, hand.characters / 2)
    enrolled = min(MOST_ENROLLED, hand.characters - length)
    later = [
        on_another_day(hand.passage(start, length), random, random.uniform(LEAST_DRIFT, MOST_DRIFT))
        for start in (enrolled, hand.characters - length)
    ]
    inks = [hand.passage(0, enrolled), later[0], *captured(later[1:], random)]
    first, *passages = (
        [each.statistic for each in readings if each.statistic.kind is kind]
        for readings in read_whole(toolkit, [ink.drawn() for ink in inks])
    )
    return Writer(first, passages) if min(map(characters_in, (first, *passages))) > length / 2 else None


def read_sources(toolkit: Toolkit, hands: list[Hand], random: Generator) -> list[Source]:
    """The writers with enough ink, each person once in a source. `style` must lead the toolkit."""
    sources = defaultdict(list)
    for whole in hands:
        for kind in Kind:
            hand = _part_of(whole, kind)
            if hand and hand.characters > LEAST_WRITTEN and (writer := read_writer(toolkit, hand, kind, random)):
                # Collections from one source share their first two letters, and often their writers.
                sources[hand.device[:2], kind].append(writer)
    return [_each_once(toolkit, writers) for writers in sources.values() if len(writers) >= 4]


def _each_once(toolkit: Toolkit, writers: Source) -> Source:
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
        return [replace(piece, values=piece.values[columns]) for piece in pieces]

    return Writer(narrow(writer.enrolled), [narrow(passage) for passage in writer.passages])


def _kind(source: Source) -> Kind:
    return source[0].enrolled[0].kind


def _shuffled(writers: list[Writer], random: Generator) -> list[Writer]:
    return [writers[index] for index in random.permutation(len(writers))]


def _draw_sources(sources: list[Source], random: Generator) -> list[Source]:
    """The sources of one kind of writing, shuffled, with their writers shuffled too. Large ones tend to lead."""
    sizes = np.array([len(source) for source in sources])
    order = random.choice(len(sources), len(sources), replace=False, p=sizes / sizes.sum())
    kind = _kind(sources[order[0]])
    return [_shuffled(sources[index], random) for index in order if _kind(sources[index]) is kind]


def _blended(writer: Writer, model: Statistic, share: float) -> Writer:
    """With this share of every statistic taken from the model's hand."""

    def blend(piece: Statistic) -> Statistic:
        values = (1 - share) * piece.values + share * piece.characters / model.characters * model.values
        return replace(piece, values=values)

    return Writer(list(map(blend, writer.enrolled)), [list(map(blend, passage)) for passage in writer.passages])


def _alike(writers: list[Writer], sources: list[Source], likeness: float, random: Generator) -> list[Writer]:
    """The writers, each moved towards one of a few other hands.

    The networks have learned to tell this corpus's writers apart, so these are more distinct than new people are.
    People at one site also share a school, a language and a device, none of which the networks have met.
    """
    others = [writer for source in sources for writer in source]
    chosen = random.integers(len(others), size=1 + len(writers) // WRITERS_PER_MODEL)
    models = [total(others[index].enrolled) for index in chosen]
    return [_blended(writer, models[random.integers(len(models))], likeness) for writer in writers]


def _designs(counts: dict[int, int], least_enrolled: float) -> Iterator[tuple[int, float, float]]:
    """Each site's size, likeness and enrolled characters. They are spread evenly, so that no seed has a lucky draw."""
    for size, count in counts.items():
        for index in range(count):
            amount = (index + 0.5) * GOLDEN % 1
            yield size, MOST_LIKENESS * (index + 0.5) / count, least_enrolled * (900 / least_enrolled) ** amount


def mock_sites(sources: list[Source], random: Generator) -> Iterator[MockSite]:
    """Sites whose writers share as few devices as the corpus allows, and sites where a few have a rare device."""
    for size, likeness, enrolled in _designs(SITES, 80):
        near = [writer for source in _draw_sources(sources, random) for writer in source]
        writers = _shuffled(near[: size + max(min(size, MOST_PROBED), FEWEST_STRANGERS)], random)
        writers = _alike(writers, sources, likeness, random)
        members = min(size, max(len(writers) // 2, len(writers) - MOST_PROBED))
        if members:
            probed = min(members, MOST_PROBED)
            yield MockSite(writers[:probed], writers[members:], enrolled, writers[probed:members])
    for size, likeness, enrolled in _designs(MIXED_SITES, 160):
        rare, *others = _draw_sources(sources, random)
        rare = _alike(rare[: 4 * FEWEST_STRANGERS], sources, likeness, random)
        if few := min(int(random.integers(1, 5)), len(rare) // 2):
            many = [writer for source in others for writer in source][:size]
            yield MockSite(rare[:few], rare[few:], enrolled, many)
