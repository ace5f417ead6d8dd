"""Enrolled ink, as rows. A sample is one file's worth of one writer's strokes."""

import hashlib
import time
import zlib
from collections.abc import Sequence
from typing import NamedTuple, Self

import msgspec
import numpy as np
import sqlalchemy as sql

from wid_stream import blobs
from wid_stream.db.database import Connection, new_key
from wid_stream.db.schema import analyses, samples
from wid_stream.ink.stroke import Ink, Stroke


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


def strokes_of(ink: bytes) -> list[Stroke]:
    """The strokes in a sample's `ink`."""
    return blobs.load(zlib.decompress(ink), Ink).strokes


def samples_of(connection: Connection, writer: int, toolkit: str = "") -> list[StoredSample]:
    """A writer's samples, oldest first."""
    read_by_toolkit = (analyses.c.sample_id == samples.c.id) & (analyses.c.toolkit == toolkit)
    query = (
        sql.select(samples.c.id, samples.c.enrolled_at, samples.c.strokes, analyses.c.characters, samples.c.ink)
        .outerjoin(analyses, read_by_toolkit)
        .where(samples.c.writer_id == writer)
        .order_by(samples.c.enrolled_at)
    )
    return [StoredSample(*row) for row in connection.execute(query)]


def digests_of(connection: Connection, writer: int) -> set[bytes]:
    """The digests of the ink that a writer has enrolled."""
    return set(connection.scalars(sql.select(samples.c.digest).where(samples.c.writer_id == writer)))


def add(connection: Connection, writer: int, sample: NewSample) -> None:
    """Store one sample."""
    connection.execute(samples.insert(), sample._asdict() | {"writer_id": writer, "enrolled_at": time.time()})


def remove(connection: Connection, writer: int, sample: int) -> bool:
    """Delete one sample, and say whether the writer had it."""
    removal = samples.delete().where(samples.c.id == sample, samples.c.writer_id == writer)
    return 0 < sample < 2**63 and connection.execute(removal).rowcount > 0
