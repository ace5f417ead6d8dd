"""From samples of ink to a profile, and the checks that enrollment makes on itself."""

from collections.abc import Iterator, Sequence

import msgspec
import numpy as np
from msgspec.structs import replace

from wid_stream.arrays import Floats
from wid_stream.engine.analysis import read_whole
from wid_stream.engine.gallery import COVERED, Gallery, Profile, Question, ScoringTask
from wid_stream.engine.manners import Description
from wid_stream.engine.policy import Policy
from wid_stream.engine.ranking import Candidate, rank
from wid_stream.engine.statistic import Kind, Statistic, by_kind, characters_in, total
from wid_stream.engine.toolkit import Toolkit
from wid_stream.ink.stroke import Drawn

QUICK_PROFILE, FULL_PROFILE = 160, 600  # characters: about one paragraph, and four
STRETCH = 80
MOST_STYLES = 4
MOST_FITTED_PIECES = 200  # so that one prolific writer does not stand for the site
NEW_STYLE = 5.0  # a stretch whose likelihood ratio with every style so far is below this begins another
ODD_SAMPLE = 0.0
ONE_HAND = 5.5  # a likelihood ratio that two people's enrolled text hardly reaches, even on one device


class Sample(msgspec.Struct, frozen=True):
    """Enrolled ink, read. The lead matcher also keeps each piece, to learn how one hand varies."""

    stretches: list[Statistic]
    lead_pieces: Floats

    @classmethod
    def of(cls, toolkit: Toolkit, pieces: Sequence[Statistic]) -> Sample:
        """Sum one sample's pieces into stretches, each of one kind."""
        pieces = [piece for piece in pieces if piece.characters]
        stretches = []
        for kind in Kind:
            own = [piece for piece in pieces if piece.kind is kind]
            count = max(characters_in(own) // STRETCH, 1)
            parts = (own[len(own) * part // count : len(own) * (part + 1) // count] for part in range(count))
            stretches += [total(part) for part in parts if part]
        lead = np.array([piece.values[toolkit.columns[0]] for piece in pieces])
        return cls(
            [replace(each, values=_compact(each.values)) for each in stretches],
            _compact(lead.reshape(len(pieces), toolkit.matchers[0].width)),
        )

    @property
    def characters(self) -> int:
        """How much was recognized."""
        return characters_in(self.stretches)

    def statistics(self) -> list[Statistic]:
        """The stretches, in the precision that sums need."""
        return [replace(each, values=each.values.astype(np.float32)) for each in self.stretches]


def _compact(values: Floats) -> Floats:
    return values.astype(np.float16) if np.abs(values).max(initial=0) < np.finfo(np.float16).max else values


def read_samples(toolkit: Toolkit, inks: Sequence[Sequence[Drawn]]) -> Iterator[Sample]:
    """Read each ink as one sample."""
    return (Sample.of(toolkit, [reading.statistic for reading in readings]) for readings in read_whole(toolkit, inks))


def fitting_rows(toolkit: Toolkit, samples: Sequence[Sample]) -> list[Floats]:
    """One writer's part of what `SiteFit.of` takes."""
    stretches = np.array([statistic.values for sample in samples for statistic in sample.statistics()])
    lead = np.concatenate([sample.lead_pieces for sample in samples], dtype=np.float32)
    return [lead[:MOST_FITTED_PIECES], *(stretches[:, columns] for columns in toolkit.columns[1:])]


def find_styles(blank: Gallery, writer: int, samples: Sequence[Sample]) -> ScoringTask[Profile]:
    """Group the writer's ink into styles: by manner and capture, then by likeness. `blank` has nobody in it."""
    stretches = [statistic for sample in samples for statistic in sample.statistics()]
    styles = [style for style in by_kind(stretches) if style.kind is not Kind.TEXT]
    if text := [stretch for stretch in stretches if stretch.kind is Kind.TEXT]:
        # The blend of all the text stays too: a page may well mix the styles.
        styles.append(total(text))
        # A matcher on its own is too unsure of one stretch to tell a second style from chance.
        if blank.weights is not None and len(blank.toolkit.matchers) > 1:
            found = yield from _text_styles(text)
            styles += found if len(found) > 1 else []
    ample = [style for style in styles if style.characters >= COVERED]
    return Profile(writer, ample or by_kind(stretches))


def _text_styles(stretches: list[Statistic]) -> ScoringTask[list[Statistic]]:
    styles = stretches[:1]
    for stretch in stretches[1:]:
        (answer,) = yield [Question(stretch, references=styles)]
        own = Description.of(stretch)
        known = enumerate(map(Description.of, styles))
        alike = [index for index, style in known if own.written_like(style) and own.captured_like(style)]
        nearest = max(alike or range(len(styles)), key=answer.references.__getitem__)
        fits = bool(alike) and answer.references[nearest] >= NEW_STYLE
        if fits or len(styles) == MOST_STYLES or stretch.characters < STRETCH / 2:
            styles[nearest] += stretch
        else:
            styles.append(stretch)
    return styles


def odd_samples(writer: int, samples: Sequence[Sample]) -> ScoringTask[list[int]]:
    """The indices of samples whose text is unlike that of the writer's other samples."""
    texts = {
        index: total(text)
        for index, sample in enumerate(samples)
        if characters_in(text := [each for each in sample.statistics() if each.kind is Kind.TEXT]) >= STRETCH / 2
    }
    if len(texts) < 2:
        return []
    everything = total(texts.values())
    answers = yield [Question(text, writer, [everything - text]) for text in texts.values()]
    return [index for index, answer in zip(texts, answers, strict=True) if answer.references[0] < ODD_SAMPLE]


def nearest_other(gallery: Gallery, writer: int, samples: Sequence[Sample]) -> ScoringTask[Candidate | None]:
    """The other enrolled writer whom this ink is most like."""
    statistics = by_kind(statistic for sample in samples for statistic in sample.statistics())
    answers = yield [Question(statistic, writer) for statistic in statistics]
    for answer in answers:
        answer.writers.pop(writer, None)
    return next(iter(rank(gallery, statistics, answers, None)), None)


def lookalike(gallery: Gallery, policy: Policy, writer: int, samples: Sequence[Sample]) -> ScoringTask[int | None]:
    """Another enrolled writer who would be named for this ink."""
    other = yield from nearest_other(gallery, writer, samples)
    return other.writer if other and other.log_odds >= policy.naming_threshold else None


def one_hand(first: Sequence[Sample], second: Sequence[Sample]) -> ScoringTask[bool]:
    """Whether two writers' text is by one hand. Ask a blank gallery: the site's has learned to tell them apart."""
    texts = [
        [each for sample in own for each in sample.statistics() if each.kind is Kind.TEXT] for own in (first, second)
    ]
    if min(map(characters_in, texts)) < STRETCH:
        return False
    (answer,) = yield [Question(total(texts[0]), references=[total(texts[1])])]
    return answer.references[0] >= ONE_HAND
