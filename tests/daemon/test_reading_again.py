"""Other models, damaged snapshots and hanging plugins: ink is read again, or is reported as unread."""

import pytest
from rig import BEN, STRANGER, ZOE, gist, message, page_by
from seat_rig import seat, strokes_of, summary_of, use_other_models

from wid_stream.daemon import contexts, deadline, watch_analysis
from wid_stream.db import schema
from wid_stream.db.findings import findings_of
from wid_stream.errors import UserError
from wid_stream.exams import alerts, sittings
from wid_stream.exams.replay import replay
from wid_stream.exams.report import seat_report

OWN, OTHER = page_by(ZOE, 100), page_by(STRANGER, 100)


def damage(site, table, column):
    with site.store.journal.writing() as connection:
        for row in connection.execute(table.select().where(table.c[column].is_not(None))).mappings().all():
            half = len(row[column]) // 2
            own = (key == row[key.name] for key in table.primary_key)
            connection.execute(table.update().where(*own).values({column: row[column][:half] + b"\xc1" * half}))


@pytest.mark.both_stores
def test_other_models_read_a_sitting_again_and_keep_its_alerts_and_reviews(desk, site, monkeypatch):
    watches = seat(desk, {ZOE: "p", BEN: "q"})
    desk.send("p", OTHER)
    desk.send("q", page_by(BEN, 100))
    (raised,) = desk.alerts
    alerts.review(site, raised["id"], True, "seen")
    desk.wait(4)
    before = summary_of(desk, watches[ZOE])

    use_other_models(monkeypatch)
    desk.restart()
    desk.settle()
    desk.wait(4)
    found = findings_of(site.store.journal, [watches[ZOE]])
    assert [(each.reading, each.repeats) for each in found] == [(0, None), (1, 0)]
    after = summary_of(desk, watches[ZOE])
    assert (after.reading, after.characters, after.cursor) == (1, before.characters, before.cursor)
    (episode,) = seat_report(site, "exam", ZOE).alerts
    assert (episode.id, episode.review, desk.alerts) == (raised["id"], "confirmed", [raised])

    desk.send("q", OTHER, len(page_by(BEN, 100)))
    assert [(each["claimed"], each["alert"]) for each in desk.alerts[1:]] == [(BEN, "other_hand_midway")]
    sittings.close(site, "exam")
    desk.wait(2)
    assert all(each.recorded == each.replayed != [] for each in replay(site, "exam"))

    use_other_models(monkeypatch, 2)
    desk.restart()
    desk.wait(2)
    assert (summary_of(desk, watches[ZOE]).reading, desk.status.watches) == (1, {})  # a closed one stays as it was


def test_a_seat_that_cannot_be_judged_says_so_and_is_read_once_it_can(desk, site, monkeypatch):
    def refuse(*_):
        raise UserError("no calibration")

    watch = seat(desk, {ZOE: "p"})[ZOE]
    desk.send("p", OWN)
    desk.wait(4)
    assert summary_of(desk, watch).confirmed
    with monkeypatch.context() as patch:
        patch.setattr(contexts, "pinned_context", refuse)
        desk.restart()
        desk.send("p", OTHER, session="later")
        summary = summary_of(desk, watch)
        assert (summary.confirmed, summary.problem, summary.cursor) == (False, "no calibration", len(OWN))
        assert "not read" in desk.status.warnings[0]
        assert seat_report(site, "exam", ZOE).state != "confirmed"
    desk.restart()
    desk.settle()
    assert ([each["alert"] for each in desk.alerts], desk.status.warnings) == (["other_hand_midway"], ())


def test_ink_that_hangs_a_plugin_is_reported_and_the_seat_is_watched_on(desk, site, monkeypatch):
    def hang_on(strokes, session):
        desk.deliver("p", message(strokes, session=session))
        with monkeypatch.context() as patch:
            patch.setattr(deadline.Deadline, "is_to_blame", lambda _, key, said=[watch]: bool(said and said.pop()))
            desk.restart()
            desk.settle()

    watch = seat(desk, {ZOE: "p"})[ZOE]
    hang_on(OWN[:10], "first")
    desk.send("p", OTHER, session="second")
    (unread,) = summary_of(desk, watch).unread
    assert (unread.first, unread.stop, unread.cause, len(desk.alerts)) == (0, 10, "plugin_hung", 1)

    for session in ("third", "fourth"):
        hang_on(OWN[:10], session)
    desk.restart()
    desk.settle()
    assert summary_of(desk, watch).problem == watch_analysis.HANGING
    use_other_models(monkeypatch)
    desk.restart()
    desk.settle()
    summary = summary_of(desk, watch)
    assert (summary.problem, summary.unread, summary.reading) == ("", [], 1)


@pytest.mark.parametrize(
    ("table", "column"), [(schema.snapshots, "content"), (schema.snapshots, "summary"), (schema.sessions, "arrivals")]
)
@pytest.mark.slow
def test_a_damaged_record_is_logged_and_changes_no_result(desk, site, table, column, caplog):
    watch = seat(desk, {BEN: "seated"})[BEN]
    desk.send("seated", OTHER)
    desk.send("calm", OWN, end=True)
    desk.send("p", OWN[:70])
    damage(site, table, column)
    desk.restart()
    desk.send("p", OWN[70:], 70, end=True)
    assert gist(desk.final("p")) == gist(desk.final("calm"))
    assert (summary_of(desk, watch).mismatched, len(desk.alerts)) == (True, 1)
    assert "damaged" in caplog.text


def test_damaged_strokes_are_reported_and_stop_nothing(desk, site):
    watch = seat(desk, {ZOE: "seated"})[ZOE]
    for pen in ("seated", "p"):
        desk.deliver(pen, message(OWN[:3]))
    for table in (schema.strokes, schema.evidence):
        damage(site, table, "ink")
    desk.restart()
    desk.send("p", OWN[3:], 3, end=True)
    assert (desk.errors("p"), desk.final("p")["writer"]) == (["plugin_failed"], ZOE)
    assert [(each.first, each.stop, each.cause) for each in summary_of(desk, watch).unread] == [(0, 3, "damaged")]


def test_damaged_totals_are_counted_again(desk, site):
    seat(desk, {ZOE: "p"})
    desk.send("p", OWN[:5])
    desk.wait(31)
    damage(site, schema.activities, "content")
    assert seat_report(site, "exam", ZOE).strokes == 5


def test_a_watchs_snapshot_catches_up_when_its_ink_pauses(desk):
    watch = seat(desk, {ZOE: "p"})[ZOE]
    desk.send("p", OWN[:10])
    desk.wait(4)
    assert summary_of(desk, watch).cursor == len(strokes_of(desk, watch)) == 10
