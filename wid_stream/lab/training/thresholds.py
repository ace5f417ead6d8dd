"""Derives the thresholds from mock sessions, so that they suit whichever calibration is in use.

Each bar is the level that a stated share of the wrong cases reaches: honest ink for a bar that accuses, and other
writers' ink for a bar that vouches. The shares, and the lengths in `Thresholds`, are general settings.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import exp, inf

import numpy as np
from msgspec.structs import replace

from wid_stream.arrays import Floats
from wid_stream.engine.change_detector import Bar, ChangeDetector, Held
from wid_stream.engine.comparison import compare_statistics
from wid_stream.engine.context import Context
from wid_stream.engine.gallery import Answer, ScoringTask
from wid_stream.engine.hypothesis import WriterHypothesis
from wid_stream.engine.policy import Policy
from wid_stream.engine.statistic import Statistic, characters_in, total
from wid_stream.engine.thresholds import Thresholds
from wid_stream.engine.toolkit import Toolkit
from wid_stream.errors import UserError
from wid_stream.lab.trials import MockSite, Writer, gallery_of, opening

# Each mock passage is on a new day, with no earlier ink to help. A candidate's hand shifts that far only now and then.
PASSAGES_AN_HOUR = 4
COMPARED_CHARACTERS = 160

# Shares of honest passages
DOUBTED = 0.01  # false alarms are too rare to count, so their rate is measured at this share and extrapolated
DOUBTED_THROUGHOUT = 0.004
HANDED_OVER = 0.005
TAKEN_FOR_TWO = 0.004
# Shares of other writers' passages
VERIFIED = 0.003
TAKEN_FOR_ONE = 0.003


@dataclass
class Levels:
    """The log-likelihood ratios that mock sessions reached, one for each passage."""

    honest_peak_doubt: list[float] = field(default_factory=list)  # against a stretch that could raise an alert
    honest_brief_doubt: list[float] = field(default_factory=list)  # against one that could begin a new turn
    honest_lasting_doubt: list[float] = field(default_factory=list)  # against the whole passage
    impostor_support: list[float] = field(default_factory=list)
    one_hand: list[float] = field(default_factory=list)
    two_hands: list[float] = field(default_factory=list)


def measure(toolkit: Toolkit, weights: Floats, general: Thresholds, site: MockSite) -> Levels:
    """Let the site's members write under their own names, and its strangers under the members' names."""
    levels, enrolled = Levels(), [each.enrolled for each in (*site.members, *site.bystanders)]
    context = Context(gallery_of(toolkit, enrolled, weights), Policy(thresholds=general))
    context.gallery.run_batched(
        _mock_session(WriterHypothesis(context, key), member, stranger, levels)
        for key, (member, stranger) in enumerate(zip(site.members, site.strangers, strict=False), 1)
    )
    return levels


def combined(sites: Sequence[Levels]) -> Levels:
    """The levels of several sites together."""
    if not sites:
        raise UserError("the thresholds need writers with enough ink to enroll some and keep some back")
    return Levels(**{name: [level for site in sites for level in getattr(site, name)] for name in vars(sites[0])})


def thresholds_for(levels: Levels, general: Thresholds) -> Thresholds:
    """`general`, with each bar at the level that its share of the wrong cases reached."""
    at_even_odds = DOUBTED * PASSAGES_AN_HOUR * exp(_reached(levels.honest_peak_doubt, DOUBTED))
    thresholds = replace(general, alarms_per_hour_at_even_odds=float(f"{at_even_odds:.3g}"))
    alarm = Policy(thresholds=thresholds).alarm_threshold
    return replace(
        thresholds,
        lasting_relief_llr=round(max(alarm - _reached(levels.honest_lasting_doubt, DOUBTED_THROUGHOUT), 0.0), 2),
        handover_llr=_reached(levels.honest_brief_doubt, HANDED_OVER),
        verifying_llr=_reached(levels.impostor_support, VERIFIED),
        same_hand_llr=_reached(levels.two_hands, TAKEN_FOR_ONE),
        different_hand_llr=-_reached([-score for score in levels.one_hand], TAKEN_FOR_TWO),
    )


def _reached(levels: Sequence[float], share: float) -> float:
    """The level that this share reaches. It is never below even odds, which are no evidence at all."""
    return round(max(float(np.quantile(levels, 1 - share, method="higher")), 0.0), 2)


def _mock_session(claim: WriterHypothesis, member: Writer, stranger: Writer, levels: Levels) -> ScoringTask[None]:
    context, thresholds = claim.context, claim.context.thresholds
    sample = [total(opening(member.enrolled, COMPARED_CHARACTERS))]
    for passage in member.passages:
        doubts = yield from _doubts_raised(claim, passage)
        for least, found in (
            (thresholds.least_alert_characters, levels.honest_peak_doubt),
            (thresholds.least_handover_characters, levels.honest_brief_doubt),
        ):
            found.append(max((doubt for characters, doubt in doubts if characters >= least), default=-inf))
        doubt, _ = yield from claim.weigh_against([total(passage)])
        levels.honest_lasting_doubt.append(doubt)
        levels.one_hand.append(
            compare_statistics(context, sample, [total(opening(passage, COMPARED_CHARACTERS))]).score
        )
    for passage in stranger.passages:
        support, _ = yield from claim.weigh_for([total(opening(passage, thresholds.least_verified_characters))])
        levels.impostor_support.append(support)
        levels.two_hands.append(
            compare_statistics(context, sample, [total(opening(passage, COMPARED_CHARACTERS))]).score
        )


def _doubts_raised(claim: WriterHypothesis, passage: Sequence[Statistic]) -> ScoringTask[list[tuple[int, float]]]:
    """The length of each stretch that the change detector doubts in a passage, and the evidence against it."""
    thresholds, detector = claim.context.thresholds, ChangeDetector()
    doubts = []

    def weigh(ink: list[Statistic]) -> ScoringTask[tuple[float, list[Answer]]]:
        doubt, answers = yield from claim.weigh_against(ink)
        doubts.append((characters_in(ink), doubt))
        return doubt, answers

    for number, piece in enumerate(passage):
        doubt, _ = yield from claim.weigh_against([piece])
        detector.hold(Held(number, piece, doubt), thresholds)
        yield from detector.find_change(weigh, Bar(least_characters=1, llr=inf), thresholds)
    return doubts
