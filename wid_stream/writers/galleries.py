"""One toolkit's view of the enrolled ink: analyses, profiles and the fit, rebuilt whenever they are out of date."""

import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sql

from wid_stream import blobs
from wid_stream.arrays import Floats
from wid_stream.batches import in_batches
from wid_stream.db.basis import Basis
from wid_stream.db.bulk import rows_in_bulk
from wid_stream.db.database import new_key, put
from wid_stream.db.schema import analyses, calibrations, fits, profiles, samples, site, writers
from wid_stream.db.store import Store
from wid_stream.db.writers import strokes_of
from wid_stream.engine.calibration import trained_weights
from wid_stream.engine.enrollment import Sample, find_styles, fitting_rows, read_samples
from wid_stream.engine.gallery import Gallery, Profile, SiteFit
from wid_stream.engine.statistic import Statistic
from wid_stream.engine.toolkit import Toolkit

Progress = Callable[[Sequence[Any], str], Iterable[Any]]

WRITERS_AT_ONCE = 16
PROFILES_AT_ONCE = 1000  # about 25 MB as stored
MOST_FITTED = 200  # writers: more add time, but little else
REFIT_GROWTH = 1.1
UNREAD = -1  # in place of a revision, for a profile that was gone when its turn came


def muteness(toolkit: Toolkit, statistics: Sequence[Statistic]) -> str | None:
    """A warning if the matchers made nothing of this ink, as when they need letters that the recognizer lacks."""
    if statistics and not any(statistic.values.any() for statistic in statistics):
        return f"{toolkit.name} makes nothing of this ink, and ranks by chance; choose another matcher or recognizer"
    return None


class _Edition(NamedTuple):
    """A gallery, and what it was read from."""

    gallery: Gallery
    stamp: int | None  # of the fit
    revisions: dict[int, int]  # by writer


@dataclass
class Loaded:
    """The gallery in memory. It is large, so the threads of a process share one."""

    edition: _Edition | None = None
    swapping: threading.Lock = field(default_factory=threading.Lock)
    projecting: threading.Lock = field(default_factory=threading.Lock)


class Galleries:
    def __init__(self, store: Store, toolkit: Toolkit, loaded: Loaded, models: Path | None, progress: Progress) -> None:
        self.store, self.toolkit, self.models, self.progress = store, toolkit, models, progress
        self._loaded = loaded

    def current(self) -> Gallery:
        self.rebuild()
        return self.load()

    def rebuild(self) -> None:
        if self._stale_writers() or self._stale_fit():
            with self.store.rebuilding:
                batches = list(in_batches(self._stale_writers(), WRITERS_AT_ONCE))
                for batch in self.progress(batches, "Building profiles"):
                    self._build_profiles(dict(batch))
                if basis := self._stale_fit():
                    self._refit(basis)

    def load(self) -> Gallery:
        """The gallery as stored. Only what changed since the last call is read, unless the fit did."""
        loaded = self._loaded
        with loaded.projecting:
            if (edition := loaded.edition) and self._has_other_fit(edition):
                edition = self._caught_up(None)
                with loaded.swapping:
                    loaded.edition = edition
        return self.follow()

    def follow(self) -> Gallery:
        """Everyone as stored, and promptly: a large gallery stays under its old fit until `load` has replaced it."""
        loaded = self._loaded
        with loaded.swapping:
            edition = loaded.edition
            if edition and len(edition.revisions) <= PROFILES_AT_ONCE and self._has_other_fit(edition):
                edition = None
            loaded.edition = self._caught_up(edition)
            return loaded.edition.gallery

    def holds(self, gallery: Gallery) -> bool:
        """Whether this is still the gallery in memory."""
        return bool((edition := self._loaded.edition) and edition.gallery is gallery)

    def only(self, keys: Collection[int]) -> Gallery:
        """The stored gallery with just these writers in it, which is quick however many there are."""
        with self.store.registry.reading() as connection:
            gallery = self._fitted(connection)
        return gallery.updated(self._profiles(keys))

    def caveat(self) -> str | None:
        """Why the stored gallery would name nobody."""
        with self.store.registry.reading() as connection:
            some = connection.scalars(self._own(profiles, profiles.c.content).limit(WRITERS_AT_ONCE)).all()
            calibrated = self._weights(connection) is not None
        if not (styles := [style for content in some for style in blobs.load(content, Profile).styles]):
            return "nobody is enrolled; `wid-stream enroll` adds writers"
        recognizer, (first, *others) = self.toolkit.recognizer.name, self.toolkit.matchers
        options = f" --recognizer {recognizer}" * (recognizer != "neural") + f" --matcher {first.name}" * (not others)
        command = f"wid-stream calibrate{options}"
        uncalibrated = f"{self.toolkit.name} ranks writers but names nobody until you run `{command}`"
        return muteness(self.toolkit, styles) or (None if calibrated else uncalibrated)

    def profiles_of(self, keys: Collection[int]) -> dict[int, bytes]:
        query = self._own(profiles, profiles.c.writer_id, profiles.c.content).where(profiles.c.writer_id.in_(keys))
        return dict(self.store.registry.rows(query))

    def samples_of(self, keys: Collection[int]) -> dict[int, dict[int, Sample]]:
        """Each writer's samples by id, oldest first. Ink that this toolkit has not read yet is read now."""
        mine = (analyses.c.sample_id == samples.c.id) & self._is_own(analyses)
        unread_ink = sql.case((analyses.c.content.is_(None), samples.c.ink))
        query = sql.select(samples.c.id, samples.c.writer_id, analyses.c.content, unread_ink.label("ink"))
        query = query.outerjoin(analyses, mine).where(samples.c.writer_id.in_(keys))
        rows = self.store.registry.rows(query.order_by(samples.c.enrolled_at, samples.c.id))
        unread = {row.id: [stroke.drawn() for stroke in strokes_of(row.ink)] for row in rows if row.ink}
        read = dict(zip(unread, read_samples(self.toolkit, list(unread.values())), strict=True))
        if read:
            with self.store.registry.writing() as connection:
                alive = connection.scalars(sql.select(samples.c.id).where(samples.c.id.in_(read))).all()
                put(connection, analyses, [self.analysis_row(key, read[key]) for key in alive])
        found: dict[int, dict[int, Sample]] = defaultdict(dict)
        for row in rows:
            found[row.writer_id][row.id] = read.get(row.id) or blobs.load(row.content, Sample)
        return found

    def analysis_row(self, key: int, sample: Sample) -> dict[str, Any]:
        return self._row(sample, sample_id=key, characters=sample.characters)

    def save_calibration(self, weights: Floats) -> None:
        with self.store.editing() as edit:
            put(edit.connection, calibrations, [self._row(weights)])
            edit.connection.execute(profiles.delete().where(profiles.c.toolkit == self.toolkit.name))  # finds styles
            edit.record("calibrate", detail=self.toolkit.name)

    def blank(self, weights: Floats | None) -> Gallery:
        """With nobody in it and nothing learned from the site, for comparing one writer's ink with itself."""
        return self._blank.edition(0, weights)

    @cached_property
    def _blank(self) -> Gallery:
        return Gallery.empty(self.toolkit, SiteFit.of(self.toolkit, []), None)

    @cached_property
    def _trained(self) -> Floats | None:
        return trained_weights(self.toolkit, self.models)

    def _has_other_fit(self, edition: _Edition) -> bool:
        return any(stamp != edition.stamp for (stamp,) in self.store.registry.rows(self._own(fits, fits.c.stamp)))

    def _caught_up(self, edition: _Edition | None) -> _Edition:
        """Under its own fit; or, from nothing, under the stored one."""
        with self.store.registry.reading() as connection:
            number = connection.execute(sql.select(site.c.revision)).scalar_one()
            if edition and edition.gallery.number == number:
                return edition
            stored_stamp = connection.scalar(self._own(fits, fits.c.stamp))
            gallery, stamp, known = edition or _Edition(self._fitted(connection), stored_stamp, {})
            stored = dict(rows_in_bulk(connection, self._own(profiles, profiles.c.writer_id, profiles.c.changed)))
            weights = self._weights(connection)
        # An open transaction would hold up an erasure. What changes meanwhile is put right by the next call.
        if known.keys() - stored.keys():
            gallery = gallery.updated([], keep=stored.keys())
        for batch in in_batches([key for key in stored if known.get(key) != stored[key]], PROFILES_AT_ONCE):
            gallery = gallery.updated(found := self._profiles(batch))
            stored |= dict.fromkeys(set(batch) - {profile.writer for profile in found}, UNREAD)
        return _Edition(gallery.edition(number, weights), stamp, stored)

    def _profiles(self, keys: Collection[int]) -> list[Profile]:
        return [blobs.load(content, Profile) for content in self.profiles_of(keys).values()]

    def _fitted(self, connection: sql.Connection) -> Gallery:
        fit = connection.scalar(self._own(fits, fits.c.content))
        site_fit = blobs.load(fit, SiteFit) if fit else self._blank.fit
        return Gallery.empty(self.toolkit, site_fit, self._weights(connection))

    def _weights(self, connection: sql.Connection) -> Floats | None:
        own = connection.scalar(self._own(calibrations, calibrations.c.content))
        return blobs.load_array(own) if own else self._trained

    def _is_own(self, table: sql.Table) -> sql.ColumnElement[bool]:
        return (table.c.toolkit == self.toolkit.name) & (table.c.version == self.toolkit.version)

    def _own(self, table: sql.Table, *columns: sql.Column[Any]) -> sql.Select[*tuple[Any, ...]]:
        return sql.select(*columns).where(self._is_own(table))

    def _row(self, content: object, **columns: object) -> dict[str, Any]:
        return {
            "toolkit": self.toolkit.name,
            "version": self.toolkit.version,
            "content": blobs.dump(content),
            **columns,
        }

    def _stale_writers(self) -> Sequence[Any]:
        built = self._own(profiles, profiles.c.writer_id).where(
            profiles.c.writer_id == writers.c.id, profiles.c.changed == writers.c.changed
        )
        has_ink = sql.exists().where(samples.c.writer_id == writers.c.id)
        return self.store.registry.rows(sql.select(writers.c.id, writers.c.changed).where(has_ink, ~built.exists()))

    def _build_profiles(self, changed: dict[int, int]) -> None:
        found = self.samples_of(changed)
        with self.store.registry.reading() as connection:
            blank = self.blank(self._weights(connection))
        built = blank.run_batched(find_styles(blank, key, list(own.values())) for key, own in found.items())
        with self.store.editing() as edit:
            alive = set(edit.connection.scalars(sql.select(writers.c.id).where(writers.c.id.in_(changed))))
            rows = [
                self._row(
                    profile,
                    writer_id=profile.writer,
                    changed=changed[profile.writer],
                    characters=sum(sample.characters for sample in found[profile.writer].values()),
                )
                for profile in built
                if profile.writer in alive
            ]
            put(edit.connection, profiles, rows)

    def _stale_fit(self) -> Basis | None:
        """If a refit is due, what it should learn from."""
        everyone = self._own(profiles, profiles.c.writer_id, profiles.c.changed).where(profiles.c.characters > 0)
        with self.store.registry.reading() as connection:
            headcount = connection.execute(everyone.with_only_columns(sql.func.count())).scalar_one()
            if stored := connection.scalar(self._own(fits, fits.c.basis)):
                count, revisions = blobs.load(stored, Basis)
                roomy = count * REFIT_GROWTH if count > MOST_FITTED else count
                present = dict(rows_in_bulk(connection, everyone.where(profiles.c.writer_id.in_(revisions))))
                if present == revisions and headcount <= roomy:
                    return None
            # The fullest profiles show best how one hand varies.
            fullest = everyone.join(writers).order_by(profiles.c.characters.desc(), writers.c.name).limit(MOST_FITTED)
            return Basis(headcount, dict(connection.execute(fullest).all()))

    def _refit(self, basis: Basis) -> None:
        rows = []
        for batch in in_batches(basis.revisions, WRITERS_AT_ONCE):
            found = self.samples_of(batch)
            rows += [fitting_rows(self.toolkit, list(found[key].values())) for key in batch if key in found]
        fit = SiteFit.of(self.toolkit, rows)
        with self.store.editing() as edit:
            put(edit.connection, fits, [self._row(fit, stamp=new_key(), basis=blobs.dump(basis))])
