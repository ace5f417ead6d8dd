"""A sitting to which everything happens, in an order that a seed decides."""

import random
import time
from collections import Counter
from contextlib import suppress
from itertools import count

import pytest
from rig import BEN, STRANGER, ZOE, Desk, message, page_by
from seat_rig import failing_statement, seat, strokes_of, summary_of, use_other_models

from wid_stream.daemon.intake import Received
from wid_stream.db.evidence import EvidenceKind, last_evidence
from wid_stream.db.findings import findings_of
from wid_stream.exams import seats, sittings
from wid_stream.exams.report import sitting_report

PENS, HOUR = "abc", 3600


class RoughSitting:
    """Two candidates, and three pens of which one is spare. All ink is sent as it is written."""

    def __init__(self, site, seed, monkeypatch):
        self.site, self.random, self.monkeypatch = site, random.Random(seed), monkeypatch
        self.true_time, self.our_error, self.models = time.time(), 0, count(1)
        monkeypatch.setattr(time, "time", self.read_our_clock)
        self.desk, self.pens, self.exempt = Desk(site), {ZOE: "a", BEN: "b"}, set()
        self.watches = seat(self.desk, self.pens)
        self.units = {pen: self.random.choice([1000, 1000, 1, None]) for pen in PENS}
        self.errors = {pen: self.random.choice([0, 0, -40, -HOUR, HOUR, -1.7e9]) for pen in PENS}
        self.sessions, self.sent = Counter(), Counter()
        self.holders = {}  # by pen, session and number, of each stroke that was not exempt

    def read_our_clock(self):
        self.true_time += 1e-4
        return self.true_time + self.our_error

    def pass_time(self, seconds):
        self.true_time += seconds
        self.desk.clock += seconds

    def despite_a_fault(self, action):
        store = self.site.store
        database = self.random.choice([store.journal, store.journal, store.registry])
        with failing_statement(database, self.random.randrange(16)), suppress(OSError):
            action()
        self.desk.deliver("")

    def write(self):
        name = self.random.choice(list(self.pens))
        pen, hand, size = self.pens[name], self.random.choice([name, STRANGER]), self.random.choice([1, 3, 12, 20])
        session, unit = str(self.sessions[pen]), self.units[pen]
        for _ in range(3):
            self.pass_time(self.random.choice([0, 0.3, 2]))
            seq, at = self.sent[pen, session], unit and unit * (self.true_time + self.errors[pen])
            payload = message(page_by(hand)[seq % 120 :][:size], seq, session, at=at)
            self.desk.core.writer.incoming.append(Received(pen, payload))
            self.despite_a_fault(lambda: self.desk.deliver(""))
            self.sent[pen, session] += size
            if name not in self.exempt:
                self.holders |= {(pen, session, number): self.watches[name] for number in range(seq, seq + size)}

    def analyse(self):
        self.despite_a_fault(self.desk.settle)

    def pause(self):
        self.pass_time(self.random.choice([5, 70, 400]))
        self.desk.follow()

    def set_a_pens_clock(self):
        self.errors[self.random.choice(PENS)] += self.random.choice([-HOUR, HOUR])

    def set_our_clock(self):
        self.our_error += self.random.choice([-HOUR, HOUR])

    def begin_a_session(self):
        self.sessions[self.random.choice(PENS)] += 1

    def restart(self):
        self.desk.restart()

    def change_models(self):
        use_other_models(self.monkeypatch, next(self.models))
        self.desk.restart()

    def move(self):
        name = self.random.choice(list(self.pens))
        (self.pens[name],) = set(PENS) - set(self.pens.values())
        seats.reseat(self.site, "exam", name, self.pens[name])
        self.desk.follow()

    def change_an_exemption(self):
        self.exempt ^= {name := self.random.choice(list(self.pens))}
        seats.reseat(self.site, "exam", name, exempt=name in self.exempt)
        self.desk.follow()

    def run(self, events):
        rare = [self.pause, self.set_a_pens_clock, self.set_our_clock, self.begin_a_session, self.restart]
        rare += [self.change_models, self.move, self.change_an_exemption]
        for _ in range(events):
            self.random.choice([*[self.write] * 7, *[self.analyse] * 2, *rare])()
        sittings.close(self.site, "exam")
        for _ in range(3):
            self.pause()


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.system) for seed in range(2, 8))])
@pytest.mark.slow
def test_every_acknowledged_stroke_is_exempt_or_kept_and_is_judged_or_reported_as_not(site, seed, monkeypatch):
    sitting = RoughSitting(site, seed, monkeypatch)
    sitting.run(events=30)
    desk = sitting.desk

    acknowledged = {(pen, ack["session"]): ack["next"] for pen in PENS for ack in desk.of(pen, "ack")}
    assert acknowledged == sitting.sent
    rows = [row for watch in sitting.watches.values() for row in strokes_of(desk, watch)]
    assert sorted((row.pen, row.session, row.number, row.watch) for row in rows) == sorted(
        (*stroke, watch) for stroke, watch in sitting.holders.items()
    )
    assert not [verdict for pen in PENS for verdict in desk.of(pen)]

    for reported in sitting_report(site, "exam").seats:
        summary, last = summary_of(desk, reported.watch), last_evidence(site.store.journal, reported.watch)
        flagged = strokes_of(desk, reported.watch, [EvidenceKind.FLAGGED])
        assert (summary.cursor, summary.problem, summary.unread) == (last.position + 1 if last else 0, "", [])
        assert (reported.strokes, reported.flagged_strokes) == (len(strokes_of(desk, reported.watch)), len(flagged))
        assert sum(each.characters for each in summary.stretches) == summary.characters
        assert summary.characters > (reported.strokes - len(flagged) - 20) / 4
    found = findings_of(site.store.journal, sitting.watches.values())
    published = {alert["id"] for alert in desk.alerts if alert["alert"] != "seat_swap"}
    assert published == {f"{each.watch}/{each.number}" for each in found if each.repeats is None}
