"""A hall of 300, from enrollment through a sitting to an appeal pack, over a real broker."""

import re
import time
import zipfile

import pytest
from rig import Hall, eventually, message, save
from sitting_rig import open_sitting, write_plan

from wid_stream.exams.report import sitting_report
from wid_stream.lab.simulated import SimulatedWriter

CANDIDATES = 300
STAND_IN, ABSENT = 7, 8  # seats


@pytest.fixture
def template(tmp_path):
    """Nobody is enrolled beforehand."""
    (folder := tmp_path / "empty").mkdir()
    return folder


def deliver(hall, inks, session):
    for pen, strokes in inks.items():
        hall.client.publish(f"wid/pens/{pen}/ink", message(strokes, session=session, at=time.time() * 1000), qos=1)

    def acknowledged(pen):  # a restarted daemon also acknowledges the earlier session again
        return [ack["next"] for ack in hall.of(pen, "ack") if ack["session"] == session]

    eventually(lambda: all(len(ink) in acknowledged(pen) for pen, ink in inks.items()))


@pytest.mark.system
def test_three_hundred_candidates(site, command, tmp_path):
    names = [f"candidate {number}" for number in range(CANDIDATES)]
    hands = [SimulatedWriter(100 + number) for number in range(CANDIDATES)]
    # Only the seat that is looked into gets a full profile, and enough ink for a verdict.
    prompted = {f"p{number}": hand.page(600 if number == STAND_IN else 40) for number, hand in enumerate(hands)}
    assert site.writers.list() == []
    assert command("hall", "start", "hall", write_plan(tmp_path, names)).status == 0
    scripts = {f"p{number}": hand.page(15) for number, hand in enumerate(hands) if number != ABSENT}
    scripts[f"p{STAND_IN}"] = hands[STAND_IN].page(200) + SimulatedWriter(99).page(200)

    with Hall(site.settings.data) as hall:
        deliver(hall, prompted, "enrollment")
        assert f"{CANDIDATES} of {CANDIDATES} are enrolled" in command("hall", "confirm", "hall", *names).out
        hall.kill_daemon()  # the exam is on another day
        open_sitting(command, tmp_path, names)
        hall.start_daemon()
        deliver(hall, scripts, "exam")
        (alert,) = eventually(lambda: hall.alerts)
        sample = save(tmp_path / "sample.json", hands[STAND_IN].page(160))
        assert command("sitting", "spot-check", alert["id"], sample).out.startswith("differ")
        command("sitting", "review", alert["id"], "--confirm", "--note", f"{names[ABSENT]} had left")
        command("sitting", "close", "exam")
        eventually(lambda: all(seat.characters for seat in sitting_report(site, "exam").seats if seat.strokes))
        eventually(lambda: not sitting_report(site, "exam").analysis_pending)

    seats = sitting_report(site, "exam").seats
    assert [seat.strokes for seat in seats] == [len(scripts.get(seat.pen, [])) for seat in seats]
    assert (len(seats), alert["claimed"]) == (CANDIDATES, names[STAND_IN])
    noticed = {seat.candidate: seat.state for seat in seats if seat.state not in ("short of ink", "confirmed")}
    assert noticed == {names[STAND_IN]: "mismatched", names[ABSENT]: "silent"}

    command("sitting", "appeal", "exam", names[STAND_IN], "--for-candidate", "--out", tmp_path / "pack.zip")
    with zipfile.ZipFile(tmp_path / "pack.zip") as pack:
        text = "".join(pack.read(name).decode() for name in ("appeal.html", "alert-1.html", "seat.json"))
    assert [name for name in names if re.search(rf"{name}\b", text)] == [names[STAND_IN]]
    assert "it differs" in text
