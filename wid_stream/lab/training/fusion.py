"""Mock sites on which the shipped calibrations are fitted.

A corpus writer sat once, at one device. So probes are changed as another day or another app would change them.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.random import Generator

from wid_stream.cores import on_every_core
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
    """Ink to enroll, and later passages: some on another day, and as many through another device as well."""
    length = min(PASSAGE, hand.characters / 2)
    enrolled = min(MOST_ENROLLED, hand.characters - length)
    inks = [hand.passage(0, enrolled)]
    for start in (enrolled, hand.characters - length):
        for is_captured in (False, True):
            later = on_another_day(hand.passage(start, length), random, random.uniform(LEAST_DRIFT, MOST_DRIFT))
            inks += captured([later], random) if is_captured else [later]
    first, *passages = (
        [each.statistic for each in readings if each.statistic.kind is kind]
        for readings in read_whole(toolkit, [ink.drawn() for ink in inks])
    )
    return Writer(first, passages) if min(map(characters_in, (first, *passages))) > length / 2 else None


def read_sources(toolkit: Toolkit, hands: list[Hand], seed: int) -> list[Source]:
    """The writers with enough ink, each person once in a source. `style` must lead the toolkit."""

    def read(index: int) -> list[Writer | None]:
        random, parts = np.random.default_rng([seed, index]), {kind: _part_of(hands[index], kind) for kind in Kind}
        ample = {kind: hand for kind, hand in parts.items() if hand and hand.characters > LEAST_WRITTEN}
        return [read_writer(toolkit, hand, kind, random) for kind, hand in ample.items()]

    sources = defaultdict(list)
    for hand, writers in zip(hands, on_every_core(read, range(len(hands))), strict=True):
        for writer in filter(None, writers):
            # Collections from one source share their first two letters, and often their writers.
            sources[hand.device[:2], writer.enrolled[0].kind].append(writer)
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


class Design(NamedTuple):
    """What one mock site is like. In a `mixed` one, a few writers and the strangers share a rare device."""

    size: int
    likeness: float
    enrolled_characters: float
    mixed: bool


def designs() -> Iterator[Design]:
    """Likeness and enrolled ink are spread evenly over the sites of each size, so that no seed has a lucky draw."""
    for counts, least, mixed in ((SITES, 80, False), (MIXED_SITES, 160, True)):
        for size, count in counts.items():
            for index in range(count):
                amount = (index + 0.5) * GOLDEN % 1
                yield Design(size, MOST_LIKENESS * (index + 0.5) / count, least * (900 / least) ** amount, mixed)


def at_mock_sites[Result](
    work: Callable[[MockSite], Result], sources: list[Source], seed: int, one_in: int = 1
) -> list[Result]:
    """What `work` makes of each site, or of every so many. They are large, so each is drawn where it is used."""

    def at(numbered: tuple[int, Design]) -> Result | None:
        number, design = numbered
        site = _mock_site(sources, design, np.random.default_rng([seed, number]))
        return work(site) if site.members else None

    return [result for result in on_every_core(at, list(enumerate(designs()))[::one_in]) if result is not None]


def _mock_site(sources: list[Source], design: Design, random: Generator) -> MockSite:
    size, likeness, enrolled, mixed = design
    first, *others = _draw_sources(sources, random)
    rest = [writer for source in others for writer in source]
    if mixed:
        rare = _alike(first[: 4 * FEWEST_STRANGERS], sources, likeness, random)
        few = min(int(random.integers(1, 5)), len(rare) // 2)
        return MockSite(rare[:few], rare[few:], enrolled, rest[:size])
    # The writers share as few devices as the corpus allows.
    writers = _shuffled((first + rest)[: size + max(min(size, MOST_PROBED), FEWEST_STRANGERS)], random)
    writers = _alike(writers, sources, likeness, random)
    members = min(size, max(len(writers) // 2, len(writers) - MOST_PROBED))
    probed = min(members, MOST_PROBED)
    return MockSite(writers[:probed], writers[members:], enrolled, writers[probed:members])
