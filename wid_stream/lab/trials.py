"""Mock sites drawn from labelled writers, to fit a calibration or to measure one."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from math import log
from typing import NamedTuple

import numpy as np

from wid_stream.arrays import Floats
from wid_stream.engine.calibration import COHORT, fit_weights
from wid_stream.engine.enrollment import Sample, fitting_rows
from wid_stream.engine.gallery import Gallery, Profile, Question, SiteFit
from wid_stream.engine.statistic import Statistic, total
from wid_stream.engine.toolkit import Toolkit

LENGTHS = (6, 15, 30, 60, 120, 250)


class Writer(NamedTuple):
    """Pieces of one kind of writing: some to enroll, and passages apart from those to probe with."""

    enrolled: list[Statistic]
    passages: list[list[Statistic]]
    key: int = 0  # the same wherever this person is probed


class MockSite(NamedTuple):
    """Members and bystanders are enrolled, and members and strangers are probed."""

    members: Sequence[Writer]
    strangers: Sequence[Writer]
    enrolled_characters: float
    bystanders: Sequence[Writer] = ()


def opening(pieces: Sequence[Statistic], characters: float) -> Sequence[Statistic]:
    """The first pieces, up to the one that reaches this many characters."""
    return pieces[: int(np.searchsorted(np.cumsum([piece.characters for piece in pieces]), characters)) + 1]


def gallery_of(toolkit: Toolkit, enrolled: Sequence[Sequence[Statistic]], weights: Floats | None = None) -> Gallery:
    """Writers are numbered from 1, and each has one style."""
    fit = SiteFit.of(toolkit, [fitting_rows(toolkit, [Sample.of(toolkit, pieces)]) for pieces in enrolled])
    profiles = [Profile(writer, [total(pieces)]) for writer, pieces in enumerate(enrolled, 1)]
    return Gallery.empty(toolkit, fit, weights).updated(profiles)


def gallery_for(toolkit: Toolkit, site: MockSite, weights: Floats | None = None) -> Gallery:
    """The members, and then the bystanders."""
    enrolled = [opening(each.enrolled, site.enrolled_characters) for each in (*site.members, *site.bystanders)]
    return gallery_of(toolkit, enrolled, weights)


class Trial(NamedTuple):
    """One probe of a mock site, in the form that `fit_weights` takes."""

    features: Floats  # (COHORT, features)
    log_prior_odds: Floats  # (COHORT,) of each candidate against a stranger
    truth: int  # the true candidate, or -1


def trials_at(site: MockSite, gallery: Gallery) -> Iterator[Trial]:
    """Every passage of the members and strangers, at each of `LENGTHS`."""
    prior = log(len(site.members) / len(site.strangers) / gallery.headcount(None))
    for number, writer in [*enumerate(site.members, 1), *((None, stranger) for stranger in site.strangers)]:
        questions = [Question(total(opening(passage, n))) for passage in writer.passages if passage for n in LENGTHS]
        compared = gallery.compare(questions)
        for span in compared.spans:
            owners, table = compared.owners[span].tolist(), compared.features[span].astype(np.float32)
            # A member who missed the shortlist cannot be helped by any weights.
            if number is None or number in owners:
                yield Trial(
                    np.pad(table, ((0, COHORT - len(table)), (0, 0))),
                    np.where(np.arange(COHORT) < len(table), prior, -np.inf),
                    -1 if number is None else owners.index(number),
                )


def calibration_trials(toolkit: Toolkit, site: MockSite) -> list[Trial]:
    """The trials of a site whose gallery has no calibration yet."""
    return list(trials_at(site, gallery_for(toolkit, site)))


def weights_for(trials_by_site: Iterable[list[Trial]]) -> Floats:
    """The weights that best turn the scores of these trials into log-likelihood ratios."""
    features, priors, truths = map(np.array, zip(*chain.from_iterable(trials_by_site), strict=True))
    return fit_weights(features, priors, truths)
