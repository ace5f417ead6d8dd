"""Writers and their enrolled ink."""

import hashlib
import time
import unicodedata
import zlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np
import sqlalchemy as sql

from wid_stream import blobs
from wid_stream.db import schema
from wid_stream.db.bulk import rows_in_bulk
from wid_stream.db.database import new_key, put
from wid_stream.db.schema import samples, writers
from wid_stream.db.store import Edit, Store
from wid_stream.errors import UserError
from wid_stream.ink.stroke import Ink, Stroke

LONGEST_NAME = 200


class Enrolled(NamedTuple):
    id: int
    name: str
    route: str | None
    samples: int
    characters: int


def clean_name(name: str) -> str:
    """Any text will do. Its Unicode form is fixed, since file systems and keyboards spell "ë" in different ways."""
    name = unicodedata.normalize("NFC", name).strip()
    if not 0 < len(name) <= LONGEST_NAME or any(unicodedata.category(each) in ("Cc", "Cs") for each in name):
        raise UserError(f"a writer's name is 1 to {LONGEST_NAME} characters of text, which {name[:80]!r} is not")
    return name


def find(connection: sql.Connection, name: str) -> int | None:
    key: int | None = connection.scalar(sql.select(writers.c.id).where(writers.c.name == clean_name(name)))
    return key


def key_of(connection: sql.Connection, name: str) -> int:
    if (key := find(connection, name)) is None:
        raise UserError(f"there is no writer named {name!r}", "`wid-stream writers list` shows who there is")
    return key


def find_or_add(edit: Edit, name: str, key: int | None = None) -> int:
    if (found := find(edit.connection, name)) is None:
        found = key or new_key()
        edit.connection.execute(writers.insert(), {"id": found, "name": clean_name(name), "changed": edit.revision})
    return found


def names(store: Store, keys: Iterable[int | None] | None = None) -> dict[int, str]:
    """Everyone's, or those of the `keys` that are writers."""
    query = sql.select(writers.c.id, writers.c.name)
    return dict(store.registry.rows(query if keys is None else query.where(writers.c.id.in_(set(keys) - {None}))))


def listing(store: Store, toolkit: str) -> list[Enrolled]:
    count = sql.select(sql.func.count()).where(samples.c.writer_id == writers.c.id).scalar_subquery()
    profile = (schema.profiles.c.writer_id == writers.c.id) & (schema.profiles.c.toolkit == toolkit)
    characters = sql.func.coalesce(schema.profiles.c.characters, 0)
    query = sql.select(writers.c.id, writers.c.name, writers.c.route, count, characters)
    with store.registry.reading() as connection:
        rows = rows_in_bulk(connection, query.outerjoin(schema.profiles, profile))
    return sorted(map(Enrolled._make, rows), key=lambda each: each.name)


def sample_row(strokes: Sequence[Stroke]) -> dict[str, Any]:
    """The digest covers positions only, so that the same ink from another format counts once too."""
    digest = hashlib.sha256(np.array([value for each in strokes for value in (*each.x, *each.y)], dtype=float).data)
    ink = zlib.compress(msgspec.msgpack.encode(Ink(list(strokes))), 1)
    return {"id": new_key(), "digest": digest.digest(), "strokes": len(strokes), "enrolled_at": time.time(), "ink": ink}


def strokes_of(ink: bytes) -> list[Stroke]:
    return blobs.load(zlib.decompress(ink), Ink).strokes


def samples_of(store: Store, name: str, toolkit: str) -> Sequence[Any]:
    """Rows of id, enrolled_at, strokes, characters and ink, oldest first."""
    analyses = schema.analyses
    with store.registry.reading() as connection:
        return connection.execute(
            sql.select(samples.c.id, samples.c.enrolled_at, samples.c.strokes, analyses.c.characters, samples.c.ink)
            .outerjoin(analyses, (analyses.c.sample_id == samples.c.id) & (analyses.c.toolkit == toolkit))
            .where(samples.c.writer_id == key_of(connection, name))
            .order_by(samples.c.enrolled_at)
        ).all()


def mark_changed(edit: Edit, writer: int) -> None:
    edit.connection.execute(writers.update().where(writers.c.id == writer).values(changed=edit.revision))


def rename(store: Store, name: str, new_name: str) -> None:
    with store.editing() as edit:
        writer = key_of(edit.connection, name)
        if find(edit.connection, new_name) not in (None, writer):
            raise UserError(
                f"{new_name!r} is taken; if they are one person, merge them", "`wid-stream writers merge` does that"
            )
        edit.connection.execute(writers.update().where(writers.c.id == writer).values(name=clean_name(new_name)))
        edit.record("rename", writer)


def merge(store: Store, name: str, into: str) -> None:
    with store.editing() as edit:
        run = edit.connection.execute
        source, target = key_of(edit.connection, name), key_of(edit.connection, into)
        if source == target:
            raise UserError("a writer cannot be merged into themselves")
        watches, sittings = schema.watches, schema.sittings
        live = sql.select(sittings.c.name).join(watches).where(watches.c.writer_id.in_([source, target]))
        if sitting := run(live.where(sittings.c.closed_at.is_(None))).scalar():
            raise UserError(f"one of them is seated in the sitting {sitting!r}; merge them once it is closed")
        known = sql.select(samples.c.digest).where(samples.c.writer_id == target)
        run(samples.delete().where(samples.c.writer_id == source, samples.c.digest.in_(known)))
        groups = run(sql.select(schema.memberships.c.group_name).where(schema.memberships.c.writer_id == source))
        put(
            edit.connection, schema.memberships, [{"writer_id": target, "group_name": each} for (each,) in groups.all()]
        )
        for table in (samples, schema.aliases, watches):
            run(table.update().where(table.c.writer_id == source).values(writer_id=target))
        route = run(writers.delete().where(writers.c.id == source).returning(writers.c.route)).scalar()
        run(writers.update().where(writers.c.id == target, writers.c.route.is_(None)).values(route=route))
        run(schema.aliases.insert(), {"id": source, "writer_id": target})
        mark_changed(edit, target)
        edit.record("merge", target)


def remove_sample(store: Store, name: str, sample: int) -> None:
    with store.editing() as edit:
        writer = key_of(edit.connection, name)
        removal = samples.delete().where(samples.c.id == sample, samples.c.writer_id == writer)
        if not 0 < sample < 2**63 or not edit.connection.execute(removal).rowcount:
            raise UserError(f"{name!r} has no sample {sample}", "`wid-stream writers show` lists them")
        edit.connection.execute(schema.profiles.delete().where(schema.profiles.c.writer_id == writer))
        mark_changed(edit, writer)
        edit.record("remove sample", writer, str(sample))
    store.registry.purge_log()


def audit_log(store: Store, about: str | None = None, latest: int | None = None) -> Sequence[Any]:
    """Rows of at, actor, action, writer_id, name and detail, oldest first. An erased writer's name is null."""
    audit, aliases = schema.audit, schema.aliases
    query = (
        sql.select(audit.c.at, audit.c.actor, audit.c.action, audit.c.writer_id, writers.c.name, audit.c.detail)
        .outerjoin(aliases, aliases.c.id == audit.c.writer_id)
        .outerjoin(writers, writers.c.id == sql.func.coalesce(aliases.c.writer_id, audit.c.writer_id))
        .order_by(audit.c.at.desc())
        .limit(latest)
    )
    return store.registry.rows(query if about is None else query.where(writers.c.name == clean_name(about)))[::-1]
