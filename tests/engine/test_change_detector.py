"""The change detector alone, on made-up evidence. A piece's one value is what it says against the present hand."""

import numpy as np
import pytest
from msgspec.structs import replace

from wid_stream.engine.change_detector import MOST_HELD, Bar, ChangeDetector, Held
from wid_stream.engine.statistic import Kind, Statistic
from wid_stream.engine.thresholds import shipped_thresholds

THRESHOLDS = replace(
    shipped_thresholds(), clearing_llr=2, least_doubt_llr=5, lasting_characters=190, longest_doubt_characters=250
)
BAR = Bar(least_characters=30, llr=8, lasting_llr=0)


def weigh(ink):
    yield []
    return sum(float(each.values[0]) for each in ink), []


def follow(doubts, bar=BAR, characters=10):
    """The detector, and the first change as (the piece where it began, the piece that showed it, its strength)."""
    detector = ChangeDetector()
    for number, doubt in enumerate(doubts):
        detector.hold(Held(number, Statistic(Kind.TEXT, characters, np.array([doubt or 0.0])), doubt), THRESHOLDS)
        search = detector.find_change(weigh, bar, THRESHOLDS)
        try:
            while True:
                next(search)
        except StopIteration as end:
            if change := end.value:
                return detector, (detector.tail[change.start].first, number, change.strength)
    return detector, None


def test_a_matching_hand_is_settled_at_once():
    detector, change = follow([-4] * 30)
    assert (change, detector.tail, detector.characters) == (None, [], 300)


def test_a_change_is_backdated_to_where_the_doubt_began():
    assert follow([-4, -4, -1, -1, 2, 2, 2, 2, 2])[1] == (4, 7, 8)


def test_a_few_odd_words_are_forgiven():
    detector, change = follow([-4, 3, 3, -6, -6, -6] * 10)
    assert (change, detector.tail) == (None, [])


def test_strong_doubt_still_waits_for_enough_ink():
    assert follow([-4, 20, 20, 20])[1] == (1, 3, 60)


@pytest.mark.parametrize(("lasting_llr", "expected"), [(0, (1, 19, 4.75)), (None, None)])
def test_a_hand_that_never_fits_meets_the_lasting_bar(lasting_llr, expected):
    assert follow([-4] + [0.25] * 24, BAR._replace(lasting_llr=lasting_llr))[1] == expected


def test_an_allowance_raises_both_bars():
    lenient = BAR._replace(allowance=lambda ink: 4)
    assert follow([-4, 2, 2, 2, 2, 2, 2], lenient)[1] == (1, 6, 12)
    assert follow([-4] + [0.125] * 24, lenient)[1] is None
    assert follow([-4] + [0.25] * 24, lenient)[1] == (1, 19, 4.75)


def test_ink_that_cannot_be_judged_neither_accuses_nor_clears():
    assert follow([None] * 40)[1] is None
    assert follow([-4, 3, None, 3, None, 3])[1] == (1, 5, 9)


@pytest.mark.parametrize(("characters", "held"), [(10, 25), (1, MOST_HELD)])
def test_the_tail_is_bounded_and_loses_no_ink(characters, held):
    detector, _ = follow([-1] * 200, characters=characters)
    assert (len(detector.tail), detector.characters) == (held, 200 * characters)
