"""What a toolkit derives from the enrolled ink, as rows: analyses, profiles, the fit and a site's own calibration.

All of it is keyed by the toolkit's name and version, and can be made again from the ink.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import sqlalchemy as sql

from wid_stream import blobs
from wid_stream.arrays import Floats
from wid_stream.db.bulk import rows_in_bulk
from wid_stream.db.database import Connection, new_key, put
from wid_stream.db.schema import analyses, calibrations, fits, profiles, samples, site, writers
from wid_stream.engine.enrollment import Sample
from wid_stream.engine.gallery import Profile, SiteFit


class Basis(NamedTuple):
    """Whom a stored fit has learned from."""

    headcount: int  # of the whole site, at the time
    revisions: dict[int, int]  # of each writer that it learned from


class SampleRow(NamedTuple):
    """An enrolled sample: its analysis or, if the toolkit has not read it yet, its ink."""

    id: int
    writer: int
    analysis: bytes | None
    ink: bytes | None


class BuiltProfile(NamedTuple):
    """A profile, with the revision of the samples that it was built from and the characters in them."""

    profile: Profile
    revision: int
    characters: int


@dataclass(frozen=True)
class DerivedTables:
    """One toolkit's rows, within one transaction."""

    connection: Connection
    toolkit: str
    version: str

    def revision(self) -> int:
        """The registry's revision, as this transaction sees it."""
        return int(self.connection.execute(sql.select(site.c.revision)).scalar_one())

    def samples(self, keys: Collection[int]) -> list[SampleRow]:
        """These writers' samples, oldest first."""
        unread_ink = sql.case((analyses.c.content.is_(None), samples.c.ink))
        query = (
            sql.select(samples.c.id, samples.c.writer_id, analyses.c.content, unread_ink)
            .outerjoin(analyses, (analyses.c.sample_id == samples.c.id) & self._is_own(analyses))
            .where(samples.c.writer_id.in_(keys))
            .order_by(samples.c.enrolled_at, samples.c.id)
        )
        return [SampleRow(*row) for row in self.connection.execute(query)]

    def put_analyses(self, read: Mapping[int, Sample]) -> None:
        """Store these samples' analyses, unless a sample has been deleted meanwhile."""
        alive = self.connection.scalars(sql.select(samples.c.id).where(samples.c.id.in_(read))).all()
        rows = [self._row(read[key], sample_id=key, characters=read[key].characters) for key in alive]
        put(self.connection, analyses, rows)

    def profile_revisions(self) -> dict[int, int]:
        """For each writer with a profile, the revision that it was built from."""
        return dict(rows_in_bulk(self.connection, self._own(profiles, profiles.c.writer_id, profiles.c.changed)))

    def packed_profiles(self, keys: Collection[int]) -> dict[int, bytes]:
        """These writers' profiles, as they are stored."""
        query = self._own(profiles, profiles.c.writer_id, profiles.c.content).where(profiles.c.writer_id.in_(keys))
        return dict(self.connection.execute(query).all())

    def some_profiles(self, count: int) -> list[Profile]:
        """Any `count` of the profiles."""
        stored = self.connection.scalars(self._own(profiles, profiles.c.content).limit(count))
        return [blobs.load(content, Profile) for content in stored]

    def stale_writers(self) -> dict[int, int]:
        """The writers with ink but no up-to-date profile, each with the revision of their samples."""
        up_to_date = self._own(profiles, profiles.c.writer_id).where(
            profiles.c.writer_id == writers.c.id, profiles.c.changed == writers.c.changed
        )
        has_ink = sql.exists().where(samples.c.writer_id == writers.c.id)
        query = sql.select(writers.c.id, writers.c.changed).where(has_ink, ~up_to_date.exists())
        return dict(self.connection.execute(query).all())

    def put_profiles(self, built: Collection[BuiltProfile]) -> None:
        """Store these profiles, unless a writer has been erased meanwhile."""
        keys = [each.profile.writer for each in built]
        alive = set(self.connection.scalars(sql.select(writers.c.id).where(writers.c.id.in_(keys))))
        rows = [
            self._row(profile, writer_id=profile.writer, changed=revision, characters=characters)
            for profile, revision, characters in built
            if profile.writer in alive
        ]
        put(self.connection, profiles, rows)

    def headcount(self) -> int:
        """How many writers have a profile with some writing in it."""
        return int(self.connection.execute(self._written().with_only_columns(sql.func.count())).scalar_one())

    def revisions_of(self, keys: Collection[int]) -> dict[int, int]:
        """The revisions of these writers' profiles, where they have some writing in them."""
        return dict(rows_in_bulk(self.connection, self._written().where(profiles.c.writer_id.in_(keys))))

    def fullest(self, count: int) -> dict[int, int]:
        """The revisions of the profiles with the most characters."""
        query = self._written().join(writers).order_by(profiles.c.characters.desc(), writers.c.name).limit(count)
        return dict(self.connection.execute(query).all())

    def fit(self) -> SiteFit | None:
        """The stored fit, if there is one."""
        content = self.connection.scalar(self._own(fits, fits.c.content))
        return blobs.load(content, SiteFit) if content else None

    def fit_stamp(self) -> int | None:
        """A number that is different for every fit that is stored."""
        stamp: int | None = self.connection.scalar(self._own(fits, fits.c.stamp))
        return stamp

    def fit_basis(self) -> Basis | None:
        """Whom the stored fit has learned from."""
        content = self.connection.scalar(self._own(fits, fits.c.basis))
        return blobs.load(content, Basis) if content else None

    def put_fit(self, fit: SiteFit, basis: Basis) -> None:
        """Replace the stored fit."""
        put(self.connection, fits, [self._row(fit, stamp=new_key(), basis=blobs.dump(basis))])

    def calibration(self) -> Floats | None:
        """The weights that this site fitted for itself, if it has."""
        content = self.connection.scalar(self._own(calibrations, calibrations.c.content))
        return blobs.load_array(content) if content else None

    def put_calibration(self, weights: Floats) -> None:
        """Store the site's own weights. The profiles go, since the weights decide how ink is grouped into styles."""
        put(self.connection, calibrations, [self._row(weights)])
        self.connection.execute(profiles.delete().where(profiles.c.toolkit == self.toolkit))

    def _written(self) -> sql.Select[*tuple[Any, ...]]:
        return self._own(profiles, profiles.c.writer_id, profiles.c.changed).where(profiles.c.characters > 0)

    def _is_own(self, table: sql.Table) -> sql.ColumnElement[bool]:
        return (table.c.toolkit == self.toolkit) & (table.c.version == self.version)

    def _own(self, table: sql.Table, *columns: sql.Column[Any]) -> sql.Select[*tuple[Any, ...]]:
        return sql.select(*columns).where(self._is_own(table))

    def _row(self, content: object, **columns: object) -> dict[str, Any]:
        return {"toolkit": self.toolkit, "version": self.version, "content": blobs.dump(content), **columns}


def drop_stale_profiles(connection: Connection, writer: int) -> None:
    """Delete those of a writer's profiles, of any toolkit, that were built from other samples than they have now."""
    revision = sql.select(writers.c.changed).where(writers.c.id == writer).scalar_subquery()
    connection.execute(profiles.delete().where(profiles.c.writer_id == writer, profiles.c.changed != revision))


def drop_fits_of_erased_writers(connection: Connection) -> None:
    """Delete each fit that learned from a writer who is gone. It is an average, but at a small site that hides little.

    The other fits stay, since a new one makes every daemon project its whole gallery again.
    """
    for toolkit, stored in connection.execute(sql.select(fits.c.toolkit, fits.c.basis)).all():
        learned_from = list(blobs.load(stored, Basis).revisions)
        present = connection.scalar(sql.select(sql.func.count()).where(writers.c.id.in_(learned_from)))
        if present != len(learned_from):
            connection.execute(fits.delete().where(fits.c.toolkit == toolkit))
