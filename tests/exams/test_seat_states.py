"""A seat's state claims no more than was checked."""

import time

import pytest
from rig import BEN, ROOT, SEVEN, STRANGER, ZOE, message, page_by
from sitting_rig import backdate, questions, seat_of, states

from wid_stream.db.activity import Activity
from wid_stream.db.reviews import SpotCheck
from wid_stream.db.sittings import Placement, Seated, Sitting
from wid_stream.db.snapshots import Unread, WatchSummary
from wid_stream.engine.coverage import Coverage, Stretch
from wid_stream.exams.coverage import coverage_of, unverified_stretches, with_matches
from wid_stream.exams.error_rates import measurements
from wid_stream.exams.seat_states import SeatFacts, judge


def strip_of(*parts):
    """Each part is a count of characters, one to a stroke, and why they are unverified if they are."""
    strip = []
    for characters, cause in parts:
        first = strip[-1].stop if strip else 0
        written = 0 if cause == "not_writing" else characters
        strip.append(Stretch(first, first + characters, written, "unverified" if cause else "verified", cause))
    return strip


def state_of(*parts, closed=False, last_ink=7000, flagged=0, behind=0, **summary):
    """Of a seat in a sitting that has run from second 1 to second 7200."""
    strip = strip_of(*parts)
    strokes, characters = strip[-1].stop + behind, sum(each.characters for each in strip)
    activity = Activity(strokes + flagged, flagged, [(1, last_ink)], [(0, 1), (strokes - 1, last_ink)])
    facts = SeatFacts(
        sitting=Sitting(1, "exam", False, 30, False, 1, 7200 if closed else None),
        seat=Seated(1, 1, "A", True, [Placement(0, "p", "A1", False, None)]),
        end=7200,
        summary=WatchSummary(characters=characters, cursor=strip[-1].stop, **summary),
        activity=activity,
        strip=strip,
        coverage=coverage_of(strip, characters),
        unverified=unverified_stretches(1, strip, activity, []),
        alerts=[],
        confirming_share=0.8,
        meant_pen=None,
    )
    return judge(facts)[0]


SUMS = "manner_not_enrolled"


@pytest.mark.parametrize(
    ("parts", "facts", "state"),
    [
        ([(900, None), (100, SUMS)], {}, "confirmed"),
        ([(200, None), (100, SUMS)], {}, "unverified"),
        ([(5000, None), (200, SUMS), (100, "weak_match"), (900, None)], {}, "unverified"),
        ([(900, None), (400, "not_writing")], {}, "unverified"),
        ([(100, None), (70, "pending")], {}, "confirmed"),
        ([(100, None), (70, "pending")], {"closed": True}, "unverified"),
        ([(30, "pending")], {}, "short of ink"),
        ([(900, None)], {"last_ink": 6000}, "silent"),
        ([(900, None)], {"last_ink": 6000, "closed": True}, "confirmed"),
        ([(900, None)], {"last_ink": 600, "closed": True}, "silent"),
        ([(900, None)], {"behind": 20}, "confirmed"),
        ([(900, None)], {"behind": 400}, "unverified"),
        ([(900, None)], {"behind": 1, "closed": True}, "unverified"),
        ([(900, None)], {"flagged": 400}, "unverified"),
        ([(900, None)], {"problem": "no models"}, "unverified"),
        ([(900, None)], {"unread": [Unread(5, 50, "plugin_hung")]}, "unverified"),
    ],
)
def test_what_keeps_a_seat_from_being_confirmed(parts, facts, state):
    assert state_of(*parts, **facts) == state


def test_a_match_verifies_only_the_ink_that_it_covers():
    check = SpotCheck(1, 1, None, 100, 250, "a", 0, None, "match", 9, "", "a", 1)
    strip = strip_of((100, None), (200, SUMS))
    once = with_matches(strip, [check, check._replace(stop=300, outcome="undecided")])
    assert coverage_of(once, 300) == Coverage(250, 0, 50)
    assert with_matches(once, [check]) == once


def test_the_strip_shows_when_each_hand_wrote(exam, site):
    opened, sent = backdate(site, 3600), 0
    exam.follow()
    for minute, ink in ((10, page_by(ZOE)), (30, page_by(STRANGER))):
        exam.send("p0", ink, sent, at=1000 * (opened + 60 * minute))
        sent += len(ink)
    seat = seat_of(site, ZOE)
    assert sum(getattr(seat.coverage, name) for name in Coverage.__struct_fields__) == seat.characters
    assert min(seat.coverage.verified, seat.coverage.contradicted) > 130
    first, last = seat.strip[0], seat.strip[-1]
    assert (first.standing, last.standing) == ("verified", "contradicted")
    assert (first.since[:16], last.until[:16]) == tuple(
        time.strftime("%Y-%m-%dT%H:%M", time.gmtime(opened + 60 * minute)) for minute in (10, 30)
    )


def test_a_report_says_so_while_analysis_is_pending(exam, site, command):
    exam.send("p0", page_by(ZOE))
    exam.deliver("p0", message(page_by(ZOE, page=1), len(page_by(ZOE))))
    command("sitting", "close", "exam")
    ran = command("sitting", "report", "exam")
    assert ("Analysis is pending" in ran.err, "Analysis is pending" in ran.out) == (True, True)
    assert states(site)[ZOE] == "unverified"
    exam.follow()
    assert "pending" not in command("sitting", "report", "exam").err
    assert states(site)[ZOE] == "confirmed"


@pytest.mark.slow
def test_a_dismissal_shows_and_a_third_hand_raises_a_new_alert(exam, site, command):
    ink = page_by(ZOE) + page_by(STRANGER)
    exam.send("p0", ink)
    command("sitting", "review", exam.alerts[0]["id"], "--dismiss", "--note", "a bandage")
    exam.follow()
    assert states(site)[ZOE] == "alert dismissed"
    exam.send("p0", page_by(STRANGER, page=1) + page_by(BEN), len(ink))
    assert [(each.standing, each.likely) for each in seat_of(site, ZOE).alerts] == [
        ("dismissed", None),
        ("ongoing", BEN),
    ]
    assert "was dismissed" in questions(site, ZOE)

    exam.send("p2", page_by(STRANGER))
    queue = command("sitting", "alerts", "exam", "--json").records
    assert [each["review"] for each in queue] == ["unreviewed", "unreviewed", "dismissed"]
    assert {each["candidate"] for each in queue[:2]} == {ZOE, SEVEN}
    assert queue[0]["strength"] >= queue[1]["strength"] > 0
    command("sitting", "close", "exam")
    exam.follow()
    assert "same alerts" in command("sitting", "replay", "exam").out


def test_the_manual_has_the_rates_that_forecasts_and_packs_give():
    manual = (ROOT / "docs" / "exams.md").read_text(encoding="utf-8")
    for each in measurements():
        assert f"| {each.ink} | {each.writers} | {each.honest_alerted:g} | {each.stand_ins_caught:g} |" in manual
