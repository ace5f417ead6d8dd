"""Enrolls ink, each writer whole or not at all, and reports on what it made of it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from wid_stream.batches import in_batches
from wid_stream.db import samples, writers
from wid_stream.db.samples import NewSample
from wid_stream.db.store import Edit
from wid_stream.engine.enrollment import FULL_PROFILE, QUICK_PROFILE, Sample, read_samples
from wid_stream.engine.toolkit import Toolkit
from wid_stream.errors import UserError
from wid_stream.plugin.ink_files import InkFile
from wid_stream.writers.checking import check
from wid_stream.writers.galleries import WRITERS_AT_ONCE, Galleries
from wid_stream.writers.installation import Installation


@dataclass
class Enrollment:
    """What became of one writer's ink. If it was `refused`, that says why, and nothing was stored."""

    name: str
    refused: str | None = None
    key: int = 0
    added: dict[int, str] = field(default_factory=dict)  # the file behind each new sample
    characters: int = 0  # in the whole profile
    repeated: list[str] = field(default_factory=list)  # the files that were enrolled already
    doubts: list[UserError] = field(default_factory=list)  # what the check of the profile found

    @property
    def warnings(self) -> list[UserError]:
        """All that whoever enrolled this should be told."""
        return [*(UserError(f"{name} is already enrolled, and counts once") for name in self.repeated), *self.doubts]


class AnalysedFile(NamedTuple):
    """One file's ink as it will be stored, and what the toolkit read in it."""

    name: str
    ink: NewSample
    analysis: Sample
    models: str  # the identity of that toolkit


class AnalysedWriter(NamedTuple):
    """One writer's files, ready to store. Reading them is the slow part, and needs no store."""

    name: str
    files: Sequence[AnalysedFile] = ()
    refused: str | None = None


def quality(characters: int) -> str:
    """What a profile of this size is called: `thin`, `quick` or `full`."""
    if characters >= FULL_PROFILE:
        return "full"
    return "quick" if characters >= 0.9 * QUICK_PROFILE else "thin"


def advice(characters: int) -> str:
    """What a profile of this size is good for."""
    return {
        "full": "a full profile",
        "quick": f"a quick profile, good for a shared tablet; an exam needs {FULL_PROFILE} characters",
        "thin": f"too little to rely on; enroll at least {QUICK_PROFILE} characters",
    }[quality(characters)]


def enroll(site: Installation, inks: Iterable[tuple[str, Sequence[InkFile]]]) -> list[Enrollment]:
    """Enroll each (name, files). One writer's refusal does not stop the others."""
    batches = in_batches(inks, WRITERS_AT_ONCE)
    return enroll_analysed(site, (each for batch in batches for each in analyse(site.toolkit(), batch)))


def enroll_one(site: Installation, name: str, files: Sequence[InkFile]) -> Enrollment:
    """Enroll one writer, or raise `UserError` with the reason for refusing."""
    (done,) = enroll(site, [(writers.clean_name(name), files)])
    if done.refused:
        raise UserError(done.refused)
    return done


def analyse(toolkit: Toolkit, inks: Sequence[tuple[str, Sequence[InkFile]]]) -> Iterator[AnalysedWriter]:
    """The first half of `enroll`, which other processes can share."""
    analyses = read_samples(toolkit, [file.drawn for _, files in inks for file in files])
    for name, files in inks:
        read = [AnalysedFile(file.name, NewSample.of(file.strokes), next(analyses), toolkit.identity) for file in files]
        if not read:
            yield AnalysedWriter(name, refused="there is no ink to enroll")
        elif blank := [file.name for file in read if not file.analysis.characters]:
            cause = f"the recognizer {toolkit.recognizer.name!r} finds no handwriting in it"
            yield AnalysedWriter(name, refused=f"{blank[0]}: {cause}")
        else:
            yield AnalysedWriter(name, read)


def enroll_analysed(site: Installation, analysed: Iterable[AnalysedWriter]) -> list[Enrollment]:
    """The second half of `enroll`: store the ink, rebuild the gallery, and check the new profiles."""
    with site.store.rebuilding:  # or a running daemon would build the same profiles
        galleries, done = site.galleries(), []
        for batch in in_batches(analysed, WRITERS_AT_ONCE):
            with site.store.editing() as edit:
                done += [_store(galleries, edit, each) for each in batch]
        galleries.rebuild()
    enrolled = [each for each in done if not each.refused]
    for group in site.progress(list(in_batches(enrolled, WRITERS_AT_ONCE)), "Checking profiles"):
        for enrollment, checked in zip(group, check(site, [each.key for each in group]), strict=True):
            enrollment.characters = checked.characters
            enrollment.doubts = checked.warnings()
    return done


def _store(galleries: Galleries, edit: Edit, writer: AnalysedWriter) -> Enrollment:
    if writer.refused:
        return Enrollment(writer.name, writer.refused)
    done = Enrollment(writers.clean_name(writer.name), key=writers.find_or_add(edit, writer.name))
    digests = samples.digests_of(edit.connection, done.key)
    for name, ink, analysis, models in writer.files:
        if ink.digest in digests:
            done.repeated.append(name)
            continue
        digests.add(ink.digest)
        samples.add(edit.connection, done.key, ink, name)
        if models == galleries.toolkit.identity:  # or they were switched meanwhile, and the rebuild reads it again
            galleries.tables(edit.connection).put_analyses({ink.id: analysis})
        done.added[ink.id] = name
    if done.added:
        writers.mark_changed(edit, done.key)
        edit.record("enroll", done.key, f"samples: {len(done.added)}")
    return done
