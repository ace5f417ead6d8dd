"""One toolkit's gallery: rebuilt in the store whenever it is out of date, and kept in memory."""

import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from wid_stream import blobs
from wid_stream.arrays import Floats
from wid_stream.batches import in_batches
from wid_stream.db.database import Connection
from wid_stream.db.derived import Basis, BuiltProfile, DerivedTables
from wid_stream.db.samples import strokes_of
from wid_stream.db.store import Store
from wid_stream.engine.calibration import trained_weights
from wid_stream.engine.enrollment import Sample, find_styles, fitting_rows, read_samples
from wid_stream.engine.gallery import Gallery, Profile, SiteFit
from wid_stream.engine.statistic import Statistic
from wid_stream.engine.toolkit import DEFAULT_MATCHERS, Toolkit

Progress = Callable[[Sequence[Any], str], Iterable[Any]]
"""Goes through some items, and may show how far it is under the given description."""

WRITERS_AT_ONCE = 16
PROFILES_AT_ONCE = 1000  # about 25 MB as stored
MOST_FITTED = 200  # writers: more add time, but little else
REFIT_GROWTH = 1.1
UNREAD = -1  # in place of a revision, for a profile that was deleted before it could be read


def chance_warning(toolkit: Toolkit, statistics: Sequence[Statistic]) -> str | None:
    """A warning if the matchers made nothing of this ink, as when they need letters that the recognizer lacks."""
    if statistics and not any(statistic.values.any() for statistic in statistics):
        return f"{toolkit.name} makes nothing of this ink, and ranks by chance; choose another matcher or recognizer"
    return None


class _Loaded(NamedTuple):
    """The gallery in memory, and what it was read from."""

    gallery: Gallery
    fit_stamp: int | None
    revisions: dict[int, int]  # by writer


class Galleries:
    """The successive galleries of one toolkit. A gallery is large, so all threads of a process share this object."""

    def __init__(self, store: Store, toolkit: Toolkit, models: Path | None, progress: Progress) -> None:
        self.store, self.toolkit, self.models, self.progress = store, toolkit, models, progress
        self._loaded: _Loaded | None = None
        self._swapping = threading.Lock()  # held while `_loaded` is caught up or replaced
        self._projecting = threading.Lock()  # held while everyone is projected under a new fit
        self._whole_at: int | None = None  # the last revision at which nothing needed rebuilding

    def tables(self, connection: Connection) -> DerivedTables:
        """This toolkit's rows, within the caller's transaction."""
        return DerivedTables(connection, self.toolkit.name, self.toolkit.version)

    def current(self) -> Gallery:
        """The gallery of everyone enrolled. Once one is in memory, it does not wait for another process's rebuild."""
        self.rebuild(wait=self._loaded is None)
        return self.load()

    def rebuild(self, wait: bool = True) -> bool:
        """Bring the stored profiles and fit up to date. Returns False if another is doing so, and not `wait`."""
        if self._is_whole():
            return True
        try:
            self.store.rebuilding.acquire(blocking=wait)
        except TimeoutError:
            return False
        try:
            with self._reading() as tables:
                batches = list(in_batches(tables.stale_writers().items(), WRITERS_AT_ONCE))
            for batch in self.progress(batches, "Building profiles"):
                self._build_profiles(dict(batch))
            with self._reading() as tables:
                basis = _basis_for_a_refit(tables)
            if basis:
                self._refit(basis)
        finally:
            self.store.rebuilding.release()
        return True

    def load(self) -> Gallery:
        """The gallery as stored. Only what changed since the last call is read, unless the fit did."""
        with self._projecting:
            if self._loaded and self._has_other_fit(self._loaded):
                projected = self._caught_up(None)
                with self._swapping:
                    self._loaded = projected
        return self.follow()

    def follow(self) -> Gallery:
        """Everyone as stored, and promptly: a large gallery stays under its old fit until `load` has replaced it."""
        with self._swapping:
            loaded = self._loaded
            if loaded and len(loaded.revisions) <= PROFILES_AT_ONCE and self._has_other_fit(loaded):
                loaded = None
            self._loaded = self._caught_up(loaded)
            return self._loaded.gallery

    def holds(self, gallery: Gallery) -> bool:
        """Whether this is still the gallery in memory."""
        return bool((loaded := self._loaded) and loaded.gallery is gallery)

    def only(self, keys: Collection[int]) -> Gallery:
        """The stored gallery with just these writers in it, which is quick however many there are."""
        with self._reading() as tables:
            gallery = self._fitted(tables)
        return gallery.updated(self._profiles(keys))

    def with_newcomers(self, profiles: Sequence[Profile], samples: Sequence[Sequence[Sample]]) -> Gallery:
        """Much the gallery that there would be with these profiles, each made from its samples. Nothing is stored."""
        gallery = self.current()
        if len(profiles) > len(gallery.rows_of):  # the stored fit knows too little of such a crowd to tell it apart
            fit = SiteFit.of(self.toolkit, [fitting_rows(self.toolkit, own) for own in samples[:MOST_FITTED]])
            gallery = Gallery.empty(self.toolkit, fit, gallery.weights).updated(self._profiles(list(gallery.rows_of)))
        return gallery.updated(profiles)

    def blank(self, weights: Floats | None) -> Gallery:
        """A gallery with nobody in it and nothing learned from the site, for comparing a writer's ink with itself."""
        return self._blank.edition(0, weights)

    def caveat(self) -> str | None:
        """Why the stored gallery would name nobody, if that is so."""
        with self._reading() as tables:
            styles = [style for profile in tables.some_profiles(WRITERS_AT_ONCE) for style in profile.styles]
            calibrated = self._weights(tables) is not None
        if not styles:
            return "nobody is enrolled; `wid-stream enroll` adds writers"
        if (warning := chance_warning(self.toolkit, styles)) or calibrated:
            return warning
        command = "wid-stream calibrate"
        if self.toolkit.recognizer.name != "neural":
            command += f" --recognizer {self.toolkit.recognizer.name}"
        if (matchers := tuple(matcher.name for matcher in self.toolkit.matchers)) != DEFAULT_MATCHERS:
            command += f" --matcher {'+'.join(matchers)}"
        return f"{self.toolkit.name} ranks writers but names nobody until you run `{command}`"

    def fullest(self) -> list[int]:
        """The writers that the fit learns from, beginning with the one who has enrolled the most."""
        with self._reading() as tables:
            return list(tables.fullest(MOST_FITTED))

    def profiles_of(self, keys: Collection[int]) -> dict[int, bytes]:
        """These writers' profiles, as they are stored."""
        with self._reading() as tables:
            return tables.packed_profiles(keys)

    def samples_of(self, keys: Collection[int]) -> dict[int, dict[int, Sample]]:
        """Each writer's samples by id, oldest first. Ink that this toolkit has not read yet is read now."""
        with self._reading() as tables:
            rows = tables.samples(keys)
        unread = {row.id: [stroke.drawn() for stroke in strokes_of(row.ink)] for row in rows if row.ink}
        read = dict(zip(unread, read_samples(self.toolkit, list(unread.values())), strict=True))
        if read:
            with self.store.registry.writing() as connection:
                self.tables(connection).put_analyses(read)
        found: dict[int, dict[int, Sample]] = defaultdict(dict)
        for row in rows:
            found[row.writer][row.id] = blobs.load(row.analysis, Sample) if row.analysis else read[row.id]
        return found

    def save_calibration(self, weights: Floats, actor: str) -> None:
        """Use these weights from now on, in place of those that came with the models."""
        with self.store.acting_as(actor).editing() as edit:
            self.tables(edit.connection).put_calibration(weights)
            edit.record("calibrate", detail=self.toolkit.name)
        self.rebuild()

    @contextmanager
    def _reading(self) -> Iterator[DerivedTables]:
        with self.store.registry.reading() as connection:
            yield self.tables(connection)

    @cached_property
    def _blank(self) -> Gallery:
        return Gallery.empty(self.toolkit, SiteFit.of(self.toolkit, []), None)

    @cached_property
    def _trained(self) -> Floats | None:
        return trained_weights(self.toolkit, self.models)

    def _weights(self, tables: DerivedTables) -> Floats | None:
        own = tables.calibration()
        return self._trained if own is None else own

    def _fitted(self, tables: DerivedTables) -> Gallery:
        return Gallery.empty(self.toolkit, tables.fit() or self._blank.fit, self._weights(tables))

    def _profiles(self, keys: Collection[int]) -> list[Profile]:
        return [blobs.load(content, Profile) for content in self.profiles_of(keys).values()]

    def _is_whole(self) -> bool:
        with self._reading() as tables:
            revision = tables.revision()
            if revision != self._whole_at and (tables.stale_writers() or _basis_for_a_refit(tables)):
                return False
        self._whole_at = revision
        return True

    def _has_other_fit(self, loaded: _Loaded) -> bool:
        with self._reading() as tables:
            return tables.fit_stamp() not in (None, loaded.fit_stamp)

    def _caught_up(self, loaded: _Loaded | None) -> _Loaded:
        """`loaded` with today's profiles, under its own fit; or, given None, all of them under the stored fit."""
        with self._reading() as tables:
            revision = tables.revision()
            if loaded and loaded.gallery.number == revision:
                return loaded
            gallery, fit_stamp, known = loaded or _Loaded(self._fitted(tables), tables.fit_stamp(), {})
            stored, weights = tables.profile_revisions(), self._weights(tables)
        # An open transaction would hold up an erasure. What changes meanwhile is put right by the next call.
        if known.keys() - stored.keys():
            gallery = gallery.updated([], keep=stored.keys())
        changed = [key for key in stored if known.get(key) != stored[key]]
        for batch in in_batches(changed, PROFILES_AT_ONCE):
            found = self._profiles(batch)
            gallery = gallery.updated(found)
            stored |= dict.fromkeys(set(batch) - {profile.writer for profile in found}, UNREAD)
        return _Loaded(gallery.edition(revision, weights), fit_stamp, stored)

    def _build_profiles(self, revisions: dict[int, int]) -> None:
        samples = {key: list(own.values()) for key, own in self.samples_of(revisions).items()}
        with self._reading() as tables:
            blank = self.blank(self._weights(tables))
        profiles = blank.run_batched(find_styles(blank, key, own) for key, own in samples.items())
        built = [
            BuiltProfile(profile, revisions[key], sum(sample.characters for sample in own))
            for profile, (key, own) in zip(profiles, samples.items(), strict=True)
        ]
        with self.store.editing() as edit:
            self.tables(edit.connection).put_profiles(built)

    def _refit(self, basis: Basis) -> None:
        rows = []
        for batch in in_batches(basis.revisions, WRITERS_AT_ONCE):
            found = self.samples_of(batch)
            rows += [fitting_rows(self.toolkit, list(found[key].values())) for key in batch if key in found]
        fit = SiteFit.of(self.toolkit, rows)
        with self.store.editing() as edit:
            self.tables(edit.connection).put_fit(fit, basis)


def _basis_for_a_refit(tables: DerivedTables) -> Basis | None:
    """If a refit is due, whom it should learn from: the fullest profiles, which show best how one hand varies."""
    headcount = tables.headcount()
    if basis := tables.fit_basis():
        # A large site's fit has not seen everyone anyway, so it may grow a little first.
        room = basis.headcount * REFIT_GROWTH if basis.headcount > MOST_FITTED else basis.headcount
        if headcount <= room and tables.revisions_of(basis.revisions) == basis.revisions:
            return None
    return Basis(headcount, tables.fullest(MOST_FITTED))
