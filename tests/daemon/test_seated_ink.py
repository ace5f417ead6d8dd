"""No ink of a seated pen escapes its watch."""

import time
from contextlib import suppress
from itertools import count

import pytest
from rig import BEN, STRANGER, ZOE, Desk, message, page_by, site_at
from seat_rig import failing_statement, seat, strokes_of

from wid_stream.db.evidence import EvidenceKind
from wid_stream.exams import seats, sittings
from wid_stream.exams.report import sitting_report


def stream(desk, pen, strokes, at, size=8, **more):
    """A message each second. `at` is given the true time."""
    for seq in range(0, len(strokes), size):
        desk.clock, desk.ahead = desk.clock + 1, desk.ahead + 1
        desk.deliver(pen, message(strokes[seq : seq + size], seq, at=at(desk.now.wall), **more))
    desk.settle()


@pytest.mark.parametrize(
    "at",
    [lambda now: 1000 * (now - 3600), lambda now: 1000 * (now + 3600), lambda now: now, lambda now: 1000 * (now % 1e5)],
    ids=["slow", "fast", "in seconds", "since its start"],
)
@pytest.mark.slow
def test_a_stand_in_is_caught_whatever_the_pens_clock_says(desk, at):
    watch, ink = seat(desk, {ZOE: "p"})[ZOE], page_by(STRANGER, 140)
    stream(desk, "p", ink, at)
    assert [(alert["alert"], alert["late"]) for alert in desk.alerts] == [("other_hand_from_start", False)]
    assert (len(strokes_of(desk, watch)), desk.of("p")) == (len(ink), [])


def test_ink_that_is_shown_to_be_older_than_the_sitting_is_no_part_of_it(desk):
    desk.ahead = -7200
    desk.send("p", page_by(ZOE)[:1], at=1000 * desk.now.wall)
    desk.wait(7200)
    watch = seat(desk, {ZOE: "p", BEN: "unchecked"})
    for pen in ("p", "unchecked"):
        desk.send(pen, page_by(STRANGER, 60), session="before", end=True, at=1000 * (time.time() - 3600))
    assert (strokes_of(desk, watch[ZOE]), desk.final("p")["late"]) == ([], True)
    assert ({row.kind for row in strokes_of(desk, watch[BEN])}, desk.alerts) == ({EvidenceKind.FLAGGED}, [])


@pytest.mark.parametrize("exempt", [False, True])
def test_undated_ink_is_judged_after_a_rehearsal_with_the_same_pen(desk, site, exempt):
    seat(desk, {BEN: "p"}, "rehearsal")
    seats.reseat(site, "rehearsal", BEN, exempt=exempt)
    sittings.close(site, "rehearsal")
    watch, ink = seat(desk, {ZOE: "p"})[ZOE], page_by(ZOE, 30)
    desk.deliver("p", *(message(ink[seq : seq + 12], seq) for seq in range(0, len(ink), 12)))
    assert len(strokes_of(desk, watch, [EvidenceKind.STROKE])) == len(ink)


@pytest.mark.both_stores
def test_no_failed_statement_loses_a_seats_first_ink(desk, site):
    ink = page_by(ZOE)[:3]
    for number in count():
        watch = seat(desk, {f"candidate {number}": f"p{number}"}, f"exam {number}")[f"candidate {number}"]
        with failing_statement(site.store.journal, number) as failed, suppress(OSError):
            desk.deliver(f"p{number}", message(ink, end=True))
        desk.deliver("")
        assert (desk.acknowledged(f"p{number}"), len(strokes_of(desk, watch))) == (3, 3), failed
        if not failed:
            break
    assert number > 5


def test_a_refused_stroke_is_counted_as_not_judged(desk, site):
    seat(desk, {ZOE: "p"})
    desk.deliver("p", message([{"x": [1, 2], "y": [1]}], 1))
    desk.restart()
    desk.send("p", page_by(ZOE)[:1])
    (reported,) = sitting_report(site, "exam").seats
    assert (reported.strokes, reported.flagged_strokes) == (2, 1)


def test_other_pens_cannot_crowd_out_a_seated_one(site):
    desk = Desk(site_at(site.settings.data, most_sessions=2))
    watch = seat(desk, {ZOE: "seated"})[ZOE]
    for pen in ("a", "b", "c", "seated"):
        desk.send(pen, page_by(ZOE)[:1])
    assert (desk.errors("c"), desk.errors("seated"), len(strokes_of(desk, watch))) == (["too_many_sessions"], [], 1)
    assert "most_sessions" in desk.status.warnings[0]
