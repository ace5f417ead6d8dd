"""Whose ink a message holds, given what is known of its pen's clock."""

from math import inf

import pytest

from wid_stream.daemon.attribution import Attribution, Timing, attribute
from wid_stream.daemon.clock import Moment
from wid_stream.daemon.pen_clock import PenClock, claimed_time
from wid_stream.db.directory import PenAssignment

NOW = 1.8e9
ANN, BOB, EVE = 1, 2, 3
REHEARSAL = PenAssignment(EVE, "p", "", 100, 500, True, sitting=1)
BEFORE_MOVE = PenAssignment(ANN, "p", "", 1000, 2000, False, sitting=2)
SEATED = PenAssignment(BOB, "p", "", 2000, inf, False, sitting=2)
CLOSED = SEATED._replace(until=3000)
SHOWN = {"clock_checked": True, "upload": True}


@pytest.mark.parametrize(
    ("timing", "expected"),
    [
        (Timing(2500, 2499), Attribution(BOB)),
        (Timing(2500, 2100), Attribution(BOB)),
        (Timing(2001, 1999), Attribution(ANN)),  # on its way during the move
        (Timing(2500, 1500, **SHOWN), Attribution(ANN)),
        (Timing(2500, 1998, **SHOWN), Attribution(ANN, clear=False)),  # within the doubt about any clock
        (Timing(2500, 700, **SHOWN), Attribution()),
        (Timing(2500, 300, **SHOWN), Attribution(EVE, exempt=True)),
        (Timing(2500, 300, upload=True), Attribution(BOB, clear=False)),  # the clock may be slow
        (Timing(2500, 700, clock_checked=True), Attribution(BOB, clear=False)),  # or has just been set back
        (Timing(2500, 700, **SHOWN, session_earliest=2400, follows_watch=BOB), Attribution(BOB)),
        (Timing(2500, session_earliest=2400), Attribution(BOB)),
        (Timing(2500, pen_earliest=2400), Attribution(BOB)),
        (Timing(2500, session_earliest=1900), Attribution(BOB, clear=False)),
        (Timing(1500), Attribution(BOB)),  # our own clock has been set back
        (Timing(700, 700), Attribution(BOB)),
    ],
)
def test_a_seated_pens_ink_leaves_its_seat_only_if_it_is_shown_to_be_older(timing, expected):
    assert attribute([REHEARSAL, BEFORE_MOVE, SEATED], timing) == expected


def test_an_earlier_sitting_casts_no_doubt_on_undated_ink():
    assert attribute([REHEARSAL, SEATED], Timing(2500, upload=True)) == Attribution(BOB)


@pytest.mark.parametrize(
    ("timing", "expected"),
    [
        (Timing(3500), Attribution()),
        (Timing(3500, 3499), Attribution()),
        (Timing(3500, session_earliest=2900), Attribution(BOB, clear=False)),
        (Timing(3500, 2500, upload=True), Attribution(BOB)),
        (Timing(3500, 2500), Attribution(BOB, clear=False)),  # it may be the next user, with a slow clock
        (Timing(2500), Attribution()),
    ],
)
def test_after_the_close_only_older_ink_is_the_candidates(timing, expected):
    assert attribute([CLOSED], timing) == expected


def observed(*messages):
    clock = PenClock()
    for claimed, received in messages:
        clock.observe(NOW + claimed, Moment(NOW + received, received, received))
    return clock


@pytest.mark.parametrize("offset", [3600, -3600, 30, NOW - 5000])
def test_live_messages_show_how_far_a_clock_is_off(offset):
    clock = observed(*((second - offset, second + 0.1 * (second % 2)) for second in range(4)))
    assert clock.written(NOW + 10 - offset, NOW + 20) == pytest.approx(NOW + 10, abs=0.2)


def test_an_upload_shows_nothing_of_the_clock():
    fast = observed(*((second - 3600, second / 10) for second in range(50)))
    under_one_time = observed(*((-3600, second / 4) for second in range(50)))
    assert (fast.offset, fast.catching_up, under_one_time.offset) == (None, True, None)


def test_a_clock_that_is_set_is_learned_again():
    slow = [(second - 3600, second) for second in range(4)]
    assert observed(*slow, (5, 5)).offset == 0
    assert observed(*slow, (7200, 5)).offset is None
    assert observed((-1, -1), *slow).offset == 3600


def test_a_clock_that_goes_back_shows_nothing_until_it_is_learned_again():
    assert observed((0, 0), (100, 3600)).is_checked
    assert not observed((0, 0), (-3600, 1)).is_checked
    assert observed((0, 0), (-3600, 1), (-3590, 1)).is_checked  # an upload of an older session


def test_a_time_that_cannot_be_true_counts_as_none():
    assert [PenClock().written(claimed, NOW) for claimed in (5000, NOW + 60)] == [None, None]


def test_a_time_in_seconds_is_understood():
    assert [claimed_time(at, NOW) for at in (NOW - 9, 1000 * (NOW - 9), 0, None)] == [NOW - 9, NOW - 9, None, None]
