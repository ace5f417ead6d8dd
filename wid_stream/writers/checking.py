"""Checks profiles for a sample by someone else, and for a hand that is enrolled twice. What is found is stored."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from wid_stream.db import lookalikes, samples, writers
from wid_stream.db.samples import Mark, SampleMark
from wid_stream.engine.comparison import Comparison, compare_statistics
from wid_stream.engine.context import Context
from wid_stream.engine.enrollment import Sample, nearest_other, odd_samples, one_hand
from wid_stream.engine.gallery import Gallery
from wid_stream.engine.statistic import by_kind, characters_in
from wid_stream.errors import UserError
from wid_stream.writers.installation import Installation


class Lookalike(NamedTuple):
    """Another writer who would be named for a writer's ink. If they are `doubted`, a stray sample may be the cause."""

    id: int
    name: str
    doubted: bool


class Check(NamedTuple):
    """What a check makes of one writer's profile."""

    characters: int
    doubted: list[SampleMark]
    lookalike: Lookalike | None

    def warnings(self) -> list[UserError]:
        """Each finding in words, with what to do about it."""
        found = [
            UserError(
                f"{each.file or 'an earlier sample'} is unlike this writer's other samples: another style, or another "
                f"person? If it is wrong, remove sample {each.id}",
                "`wid-stream writers remove-sample` does that",
            )
            for each in self.doubted
        ]
        if other := self.lookalike:
            twice = f"this hand seems to be enrolled already, as {other.name!r}. "
            twice += "Neither may be named while both are there"
            found.append(
                UserError(f"{twice}; look at the sample of theirs that is unlike their others")
                if other.doubted
                else UserError(f"{twice}; if they are one person, merge them", "`wid-stream writers merge` does that")
            )
        return found


def check(site: Installation, keys: Sequence[int]) -> list[Check]:
    """Judge all of each writer's samples together, so that the order in which they came makes no difference."""
    galleries = site.galleries()
    gallery, analyses = galleries.follow(), galleries.samples_of(keys)
    characters = [sum(sample.characters for sample in analyses[key].values()) for key in keys]
    if gallery.weights is None:
        return [Check(count, [], None) for count in characters]

    # Not under the site's fit, which has just learned to play down whatever varies within these very writers.
    places = galleries.blank(gallery.weights).run_batched(odd_samples(key, [*analyses[key].values()]) for key in keys)
    odd = {[*analyses[key]][place] for key, own in zip(keys, places, strict=True) for place in own}
    _store_marks(site, keys, odd)
    doubted = _doubted(site, keys)

    # A stray page makes its real writer look like this one, so it has to be dealt with first.
    sound = [key for key in keys if analyses[key] and not doubted[key]]
    found = _lookalikes(site, gallery, {key: [*analyses[key].values()] for key in sound})
    others = dict.fromkeys(keys) | dict(zip(sound, found, strict=True))
    _store_lookalikes(site, others)

    names = writers.names(site.store, found)
    described = {key: Lookalike(key, names[key], bool(own)) for key, own in _doubted(site, names).items()}
    return [
        Check(count, doubted[key], described.get(others[key] or 0)) for key, count in zip(keys, characters, strict=True)
    ]


def check_again(site: Installation, writer: int) -> None:
    """After a writer's samples have changed: check them, and whoever looked like them."""
    with site.store.registry.reading() as connection:
        alike = [key for key, other in lookalikes.pairs(connection).items() if other == writer]
    check(site, [writer, *alike])


def likeness(site: Installation, first: int, second: int) -> Comparison:
    """Whether two writers' enrolled ink is by one hand. With no calibration, nothing is decided."""
    galleries = site.galleries()
    analyses, weights = galleries.samples_of([first, second]), galleries.only([]).weights
    ours, theirs = (
        by_kind(statistic for sample in analyses[key].values() for statistic in sample.statistics())
        for key in (first, second)
    )
    if weights is None:
        return Comparison(None, 0.0, (characters_in(ours), characters_in(theirs)))
    # Not under the site's fit, which has learned to tell these two apart.
    return compare_statistics(Context(galleries.blank(weights), site.policy), ours, theirs)


def _lookalikes(site: Installation, gallery: Gallery, inks: dict[int, list[Sample]]) -> list[int | None]:
    """For each writer, another who would be named for their ink, or who has the same hand."""
    galleries = site.galleries()
    nearest = gallery.run_batched(nearest_other(gallery, key, own) for key, own in inks.items())
    theirs = galleries.samples_of([each.writer for each in nearest if each])
    same = galleries.blank(gallery.weights).run_batched(
        one_hand(own, [*theirs[other.writer].values()] if other else [])
        for own, other in zip(inks.values(), nearest, strict=True)
    )
    return [
        other.writer if other and (is_same or other.log_odds >= site.policy.naming_threshold) else None
        for other, is_same in zip(nearest, same, strict=True)
    ]


def _doubted(site: Installation, keys: Collection[int]) -> dict[int, list[SampleMark]]:
    with site.store.registry.reading() as connection:
        marks = samples.marks_of(connection, keys)
    return {key: [each for each in marks if each.writer == key and each.mark in samples.DOUBTS] for key in keys}


def _store_marks(site: Installation, keys: Collection[int], odd: Collection[int]) -> None:
    with site.store.registry.reading() as connection:
        marks = samples.marks_of(connection, keys)
    # The other marks come from a person's decision, and stay.
    changed = [each for each in marks if each.mark in (None, "unlike") and (each.id in odd) != bool(each.mark)]
    if changed:
        with site.store.registry.writing() as connection:
            for each in changed:
                mark: Mark | None = "unlike" if each.id in odd else None
                samples.set_mark(connection, each.writer, each.id, mark)


def _store_lookalikes(site: Installation, others: dict[int, int | None]) -> None:
    with site.store.registry.reading() as connection:
        stored = lookalikes.pairs(connection)
    if changed := [key for key, other in others.items() if stored.get(key) != other]:
        with site.store.registry.writing() as connection:
            for key in changed:
                lookalikes.replace(connection, key, others[key])
