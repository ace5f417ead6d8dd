"""Changing a sitting's seats, and the record that is kept of it."""

import csv
import io
import time

import pytest
from rig import BEN, SEVEN, STRANGER, ZOE, page_by
from sitting_rig import open_sitting, questions, seat_of, states

from wid_stream.db import schema
from wid_stream.errors import UserError
from wid_stream.exams import sittings
from wid_stream.exams.report import sitting_report


@pytest.mark.both_stores
def test_nothing_rewrites_a_review_or_where_an_alert_was_raised(exam, site, command):
    exam.send("p0", page_by(STRANGER))
    (alert,) = (each["id"] for each in exam.alerts)
    command("sitting", "review", alert, "--confirm", "--note", "another person")
    assert "confirmed it: another person" in command("sitting", "review", alert, "--dismiss", "--note", "no").err
    command("sitting", "move", "exam", ZOE, "--pen", "spare", "--seat", "Z9")
    command("sitting", "exempt", "exam", ZOE)
    seat = seat_of(site, ZOE)
    assert (seat.seat, seat.pen, seat.alerts[0].seat, seat.alerts[0].pen) == ("Z9", "spare", "A0", "p0")
    assert [(act.action, act.detail, act.note) for act in seat.history] == [
        ("seat candidate", "seat A0, pen p0", ""),
        ("confirm alert", alert, "another person"),
        ("dismiss alert", alert, "no"),
        ("change pen", "from p0 to spare", ""),
        ("change seat", "from A0 to Z9", ""),
        ("exempt candidate", "", ""),
    ]
    assert {act.actor for act in seat.history} == {site.store.actor}
    rows = csv.DictReader(io.StringIO(command("sitting", "report", "exam").out.removeprefix("\ufeff")))
    row = next(row for row in rows if row["candidate"] == ZOE)
    assert (row["seat"], row["pen"], "another person" in row["history"]) == ("A0", "p0", True)


def test_taking_a_pen_or_a_seat_is_warned_of_and_shows(exam, site, command):
    exam.send("p1", page_by(BEN))
    warned = command("sitting", "move", "exam", ZOE, "--pen", "p1", "--seat", "a2").err
    assert f"{BEN} has the pen p1" in warned
    assert f"{SEVEN} has the seat A2" in warned
    assert (states(site)[BEN], seat_of(site, SEVEN).seat) == ("no pen", "")
    command("sitting", "move", "exam", BEN, "--pen", "p9")
    assert states(site)[BEN] == "confirmed"


def test_a_pen_typed_in_another_letter_case_is_pointed_out(exam, site, command, tmp_path):
    assert not command("sitting", "move", "exam", ZOE, "--pen", "spare2").err
    exam.follow()
    exam.send("SPARE2", page_by(ZOE)[:5])
    assert (states(site)[ZOE], "but SPARE2 has" in questions(site, ZOE)) == ("no pen", True)
    assert "but SPARE2 has" in command("sitting", "move", "exam", BEN, "--pen", "Spare-2").err
    (plan := tmp_path / "next.csv").write_text(f"candidate,pen\n{ZOE},spare_2\n{BEN},p2\n", encoding="utf-8")
    checked = command("sitting", "create", "exam", plan, "--dry-run")
    assert checked.status == 1
    for said in ("but SPARE2 has", "before this one opens: p2", "a sitting named 'exam' already"):
        assert said in checked.out


@pytest.mark.both_stores
@pytest.mark.slow
def test_candidates_are_added_removed_and_corrected(desk, site, command, tmp_path):
    open_sitting(command, tmp_path, [ZOE, "Mistake", "Absent"])
    desk.follow()
    desk.send("p0", page_by(SEVEN))
    assert "has ink in this sitting" in command("sitting", "remove", "exam", ZOE).err
    assert "already" in command("sitting", "add", "exam", ZOE, "--pen", "p8").err
    assert command("sitting", "remove", "exam", "absent").status == 0
    assert not command("sitting", "add", "exam", BEN, "--pen", "p1", "--seat", "A1", "--instead-of", "Mistake").err
    assert "stays in the report" in command("sitting", "add", "exam", SEVEN, "--pen", "p0", "--instead-of", ZOE).err
    desk.follow()
    desk.send("p1", page_by(BEN), at=time.time() * 1000)
    desk.send("p0", page_by(SEVEN, page=1), session="next", at=time.time() * 1000)
    assert states(site) == {ZOE: "mismatched", BEN: "confirmed", SEVEN: "confirmed"}
    assert "Mistake" not in command("writers", "list").out
    command("writers", "erase", BEN, "--yes")
    assert [(act.action, act.detail) for act in sitting_report(site, "exam").history[2:]] == [
        ("remove candidate", "seat A2, pen p2"),
        ("remove candidate", "seat A1, pen p1"),
        ("erase candidate", "seat A1, pen p1"),
    ]


def test_releasing_a_hold_after_the_keep_time_needs_consent(exam, site, command, monkeypatch):
    for words in (("close", "exam"), ("hold", "exam")):
        command("sitting", *words)
    with site.store.editing() as edit:
        edit.connection.execute(schema.sittings.update().values(keep_days=1e-9))
    with pytest.raises(UserError, match="deletes all its evidence"):
        sittings.hold(site, "exam", False)
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    assert command("sitting", "hold", "exam", "--release").status != 0
    assert sittings.named(site, "exam").held
    assert command("sitting", "hold", "exam", "--release", "--yes").status == 0
    assert not sittings.named(site, "exam").held
