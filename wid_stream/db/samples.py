"""Enrolled ink, as rows. A sample is one file's worth of one writer's strokes."""

import hashlib
import time
import zlib
from collections.abc import Collection, Sequence
from pathlib import PurePath
from typing import Literal, NamedTuple, Self

import msgspec
import numpy as np
import sqlalchemy as sql

from wid_stream import blobs
from wid_stream.db.database import Connection, new_key
from wid_stream.db.schema import analyses, samples
from wid_stream.ink.stroke import Ink, Stroke

# A check found it unlike the writer's others; it was merged in although the hands differed; a person vouched for it.
type Mark = Literal["unlike", "merged_unlike", "kept"]
DOUBTS: tuple[Mark, ...] = ("unlike", "merged_unlike")


class NewSample(NamedTuple):
    """Ink that is ready to be stored."""

    id: int
    digest: bytes
    strokes: int
    ink: bytes

    @classmethod
    def of(cls, strokes: Sequence[Stroke]) -> Self:
        """The digest covers positions only, so that the same ink from another format counts once too."""
        positions = np.array([value for each in strokes for value in (*each.x, *each.y)], dtype=float)
        ink = zlib.compress(msgspec.msgpack.encode(Ink(list(strokes))), 1)
        return cls(new_key(), hashlib.sha256(positions.data).digest(), len(strokes), ink)


class StoredSample(NamedTuple):
    """An enrolled sample. `characters` is None if the toolkit that was asked about has not read it."""

    id: int
    enrolled_at: float
    strokes: int
    characters: int | None
    ink: bytes
    file: str | None
    mark: Mark | None
    merged_from: str | None


class SampleMark(NamedTuple):
    """A sample without its ink."""

    id: int
    writer: int
    file: str | None
    mark: Mark | None


def strokes_of(ink: bytes) -> list[Stroke]:
    """The strokes in a sample's `ink`."""
    return blobs.load(zlib.decompress(ink), Ink).strokes


def samples_of(connection: Connection, writer: int, toolkit: str = "") -> list[StoredSample]:
    """A writer's samples, oldest first."""
    read_by_toolkit = (analyses.c.sample_id == samples.c.id) & (analyses.c.toolkit == toolkit)
    query = (
        sql.select(samples.c.id, samples.c.enrolled_at, samples.c.strokes, analyses.c.characters, samples.c.ink)
        .add_columns(samples.c.file, samples.c.mark, samples.c.merged_from)
        .outerjoin(analyses, read_by_toolkit)
        .where(samples.c.writer_id == writer)
        .order_by(samples.c.enrolled_at)
    )
    return [StoredSample(*row) for row in connection.execute(query)]


def digests_of(connection: Connection, writer: int) -> set[bytes]:
    """The digests of the ink that a writer has enrolled."""
    return set(connection.scalars(sql.select(samples.c.digest).where(samples.c.writer_id == writer)))


def ink_of(connection: Connection, writer: int, sample: int) -> bytes | None:
    """One sample's ink, if the writer has that sample."""
    query = sql.select(samples.c.ink).where(samples.c.id == sample, samples.c.writer_id == writer)
    ink: bytes | None = connection.scalar(query)
    return ink


def marks_of(connection: Connection, writers: Collection[int]) -> list[SampleMark]:
    """All the samples of these writers, marked or not, oldest first."""
    query = sql.select(samples.c.id, samples.c.writer_id, samples.c.file, samples.c.mark)
    query = query.where(samples.c.writer_id.in_(writers)).order_by(samples.c.enrolled_at)
    return [SampleMark(*row) for row in connection.execute(query)]


def writers_in_doubt(connection: Connection) -> set[int]:
    """The writers with a sample that may be someone else's."""
    return set(connection.scalars(sql.select(samples.c.writer_id).where(samples.c.mark.in_(DOUBTS))))


def set_mark(connection: Connection, writer: int, sample: int, mark: Mark | None) -> bool:
    """Replace a sample's mark, and say whether the writer has that sample."""
    change = samples.update().where(samples.c.id == sample, samples.c.writer_id == writer).values(mark=mark)
    return 0 < sample < 2**63 and connection.execute(change).rowcount > 0


def note_merge(connection: Connection, writer: int, name: str, mark: Mark | None) -> None:
    """Note on a writer's samples, before they move to another, under which name they were first enrolled."""
    note = {"merged_from": sql.func.coalesce(samples.c.merged_from, name), "mark": mark or samples.c.mark}
    connection.execute(samples.update().where(samples.c.writer_id == writer).values(note))


def add(connection: Connection, writer: int, sample: NewSample, file: str) -> None:
    """Store one sample, with its file's name. The folders are left out, since they may be named after others."""
    name = "".join(each for each in PurePath(file).name if each.isprintable() or each.isspace())
    row = sample._asdict() | {"writer_id": writer, "enrolled_at": time.time(), "file": name}
    connection.execute(samples.insert(), row)


def remove(connection: Connection, writer: int, sample: int) -> bool:
    """Delete one sample, and say whether the writer had it."""
    removal = samples.delete().where(samples.c.id == sample, samples.c.writer_id == writer)
    return 0 < sample < 2**63 and connection.execute(removal).rowcount > 0
