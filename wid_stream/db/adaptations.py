"""Models that were adapted to the site's own ink, as rows.

An adaptation is kept while it is in use or a sitting pins it, and never after a writer that it learned from is erased.
"""

import time
from collections.abc import Mapping
from typing import NamedTuple

import sqlalchemy as sql

from wid_stream import blobs
from wid_stream.db import schema
from wid_stream.db.database import Connection
from wid_stream.db.schema import adaptations, adapted_samples, sittings
from wid_stream.db.store import Edit
from wid_stream.engine.toolkit import Toolkit


class Adaptation(NamedTuple):
    """An adaptation that is switched on, without its files."""

    id: int
    installed: str  # the identity of the toolkit that it was made from, and only holds for
    made_at: float


def in_use(connection: Connection) -> Adaptation | None:
    """The adaptation that is switched on, if any is."""
    query = sql.select(adaptations.c.id, adaptations.c.installed, adaptations.c.made_at).where(adaptations.c.in_use)
    return Adaptation(*row) if (row := connection.execute(query).first()) else None


def pinned_by(connection: Connection, sitting: int) -> int | None:
    """The key of the adaptation that a sitting pinned, which may have been erased since."""
    key: int | None = connection.scalar(sql.select(sittings.c.adaptation_id).where(sittings.c.id == sitting))
    return key


def files_of(connection: Connection, key: int) -> dict[str, bytes] | None:
    """An adaptation's model files by name, or None if it is gone."""
    content = connection.scalar(sql.select(adaptations.c.files).where(adaptations.c.id == key))
    return blobs.load(content, dict[str, bytes]) if content else None


def add(edit: Edit, installed: str, toolkit: Toolkit, files: Mapping[str, bytes], samples: Mapping[int, int]) -> None:
    """Store an adaptation, switched off. `samples` has the writer of each sample that it learned from."""
    row = {"id": toolkit.adaptation, "installed": installed, "toolkit": toolkit.name, "files": blobs.dump(files)}
    edit.connection.execute(adaptations.insert(), row | {"in_use": False, "made_at": time.time()})
    learned = [{"adaptation_id": toolkit.adaptation, "sample_id": key, "writer_id": samples[key]} for key in samples]
    edit.connection.execute(adapted_samples.insert(), learned)


def switch_to(edit: Edit, key: int | None) -> bool:
    """Use this adaptation from now on or, given None, the installed models. Says whether it was found."""
    edit.connection.execute(adaptations.update().values(in_use=False))
    return edit.connection.execute(adaptations.update().where(adaptations.c.id == key).values(in_use=True)).rowcount > 0


def drop_unused(connection: Connection) -> None:
    """Delete those that are neither in use nor pinned."""
    _drop(connection, ~adaptations.c.in_use & ~sql.exists().where(sittings.c.adaptation_id == adaptations.c.id))


def learned_from(connection: Connection, writer: int) -> bool:
    """Whether any adaptation has learned from this writer, under this key or one that was merged into it."""
    merged = sql.select(schema.aliases.c.id).where(schema.aliases.c.writer_id == writer)
    own = (adapted_samples.c.writer_id == writer) | adapted_samples.c.writer_id.in_(merged)
    return bool(connection.scalar(sql.select(sql.exists().where(own))))


def switch_off_without(edit: Edit, sample: int) -> None:
    """Switch off the adaptation in use if it has learned from this sample."""
    learned = _learned_from(adapted_samples.c.sample_id == sample)
    if edit.connection.scalar(sql.select(adaptations.c.id).where(adaptations.c.in_use, learned)):
        switch_to(edit, None)
        drop_unused(edit.connection)
        edit.record("undo adaptation", detail="a sample that it had learned from was removed")


def drop_those_of_the_erased(edit: Edit) -> None:
    """Delete each that learned from an erased writer. A network cannot forget one hand and keep the rest."""
    if _drop(edit.connection, _learned_from(adapted_samples.c.writer_id.in_(sql.select(schema.erasures.c.id)))):
        edit.record("undo adaptation", detail="a writer that it had learned from was erased")


def _learned_from(sample: sql.ColumnElement[bool]) -> sql.ColumnElement[bool]:
    return adaptations.c.id.in_(sql.select(adapted_samples.c.adaptation_id).where(sample))


def _drop(connection: Connection, which: sql.ColumnElement[bool]) -> bool:
    """Delete these adaptations and all that was derived with them, and say whether there were any."""
    names = connection.scalars(sql.select(adaptations.c.toolkit).where(which)).all()
    if names:
        for table in (schema.analyses, schema.profiles, schema.fits, schema.calibrations, adaptations):
            connection.execute(table.delete().where(table.c.toolkit.in_(names)))
    return bool(names)
