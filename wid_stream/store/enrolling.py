"""Enrolls ink, each writer whole or not at all, and reports on what it made of it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

import sqlalchemy as sql

from wid_stream.engine.enrollment import FULL_PROFILE, QUICK_PROFILE, Sample, lookalike, odd_samples, read_samples
from wid_stream.engine.policy import Policy
from wid_stream.files import InkFile
from wid_stream.store import schema, writers
from wid_stream.store.database import put
from wid_stream.store.galleries import Galleries, in_batches
from wid_stream.store.store import Edit


@dataclass
class Enrollment:
    name: str
    refused: str | None = None
    key: int = 0
    added: dict[int, str] = field(default_factory=dict)  # the file behind each new sample
    characters: int = 0  # in the whole profile
    warnings: list[str] = field(default_factory=list)


def quality(characters: int) -> str:
    return "full" if characters >= FULL_PROFILE else "quick" if characters >= 0.9 * QUICK_PROFILE else "thin"


def advice(characters: int) -> str:
    return {
        "full": "a full profile",
        "quick": f"a quick profile, good for a shared tablet; an exam needs {FULL_PROFILE}",
        "thin": f"too little to rely on; enroll at least {QUICK_PROFILE}",
    }[quality(characters)]


def enroll(galleries: Galleries, policy: Policy, inks: Iterable[tuple[str, Sequence[InkFile]]]) -> list[Enrollment]:
    done: list[Enrollment] = []
    remaining = iter(inks)
    with galleries.store.rebuilding:  # or a running daemon would build the same profiles
        while batch := list(islice(remaining, 8)):
            done += _store(galleries, batch)
        galleries.rebuild()
    _check(galleries, policy, [each for each in done if not each.refused])
    return done


def _store(galleries: Galleries, batch: list[tuple[str, Sequence[InkFile]]]) -> list[Enrollment]:
    read: Iterator[Sample] = read_samples(galleries.toolkit, [file.drawn for _, files in batch for file in files])
    samples = [[(file, next(read)) for file in files] for _, files in batch]
    with galleries.store.editing() as edit:
        return [_store_one(galleries, edit, name, own) for (name, _), own in zip(batch, samples, strict=True)]


def _store_one(galleries: Galleries, edit: Edit, name: str, samples: list[tuple[InkFile, Sample]]) -> Enrollment:
    if blank := [file.name for file, sample in samples if not sample.characters]:
        return Enrollment(
            name, f"{blank[0]}: the recognizer {galleries.toolkit.recognizer.name!r} finds no handwriting in it"
        )
    done = Enrollment(writers.clean_name(name), key=writers.find_or_add(edit, name))
    table = schema.samples
    digests = set(edit.connection.scalars(sql.select(table.c.digest).where(table.c.writer_id == done.key)))
    for file, sample in samples:
        row = writers.sample_row(file.strokes)
        if row["digest"] in digests:
            done.warnings.append(f"{file.name} is already enrolled, and counts once")
            continue
        digests.add(row["digest"])
        edit.connection.execute(table.insert(), row | {"writer_id": done.key})
        put(edit.connection, schema.analyses, [galleries.analysis_row(row["id"], sample)])
        done.added[row["id"]] = file.name
    if done.added:
        writers.mark_changed(edit, done.key)
        edit.record("enroll", done.key, f"samples: {len(done.added)}")
    return done


def _check(galleries: Galleries, policy: Policy, done: list[Enrollment]) -> None:
    gallery, names = galleries.load(), writers.names(galleries.store)
    for batch in galleries.progress(in_batches(done), "Checking profiles"):
        found = galleries.samples_of([each.key for each in batch])
        own: list[Mapping[int, Sample]] = [found[each.key] for each in batch]
        for each, samples in zip(batch, own, strict=True):
            each.characters = sum(sample.characters for sample in samples.values())
        if gallery.weights is None:
            continue
        pairs = [(each.key, list(samples.values())) for each, samples in zip(batch, own, strict=True)]
        # The site's fit has just learned to play down whatever varies within these very writers.
        odd = galleries.blank(gallery.weights).pursue(odd_samples(*pair) for pair in pairs)
        twins = gallery.pursue(lookalike(gallery, policy, *pair) for pair in pairs)
        for each, samples, indices, twin in zip(batch, own, odd, twins, strict=True):
            each.warnings += [
                f"{each.added[key]} is unlike this writer's other samples: another style, or another person? "
                f"If it is wrong, remove sample {key} with `wid-stream writers remove-sample`"
                for key in map(list(samples).__getitem__, indices)
                if key in each.added
            ]
            if twin in names:
                each.warnings.append(
                    f"this hand seems to be enrolled already, as {names[twin]!r}. Neither may be named while both "
                    "are there; if they are one person, use `wid-stream writers merge`"
                )
