"""Whether two inks are by one hand, or some ink is by an enrolled writer."""

from collections.abc import Sequence
from statistics import fmean

import msgspec
from msgspec.structs import replace

from wid_stream.engine.analysis import read_sums
from wid_stream.engine.context import Context
from wid_stream.engine.gallery import Question
from wid_stream.engine.hypothesis import WriterHypothesis
from wid_stream.engine.manners import Description
from wid_stream.engine.statistic import Statistic, characters_in, longest, shares
from wid_stream.engine.thresholds import Thresholds
from wid_stream.errors import UserError
from wid_stream.ink.stroke import Drawn


class Comparison(msgspec.Struct, frozen=True):
    """The answer to "is this one hand?". `same_hand` is None when the ink does not decide."""

    same_hand: bool | None
    score: float  # the log-likelihood ratio of one hand against two
    characters: tuple[int, int]  # recognized on each side


def compare(context: Context, first: Sequence[Drawn], second: Sequence[Drawn]) -> Comparison:
    """Compare two inks, like with like: text with text, capitals with capitals. Neither writer need be enrolled."""
    one, other = _read(context, [first, second])
    return compare_statistics(context, one, other)


def spot_check(context: Context, doubted: Sequence[Drawn], sample: Sequence[Drawn], claimed: int) -> Comparison:
    """Compare doubted ink with a sample that the claimed writer was seen to write.

    A sample in another manner cannot show that the doubted ink is somebody else's, and one that lacks its main kind
    cannot clear it either.
    """
    doubted_sums, sample_sums = _read(context, [doubted, sample])
    comparison = compare_statistics(context, doubted_sums, sample_sums, claimed)
    if comparison.same_hand is None:
        return comparison
    wanted, least = Description.of(longest(doubted_sums)), context.thresholds.least_compared_characters
    given = [Description.of(each) for each in sample_sums if each.kind is wanted.kind and each.characters >= least]
    decides = bool(given) if comparison.same_hand else any(map(wanted.written_like, given))
    return comparison if decides else replace(comparison, same_hand=None)


def verify(context: Context, ink: Sequence[Drawn], writer: int) -> Comparison:
    """Compare ink with an enrolled writer's profile. Kinds of writing that the profile lacks count for nothing."""
    gallery = context.gallery
    if writer not in gallery.rows_of:
        raise UserError("that writer has no enrolled ink to compare with")
    (statistics,) = _read(context, [ink])
    comparable = [each for each in statistics if writer in gallery.covering[each.kind]]
    ((score, _),) = gallery.run_batched([WriterHypothesis(context, writer).weigh_for(comparable)])
    # Each kind's first style is the sum of the others.
    sizes = {int(gallery.kinds[row]): int(gallery.sizes[row]) for row in reversed(gallery.rows_of[writer])}
    same_hand = _decide(score, characters_in(comparable), context.thresholds)
    return Comparison(same_hand, round(score, 4), (characters_in(statistics), sum(sizes.values())))


def compare_statistics(
    context: Context, first: Sequence[Statistic], second: Sequence[Statistic], claimed: int | None = None
) -> Comparison:
    """As `compare`, for ink that is read already and summed by kind."""
    pairs = [(one, other) for one in first for other in second if one.kind is other.kind]
    shorter = [min(pair, key=lambda statistic: statistic.characters) for pair in pairs]
    score = 0.0
    for (one, other), share in zip(pairs, shares(shorter), strict=True):
        both_ways = context.gallery.answer([Question(one, claimed, [other]), Question(other, claimed, [one])])
        score += share * fmean(answer.references[0] for answer in both_ways)
    same_hand = _decide(score, characters_in(shorter), context.thresholds)
    return Comparison(same_hand, round(score, 4), (characters_in(first), characters_in(second)))


def _read(context: Context, inks: Sequence[Sequence[Drawn]]) -> list[list[Statistic]]:
    toolkit = context.gallery.toolkit
    if context.gallery.weights is None:
        raise UserError(f"{toolkit.name} is not calibrated, so it cannot compare; run `wid-stream calibrate`")
    return list(read_sums(toolkit, inks))


def _decide(score: float, characters: int, thresholds: Thresholds) -> bool | None:
    if characters < thresholds.least_compared_characters:
        return None
    if score >= thresholds.same_hand_llr:
        return True
    return False if score <= thresholds.different_hand_llr else None
