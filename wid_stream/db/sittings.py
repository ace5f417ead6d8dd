"""Sittings, their seats, what they pinned, and their history."""

import time
from collections import defaultdict
from collections.abc import Mapping
from typing import Literal, NamedTuple

import sqlalchemy as sql

from wid_stream.db import directory
from wid_stream.db.database import new_key
from wid_stream.db.schema import history, placements, sittings, watches, writers
from wid_stream.db.store import Edit
from wid_stream.errors import UserError

type SittingState = Literal["planned", "open", "closed"]


class Sitting(NamedTuple):
    """One exam or rehearsal."""

    id: int
    name: str
    rehearsal: bool
    keep_days: float
    held: bool
    opened_at: float | None
    closed_at: float | None

    @property
    def state(self) -> SittingState:
        """How far it has come."""
        return "closed" if self.closed_at else "open" if self.opened_at else "planned"

    @property
    def expires_at(self) -> float | None:
        """When its evidence is deleted, unless it is under a hold."""
        return self.closed_at + self.keep_days * 86_400 if self.closed_at else None

    def is_past_keep_time(self) -> bool:
        """Whether only a hold still keeps its evidence."""
        return self.expires_at is not None and self.expires_at < time.time()


class Placement(NamedTuple):
    """A candidate's pen and seat from one moment on. An empty pen means none."""

    since: float
    pen: str
    seat: str
    exempt: bool
    actor: str | None

    def describe(self) -> str:
        """The seat and the pen, in words."""
        return f"seat {self.seat or 'none'}, pen {self.pen or 'none'}"


class Seated(NamedTuple):
    """A candidate in a sitting, with every placement that they have had, oldest first."""

    watch: int
    writer: int
    name: str
    has_profile: bool
    placements: list[Placement]

    @property
    def now(self) -> Placement:
        """The latest placement."""
        return self.placements[-1]

    def watched_since(self, sitting: Sitting) -> float:
        """When their profile was pinned: at the opening, or when they were added after it."""
        return max(sitting.opened_at or 0, self.placements[0].since)

    def at(self, moment: float) -> Placement:
        """The placement that held at this moment."""
        return next((each for each in reversed(self.placements) if each.since <= moment), self.placements[0])


class HistoryEntry(NamedTuple):
    """Something that was done to a sitting or, with a `watch`, to one of its seats."""

    watch: int | None
    at: float
    actor: str
    action: str
    detail: str


_SITTINGS = sql.select(*(sittings.c[name] for name in Sitting._fields))


def listing(connection: sql.Connection) -> list[Sitting]:
    """Every sitting, by name."""
    return [Sitting(*row) for row in connection.execute(_SITTINGS.order_by(sittings.c.name))]


def find(connection: sql.Connection, name: str) -> Sitting | None:
    """The sitting of this name, if there is one."""
    return _first(connection, _SITTINGS.where(sittings.c.name == name.strip()))


def by_key(connection: sql.Connection, key: int) -> Sitting | None:
    """The sitting with this key, if there is one."""
    return _first(connection, _SITTINGS.where(sittings.c.id == key))


def of_watch(connection: sql.Connection, watch: int) -> Sitting | None:
    """The sitting in which this watch is a seat, if there is one."""
    return _first(connection, _SITTINGS.join(watches).where(watches.c.id == watch))


def named(connection: sql.Connection, name: str, *states: SittingState) -> Sitting:
    """The sitting of this name, which must be in one of `states` if any are given."""
    if not (sitting := find(connection, name)):
        raise UserError(f"there is no sitting named {name!r}", "`wid-stream sitting list` shows them")
    if states and sitting.state not in states:
        raise UserError(f"the sitting {name!r} is {sitting.state}, and must be {' or '.join(states)} for this")
    return sitting


def seated_in(connection: sql.Connection, writer: int) -> list[Sitting]:
    """The sittings in which this writer has a seat."""
    query = _SITTINGS.join(watches).where(watches.c.writer_id == writer).distinct().order_by(sittings.c.name)
    return [Sitting(*row) for row in connection.execute(query)]


def seats(connection: sql.Connection, sitting: int) -> dict[int, Seated]:
    """A sitting's candidates, by their watch."""
    own = watches.c.sitting_id == sitting
    placed = sql.select(placements.c.watch_id, *(placements.c[name] for name in Placement._fields))
    by_watch = defaultdict(list)
    for watch, *placement in connection.execute(placed.join(watches).where(own).order_by(placements.c.since)).all():
        by_watch[watch].append(Placement(*placement))
    people = sql.select(watches.c.id, writers.c.id, writers.c.name, watches.c.profile.is_not(None)).join(writers)
    return {
        watch: Seated(watch, writer, name, bool(has_profile), by_watch[watch])
        for watch, writer, name, has_profile in connection.execute(people.where(own)).all()
    }


def pen_assignments(connection: sql.Connection, sitting: int) -> dict[int, list[directory.PenAssignment]]:
    """The times during which each watch had a pen while the sitting was open."""
    by_watch = defaultdict(list)
    for each in directory.pen_assignments(connection, watches.c.sitting_id == sitting):
        by_watch[each.watch].append(each)
    return by_watch


def add(edit: Edit, name: str, rehearsal: bool, keep_days: float) -> Sitting:
    """Make a sitting with no seats yet."""
    sitting = Sitting(new_key(), name, rehearsal, keep_days, held=False, opened_at=None, closed_at=None)
    edit.connection.execute(sittings.insert(), sitting._asdict())
    return sitting


def save(edit: Edit, sitting: Sitting) -> None:
    """Store a sitting's changed fields."""
    edit.connection.execute(sittings.update().where(sittings.c.id == sitting.id).values(sitting._asdict()))


def remove(edit: Edit, sitting: int) -> None:
    """Delete a sitting from the registry, with its seats and their record."""
    edit.connection.execute(sittings.delete().where(sittings.c.id == sitting))


def remove_seat(edit: Edit, watch: int) -> None:
    """Delete one seat from the registry, with its record."""
    edit.connection.execute(watches.delete().where(watches.c.id == watch))


def pin_of(connection: sql.Connection, sitting: int) -> bytes | None:
    """What the sitting pinned, as it is stored, once it has been opened."""
    pinned: bytes | None = connection.scalar(sql.select(sittings.c.pinned).where(sittings.c.id == sitting))
    return pinned


def pinned_profiles(connection: sql.Connection, sitting: int) -> list[tuple[int, bytes]]:
    """Each profiled candidate's key, and their pinned profile as it is stored."""
    query = sql.select(watches.c.writer_id, watches.c.profile).where(watches.c.sitting_id == sitting)
    return [(writer, profile) for writer, profile in connection.execute(query) if profile]


def store_pin(edit: Edit, sitting: int, pin: bytes, adaptation: int | None) -> None:
    """Store what the sitting pins, apart from the profiles."""
    pinned = {"pinned": pin, "adaptation_id": adaptation}
    edit.connection.execute(sittings.update().where(sittings.c.id == sitting).values(pinned))


def store_profiles(edit: Edit, by_watch: Mapping[int, bytes | None]) -> None:
    """Pin these watches' profiles."""
    for watch, profile in by_watch.items():
        edit.connection.execute(watches.update().where(watches.c.id == watch).values(profile=profile))


def add_history(edit: Edit, sitting: int, action: str, detail: str = "", watch: int | None = None) -> None:
    """Add to a sitting's history. `detail` must hold no writer's name, since it may outlive their erasure."""
    entry = {"id": new_key(), "sitting_id": sitting, "watch_id": watch, "at": time.time(), "actor": edit.actor}
    edit.connection.execute(history.insert(), entry | {"action": action, "detail": detail})


def record_erasure(edit: Edit, writer: int) -> None:
    """Say in each sitting's history which seat goes with a writer who is about to be erased."""
    for sitting in seated_in(edit.connection, writer):
        for seat in seats(edit.connection, sitting.id).values():
            if seat.writer == writer:
                add_history(edit, sitting.id, "erase candidate", seat.now.describe())


def history_of(connection: sql.Connection, sitting: int) -> list[HistoryEntry]:
    """A sitting's history, oldest first. Placements, reviews and spot checks have their own tables."""
    query = sql.select(history.c.watch_id, *(history.c[name] for name in HistoryEntry._fields[1:]))
    rows = connection.execute(query.where(history.c.sitting_id == sitting).order_by(history.c.at))
    return [HistoryEntry(*row) for row in rows]


def _first(connection: sql.Connection, query: sql.Select[*tuple[object, ...]]) -> Sitting | None:
    row = connection.execute(query).first()
    return Sitting._make(row) if row else None
