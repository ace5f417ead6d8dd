"""Mock sites drawn from labelled writers, to fit a calibration or to measure one."""

from collections.abc import Iterable, Sequence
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
    """Pieces of running text: some to enroll, and passages apart from those to probe with."""

    enrolled: list[Statistic]
    passages: list[list[Statistic]]


class MockSite(NamedTuple):
    members: Sequence[Writer]
    strangers: Sequence[Writer]
    enrolled_characters: float


def opening(pieces: Sequence[Statistic], characters: float) -> Sequence[Statistic]:
    return pieces[: int(np.searchsorted(np.cumsum([piece.characters for piece in pieces]), characters)) + 1]


def gallery_of(toolkit: Toolkit, enrolled: Sequence[Sequence[Statistic]], weights: Floats | None = None) -> Gallery:
    """Writers are numbered from 1, and each has one style."""
    fit = SiteFit.of(toolkit, [fitting_rows(toolkit, [Sample.of(toolkit, pieces)]) for pieces in enrolled])
    profiles = [Profile(writer, [total(pieces)]) for writer, pieces in enumerate(enrolled, 1)]
    return Gallery.empty(toolkit, fit, weights).updated(profiles)


def calibrate(toolkit: Toolkit, sites: Iterable[MockSite]) -> Floats:
    tables, offsets, truths = [], [], []
    for site in sites:
        gallery = gallery_of(toolkit, [opening(each.enrolled, site.enrolled_characters) for each in site.members])
        for number, writer in enumerate([*site.members, *site.strangers], 1):
            questions = [Question(total(opening(passage, n))) for passage in writer.passages for n in LENGTHS]
            compared = gallery.compare(questions)
            for span in compared.spans:
                owners, table = compared.owners[span], compared.features[span]
                # A member who missed the shortlist cannot be helped by any weights.
                if number in owners or number > len(site.members):
                    tables.append(np.pad(table, ((0, COHORT - len(table)), (0, 0))))
                    offsets.append(np.where(np.arange(COHORT) < len(table), -log(len(site.members)), -np.inf))
                    truths.append(owners.tolist().index(number) if number in owners else -1)
    members = np.mean(np.array(truths) >= 0)
    return fit_weights(np.array(tables), np.array(offsets) + log(members / (1 - members)), np.array(truths))
