"""Journals that would take hours to write: a real daemon takes one pen's ink, and its rows are copied for the rest."""

import time
from contextlib import closing
from pathlib import Path

import sqlalchemy as sql
from rig import eventually, message, site_at
from simulate_writers import name_of

from speed.ink import long_text
from speed.served import Served
from speed.timing import command
from wid_stream import Stroke
from wid_stream.batches import in_batches
from wid_stream.db import activity, schema
from wid_stream.db.store import Store

SITTING, SITTING_HOURS = "Exam", 3
HOUR = 3600  # seconds, and strokes
AT_ONCE = 20  # strokes in a message


def seat_plan(seats: int, pens: str) -> str:
    return "candidate,pen,seat\n" + "".join(f"{name_of(seat)},{pens}-{seat},A{seat}\n" for seat in range(seats))


def hold_a_sitting(data: Path, seats: int) -> None:
    (plan := data.parent / "plan.csv").write_text(seat_plan(seats, "seat"))
    command("sitting", "create", SITTING, plan, "--data", data)
    command("sitting", "open", SITTING, "--data", data)
    with closing(site_at(data).store) as store:
        with store.editing() as edit:
            opened = time.time() - SITTING_HOURS * HOUR - 60
            edit.connection.execute(schema.sittings.update().values(opened_at=opened))
            edit.connection.execute(schema.placements.update().values(since=opened))
        _write(store, data, "seat-0", SITTING_HOURS * HOUR)
        watches = dict(store.registry.rows(sql.select(schema.placements.c.pen, schema.placements.c.watch_id)))
        first = watches.pop("seat-0")
        for pen, watch in watches.items():
            _copy(store, [schema.evidence.c.watch_id, schema.snapshots.c.stream_id], first, watch, pen)
        activity.store_totals(store.journal, [first, *watches.values()])  # as the daemon does all along


def leave_sessions_open(data: Path, count: int) -> None:
    with closing(site_at(data).store) as store:
        _write(store, data, "pen-0", HOUR)
        ((first,),) = store.journal.rows(sql.select(schema.sessions.c.id))
        keys = [schema.sessions.c.id, schema.strokes.c.session_id, schema.authors.c.session_id]
        for number in range(1, count):
            _copy(store, [*keys, schema.snapshots.c.stream_id], first, first + number, f"pen-{number}")


def _write(store: Store, data: Path, pen: str, count: int) -> None:
    """A stroke a second until now. The daemon is killed once it has read them."""
    began, ink = time.time() - count, [Stroke(each.x, each.y) for each in long_text(count)]
    with Served(data) as served:
        for index, strokes in enumerate(in_batches(ink, AT_ONCE)):
            first = index * AT_ONCE
            served.client.publish(f"wid/pens/{pen}/ink", message(strokes, first, at=1000 * (began + first)), qos=1)
        furthest = sql.select(sql.func.max(schema.snapshots.c.cursor))
        eventually(lambda: served.acknowledged(pen) == count)
        eventually(lambda: (store.journal.rows(furthest)[0][0] or 0) > count - 300)


def _copy(store: Store, keys: list[sql.Column], source: int, target: int, pen: str) -> None:
    with store.journal.writing() as connection:
        for key in keys:
            changed = {key.name: sql.literal(target), "pen": sql.literal(pen)}
            rows = sql.select(*(changed.get(column.name, column) for column in key.table.c)).where(key == source)
            connection.execute(key.table.insert().from_select(key.table.c, rows))
