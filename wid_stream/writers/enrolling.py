"""Enrolls ink, each writer whole or not at all, and reports on what it made of it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import sqlalchemy as sql

from wid_stream.batches import in_batches
from wid_stream.db import schema, writers
from wid_stream.db.database import put
from wid_stream.db.store import Edit
from wid_stream.engine.enrollment import FULL_PROFILE, QUICK_PROFILE, Sample, lookalike, odd_samples, read_samples
from wid_stream.engine.policy import Policy
from wid_stream.engine.toolkit import Toolkit
from wid_stream.errors import UserError
from wid_stream.plugin.ink_files import InkFile
from wid_stream.writers.galleries import WRITERS_AT_ONCE, Galleries


@dataclass
class Enrollment:
    name: str
    refused: str | None = None
    key: int = 0
    added: dict[int, str] = field(default_factory=dict)  # the file behind each new sample
    characters: int = 0  # in the whole profile
    warnings: list[UserError] = field(default_factory=list)

    def warn(self, message: str, command_hint: str = "") -> None:
        self.warnings.append(UserError(message, command_hint))


class ReadFile(NamedTuple):
    name: str
    row: dict[str, Any]  # for the table of samples
    sample: Sample


class Applicant(NamedTuple):
    """One writer's ink, ready to store. Reading it is the slow part, and needs no store."""

    name: str
    files: Sequence[ReadFile] = ()
    refused: str | None = None


def quality(characters: int) -> str:
    return "full" if characters >= FULL_PROFILE else "quick" if characters >= 0.9 * QUICK_PROFILE else "thin"


def advice(characters: int) -> str:
    return {
        "full": "a full profile",
        "quick": f"a quick profile, good for a shared tablet; an exam needs {FULL_PROFILE}",
        "thin": f"too little to rely on; enroll at least {QUICK_PROFILE}",
    }[quality(characters)]


def enroll(galleries: Galleries, policy: Policy, inks: Iterable[tuple[str, Sequence[InkFile]]]) -> list[Enrollment]:
    batches = in_batches(inks, WRITERS_AT_ONCE)
    return admit(galleries, policy, (each for batch in batches for each in applicants(galleries.toolkit, batch)))


def applicants(toolkit: Toolkit, inks: Sequence[tuple[str, Sequence[InkFile]]]) -> Iterator[Applicant]:
    samples = read_samples(toolkit, [file.drawn for _, files in inks for file in files])
    for name, files in inks:
        read = [ReadFile(file.name, writers.sample_row(file.strokes), next(samples)) for file in files]
        if blank := [file.name for file in read if not file.sample.characters]:
            cause = f"the recognizer {toolkit.recognizer.name!r} finds no handwriting in it"
            yield Applicant(name, refused=f"{blank[0]}: {cause}")
        else:
            yield Applicant(name, read)


def admit(galleries: Galleries, policy: Policy, waiting: Iterable[Applicant]) -> list[Enrollment]:
    done: list[Enrollment] = []
    with galleries.store.rebuilding:  # or a running daemon would build the same profiles
        for batch in in_batches(waiting, WRITERS_AT_ONCE):
            with galleries.store.editing() as edit:
                done += [_store(galleries, edit, each) for each in batch]
        galleries.rebuild()
    if enrolled := [each for each in done if not each.refused]:
        _check(galleries, policy, enrolled)
    return done


def _store(galleries: Galleries, edit: Edit, applicant: Applicant) -> Enrollment:
    if applicant.refused:
        return Enrollment(applicant.name, applicant.refused)
    done = Enrollment(writers.clean_name(applicant.name), key=writers.find_or_add(edit, applicant.name))
    table = schema.samples
    digests = set(edit.connection.scalars(sql.select(table.c.digest).where(table.c.writer_id == done.key)))
    for name, row, sample in applicant.files:
        if row["digest"] in digests:
            done.warn(f"{name} is already enrolled, and counts once")
            continue
        digests.add(row["digest"])
        edit.connection.execute(table.insert(), row | {"writer_id": done.key})
        put(edit.connection, schema.analyses, [galleries.analysis_row(row["id"], sample)])
        done.added[row["id"]] = name
    if done.added:
        writers.mark_changed(edit, done.key)
        edit.record("enroll", done.key, f"samples: {len(done.added)}")
    return done


def _check(galleries: Galleries, policy: Policy, done: list[Enrollment]) -> None:
    gallery = galleries.follow()
    for batch in galleries.progress(list(in_batches(done, WRITERS_AT_ONCE)), "Checking profiles"):
        found = galleries.samples_of([each.key for each in batch])
        own: list[Mapping[int, Sample]] = [found[each.key] for each in batch]
        for each, samples in zip(batch, own, strict=True):
            each.characters = sum(sample.characters for sample in samples.values())
        if gallery.weights is None:
            continue
        pairs = [(each.key, list(samples.values())) for each, samples in zip(batch, own, strict=True)]
        # The site's fit has just learned to play down whatever varies within these very writers.
        odd = galleries.blank(gallery.weights).run_batched(odd_samples(*pair) for pair in pairs)
        twins = gallery.run_batched(lookalike(gallery, policy, *pair) for pair in pairs)
        names = writers.names(galleries.store, twins)
        for each, samples, indices, twin in zip(batch, own, odd, twins, strict=True):
            for key in (key for key in map(list(samples).__getitem__, indices) if key in each.added):
                each.warn(
                    f"{each.added[key]} is unlike this writer's other samples: another style, or another person? "
                    f"If it is wrong, remove sample {key}",
                    "`wid-stream writers remove-sample` does that",
                )
            if twin in names:
                each.warn(
                    f"this hand seems to be enrolled already, as {names[twin]!r}. Neither may be named while both "
                    "are there; if they are one person, merge them",
                    "`wid-stream writers merge` does that",
                )
