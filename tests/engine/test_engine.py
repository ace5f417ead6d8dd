"""The engine's promises, on simulated ink. These show behaviour, and say nothing of accuracy on people."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rig import BEN, SEVEN, STRANGER, ZOE, drawn, page_by, site_at

from wid_stream import blobs
from wid_stream.db import writers
from wid_stream.engine.advance import Job, advance
from wid_stream.engine.analysis import read_whole
from wid_stream.engine.context import Context
from wid_stream.engine.gallery import Answer, Profile
from wid_stream.engine.offline import run_offline
from wid_stream.engine.outcomes import Finding
from wid_stream.engine.picture import text_of
from wid_stream.engine.policy import Policy
from wid_stream.engine.ranking import rank
from wid_stream.engine.session import Session
from wid_stream.engine.statistic import Kind, Statistic
from wid_stream.ink.orientation import ORIENTATIONS, combined, righted, turned
from wid_stream.ink.stroke import Drawn, Stroke
from wid_stream.lab.simulated import SimulatedWriter
from wid_stream.lab.training import doodles


@pytest.fixture(scope="module")
def keys(template):
    return {name: key for key, name in writers.names(site_at(template).store).items()}


@pytest.fixture
def context(gallery):
    return Context(gallery, Policy())


def facts(decisions):
    return [(each.state, each.writer, each.characters, each.first, each.stop, each.final) for each in decisions]


def moved(strokes, change):
    return [Drawn(change(stroke.points())) for stroke in strokes]


def test_a_writer_is_named_early_and_identified_only_at_160(context, keys):
    (decisions,) = run_offline(context, [drawn(page_by(ZOE))])
    assert [each.state for each in decisions if each.writer] == ["provisional", "identified", "identified"]
    assert {each.writer for each in decisions} - {None} == {keys[ZOE]}
    assert all((each.characters >= 160) == (each.state == "identified") for each in decisions)
    assert (decisions[-1].final, decisions[-1].stop) == (True, len(page_by(ZOE)))


def test_a_stranger_is_unknown_but_still_ranked(context):
    (decisions,) = run_offline(context, [drawn(page_by(STRANGER))])
    assert [each.state for each in decisions] == ["insufficient", "unknown", "unknown"]
    assert len(decisions[-1].candidates) == 3


@pytest.mark.parametrize("enrolled", [[], [ZOE]])
def test_tiny_galleries(gallery, keys, enrolled):
    small = Context(gallery.updated([], keep=[keys[name] for name in enrolled]), Policy())
    own, other = (each[-1] for each in run_offline(small, [drawn(page_by(ZOE)), drawn(page_by(BEN))]))
    assert (own.writer, other.state) == (keys[ZOE] if enrolled else None, "unknown")


def test_a_larger_gallery_asks_for_more_evidence(gallery):
    statistic = Statistic(Kind.TEXT, 200, np.zeros(gallery.toolkit.columns[-1].stop, dtype=np.float32))
    odds = []
    for size in (1, 100):
        crowd = gallery.updated([Profile(key, [statistic]) for key in range(1, size + 1)], keep=[])
        odds.append(rank(crowd, [statistic], [Answer({1: 5.0}, [])], None)[0].log_odds)
    assert odds == pytest.approx([5 + np.log(4), 5 + np.log(4 / 100)])


@settings(max_examples=8)
@given(st.lists(st.integers(1, 60), min_size=1), st.booleans())
@pytest.mark.slow
def test_grouping_company_and_snapshots_change_nothing(gallery, sizes, company):
    context, ink = Context(gallery, Policy()), drawn(page_by(ZOE, 90) + page_by(BEN, 90))
    (expected,) = run_offline(context, [ink])
    session, outcomes, start = Session(), [], 0
    for size in [*sizes, len(ink)]:
        stop = min(start + size, len(ink))
        job = Job(session, context, list(enumerate(ink))[start:stop], stop if stop == len(ink) else None)
        others = [Job(Session(), context, list(enumerate(drawn(page_by(SEVEN, 30)))))] if company else []
        advance([*others, job])
        session, outcomes, start = blobs.load(blobs.dump(session), Session), outcomes + job.outcomes, stop
    assert facts(outcomes) == facts(expected)
    assert outcomes[-1].candidates[0].score == pytest.approx(expected[-1].candidates[0].score, abs=1e-3)


@pytest.mark.parametrize("orientation", range(len(ORIENTATIONS)))
@pytest.mark.slow
def test_unit_origin_and_orientation_do_not_matter(context, orientation):
    page = page_by(BEN)
    upright, changed = run_offline(context, [drawn(page), moved(page, lambda z: turned(z, orientation) * 37.5 - 1e6)])
    assert facts(changed[-1:]) == facts(upright[-1:])
    assert changed[-1].candidates[0].score == pytest.approx(upright[-1].candidates[0].score, abs=0.05)


def test_orientations_combine_and_undo():
    points = np.array([2 + 1j])
    for first in range(8):
        assert righted(turned(points, first), first) == points
        assert all(turned(turned(points, first), then) == turned(points, combined(first, then)) for then in range(8))


def test_sampling_rate_and_repeated_points_do_not_matter(context, keys):
    def denser(points):
        return np.interp(np.arange(0, len(points) - 0.9, 0.25), np.arange(len(points)), points)

    changes = [denser, lambda z: z[::2], lambda z: z.repeat(3)]
    assert [each[-1].writer for each in run_offline(context, [moved(page_by(ZOE), c) for c in changes])] == [
        keys[ZOE]
    ] * 3


coordinates = st.one_of(st.integers(-3, 3), st.floats(-1e14, 1e14), st.floats(-1e-300, 1e-300))


@settings(max_examples=60)
@given(
    st.lists(st.lists(st.builds(complex, coordinates, coordinates), min_size=1, max_size=6), min_size=1, max_size=40)
)
def test_any_sound_ink_gets_a_verdict(gallery, strokes):
    ink = [Stroke.through(np.array(points)).drawn() for points in strokes]
    (decisions,) = run_offline(Context(gallery, Policy()), [ink])
    assert (decisions[-1].final, decisions[-1].stop) == (True, len(ink))


def test_it_reads_and_gives_a_late_dot_to_its_letter(gallery):
    hand = SimulatedWriter(0)
    page = hand.write("the river is quite wide and the winter is cold")
    (readings,) = read_whole(gallery.toolkit, [drawn(page)])
    assert {"the", "and"} <= set(text_of(readings).split())

    word = hand.write("winter")
    dot = min(word, key=lambda stroke: np.ptp(stroke.y) + np.ptp(stroke.x))
    ((reading,),) = read_whole(gallery.toolkit, [drawn([*(each for each in word if each is not dot), dot])])
    (owner,) = [each for each in reading.piece.letters if each.spans[-1][1] == len(reading.piece.trace.points)]
    assert (owner.symbol, len(owner.spans)) == ("i", 2)


def drawings(count, seed):
    random = np.random.default_rng(seed)
    return [Drawn((stroke + 12j * row) * 40) for row in range(count) for stroke in doodles.doodle(random)]


def test_drawings_are_not_evidence(context, keys):
    page = drawn(page_by(ZOE, 100))
    plain, mixed, alone = run_offline(context, [page, page[:50] + drawings(30, 1) + page[50:], drawings(60, 2)])
    assert abs(mixed[-1].characters - plain[-1].characters) <= 8
    assert (mixed[-1].turn, mixed[-1].writer) == (0, keys[ZOE])
    assert {each.state for each in alone} == {"insufficient"}
    assert alone[-1].characters <= 25  # of sixty figures, a few pass for letters


@pytest.mark.parametrize(("zoom", "most_lost"), [(0.05, 60), (0.2, 60), (5, 130), (20, 130)])
@pytest.mark.slow
def test_writing_is_read_again_after_a_zoom(context, zoom, most_lost):
    zoomed = [Stroke.through(stroke.points() * zoom) for stroke in page_by(ZOE, 300, page=1)]
    (readings,) = read_whole(context.gallery.toolkit, [drawn(page_by(ZOE) + zoomed)])
    assert sum(each.statistic.characters for each in readings) > 500 - most_lost


def test_a_hand_over_is_backdated_and_counts_afresh(context, keys):
    first, second = page_by(ZOE), page_by(BEN)
    (decisions,) = run_offline(context, [drawn(first + second)])
    new = [each for each in decisions if each.turn == 1]
    assert [each.state for each in new if each.writer] == ["provisional", "identified", "identified"]
    assert new[-1].writer == keys[BEN]
    assert abs(new[-1].first - len(first)) <= 10
    assert [each.final for each in decisions].count(True) == 1


def test_a_pool_limits_who_is_named(gallery, keys):
    limited = Context(gallery, Policy(), frozenset({keys[BEN]}))
    outsider, member = (each[-1] for each in run_offline(limited, [drawn(page_by(ZOE)), drawn(page_by(BEN))]))
    assert (outsider.state, [each.writer for each in outsider.candidates]) == ("unknown", [keys[BEN]])
    assert member.writer == keys[BEN]


@pytest.mark.parametrize(
    ("hands", "expected"),
    [
        ([ZOE, ZOE, ZOE], []),
        ([STRANGER, STRANGER], [("other_hand_from_start", None)]),
        ([ZOE, BEN, BEN, ZOE], [("other_hand_midway", BEN), ("right_hand_returned", None)]),
    ],
)
def test_the_watch_raises_one_alert_an_episode(context, keys, hands, expected):
    ink = [stroke for page, name in enumerate(hands) for stroke in drawn(page_by(name, page=page))]
    findings = [each for each in run_offline(context, [ink], keys[ZOE])[0] if isinstance(each, Finding)]
    assert [(each.kind, each.likely) for each in findings] == [(kind, keys.get(name)) for kind, name in expected]


def test_the_most_tolerant_setting_still_alerts_on_the_wrong_hand_only(gallery, keys):
    lax = Context(gallery, Policy(false_alarms_per_hour=1))
    timelines = run_offline(lax, [drawn(page_by(ZOE)), drawn(page_by(STRANGER))], keys[ZOE])
    assert [sum(isinstance(each, Finding) for each in own) for own in timelines] == [0, 1]


@pytest.mark.slow
def test_a_session_does_not_grow(context):
    session, sizes, number = Session(), [], 0
    for page in range(10):
        ink = drawn(page_by(ZOE, page=page))
        advance([Job(session, context, list(enumerate(ink, number)))])
        number += len(ink)
        sizes.append(len(blobs.dump(session)))
    assert session.turn.judged > 1500
    assert min(sizes[-3:]) < 1.5 * sizes[0]
