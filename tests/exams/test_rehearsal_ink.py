"""Adding a rehearsal's ink to profiles."""

import pytest
from rig import BEN, SEVEN, STRANGER, ZOE, page_by, save
from sitting_rig import open_sitting, seat_of


def sample_counts(site):
    return [len(site.writers.details(name).samples) for name in (ZOE, BEN, SEVEN)]


@pytest.mark.slow
def test_it_is_added_only_by_decision_and_never_past_an_alert_that_stands(desk, site, command, tmp_path):
    open_sitting(command, tmp_path, [ZOE, BEN, SEVEN], "--rehearsal")
    desk.follow()
    desk.send("p0", page_by(ZOE, 100))
    desk.send("p1", page_by(STRANGER))
    assert "closed" in command("sitting", "add-to-profiles", "exam", "--yes").err
    command("sitting", "close", "exam")
    desk.wait(4)

    listed = command("sitting", "add-to-profiles", "exam", "--dry-run").out
    assert "an alert is unreviewed" in listed
    assert "there is no handwriting" in listed
    assert command("sitting", "add-to-profiles", "exam", ZOE, BEN, "--yes").status == 1
    assert sample_counts(site) == [4, 4, 4]
    (alert,) = desk.alerts
    command("sitting", "review", alert["id"], "--confirm", "--note", "another wrote")
    command("sitting", "add-to-profiles", "exam", "--yes")
    assert sample_counts(site) == [5, 4, 4]
    assert seat_of(site, ZOE).history[-1].action == "add ink to profile"

    command("sitting", "review", alert["id"], "--dismiss", "--note", "it was him after all")
    desk.wait(4)
    command("sitting", "add-to-profiles", "exam", "--yes")
    assert sample_counts(site) == [5, 5, 4]


def test_a_spot_check_that_differs_outweighs_an_earlier_dismissal(desk, site, command, tmp_path):
    open_sitting(command, tmp_path, [BEN], "--rehearsal")
    desk.follow()
    desk.send("p0", page_by(STRANGER))
    command("sitting", "close", "exam")
    desk.wait(4)
    (alert,) = desk.alerts
    command("sitting", "review", alert["id"], "--dismiss", "--note", "it looked like his")
    checked = command("sitting", "spot-check", alert["id"], save(tmp_path / "sample.json", page_by(BEN)))
    assert checked.out.startswith("differ")
    assert "a spot check differs" in command("sitting", "add-to-profiles", "exam", "--yes").out
    assert sample_counts(site) == [4, 4, 4]


def test_an_exams_ink_is_never_added(exam, command):
    command("sitting", "close", "exam")
    assert "only the ink of a rehearsal" in command("sitting", "add-to-profiles", "exam", "--yes").err
