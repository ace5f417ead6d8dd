"""Shows and changes who is enrolled. Each change leaves the gallery whole."""

from collections.abc import Sequence
from typing import NamedTuple

from wid_stream.db import adaptations, cohorts, derived, erasure, groups, samples, sittings, watches, writers
from wid_stream.db.database import Connection
from wid_stream.db.samples import Mark, StoredSample
from wid_stream.db.writers import Enrolled
from wid_stream.engine.comparison import Comparison
from wid_stream.engine.manners import Manner, covered
from wid_stream.errors import UserError
from wid_stream.writers import checking, grouping
from wid_stream.writers.export import export_writer
from wid_stream.writers.installation import Installation
from wid_stream.writers.manners import enrolled_manners

ADAPTATION_GOES = "The site's adapted models have learned from this writer, so they go too. They can be made again."
HANDS = {True: "the hands match", False: "the hands differ", None: "the ink does not decide whether the hands match"}


class WriterDetails(NamedTuple):
    """One writer's samples, and the styles that were found in them."""

    id: int
    name: str
    samples: list[StoredSample]
    styles: list[str]
    manners: list[Manner]  # those that the profile covers
    expires_at: float | None

    @property
    def characters(self) -> int:
        return sum(each.characters or 0 for each in self.samples)


class Writers:
    """A site's writers, by name. `Site.writers` is one of these."""

    def __init__(self, site: Installation) -> None:
        self._site, self._store = site, site.store

    def list(self) -> list[Enrolled]:
        """Everyone, in the order of their names."""
        self._site.galleries().rebuild()
        return writers.listing(self._store, self._site.toolkit().name)

    def key_of(self, name: str) -> int:
        """The number that stands for a writer in the store and in the HTTP API."""
        with self._store.registry.reading() as connection:
            return writers.key_of(connection, name)

    def details(self, name: str) -> WriterDetails:
        """One writer's samples and styles."""
        galleries, key = self._site.galleries(), self.key_of(name)
        galleries.rebuild()
        with self._store.registry.reading() as connection:
            own = samples.samples_of(connection, key, galleries.toolkit.name)
            expires_at = cohorts.expiry_of(connection, key)
        styles, manners = galleries.only([key]).styles_of(key), covered(enrolled_manners(self._site, [key])[key])
        return WriterDetails(key, writers.clean_name(name), own, styles, manners, expires_at)

    def set(self, name: str, groups: Sequence[str] | None = None, route: str | None = None) -> None:
        """Set a writer's groups, their route, or both. An empty list or empty text clears one."""
        grouping.set_writers(self._site, [grouping.Grouping(name, groups, route)])

    def rename(self, name: str, new_name: str) -> None:
        """Give a writer another name."""
        change_writer(self._site, grouping.Grouping(name), new_name)

    def likeness(self, name: str, other: str) -> Comparison:
        """Whether two writers' enrolled ink is by one hand."""
        return checking.likeness(self._site, self.key_of(name), self.key_of(other))

    def merge(self, name: str, into: str) -> Comparison:
        """Move all of a writer's samples to `into`, who is the same person, and return their `likeness`.

        Each sample keeps the name that it came from, and is marked if the hands differ.
        """
        likeness = self.likeness(name, into)
        with self._store.editing() as edit:
            source, target = writers.key_of(edit.connection, name), writers.key_of(edit.connection, into)
            if source == target:
                raise UserError("a writer cannot be merged into themselves")
            for writer in (source, target):
                _refuse_under_a_hold(edit.connection, writer)
                for watch in watches.watches_of(edit.connection, writer):
                    if watch.sitting and not watch.closed:
                        raise UserError(
                            f"one of them is seated in the sitting {watch.sitting!r}; merge them once it is closed"
                        )
            moved = len(samples.digests_of(edit.connection, source))
            mark: Mark | None = "merged_unlike" if likeness.same_hand is False else None
            samples.note_merge(edit.connection, source, writers.clean_name(name), mark)
            writers.merge(edit, source, target)
            edit.record("merge", target, f"samples: {moved}, of writer {source}; {HANDS[likeness.same_hand]}")
        rebuild_in_use(self._site)
        checking.check_again(self._site, target)
        return likeness

    def keep_sample(self, name: str, sample: int) -> None:
        """Vouch that a sample which is unlike the writer's others is theirs, so that it is no longer marked."""
        with self._store.editing() as edit:
            writer = writers.key_of(edit.connection, name)
            if not samples.set_mark(edit.connection, writer, sample, "kept"):
                raise _no_sample(name, sample)
            edit.record("keep sample", writer, str(sample))
        checking.check_again(self._site, writer)

    def remove_sample(self, name: str, sample: int) -> None:
        """Delete one sample. The writer is named from their old profile until the new one is stored.

        If the adapted models have learned from it, the site goes back to the installed ones.
        """
        with self._store.editing() as edit:
            writer = writers.key_of(edit.connection, name)
            _refuse_under_a_hold(edit.connection, writer)
            if not samples.remove(edit.connection, writer, sample):
                raise _no_sample(name, sample)
            writers.mark_changed(edit, writer)
            adaptations.switch_off_without(edit, sample)
            if not samples.digests_of(edit.connection, writer):
                derived.drop_stale_profiles(edit.connection, writer)
            edit.record("remove sample", writer, str(sample))
        rebuild_in_use(self._site)
        with self._store.editing() as edit:  # those of toolkits that are not in use still hold the sample
            derived.drop_stale_profiles(edit.connection, writer)
        self._store.registry.purge_log()
        checking.check_again(self._site, writer)

    def export(self, name: str) -> dict[str, bytes]:
        """All that is held about a writer: the content of each file, by its relative path."""
        return export_writer(self._store, name)

    def erasure_warnings(self, name: str) -> Sequence[str]:
        """What erasing a writer would do to the adapted models, and to sittings that are to come or under way."""
        with self._store.registry.reading() as connection:
            seated = sittings.seated_in(connection, key := writers.key_of(connection, name))
            adapted = [ADAPTATION_GOES] if adaptations.learned_from(connection, key) else []
        return adapted + [
            f"{name} is seated in the {each.state} sitting {each.name}. "
            "Their seat, its ink and its alerts go too, and their pen is no longer watched."
            for each in seated
            if each.state != "closed"
        ]

    def erase(self, name: str, override_hold: bool = False) -> None:
        """Erase a writer's name, ink and evidence for good."""
        erasure.erase(self._store, name, override_hold)
        rebuild_in_use(self._site)


def change_writer(site: Installation, change: grouping.Grouping, new_name: str | None) -> None:
    """Set whichever are given of a writer's groups, route and name: all of them, or none."""
    with site.store.editing() as edit:
        writer = writers.key_of(edit.connection, change.name)
        if change.groups is not None or change.route is not None:
            grouping.set_writer(edit, writer, change)
        if new_name is not None:
            if writers.find(edit.connection, new_name) not in (None, writer):
                raise UserError(
                    f"{new_name!r} is taken; if they are one person, merge them", "`wid-stream writers merge` does that"
                )
            writers.set_name(edit.connection, writer, new_name)
            edit.record("rename", writer)


def rebuild_in_use(site: Installation) -> None:
    """Rebuild the site's own gallery, and those of the pens that have another recognizer."""
    wanted = {pen.recognizer for pen in groups.pen_settings(site.store)} & site.plugins.recognizers.keys()
    for recognizer in (None, *wanted):
        site.galleries(recognizer).rebuild()


def _no_sample(name: str, sample: int) -> UserError:
    return UserError(f"{name!r} has no sample {sample}", "`wid-stream writers show` lists them")


def _refuse_under_a_hold(connection: Connection, writer: int) -> None:
    """Held evidence includes the enrolled ink that the candidate was compared with."""
    for watch in watches.watches_of(connection, writer):
        if watch.held:
            raise UserError(
                f"this would change the evidence of {watch.sitting!r}, which is under a hold; release it first"
            )
