"""The daemon notices a change of capture and a rise in the unknown rate, and nothing less."""

import time

import numpy as np
import pytest
from rig import STRANGER, ZOE, drawn, page_by, real_page, site_at, thinned

from wid_stream.daemon.drift import KEPT, MOST_RECENT, NAMED_PENS, DriftMonitor
from wid_stream.daemon.metrics import Metrics
from wid_stream.daemon.status import Health, other_workers
from wid_stream.engine.offline import run_offline
from wid_stream.engine.outcomes import Decision
from wid_stream.engine.ranking import Candidate


class Verdicts:
    """A monitor that is given made-up verdicts. `raised` holds every cause that it has ever shown."""

    def __init__(self, every=300.0, most_pens=100):
        self.monitor, self.every, self.now, self.raised = DriftMonitor(Metrics(), most_pens), every, 0.0, set()
        self.random, self.partitions = np.random.default_rng(0), frozenset({0, 1})

    def give(self, count, unknown=0.0, changed=False, pen=None, enrolled=True):
        candidates = [Candidate(1, 0, 0)] if enrolled else []
        for _ in range(count):
            state = "unknown" if self.random.random() < unknown else "identified"
            verdict = Decision(0, 0, state, None, 200, 0, 9, True, candidates, capture_changed=changed)
            self.monitor.note(pen or f"pen-{self.now}", verdict, self.now)
            shown = self.wait(self.every)
        return shown

    def wait(self, seconds):
        self.now += seconds
        self.monitor.review(self.partitions, self.now)
        shown = {each.cause for each in self.monitor.notices}
        self.raised |= shown
        return shown


@pytest.mark.parametrize("every", [1, 300])
@pytest.mark.parametrize("share", [0.02, 0.5, 0.9])
def test_a_steady_share_of_strangers_raises_nothing(share, every):
    verdicts = Verdicts(every)
    verdicts.give(6000, unknown=share)
    assert not verdicts.raised


def test_a_few_unknown_verdicts_raise_nothing():
    verdicts = Verdicts()
    verdicts.give(10)
    verdicts.give(30, unknown=1)
    verdicts.give(500)
    verdicts.give(9, unknown=1)
    assert not verdicts.raised


@pytest.mark.parametrize(("every", "count"), [(300, 300), (1, 4000)])
def test_a_rise_in_the_unknown_rate_is_shown_while_it_lasts(every, count):
    verdicts = Verdicts(every)
    verdicts.give(count, unknown=0.1)
    assert verdicts.give(count, unknown=0.6) == verdicts.give(count, unknown=0.6) == {"unknown_rate"}
    assert verdicts.give(count, unknown=0.1) == set()


def test_a_rise_that_has_lasted_a_week_is_the_usual_rate():
    verdicts = Verdicts(3600)
    verdicts.give(150)
    assert verdicts.give(150, unknown=0.7) == {"unknown_rate"}
    assert verdicts.give(50, unknown=0.7) == verdicts.give(200, unknown=0.7) == set()


def test_verdicts_from_before_anyone_was_enrolled_hide_no_rise():
    verdicts = Verdicts()
    verdicts.give(1000, unknown=1, enrolled=False)
    verdicts.give(200)
    assert verdicts.give(50, unknown=0.7) == {"unknown_rate"}


def test_one_pen_is_named_among_many_that_are_in_order():
    verdicts = Verdicts()
    for _ in range(4):
        verdicts.give(1, changed=True, pen="odd")
        assert verdicts.give(20) == set()
    assert verdicts.give(1, changed=True, pen="odd") == {"pen_capture"}
    assert verdicts.monitor.pens == ("odd",)
    assert verdicts.give(4, pen="odd") == set()


def test_many_pens_with_one_verdict_each_show_a_change_at_the_site():
    verdicts = Verdicts()
    assert verdicts.give(19, changed=True) == set()
    assert verdicts.give(1, changed=True) == verdicts.give(35) == {"site_capture"}
    assert verdicts.give(10) == set()


def test_notices_go_when_the_pens_fall_silent_or_move_to_another_worker():
    verdicts = Verdicts()
    assert verdicts.give(20, changed=True, pen="p") == verdicts.wait(KEPT / 2) == {"site_capture", "pen_capture"}
    assert verdicts.wait(KEPT / 2) == set()
    verdicts.give(20, changed=True, pen="p")
    verdicts.partitions = frozenset({0, 1, 2})
    assert verdicts.wait(1) == {"site_capture", "pen_capture"}
    verdicts.partitions = frozenset({0})
    assert verdicts.wait(1) == set()


def test_only_so_many_pens_and_verdicts_are_kept():
    verdicts = Verdicts(every=0.01, most_pens=30)
    for number in range(500):
        verdicts.give(5, changed=True, pen=f"p{number}")
    site, pens = verdicts.monitor.notices
    assert site.seen.startswith(f"{MOST_RECENT} of the last {MOST_RECENT} ")
    assert ("30 pens" in pens.seen, len(verdicts.monitor.pens)) == (True, NAMED_PENS)


@pytest.mark.both_stores
@pytest.mark.slow
def test_a_change_of_capture_reaches_the_metric_the_log_and_the_other_workers(desk, caplog):
    def metric():
        return desk.core.metrics.registry.get_sample_value("wid_drift", {"cause": "pen_capture"})

    for number in range(5):
        assert metric() == 0
        desk.send("same", page_by(STRANGER), session=f"s{number}", end=True)
        desk.send("short", thinned(page_by(ZOE, 40)), session=f"s{number}", end=True)
        desk.send("other", thinned(page_by(STRANGER if number % 2 else ZOE)), session=f"s{number}", end=True)
    assert (metric(), desk.status.changed_pens) == (1, ("other",))
    assert caplog.text.count("captured unlike the enrollment") == 1

    health = Health("one", True, True, "connected", "writable", False, 0, [0], drift=desk.status.drift)
    desk.core.writer.step(desk.now, health)
    (seen,) = other_workers(desk.site.store.journal, "two", time.time())
    assert ([each.cause for each in seen.health.drift], seen.streams.changed_pens) == (["pen_capture"], ("other",))


@pytest.mark.shared
def test_real_ink_is_taken_for_another_capture_only_while_none_like_it_is_enrolled(tmp_path):
    with site_at(tmp_path) as site:
        for writer in range(6):
            site.enroll(f"writer {writer}", [real_page(writer, page) for page in range(2)])
        pages = [real_page(writer, 5) for writer in range(10)]

        def changed(inks):
            timelines = run_offline(site.context(one_writer=True), list(map(drawn, inks)))
            return [final.capture_changed for (final,) in timelines]

        assert changed(pages) == [False] * 10  # the last four are by strangers
        assert changed(map(thinned, pages[:6])) == [True] * 6
        for writer in range(6):
            site.enroll(f"writer {writer}", [thinned(real_page(writer, 2))])
        assert changed([*pages[:6], *map(thinned, pages[:6])]) == [False] * 12
