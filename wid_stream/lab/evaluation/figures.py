"""What a run's trials amount to."""

from collections import Counter
from collections.abc import Callable, Sequence
from math import inf
from typing import NamedTuple

import msgspec
import numpy as np

from wid_stream.engine.naming import SHOWN_CANDIDATES
from wid_stream.engine.outcomes import Decision
from wid_stream.engine.ranking import ENROLLED_ODDS
from wid_stream.lab.evaluation.claims import Alarms, Verification, alarms_by_setting, verification_by_length
from wid_stream.lab.evaluation.runs import Run, Trial
from wid_stream.lab.evaluation.shares import Share

STRANGER_RATES = (0, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5)
PROBABILITY_EDGES = (0.1, 0.3, 0.5, 0.7, 0.9, 0.99)
MOST_CONFUSIONS = 10


class Naming(msgspec.Struct):
    named: Share
    misnamed: Share
    strangers_named: Share


class Tradeoff(msgspec.Struct):
    threshold: float  # log odds, or a score where there is no calibration
    named: Share
    strangers_named: Share


class Reliability(msgspec.Struct):
    stated_percent: float
    right: Share


class Confusion(msgspec.Struct):
    writer: str
    taken_for: str
    times: int
    trials: int


class Figures(msgspec.Struct):
    """One setup's figures. Without a calibration, `naming`, `calibration` and `alarms` are empty."""

    matcher: str
    top1: dict[int, Share]
    ranks: dict[int, list[Share]]
    naming: dict[int, Naming]
    named_at_rate: dict[int, Share]
    verification: dict[int, Verification]
    alarms: list[Alarms]
    tradeoff: list[Tradeoff]
    calibration: list[Reliability]
    confusions: list[Confusion]


class Probe(NamedTuple):
    writer: int
    decision: Decision

    def within(self, rank: int) -> bool:
        return any(candidate.writer == self.writer for candidate in self.decision.candidates[:rank])

    @property
    def sureness(self) -> float:
        if not self.decision.candidates:
            return -inf
        best = self.decision.candidates[0]
        return best.score if best.log_odds == -inf else best.log_odds


def figures_of(matcher: str, run: Run, names: Sequence[str], lengths: Sequence[int]) -> Figures:
    closed, (members, strangers) = _by_length(run.closed()), map(_by_length, run.open())
    ranks = {length: _ranks(probes) for length, probes in zip(lengths, closed, strict=True)}
    calibrated = run.weights is not None
    return Figures(
        matcher,
        {length: shares[0] for length, shares in ranks.items()},
        ranks,
        dict(zip(lengths, map(_naming, members, strangers, strict=True), strict=True)) if calibrated else {},
        {
            length: _at_stranger_rate(own, others, run.policy.stranger_rate).named
            for length, own, others in zip(lengths, members, strangers, strict=True)
        },
        dict(zip(lengths, verification_by_length(run), strict=True)),
        alarms_by_setting(run) if calibrated else [],
        _tradeoff(members[-1], strangers[-1]),
        _calibration(_pooled(members), _pooled(strangers)) if calibrated else [],
        _confusions(_pooled(closed), names),
    )


def top1_by_length(trials: Sequence[Trial]) -> list[Share]:
    return [_ranks(probes)[0] for probes in _by_length(trials)]


def _by_length(trials: Sequence[Trial]) -> list[list[Probe]]:
    return [[Probe(each.writer, each.decisions[n]) for each in trials] for n in range(len(trials[0].decisions))]


def _pooled(by_length: Sequence[Sequence[Probe]]) -> list[Probe]:
    return [probe for probes in by_length for probe in probes]


def _share(probes: Sequence[Probe], hit: Callable[[Probe], bool]) -> Share:
    return Share.of(list(map(hit, probes)), [probe.writer for probe in probes])


def _ranks(probes: Sequence[Probe]) -> list[Share]:
    def within(rank: int) -> Share:
        return _share(probes, lambda probe: probe.within(rank))

    return list(map(within, range(1, SHOWN_CANDIDATES + 1)))


def _naming(members: Sequence[Probe], strangers: Sequence[Probe]) -> Naming:
    return Naming(
        _share(members, lambda probe: probe.decision.writer == probe.writer),
        _share(members, lambda probe: probe.decision.writer not in (None, probe.writer)),
        _share(strangers, lambda probe: probe.decision.writer is not None),
    )


def _at_stranger_rate(members: Sequence[Probe], strangers: Sequence[Probe], rate: float) -> Tradeoff:
    """Who is named under the lowest threshold that names no more than this share of the strangers."""
    threshold = sorted((probe.sureness for probe in strangers), reverse=True)[int(rate * len(strangers))]
    return Tradeoff(
        round(threshold, 4),
        _share(members, lambda probe: probe.within(1) and probe.sureness > threshold),
        _share(strangers, lambda probe: probe.sureness > threshold),
    )


def _tradeoff(members: Sequence[Probe], strangers: Sequence[Probe]) -> list[Tradeoff]:
    points = (_at_stranger_rate(members, strangers, rate) for rate in STRANGER_RATES)
    return list({point.threshold: point for point in points if point.threshold > -inf}.values())


def _calibration(members: Sequence[Probe], strangers: Sequence[Probe]) -> list[Reliability]:
    """Strangers are thinned at random, to be as rare as the probabilities assume."""
    drawn = np.random.default_rng(0).permutation(len(strangers))[: round(len(members) / ENROLLED_ODDS)]
    probes = [
        probe for probe in (*members, *(strangers[index] for index in drawn.tolist())) if probe.decision.candidates
    ]
    stated = np.array([probe.decision.candidates[0].probability for probe in probes])
    bands = np.searchsorted(PROBABILITY_EDGES, stated)
    return [
        Reliability(
            round(100 * float(stated[bands == band].mean()), 1),
            _share([probes[index] for index in np.flatnonzero(bands == band)], lambda probe: probe.within(1)),
        )
        for band in np.unique(bands)
    ]


def _confusions(probes: Sequence[Probe], names: Sequence[str]) -> list[Confusion]:
    trials = Counter(probe.writer for probe in probes)
    wrong = Counter(
        (probe.writer, probe.decision.candidates[0].writer)
        for probe in probes
        if probe.decision.candidates and not probe.within(1)
    )
    return [
        Confusion(names[writer - 1], names[other - 1], times, trials[writer])
        for (writer, other), times in wrong.most_common(MOST_CONFUSIONS)
    ]
