"""Workers that share a PostgreSQL store, with no broker: each message is handed to the worker that has its pen."""

import json
import shutil
import subprocess
import sys
import time
from itertools import count

import pytest
import sqlalchemy as sql
from postgres_server import Postgres
from rig import BEN, SEVEN, STRANGER, ZOE, Desk, Hall, enroll_pages, eventually, gist, message, page_by, site_at

from wid_stream.db import claims, erasure, schema
from wid_stream.db.claims import ClaimsLost, ConfigMismatch
from wid_stream.db.moving import move_to_postgres
from wid_stream.errors import UserError
from wid_stream.exams import sittings
from wid_stream.exams.replay import replay
from wid_stream.exams.report import sitting_report
from wid_stream.exams.seat_plan import Seat, SeatPlan
from wid_stream.exams.seats import reseat
from wid_stream.wire import partition_of

pytestmark = [pytest.mark.system, pytest.mark.parametrize("database", ["postgres"], indirect=True)]

PARTITIONS = 4


@pytest.fixture
def hire(site, database, tmp_path):
    """Starts a worker, and lets all of them share out the partitions."""
    workers = []

    def hire(**settings):
        settings = {"database": database, "partitions": PARTITIONS, "broker": "mqtt://127.0.0.1"} | settings
        workers.append(Desk(site_at(tmp_path / f"worker-{len(workers)}", **settings), peers=workers.copy()))
        return workers[-1]

    yield hire
    for worker in workers:
        worker.close()


def pens_of(worker):
    return (f"p{number}" for number in count() if partition_of(f"p{number}", PARTITIONS) in worker.status.partitions)


def settle(*workers):
    for worker in workers * 2:
        worker.wait(1, wall=False)


def test_partitions_are_shared_out_and_a_moved_session_goes_on(hire, template, tmp_path):
    page, first = page_by(ZOE), hire()
    alone = Desk(site_at(shutil.copytree(template, tmp_path / "alone")))
    alone.send("p", page, end=True)
    pens = [f"p{number}" for number in range(PARTITIONS)]
    for pen in pens:
        first.send(pen, page[:100])
    workers = [first, hire(), hire()]
    assert [len(each.status.partitions) for each in workers] == [2, 1, 1]
    for pen in pens:
        (owner,) = (each for each in workers if partition_of(pen, PARTITIONS) in each.status.partitions)
        owner.send(pen, page[100:], 100, end=True)
        heard = {verdict["id"]: gist(verdict) for each in workers for verdict in each.of(pen)}
        assert list(heard.values()) == list(map(gist, alone.of("p")))


def test_a_silent_worker_is_cut_off_and_can_write_nothing_more(hire, site, monkeypatch):
    frozen, heir = hire(), hire()
    pen, page = next(pens_of(frozen)), page_by(ZOE)
    frozen.send(pen, page[:100])
    frozen.deliver(pen, message(page[100:150], 100))
    frozen.analyse()
    monkeypatch.setattr(claims, "SILENCE", 0)
    eventually(lambda: heir.rebalance() and len(heir.status.partitions) == PARTITIONS)
    said = json.dumps(frozen.heard)
    with pytest.raises(ClaimsLost):
        frozen.deliver(pen, message(page_by(BEN, 20), 150))
    with pytest.raises(ClaimsLost):  # and does not come back through a new connection
        frozen.deliver("")
    assert json.dumps(frozen.heard) == said
    assert site.store.journal.rows(sql.select(sql.func.max(schema.strokes.c.number))) == [(149,)]
    heir.send(pen, page[150:], 150, end=True)
    assert (heir.final(pen)["writer"], heir.final(pen)["strokes"], heir.errors(pen)) == (ZOE, [0, len(page)], [])


def test_ink_from_another_workers_partition_is_refused(hire):
    first, second = hire(), hire()
    first.send(pen := next(pens_of(second)), page_by(ZOE, 10))
    assert (first.errors(pen), first.acknowledged(pen)) == (["misrouted"], 0)


@pytest.mark.parametrize("difference", [{"partitions": 8}, {"sufficiency": 100}, {"matcher": "gmm"}])
def test_a_worker_that_would_judge_differently_is_turned_away(hire, difference):
    first = hire()
    with pytest.raises(ConfigMismatch):
        hire(**difference)
    assert first.rebalance()
    assert len(first.status.partitions) == PARTITIONS


def test_enrollment_and_erasure_reach_every_worker(hire, site):
    workers = hire(), hire()
    enroll_pages(site, STRANGER, [page_by(STRANGER, page=page) for page in (1, 2, 3)])
    settle(*workers)
    for worker in workers:
        worker.send(pen := next(pens_of(worker)), page_by(STRANGER))
        assert worker.of(pen)[-1]["writer"] == STRANGER
    erasure.erase(site.store, STRANGER)
    settle(*workers)
    assert not site.store.journal.rows(sql.select(schema.strokes).where(schema.strokes.c.ink.is_not(None)))
    assert not site.store.journal.rows(sql.select(schema.authors))
    for worker in workers:
        worker.send(pen := next(pens_of(worker)), [], len(page_by(STRANGER)), end=True)
        assert not worker.final(pen) or not worker.final(pen)["characters"]


def test_a_seat_swap_across_workers_and_a_spare_pen_on_another(hire, site):
    left, right = workers = hire(), hire()
    (zoes, sevens, *_), (bens, spare) = ([next(pens), next(pens)] for pens in map(pens_of, workers))
    seats = [Seat(ZOE, zoes, "A1"), Seat(BEN, bens, "A2"), Seat(SEVEN, sevens, "A3")]
    sittings.create(site, "exam", SeatPlan(seats))
    sittings.open_(site, "exam")
    settle(*workers)
    left.send(zoes, page_by(BEN))
    right.send(bens, page_by(ZOE))
    left.send(sevens, page_by(SEVEN))
    reseat(site, "exam", SEVEN, spare)
    settle(*workers)
    right.send(spare, page_by(STRANGER), at=time.time() * 1000)
    settle(*workers)
    sittings.close(site, "exam")
    settle(*workers)

    raised = sorted(alert["alert"] for worker in workers for alert in worker.alerts)
    assert raised == ["other_hand_from_start", "other_hand_from_start", "other_hand_midway", "seat_swap"]
    report = sitting_report(site, "exam").seats
    assert [[alert.alert for alert in seat.alerts] for seat in report] == [["seat_swap"]] * 2 + [["other_hand_midway"]]
    assert report[2].strokes == len(page_by(SEVEN)) + len(page_by(STRANGER))
    assert not site.store.journal.rows(sql.select(schema.relays))
    assert all(each.recorded == each.replayed for each in replay(site, "exam"))


def test_a_store_moves_whole_and_only_into_an_empty_database(database, template, tmp_path):
    old = site_at(shutil.copytree(template, tmp_path / "old"))
    desk, page = Desk(old), page_by(ZOE)
    desk.send("p", page[:100])
    new = site_at(old.settings.data, database=database)

    def contents(store):
        tables = [(part, table) for part in ("registry", "journal") for table in getattr(schema, part).sorted_tables]
        return {table.name: set(getattr(store, part).rows(table.select())) for part, table in tables}

    before = contents(old.store)
    with pytest.raises(UserError, match="move-store"):
        new.store.revision()
    with old.store.serving(), pytest.raises(UserError, match="already serves"):
        move_to_postgres(new.settings)
    move_to_postgres(new.settings)
    assert contents(new.store) == before
    assert not list(old.settings.data.glob("*.db*"))
    desk = Desk(new)
    desk.send("p", page[100:], 100, end=True)
    assert (desk.final("p")["writer"], desk.final("p")["strokes"]) == (ZOE, [0, len(page)])

    another = site_at(shutil.copytree(template, tmp_path / "another"), database=database)
    with pytest.raises(UserError, match="holds a store already"):
        move_to_postgres(another.settings)
    assert (another.settings.data / "registry.db").exists()


def test_the_password_comes_from_a_file_and_shows_in_no_error(database, tmp_path):
    with Postgres(password="correct horse") as server, server.database() as address:
        for name, password in (("right", "correct horse\n"), ("wrong", "battery staple")):
            (tmp_path / name).write_text(password)
        assert site_at(tmp_path, database=address, database_password_file=tmp_path / "right").store.revision() == 0
        with pytest.raises(UserError, match="password authentication failed") as refusal:
            site_at(tmp_path, database=address, database_password_file=tmp_path / "wrong").store.revision()
        assert "battery" not in str(refusal.value)
    with pytest.raises(UserError, match="must hold no password"):
        site_at(tmp_path, database="postgresql://wid:secret@127.0.0.1/wid")


def test_with_no_partitions_a_second_daemon_stands_by(site, tmp_path):
    page = page_by(ZOE)
    with Hall(site.settings.data) as hall:
        words = ["serve", "--broker", hall.url, "--http-port", 0, "--data", tmp_path / "standby"]
        words += ["--config", site.settings.data / "settings.toml"]
        with subprocess.Popen([sys.executable, "-m", "wid_stream", *map(str, words)]) as standby:
            try:
                eventually(lambda: len(site.store.journal.rows(schema.surveys.select())) == 2)
                hall.send("p", page[:100])
                eventually(lambda: hall.acknowledged("p") == 100)
                assert hall.statuses == ["online"]
                hall.kill_daemon()
                hall.send("p", page[100:], 100, end=True)
                final = eventually(lambda: hall.final("p"))
                assert hall.statuses == ["online", "offline", "online"]
            finally:
                standby.kill()
    assert (final["writer"], final["strokes"]) == (ZOE, [0, len(page)])
