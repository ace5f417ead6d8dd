"""The error rates to expect at a site, from its own enrolled ink."""

from collections.abc import Iterator, Sequence
from math import ceil, sqrt
from typing import NamedTuple

import numpy as np

from wid_stream.arrays import Floats
from wid_stream.db.samples import samples_of, strokes_of
from wid_stream.engine.analysis import read_whole
from wid_stream.engine.context import Context
from wid_stream.engine.session import Session
from wid_stream.engine.statistic import Kind, characters_in, total
from wid_stream.engine.toolkit import Toolkit
from wid_stream.lab.trials import MockSite, Writer, calibration_trials, gallery_of, opening, weights_for
from wid_stream.site import Site

FEWEST_WRITERS, MOST_WRITERS = 10, 300
FOLDS = 5
EARLY = 40  # characters


class Rate(NamedTuple):
    hits: int
    trials: int

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval."""
        share, pull = self.hits / self.trials, 1.96**2 / self.trials
        spread = 1.96 * sqrt((share * (1 - share) + pull / 4) / self.trials)
        return max((share + pull / 2 - spread) / (1 + pull), 0), min((share + pull / 2 + spread) / (1 + pull), 1)


class Forecast(NamedTuple):
    characters: int
    named: Rate
    misnamed: Rate
    strangers_named: Rate


def split_writers(site: Site) -> list[Writer]:
    """Each writer's newest text is held back as a probe, if at least as much is left to enroll."""
    found, needed = [], site.policy.sufficiency
    keys = [each.id for each in site.writers.list()]
    for key in site.progress(keys[:: ceil(len(keys) / MOST_WRITERS) or 1], "Reading enrolled ink"):
        with site.store.registry.reading() as connection:
            inks = [[stroke.drawn() for stroke in strokes_of(each.ink)] for each in samples_of(connection, key)]
        pieces = [
            each.statistic
            for own in read_whole(site.installed_toolkit(), inks)
            for each in own
            if each.statistic.kind is Kind.TEXT
        ]
        probe = len(opening(pieces[::-1], needed))
        if characters_in(pieces[: len(pieces) - probe]) >= 0.9 * needed:
            found.append(Writer(pieces[:-probe], [pieces[-probe:]]))
    return found


def fitted_weights(toolkit: Toolkit, everyone: Sequence[Writer]) -> Floats:
    random = np.random.default_rng(0)

    def sites() -> Iterator[MockSite]:
        for size in (1, 1, 2, 3, 6, 12, 25, 50) * 3:
            drawn = [everyone[index] for index in random.permutation(len(everyone))[: 2 * size + 2].tolist()]
            members = min(size, len(drawn) // 2)
            yield MockSite(drawn[:members], drawn[members:], np.exp(random.uniform(np.log(80), np.log(900))))

    return weights_for(calibration_trials(toolkit, site) for site in sites())


def forecast(site: Site, everyone: Sequence[Writer], weights: Floats | None) -> list[Forecast]:
    """Every writer is probed once as a member and once as a stranger, so that the trials are independent.

    Without `weights`, each fold's are fitted on its members alone.
    """
    toolkit, lengths = site.installed_toolkit(), sorted({min(EARLY, site.policy.sufficiency), site.policy.sufficiency})
    outcomes = np.zeros((len(lengths), 3), dtype=int)
    for fold in site.progress(range(FOLDS), "Trying writers and strangers"):
        members = [index for index in range(len(everyone)) if index % FOLDS != fold]
        own = fitted_weights(toolkit, [everyone[index] for index in members]) if weights is None else weights
        context = Context(gallery_of(toolkit, [everyone[index].enrolled for index in members], own), site.policy)
        for index, writer in enumerate(everyone):
            if index % FOLDS in (fold, (fold + 1) % FOLDS):
                probes = [total(opening(writer.passages[0], length)) for length in lengths]
                verdicts = context.gallery.run_batched(Session.holding([each]).rest(context) for each in probes)
                for row, (verdict,) in zip(outcomes, verdicts, strict=True):
                    if verdict.writer is not None:
                        row[2 if index not in members else int(members[verdict.writer - 1] != index)] += 1
    return [
        Forecast(length, *(Rate(hits, len(everyone)) for hits in row))
        for length, row in zip(lengths, outcomes.tolist(), strict=True)
    ]
