"""A watch's coverage, reviews and spot checks, and comparisons. The ink is simulated: it shows no accuracy."""

import numpy as np
import pytest
from rig import BEN, SEVEN, STRANGER, ZOE, drawn, page_by, site_at

from wid_stream import blobs
from wid_stream.db import writers
from wid_stream.engine.advance import Job, advance
from wid_stream.engine.analysis import read_sums
from wid_stream.engine.comparison import compare, spot_check, verify
from wid_stream.engine.context import Context
from wid_stream.engine.events import MatchedSpotCheck, Review
from wid_stream.engine.feed import Feed
from wid_stream.engine.gallery import Profile
from wid_stream.engine.kinds import Kind
from wid_stream.engine.offline import run_offline
from wid_stream.engine.policy import Policy
from wid_stream.engine.thresholds import FILE_NAME, trained_thresholds
from wid_stream.engine.watch import Watch
from wid_stream.errors import UserError
from wid_stream.ink.stroke import Drawn


@pytest.fixture(scope="module")
def zoe(template):
    return next(key for key, name in writers.names(site_at(template).store).items() if name == ZOE)


@pytest.fixture
def context(gallery):
    return Context(gallery, Policy())


class Seat:
    """A watch that is stored and loaded again after every step, as by a restart."""

    def __init__(self, context, claimed):
        self.context, self.watch, self.strokes, self.pages = context, Watch(claimed), 0, 0

    def write(self, name=None, ink=None):
        self.pages += 1
        ink = ink or drawn(page_by(name, page=self.pages))
        first, self.strokes = self.strokes, self.strokes + len(ink)
        return self.run(Job(self.watch, self.context, list(enumerate(ink, first)), self.strokes))

    def tell(self, event):
        assert self.run(Job(self.watch, self.context, [], event=event)) == []

    def run(self, job):
        advance([job])
        self.watch = blobs.load(blobs.dump(self.watch), Watch)
        return job.outcomes

    def standings(self):
        return [each.cause or each.standing for each in self.watch.strip]


@pytest.fixture
def seat(context, zoe):
    return Seat(context, zoe)


def test_the_strip_accounts_for_every_stroke_and_character(seat):
    seat.write(ZOE)
    assert (seat.watch.state, seat.standings()) == ("confirmed", ["verified"])
    change = seat.strokes
    (alert,) = seat.write(BEN)
    assert seat.watch.state == "mismatched"
    (back,) = seat.write(ZOE)
    assert alert.strength >= seat.context.policy.alarm_threshold > 0 > back.strength

    assert seat.standings() == ["verified", "contradicted", "verified"]
    strip = seat.watch.strip
    assert [each.first for each in strip] + [seat.strokes] == [0] + [each.stop for each in strip]
    assert (strip[1].first, strip[1].finding) == (change, alert.count)
    assert sum(each.characters for each in strip) == seat.watch.characters
    assert seat.watch.coverage.contradicted == strip[1].characters


def test_only_a_claimed_timeline_ends_with_its_coverage(context, zoe):
    ink = drawn(page_by(STRANGER))
    assert run_offline(context, [ink])[0][-1].coverage is None
    coverage = run_offline(context, [ink], zoe)[0][-1].coverage
    assert coverage.verified == 0
    assert coverage.contradicted > 150


def test_a_writer_with_no_profile_is_never_vouched_for(context):
    seat = Seat(context, 999)
    seat.write(STRANGER)
    seat.write(STRANGER)
    assert (seat.watch.state, seat.watch.coverage.verified, seat.standings()[0]) == ("watched", 0, "no_profile")


def test_a_dismissed_hand_stays_unverified_and_a_third_hand_alerts(seat):
    seat.write(ZOE)
    (alert,) = seat.write(BEN)
    seat.tell(Review(alert.count, dismissed=True))
    verified = seat.watch.coverage.verified
    assert seat.write(BEN) == []
    assert (seat.watch.state, seat.watch.coverage.verified) == ("watched", verified)
    assert seat.standings()[:2] == ["verified", "dismissed"]
    assert [each.kind for each in seat.write(SEVEN)] == ["other_hand_midway"]


def test_a_dismissal_can_be_taken_back(seat):
    (alert,) = seat.write(STRANGER)
    seat.tell(Review(alert.count, dismissed=True))
    seat.tell(Review(alert.count, dismissed=False))
    assert seat.standings() == ["contradicted"]
    assert len(seat.write(STRANGER)) == 1


@pytest.mark.slow
def test_a_matched_spot_check_clears_the_episode_and_that_manner_counts_as_theirs(seat):
    seat.write(ZOE)
    (alert,) = seat.write(STRANGER)  # which stands here for her other way of writing
    seat.tell(MatchedSpotCheck(alert.first, alert.stop, drawn(page_by(STRANGER, page=9))))
    assert seat.write(STRANGER) + seat.write(ZOE) == []
    assert (seat.watch.state, set(seat.standings())) == ("confirmed", {"verified"})
    assert len(seat.write(BEN)) == 1


def test_a_spot_check_of_earlier_ink_leaves_the_open_episode_open(seat):
    seat.write(ZOE)
    earlier = seat.strokes
    seat.write(BEN)
    seat.tell(MatchedSpotCheck(0, earlier, drawn(page_by(ZOE, page=9))))
    assert (seat.watch.state, seat.standings()) == ("mismatched", ["verified", "contradicted"])


@pytest.mark.parametrize(
    ("one", "other", "same"), [(ZOE, ZOE, True), (STRANGER, STRANGER, True), (ZOE, STRANGER, False)]
)
@pytest.mark.slow
def test_two_inks_compare_alike_either_way_round(context, zoe, one, other, same):
    first, second = drawn(page_by(one, page=1)), drawn(page_by(other, page=2))
    forth, back = compare(context, first, second), compare(context, second, first)
    assert forth.same_hand is back.same_hand is spot_check(context, first, second, zoe).same_hand is same
    assert (forth.score, forth.characters) == (pytest.approx(back.score, abs=0.01), back.characters[::-1])


def test_ink_is_verified_against_a_profile_unless_it_is_too_short(context, zoe):
    inks = [drawn(page_by(ZOE)), drawn(page_by(BEN)), drawn(page_by(ZOE))[:6]]
    assert [verify(context, ink, zoe).same_hand for ink in inks] == [True, False, None]
    assert compare(context, inks[0], inks[2]).same_hand is None


def test_a_pinned_policy_keeps_its_thresholds_and_a_damaged_file_is_named(tmp_path):
    assert blobs.load(blobs.dump(Policy()), Policy).thresholds == trained_thresholds(tmp_path)
    (tmp_path / FILE_NAME).write_text('{"handover_llr": 1}')
    with pytest.raises(UserError, match=FILE_NAME):
        trained_thresholds(tmp_path)


def as_kind(kind, monkeypatch):
    """Simulated writers know only small letters, so their ink is given another kind by decree."""
    monkeypatch.setattr(Feed, "classify", lambda *_: kind)


@pytest.mark.parametrize("kind", [Kind.CAPITALS, Kind.FIGURES])
def test_ink_of_a_kind_that_the_profile_lacks_never_vouches_for_itself(seat, monkeypatch, kind):
    seat.write(ZOE)
    verified = seat.watch.coverage.verified
    as_kind(kind, monkeypatch)
    assert seat.write(STRANGER) + seat.write(STRANGER) == []
    assert (seat.watch.state, seat.watch.coverage.verified) == ("watched", verified)
    assert seat.standings()[:2] == ["verified", "manner_not_enrolled"]


def test_figures_verify_and_contradict_where_the_profile_has_them(gallery, zoe, monkeypatch):
    as_kind(Kind.FIGURES, monkeypatch)
    (figures,) = read_sums(gallery.toolkit, [drawn(page_by(ZOE, 400, page=9))])
    seat = Seat(Context(gallery.updated([Profile(zoe, figures)]), Policy()), zoe)
    assert (seat.write(ZOE), seat.watch.state) == ([], "confirmed")
    assert [(each.kind, each.manner, each.notes) for each in seat.write(STRANGER)] == [
        ("other_hand_midway", "figures", ())
    ]


def test_an_alert_says_when_the_capture_changed(seat):
    (alert,) = seat.write(ink=[Drawn(each.points[::4]) for each in drawn(page_by(STRANGER))])
    assert alert.notes == ("capture_changed",)


def test_a_drawing_shows_as_not_checked(seat):
    page = drawn(page_by(ZOE))
    seat.write(ink=page + [Drawn(np.array([30.0 * n + 5000j])) for n in range(100)] + page)
    assert (seat.watch.state, seat.standings()) == ("confirmed", ["verified", "not_writing", "verified"])


def test_a_spot_check_in_another_manner_does_not_decide(context, zoe):
    page, sample = drawn(page_by(STRANGER, 80)), drawn(page_by(ZOE, 80))
    joined = [Drawn(np.concatenate([each.points for each in page[at : at + 4]])) for at in range(0, len(page), 4)]
    assert compare(context, joined, sample).same_hand is False
    assert spot_check(context, joined, sample, zoe).same_hand is None
