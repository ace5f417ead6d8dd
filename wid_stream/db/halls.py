"""Hall enrollments, as rows: who sits where, and the watch that records each of them."""

import time
from typing import NamedTuple

import sqlalchemy as sql

from wid_stream import blobs
from wid_stream.db.database import Connection, new_key, put
from wid_stream.db.schema import hall_seats, halls, writers
from wid_stream.engine.doubts import Doubt
from wid_stream.engine.manners import Manner
from wid_stream.errors import UserError


class Hall(NamedTuple):
    """Many people who enroll at once, each with a live pen. Those who are confirmed join `group_name`."""

    id: int
    name: str
    group_name: str | None
    started_at: float


class HallSeat(NamedTuple):
    """One person in a hall. `watch` holds their unconfirmed ink, and is None once that is enrolled."""

    id: int
    hall: int
    writer: int
    name: str
    pen: str
    seat: str
    watch: int | None
    enrolled: dict[Manner, int]  # the characters in their profile
    doubts: list[Doubt]  # why a check held their ink back


def listing(connection: Connection) -> list[Hall]:
    """Every hall, oldest first."""
    return [Hall(*row) for row in connection.execute(sql.select(halls).order_by(halls.c.started_at))]


def find(connection: Connection, name: str) -> Hall | None:
    """The hall of this name, if there is one."""
    return next((each for each in listing(connection) if each.name == name.strip()), None)


def named(connection: Connection, name: str) -> Hall:
    """The hall of this name, which must exist."""
    if not (hall := find(connection, name)):
        raise UserError(f"no hall named {name!r} is being enrolled", "`wid-stream hall list` shows them")
    return hall


def add(connection: Connection, name: str, group: str | None) -> Hall:
    """Make a hall with no seats yet."""
    hall = Hall(new_key(), name, group, time.time())
    connection.execute(halls.insert(), hall._asdict())
    return hall


def remove(connection: Connection, hall: int) -> None:
    """Delete a hall with its seats, but not their watches."""
    connection.execute(halls.delete().where(halls.c.id == hall))


def seats(connection: Connection, hall: int) -> list[HallSeat]:
    """A hall's people, in no order."""
    own = hall_seats.c
    query = sql.select(own.id, own.hall_id, own.writer_id, writers.c.name, own.pen, own.seat, own.watch_id)
    query = query.add_columns(own.enrolled, own.doubts).join(writers).where(own.hall_id == hall)
    return [
        HallSeat._make([*facts, blobs.load(enrolled, dict[Manner, int]), blobs.load(doubts, list[Doubt])])
        for *facts, enrolled, doubts in connection.execute(query)
    ]


def save_seat(connection: Connection, seat: HallSeat) -> None:
    """Store a seat, new or changed."""
    keys = {"id": seat.id, "hall_id": seat.hall, "writer_id": seat.writer, "watch_id": seat.watch}
    facts = {"pen": seat.pen, "seat": seat.seat, "enrolled": blobs.dump(seat.enrolled)}
    put(connection, hall_seats, [keys | facts | {"doubts": blobs.dump(seat.doubts)}])


def remove_seat(connection: Connection, seat: int) -> None:
    """Delete a seat, but not its watch."""
    connection.execute(hall_seats.delete().where(hall_seats.c.id == seat))
