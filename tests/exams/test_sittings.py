import csv
import io
import time

import pytest
import sqlalchemy as sql
from rig import BEN, SEVEN, STRANGER, ZOE, Hall, enroll_pages, eventually, message, page_by, real_page, site_at
from sitting_rig import alerts, backdate, open_sitting, states

from wid_stream.daemon import contexts
from wid_stream.db import erasure, schema
from wid_stream.db.evidence import read_evidence
from wid_stream.exams.report import sitting_report

pytestmark = pytest.mark.both_stores


def test_seat_states(exam, site, command):
    assert set(states(site).values()) == {"waiting"}
    command("sitting", "exempt", "exam", SEVEN)
    exam.follow()
    exam.send("p0", page_by(ZOE), end=True)
    exam.send("p1", page_by(STRANGER)[:8])
    exam.send("p2", page_by(STRANGER))
    assert states(site) == {ZOE: "confirmed", BEN: "short of ink", SEVEN: "exempt", "=Nobody": "waiting"}
    assert [seat.strokes for seat in sitting_report(site, "exam").seats] == [len(page_by(ZOE)), 8, 0, 0]
    assert exam.acknowledged("p2") == len(page_by(STRANGER))
    assert not exam.stored_ink("p2")
    assert exam.alerts + exam.of("p0") + exam.of("p2") == []
    command("sitting", "close", "exam")
    assert states(site)["=Nobody"] == "silent"


@pytest.mark.slow
def test_a_stand_in_a_return_a_review_and_the_report(exam, site, command, tmp_path):
    ink = page_by(ZOE) + page_by(STRANGER) + page_by(STRANGER, page=1)
    exam.send("p0", ink)
    assert states(site)[ZOE] == "mismatched"
    exam.restart()
    exam.send("p0", page_by(ZOE, page=1), len(ink))
    raised, returned = exam.alerts
    assert (raised["alert"], raised["claimed"], raised["likely"], raised["sitting"]) == (
        "other_hand_midway",
        ZOE,
        None,
        "exam",
    )
    assert abs(raised["strokes"][0] - len(page_by(ZOE))) <= 10
    assert (returned["alert"], states(site)[ZOE]) == ("right_hand_returned", "earlier alert")

    assert command("sitting", "review", returned["id"], "--confirm", "--note", "x").status == 1
    assert command("sitting", "review", raised["id"], "--dismiss", "--note", "@wrote with a bandage").status == 0
    command("sitting", "close", "exam")
    exam.wait(2)
    command("sitting", "report", "exam", "--out", tmp_path / "report.csv")
    rows = list(csv.DictReader(io.StringIO((tmp_path / "report.csv").read_text("utf-8-sig"))))
    assert [row["candidate"] for row in rows] == [ZOE, BEN, "'007", "'=Nobody"]
    assert (rows[0]["review"], rows[0]["note"]) == ("dismissed", "'@wrote with a bandage")
    assert "proves no identity" in rows[3]["remark"]
    assert "same alerts" in command("sitting", "replay", "exam").out


def test_stored_totals_change_nothing_in_the_report(exam, site, command):
    def totals():
        seat = sitting_report(site, "exam").seats[0]
        return seat.strokes, seat.flagged_strokes, seat.monitored_minutes

    def cursors():
        return [cursor for (cursor,) in site.store.journal.rows(sql.select(schema.activities.c.cursor))]

    opened, ink = backdate(site, 3600), page_by(ZOE)
    exam.follow()
    # The last to arrive bridges the first two, and the stroke before it claims a time that has not come.
    for number, minute in enumerate([10, 18, 30, 32, 90, 14]):
        exam.send("p0", ink[30 * number :][:30], 30 * number, at=1000 * (opened + 60 * minute))
        before = totals()
        if number % 2 == 0:
            exam.wait(31, wall=False)
        assert totals() == before
    assert (totals(), cursors()) == ((180, 0, 8 + 2), [150])
    command("writers", "erase", ZOE, "--yes")
    assert cursors() == []
    assert not site.store.journal.rows(sql.select(schema.evidence))


def test_a_seat_swap(exam, site):
    exam.send("p0", page_by(BEN))
    exam.send("p1", page_by(ZOE))
    assert [each["alert"] for each in exam.alerts] == ["other_hand_from_start"] * 2 + ["seat_swap"]
    assert alerts(site) == {ZOE: [("seat_swap", BEN)], BEN: [("seat_swap", ZOE)]}


def test_nobody_outside_the_sitting_is_named_and_profiles_are_pinned(desk, site, command, tmp_path):
    open_sitting(command, tmp_path, [ZOE, SEVEN])
    enroll_pages(site, ZOE, [page_by(BEN, page=page) for page in (1, 2)])
    desk.follow()
    desk.send("p0", page_by(BEN))
    assert alerts(site) == {ZOE: [("other_hand_from_start", None)]}


def test_a_candidate_with_no_profile_is_watched_for_a_change(exam, site):
    exam.send("p3", page_by(STRANGER))
    assert states(site)["=Nobody"] == "unverified"
    exam.send("p3", page_by(BEN), len(page_by(STRANGER)))
    assert alerts(site) == {"=Nobody": [("other_hand_midway", BEN)]}


def test_late_ink_goes_to_whoever_had_the_pen(exam, site, command):
    exam.send("p0", page_by(ZOE, 30), at=time.time() * 1000)
    written = time.time() * 1000
    command("sitting", "move", "exam", BEN, "--pen", "p0")
    command("sitting", "move", "exam", ZOE, "--pen", "spare")
    exam.follow()
    exam.send("p0", page_by(ZOE, page=1), session="stored", at=written)
    exam.send("p0", page_by(ZOE, page=2), session="undated")
    exam.send("spare", page_by(ZOE, page=3), at=time.time() * 1000)
    zoe, ben = sitting_report(site, "exam").seats[:2]
    assert zoe.strokes == len(page_by(ZOE, 30) + page_by(ZOE, page=1) + page_by(ZOE, page=3))
    assert (zoe.flagged_strokes, ben.flagged_strokes, exam.alerts) == (0, len(page_by(ZOE, page=2)), [])


def test_evidence_expires_unless_held_and_a_hold_guards_against_erasure(exam, site, command):
    exam.send("p0", page_by(ZOE))
    exam.send("p1", page_by(BEN))
    watches = [seat.watch for seat in sitting_report(site, "exam").seats[:2]]
    for words in (("close", "exam"), ("hold", "exam")):
        command("sitting", *words)
    erasure.expire_evidence(site.store, time.time() + 99 * erasure.DAY)
    assert "under a hold" in command("writers", "erase", ZOE, "--yes").err
    assert all(read_evidence(site.store.journal, watch) for watch in watches)
    assert command("writers", "erase", ZOE, "--yes", "--override-hold").status == 0
    assert [bool(read_evidence(site.store.journal, watch)) for watch in watches] == [False, True]
    command("sitting", "hold", "exam", "--release")
    erasure.expire_evidence(site.store, time.time() + 31 * erasure.DAY)
    assert not read_evidence(site.store.journal, watches[1])
    assert not command("sitting", "list", "--json").records
    assert "Nobody" not in command("writers", "list").out


def test_a_rehearsal_measures_the_rate(desk, site, command, tmp_path):
    open_sitting(command, tmp_path, [ZOE, BEN], "--rehearsal")
    assert "no monitored time" in command("sitting", "report", "exam").err
    opened = backdate(site, 3600)
    desk.follow()
    for pen, ink in (("p0", page_by(ZOE)), ("p1", page_by(STRANGER))):
        size = len(ink) // 11
        for part in range(11):  # from minute 5 to minute 35
            desk.send(pen, ink[size * part :][:size], size * part, at=1000 * (opened + 300 + 180 * part))
    desk.wait(4, wall=False)
    said = command("sitting", "report", "exam").err
    assert "1 alert in 1 monitored hour." in said
    assert "come at 1 an hour for each candidate, and with 95% confidence at no more than 4.7" in said

    def forecast():
        return command("sitting", "create", "next", tmp_path / "plan.csv", "--hours", 3, "--dry-run").out

    assert "In the manual's measurements" in forecast()
    command("sitting", "close", "exam")
    desk.follow()
    assert "in 3 hours: 6, and with 95% confidence at most 28.4. This site's rehearsals had 1 alert" in forecast()
    with (site.settings.data / "settings.toml").open("a") as settings:
        settings.write("false_alarms_per_hour = 0.001\n")
    assert "no rehearsal with these models and settings" in forecast()


@pytest.mark.system
@pytest.mark.shared
def test_a_whole_sitting_on_real_ink(site, command, tmp_path):
    names = [f"c{number}" for number in range(6)]
    for number, name in enumerate(names):
        enroll_pages(site, name, [real_page(number, page) for page in range(4)])
    hands = {
        "p0": [0, 0, 0, 0],
        "p1": [1, 1, 20, 20],
        "p2": [3, 3, 3, 3],
        "p3": [2, 2, 2, 2],
        "p4": [4, 4],
        "spare": [4, 4],
    }
    open_sitting(command, tmp_path, names)
    with Hall(site.settings.data) as hall:
        sent = dict.fromkeys(hands, 0)
        for page in range(4, 8):
            if page == 6:
                # Ink that is still on its way when the pen changes hands would be flagged.
                eventually(lambda: hall.acknowledged("p4") == sent["p4"])
                command("sitting", "move", "exam", "c4", "--pen", "spare")
                hall.kill_daemon()
            for pen, writers in hands.items():
                if writers and (pen != "spare" or page >= 6):
                    strokes = real_page(writers.pop(0), page)
                    hall.send(pen, strokes, sent[pen], at=time.time() * 1000)
                    sent[pen] += len(strokes)
            if page == 6:
                hall.start_daemon()
        eventually(lambda: all(hall.acknowledged(pen) == count for pen, count in sent.items()))
        command("sitting", "close", "exam")
        eventually(lambda: len(hall.alerts) == 4 and command("sitting", "replay", "exam").status == 0)
    assert alerts(site) == {
        "c1": [("other_hand_midway", None)],
        "c2": [("seat_swap", "c3")],
        "c3": [("seat_swap", "c2")],
    }
    assert list(states(site).values()) == ["confirmed", *["mismatched"] * 3, "confirmed", "silent"]
    assert sitting_report(site, "exam").seats[4].strokes == sent["p4"] + sent["spare"]


def test_pens_are_told_their_verdict_only_if_the_site_wishes_and_never_during_a_sitting(desk, site, command, tmp_path):
    desk.send("untold", page_by(ZOE), end=True)
    assert desk.final("untold")
    assert not desk.of("untold", "verdict")
    desk.site = site_at(site.settings.data, tell_pens=True)
    desk.restart()
    desk.send("before", page_by(ZOE), end=True)
    open_sitting(command, tmp_path, [BEN])
    desk.follow()
    desk.send("during", page_by(ZOE), end=True)
    assert desk.final("during")
    assert not desk.of("during", "verdict")
    others = {"candidates": [], "tied": []}
    assert [each | others for each in desk.of("before")] == [each | others for each in desk.of("before", "verdict")]
    assert not any("candidates" in each for each in desk.of("before", "verdict"))


def test_a_sitting_that_is_deleted_while_its_ink_waits_harms_no_other_pen(exam, command):
    exam.deliver("p0", message(page_by(ZOE)))
    assert [command("sitting", *words).status for words in (["close", "exam"], ["delete", "exam", "--yes"])] == [0, 0]
    exam.send("other", page_by(BEN), end=True)
    assert exam.final("other")["writer"] == BEN


def test_no_ink_goes_unread_when_the_store_fails_as_a_sitting_is_loaded(exam, site, monkeypatch):
    def unreachable(*_):
        raise OSError

    exam.deliver("other", message(page_by(BEN), end=True))
    exam.deliver("p0", message(page_by(STRANGER)))
    with monkeypatch.context() as patch:
        patch.setattr(contexts, "pinned_context", unreachable)
        with pytest.raises(OSError):  # noqa: PT011
            exam.analyse()
    exam.settle()
    exam.send("control", page_by(BEN), end=True)
    assert exam.final("other")["characters"] == exam.final("control")["characters"]
    assert [(each["alert"], each["strokes"][0]) for each in exam.alerts] == [("other_hand_from_start", 0)]
