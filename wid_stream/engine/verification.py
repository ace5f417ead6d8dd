"""What a watch asks about a stretch of ink: is it the claimed writer's, whose else is it, and why might it differ."""

from typing import NamedTuple

from wid_stream.engine.coverage import Cause
from wid_stream.engine.gallery import Answer, ScoringTask
from wid_stream.engine.hypothesis import WriterHypothesis
from wid_stream.engine.manners import Description
from wid_stream.engine.outcomes import Note
from wid_stream.engine.ranking import rank
from wid_stream.engine.statistic import Statistic


class Check(NamedTuple):
    """The result for ink of one kind."""

    statistic: Statistic
    cause: Cause | None  # why it is not verified, or None if it is
    reference: bool = False  # whether later ink may be compared with it


def check(ink: list[Statistic], claim: WriterHypothesis) -> ScoringTask[list[Check]]:
    """Check each kind of the ink against a claim.

    Only ink that matches clearly becomes a reference, or a stand-in would come to vouch for themselves. Where there is
    no profile, nothing is vouched for, and earlier ink serves only to notice a change.
    """
    if claim.writer not in claim.context.gallery.rows_of:
        return [Check(statistic, "no_profile", reference=not claim.tolerated) for statistic in ink]
    answers = yield [claim.question(statistic) for statistic in ink]
    return [_check_one(statistic, answer, claim) for statistic, answer in zip(ink, answers, strict=True)]


def likely_writer(ink: list[Statistic], answers: list[Answer], claim: WriterHypothesis) -> int | None:
    """Another enrolled writer who would be named for this ink."""
    context = claim.context
    for best in rank(context.gallery, ink, answers, context.pool)[:1]:
        if best.log_odds >= context.policy.naming_threshold and best.writer != claim.writer:
            return best.writer
    return None


def excuses(doubted: Statistic, claim: WriterHypothesis) -> tuple[Note, ...]:
    """The ways, other than the hand, in which ink differs from all that is known of the claimed writer."""
    own, known = Description.of(doubted), _known(claim)
    notes: list[Note] = []
    if not any(map(own.written_like, known)):
        notes.append("manner_not_enrolled")
    if not any(map(own.captured_like, known)):
        notes.append("capture_changed")
    return tuple(notes)


def _check_one(statistic: Statistic, answer: Answer, claim: WriterHypothesis) -> Check:
    thresholds = claim.context.thresholds
    support = claim.own_support(statistic, answer)
    if support is None:
        return Check(statistic, "manner_not_enrolled")
    tolerated = claim.tolerated_support(statistic, answer)
    if tolerated > max(support, 0):
        return Check(statistic, "dismissed")
    if support >= thresholds.verifying_llr:
        return Check(statistic, None, reference=support >= thresholds.reference_llr)
    return Check(statistic, "weak_match")


def _known(claim: WriterHypothesis) -> list[Description]:
    styles = [] if claim.writer is None else Description.of_styles(claim.context.gallery, claim.writer)
    return styles + [Description.of(reference) for reference in (*claim.references, *claim.attested)]
