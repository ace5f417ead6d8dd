"""Checks of ink that one person was asked to write in several manners, before it is enrolled as theirs.

One person's print may be as unlike their joined writing as another person's is. So ink is only compared with ink in
the same manner, and a second hand that wrote all of one manner is found only if that hand is known.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import Literal

import msgspec

from wid_stream.engine.enrollment import Sample, lookalike
from wid_stream.engine.gallery import COVERED, Gallery, Question, ScoringTask
from wid_stream.engine.manners import Manner, manner_of
from wid_stream.engine.policy import Policy
from wid_stream.engine.statistic import Statistic, characters_in, total


class Doubt(msgspec.Struct, frozen=True):
    """A reason to think that some of the ink in one manner is another person's."""

    kind: Literal["two_hands", "unlike_profile", "like_another"]
    manner: Manner
    other: int | None = None  # the writer whom it is like


def own_doubts(policy: Policy, new: Sequence[Sample], enrolled: Sequence[Sample]) -> ScoringTask[list[Doubt]]:
    """Whether the new ink in each manner is by one hand, and by the hand of the ink that is enrolled already."""
    doubts, known = [], _by_manner(enrolled)
    for manner, stretches in _by_manner(new).items():
        if (yield from _any_unmatched(policy, _splits(stretches))):
            doubts.append(Doubt("two_hands", manner))
        elif manner in known and (yield from _any_unmatched(policy, [(total(stretches), total(known[manner]))])):
            doubts.append(Doubt("unlike_profile", manner))
    return doubts


def likeness_doubts(gallery: Gallery, policy: Policy, writer: int, new: Sequence[Sample]) -> ScoringTask[list[Doubt]]:
    """The manners in which another of the gallery's writers would be named for the new ink."""
    doubts = []
    for manner, stretches in _by_manner(new).items():
        if characters_in(stretches) >= COVERED:
            part = msgspec.structs.replace(new[0], stretches=stretches)
            if (other := (yield from lookalike(gallery, policy, writer, [part]))) is not None:
                doubts.append(Doubt("like_another", manner, other))
    return doubts


def _by_manner(samples: Sequence[Sample]) -> dict[Manner, list[Statistic]]:
    """The stretches in each manner, in the order of writing."""
    found: dict[Manner, list[Statistic]] = {}
    for sample in samples:
        for stretch in sample.statistics():
            found.setdefault(manner_of(stretch), []).append(stretch)
    return found


def _splits(stretches: list[Statistic]) -> list[tuple[Statistic, Statistic]]:
    """The ways in which two hands could share the ink: each run of stretches after the first, against the rest."""
    whole = total(stretches)
    runs = (run for first in range(1, len(stretches)) for run in accumulate(stretches[first:]))
    return [(run, whole - run) for run in runs]


def _any_unmatched(policy: Policy, pairs: list[tuple[Statistic, Statistic]]) -> ScoringTask[bool]:
    """A doubt costs only a look, so ink that merely fails to match raises one."""
    thresholds = policy.thresholds
    questions = [
        Question(one, references=[other])
        for one, other in pairs
        if min(one.characters, other.characters) >= thresholds.least_reference_characters
    ]
    answers = (yield questions) if questions else []
    return any(answer.references[0] < thresholds.same_hand_llr for answer in answers)
