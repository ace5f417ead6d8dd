"""Writers, as rows. Each has a random key, and their name is stored in this one place."""

import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import sqlalchemy as sql

from wid_stream.db import groups, schema
from wid_stream.db.bulk import rows_in_bulk
from wid_stream.db.database import Connection, new_key
from wid_stream.db.schema import aliases, samples, writers
from wid_stream.db.store import Edit, Store
from wid_stream.errors import UserError

LONGEST_NAME = 200


class Enrolled(NamedTuple):
    """A writer, with how much they have enrolled."""

    id: int
    name: str
    route: str | None
    samples: int
    characters: int


class AuditEntry(NamedTuple):
    """One thing that somebody did. `name` is None if it concerned no writer, or one who has been erased."""

    at: float
    actor: str
    action: str
    writer_id: int | None
    name: str | None
    detail: str


def clean_name(name: str) -> str:
    """A name as it is stored. Its Unicode form is fixed, since file systems and keyboards spell "ë" differently."""
    name = unicodedata.normalize("NFC", name).strip()
    if not 0 < len(name) <= LONGEST_NAME or any(unicodedata.category(each) in ("Cc", "Cs") for each in name):
        raise UserError(f"a writer's name is 1 to {LONGEST_NAME} characters of text, which {name[:80]!r} is not")
    return name


def find(connection: Connection, name: str) -> int | None:
    """The key of the writer with this name, if there is one."""
    key: int | None = connection.scalar(sql.select(writers.c.id).where(writers.c.name == clean_name(name)))
    return key


def name_of(connection: Connection, writer: int) -> str | None:
    """The name of the writer with this key, if there is one."""
    name: str | None = connection.scalar(sql.select(writers.c.name).where(writers.c.id == writer))
    return name


def key_of(connection: Connection, name: str) -> int:
    """The key of a writer who must exist."""
    if (key := find(connection, name)) is None:
        raise UserError(f"there is no writer named {name!r}", "`wid-stream writers list` shows who there is")
    return key


def find_or_add(edit: Edit, name: str) -> int:
    """The key of a writer, who is added if they are new."""
    if (key := find(edit.connection, name)) is None:
        key = new_key()
        edit.connection.execute(writers.insert(), {"id": key, "name": clean_name(name), "changed": edit.revision})
    return key


def names(store: Store, keys: Iterable[int | None] | None = None) -> dict[int, str]:
    """Everyone's name by key, or only those of `keys`. A key that was merged away gives the name that it went to."""
    query = sql.select(writers.c.id, writers.c.name)
    if keys is None:
        return dict(store.registry.rows(query))
    wanted = set(keys) - {None}
    merged = sql.select(aliases.c.id, writers.c.name).join(writers).where(aliases.c.id.in_(wanted))
    return dict([*store.registry.rows(query.where(writers.c.id.in_(wanted))), *store.registry.rows(merged)])


def listing(store: Store, toolkit: str) -> list[Enrolled]:
    """Everyone, in the order of their names, with the characters that this toolkit has read."""
    count = sql.select(sql.func.count()).where(samples.c.writer_id == writers.c.id).scalar_subquery()
    profile = (schema.profiles.c.writer_id == writers.c.id) & (schema.profiles.c.toolkit == toolkit)
    characters = sql.func.coalesce(schema.profiles.c.characters, 0)
    query = sql.select(writers.c.id, writers.c.name, writers.c.route, count, characters)
    with store.registry.reading() as connection:
        rows = rows_in_bulk(connection, query.outerjoin(schema.profiles, profile))
    return sorted(map(Enrolled._make, rows), key=lambda each: each.name)


def mark_changed(edit: Edit, writer: int) -> None:
    """Note that a writer's samples have changed, so that their profiles are out of date."""
    edit.connection.execute(writers.update().where(writers.c.id == writer).values(changed=edit.revision))


def mark_listed(connection: Connection, writer: int) -> None:
    """Keep a writer's name although they have no ink, group or seat."""
    connection.execute(writers.update().where(writers.c.id == writer).values(listed=True))


def set_name(connection: Connection, writer: int, name: str) -> None:
    """Replace a writer's name."""
    connection.execute(writers.update().where(writers.c.id == writer).values(name=clean_name(name)))


def merge(edit: Edit, source: int, target: int) -> None:
    """Give `target` the samples, groups and seats of `source`, whose key remains only as an alias."""
    connection = edit.connection
    known = sql.select(samples.c.digest).where(samples.c.writer_id == target)
    connection.execute(samples.delete().where(samples.c.writer_id == source, samples.c.digest.in_(known)))
    groups.set_groups(
        connection, target, {*groups.groups_of(connection, source), *groups.groups_of(connection, target)}
    )
    groups.set_route(connection, target, groups.route_of(connection, target) or groups.route_of(connection, source))
    for table in (samples, aliases, schema.watches, schema.hall_seats):
        connection.execute(table.update().where(table.c.writer_id == source).values(writer_id=target))
    connection.execute(writers.delete().where(writers.c.id == source))
    connection.execute(aliases.insert(), {"id": source, "writer_id": target})
    mark_changed(edit, target)


def audit_log(store: Store, about: str | None = None, latest: int | None = None) -> list[AuditEntry]:
    """The audit log, oldest first: all of it, what concerns one writer, or the `latest` entries."""
    audit = schema.audit
    query = (
        sql.select(audit.c.at, audit.c.actor, audit.c.action, audit.c.writer_id, writers.c.name, audit.c.detail)
        .outerjoin(aliases, aliases.c.id == audit.c.writer_id)
        .outerjoin(writers, writers.c.id == sql.func.coalesce(aliases.c.writer_id, audit.c.writer_id))
        .order_by(audit.c.at.desc())
        .limit(latest)
    )
    if about is not None:
        query = query.where(writers.c.name == clean_name(about))
    return [AuditEntry(*row) for row in reversed(store.registry.rows(query))]
