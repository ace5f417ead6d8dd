"""Errors in checking a claimed writer: for one excerpt, as `verify` does, and over time, as an exam's watch does."""

from collections.abc import Sequence

import msgspec
import numpy as np
from msgspec.structs import replace

from wid_stream.arrays import Floats
from wid_stream.engine.analysis import Reading
from wid_stream.engine.context import Context
from wid_stream.engine.gallery import Question, ScoringTask
from wid_stream.engine.outcomes import Finding
from wid_stream.engine.ranking import rank
from wid_stream.engine.statistic import Statistic
from wid_stream.engine.watch import Watch
from wid_stream.ink.piece import Piece
from wid_stream.ink.stroke import Drawn
from wid_stream.ink.trace import Trace
from wid_stream.lab.evaluation.runs import Run
from wid_stream.lab.evaluation.shares import Share

FALSE_CLAIMS = 10  # for each of a stranger's excerpts
FALSE_ACCEPTANCES = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.4)
ALARM_SETTINGS = (1 / 3000, 1 / 300, 1 / 30, 1 / 3)  # values of `false_alarms_per_hour`
STAND_IN_EXCERPTS = 2


class DetPoint(msgspec.Struct):
    """The two errors of verification at one threshold, in percent."""

    false_acceptances: float
    false_rejections: float


class Verification(msgspec.Struct):
    """The detection error trade-off at one length, and the rate at which the two errors are equal."""

    equal_error_percent: float
    det: list[DetPoint]


class Alarms(msgspec.Struct):
    """What an exam's watch would do under one value of the setting `false_alarms_per_hour`."""

    false_alarms_per_hour: float
    honest_alerted: Share
    stand_ins_missed: Share


def verification_errors(genuine: Floats, false: Floats) -> Verification:
    """From the scores of true and of false claims. A claim is accepted if it scores above the threshold.

    >>> verification_errors(np.array([1.0, 3, 4, 5]), np.array([-2.0, -1, 0, 2])).equal_error_percent
    25.0
    """
    thresholds = np.unique(np.r_[genuine, false])
    rejected = np.sort(genuine).searchsorted(thresholds, side="right") / len(genuine)
    accepted = 1 - np.sort(false).searchsorted(thresholds, side="right") / len(false)
    crossing = np.abs(rejected - accepted).argmin()
    shown = sorted({int((accepted <= rate).argmax()) for rate in FALSE_ACCEPTANCES})
    return Verification(
        round(50 * float(rejected[crossing] + accepted[crossing]), 2),
        [DetPoint(round(100 * float(accepted[at]), 2), round(100 * float(rejected[at]), 2)) for at in shown],
    )


def verification_by_length(run: Run) -> list[Verification]:
    """Members claim their own name, and strangers the names of members."""
    genuine, false = [], []
    for context, members, strangers in run.folds:
        enrolled = sorted(context.gallery.rows_of)
        for key in members:
            genuine += [_scores(context, excerpts, key) for excerpts in run.probes[key]]
        for key in strangers:
            claims = np.random.default_rng(key).permutation(enrolled)[:FALSE_CLAIMS].tolist()
            false += [_scores(context, excerpts, claim) for excerpts in run.probes[key] for claim in claims]
    return list(map(verification_errors, np.transpose(genuine), np.transpose(false), strict=True))


def alarms_by_setting(run: Run) -> list[Alarms]:
    """Each member writes all their longest excerpts; and then only the first, after which a stranger takes over."""
    rows = []
    for setting in sorted({*ALARM_SETTINGS, run.policy.false_alarms_per_hour}):
        writers, honest, caught = [], [], []
        for fold, members, strangers in run.folds:
            context = Context(fold.gallery, replace(run.policy, false_alarms_per_hour=setting))
            own = [run.passages[key] for key in members]
            stand_ins = [run.passages[strangers[at % len(strangers)]][:STAND_IN_EXCERPTS] for at in range(len(members))]
            writers += members
            honest += context.gallery.run_batched(
                _alerts(context, key, [], passages) for key, passages in zip(members, own, strict=True)
            )
            caught += context.gallery.run_batched(
                _alerts(context, key, passages[0], stand_in)
                for key, passages, stand_in in zip(members, own, stand_ins, strict=True)
            )
        rows.append(Alarms(setting, Share.of(honest, writers), Share.of(np.logical_not(caught), writers)))
    return rows


def _scores(context: Context, excerpts: Sequence[list[Statistic]], claimed: int) -> list[float]:
    """One claim's score at each length. An excerpt with no writing in it says nothing either way."""
    gallery = context.gallery
    answers = iter(
        gallery.answer([Question(each, claimed) for own in excerpts for each in own]) if any(excerpts) else ()
    )
    ranked = [rank(gallery, own, [next(answers) for _ in own], frozenset([claimed])) for own in excerpts]
    return [candidates[0].score if candidates else 0.0 for candidates in ranked]


def _alerts(
    context: Context, claimed: int, opening: list[Statistic], passages: Sequence[list[Statistic]]
) -> ScoringTask[bool]:
    """Whether a watch that has read `opening` raises an alert during `passages`."""
    watch, alerted = Watch(claimed), False
    # The watch reads only a piece's statistic and its strokes' numbers, so one dot can stand for its ink.
    dot = Drawn(np.zeros(1, dtype=complex))
    piece = Piece(Trace.of([dot.points]))
    for number, statistic in enumerate([*opening, *(each for passage in passages for each in passage)]):
        outcomes = yield from watch.absorb(Reading([(number, dot)], piece, statistic, 1.0, 0), context)
        if number >= len(opening):
            alerted |= any(isinstance(each, Finding) and each.kind != "right_hand_returned" for each in outcomes)
    return alerted
