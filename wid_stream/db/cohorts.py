"""Writers as retention sees them: when each expires, and what still needs them."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sql

from wid_stream.db.database import Connection
from wid_stream.db.schema import memberships, sittings, watches, writers


class Use(NamedTuple):
    """A sitting in which a writer has a seat or, with no `sitting`, a live enrollment of theirs."""

    sitting: str | None
    closed: bool
    held: bool


class Member(NamedTuple):
    """A writer, with their groups and uses."""

    id: int
    name: str
    expires_at: float | None
    groups: list[str]
    uses: list[Use]


def in_group(connection: Connection, group: str) -> list[Member]:
    """One group's writers, by name."""
    members = sql.select(memberships.c.writer_id).where(memberships.c.group_name == group).correlate(None)
    return _members(connection, writers.c.id.in_(members))


def expired(connection: Connection, now: float) -> list[Member]:
    """The writers whose time has passed, by name."""
    return _members(connection, writers.c.expires_at <= now)


def expiries_by_group(connection: Connection) -> dict[str, dict[float | None, int]]:
    """For each group, how many of its writers expire at each time."""
    keys = memberships.c.group_name, writers.c.expires_at
    found: dict[str, dict[float | None, int]] = defaultdict(dict)
    counted = sql.select(*keys, sql.func.count()).select_from(memberships).join(writers).group_by(*keys)
    for group, expires_at, count in connection.execute(counted):
        found[group][expires_at] = count
    return found


def expiry_of(connection: Connection, writer: int) -> float | None:
    """When one writer expires, if ever."""
    expires_at: float | None = connection.scalar(sql.select(writers.c.expires_at).where(writers.c.id == writer))
    return expires_at


def set_expiry(connection: Connection, keys: Collection[int], expires_at: float | None) -> None:
    """Replace the time at which these writers expire."""
    for key in keys:
        connection.execute(writers.update().where(writers.c.id == key).values(expires_at=expires_at))


def _members(connection: Connection, wanted: sql.ColumnElement[bool]) -> list[Member]:
    people = sql.select(writers.c.id, writers.c.name, writers.c.expires_at).where(wanted).order_by(writers.c.name)
    found = {key: Member(key, name, expires_at, [], []) for key, name, expires_at in connection.execute(people)}
    if not found:
        return []
    for key, group in connection.execute(sql.select(memberships).join(writers).where(wanted).order_by("group_name")):
        if key in found:
            found[key].groups.append(group)
    uses = sql.select(watches.c.writer_id, sittings.c.name, sittings.c.closed_at, sittings.c.held).select_from(watches)
    for key, sitting, closed_at, held in connection.execute(uses.join(writers).outerjoin(sittings).where(wanted)):
        if key in found:
            found[key].uses.append(Use(sitting, closed_at is not None, bool(held)))
    return list(found.values())
