"""Spot checks. Where one should match, the simulated stranger stands for a candidate's other manner."""

import time

import pytest
from rig import BEN, STRANGER, ZOE, page_by, save
from sitting_rig import seat_of, states

from wid_stream.exams import spot_checks


class Pen:
    def __init__(self, desk, name):
        self.desk, self.name, self.sent = desk, name, 0

    def write(self, ink, ago=0):
        self.desk.send(self.name, ink, self.sent, at=(time.time() - ago) * 1000)
        self.sent += len(ink)


@pytest.fixture
def pen(exam):
    """Zoë's, with which a second hand has drawn an alert."""
    pen = Pen(exam, "p0")
    pen.write(page_by(ZOE) + page_by(STRANGER))
    (pen.alert,) = (each["id"] for each in exam.alerts)
    return pen


@pytest.mark.both_stores
@pytest.mark.slow
def test_a_match_clears_the_episode_and_the_manner_is_theirs_from_then_on(pen, exam, site, command):
    assert command("sitting", "spot-check", pen.alert).status == 0
    assert "under way" in command("sitting", "spot-check", pen.alert).err
    assert "sent nothing" in command("sitting", "spot-check", pen.alert, "--finish").err
    sample = page_by(STRANGER, page=1)
    pen.write(sample[:5])
    assert "too little writing" in command("sitting", "spot-check", pen.alert, "--finish").err
    pen.write(sample[5:])
    (result,) = command("sitting", "spot-check", pen.alert, "--finish", "--note", "saw her card", "--json").records
    assert result["outcome"] == "match"
    exam.follow()
    pen.write(page_by(STRANGER, page=2))
    seat = seat_of(site, ZOE)
    assert (seat.state, seat.coverage.contradicted, [each.standing for each in seat.alerts]) == (
        "confirmed",
        0,
        ["cleared"],
    )
    assert [(act.action, act.note) for act in seat.history[1:]] == [
        ("start spot check", ""),
        ("finish spot check", "saw her card"),
    ]
    pen.write(page_by(BEN))
    assert states(site)[ZOE] == "mismatched"


@pytest.mark.slow
def test_no_sample_is_compared_with_itself_or_with_an_earlier_one(pen, site, command):
    for page in range(1, 4):
        command("sitting", "spot-check", pen.alert)
        pen.write(page_by(BEN, page=page))
        assert command("sitting", "spot-check", pen.alert, "--finish").out.startswith("differ")
    assert (states(site)[ZOE], seat_of(site, ZOE).alerts[0].spot_check) == ("mismatched", "differ")


def test_a_match_with_one_part_of_an_episode_clears_none_of_it(pen, site, monkeypatch):
    pen.write(page_by(BEN))
    monkeypatch.setattr(spot_checks, "PART", 100)
    result = spot_checks.from_file(site, pen.alert, page_by(STRANGER, page=1))
    assert (result.outcome, "differs from another" in result.text) == ("undecided", True)


def test_afterwards_from_a_file_for_an_alert_or_an_unverified_stretch(pen, exam, site, command, tmp_path):
    exam.send("p3", page_by(BEN, page=1))
    command("sitting", "close", "exam")
    exam.follow()
    assert "must be open" in command("sitting", "spot-check", pen.alert).err
    assert "no alert or unverified stretch" in command("sitting", "spot-check", "x").err
    (stretch,) = seat_of(site, "=Nobody").unverified_stretches
    assert stretch.id in command("sitting", "show", "exam", "=Nobody").out
    for candidate, about, hand in ((ZOE, pen.alert, STRANGER), ("=Nobody", stretch.id, BEN)):
        assert states(site)[candidate] != "confirmed"
        sample = save(tmp_path / "sample.json", page_by(hand, page=2))
        assert command("sitting", "spot-check", about, sample).out.startswith("match")
        assert states(site)[candidate] == "confirmed"
