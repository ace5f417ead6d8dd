"""Enrolls ink, each writer whole or not at all, and reports on what it made of it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from wid_stream.batches import in_batches
from wid_stream.db import samples, writers
from wid_stream.db.samples import NewSample
from wid_stream.db.store import Edit
from wid_stream.engine.enrollment import FULL_PROFILE, QUICK_PROFILE, Sample, lookalike, odd_samples, read_samples
from wid_stream.engine.toolkit import Toolkit
from wid_stream.errors import UserError
from wid_stream.plugin.ink_files import InkFile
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
    warnings: list[UserError] = field(default_factory=list)

    def warn(self, message: str, command_hint: str = "") -> None:
        self.warnings.append(UserError(message, command_hint))


class AnalysedFile(NamedTuple):
    """One file's ink as it will be stored, and what the toolkit read in it."""

    name: str
    ink: NewSample
    analysis: Sample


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
        read = [AnalysedFile(file.name, NewSample.of(file.strokes), next(analyses)) for file in files]
        if not read:
            yield AnalysedWriter(name, refused="there is no ink to enroll")
        elif blank := [file.name for file in read if not file.analysis.characters]:
            cause = f"the recognizer {toolkit.recognizer.name!r} finds no handwriting in it"
            yield AnalysedWriter(name, refused=f"{blank[0]}: {cause}")
        else:
            yield AnalysedWriter(name, read)


def enroll_analysed(site: Installation, analysed: Iterable[AnalysedWriter]) -> list[Enrollment]:
    """The second half of `enroll`: store the ink, rebuild the gallery, and check the new profiles."""
    galleries, done = site.galleries(), []
    with site.store.rebuilding:  # or a running daemon would build the same profiles
        for batch in in_batches(analysed, WRITERS_AT_ONCE):
            with site.store.editing() as edit:
                done += [_store(galleries, edit, each) for each in batch]
        galleries.rebuild()
    enrolled = [each for each in done if not each.refused]
    for checked in site.progress(list(in_batches(enrolled, WRITERS_AT_ONCE)), "Checking profiles"):
        _check(site, checked)
    return done


def _store(galleries: Galleries, edit: Edit, writer: AnalysedWriter) -> Enrollment:
    if writer.refused:
        return Enrollment(writer.name, writer.refused)
    done = Enrollment(writers.clean_name(writer.name), key=writers.find_or_add(edit, writer.name))
    digests = samples.digests_of(edit.connection, done.key)
    for name, ink, analysis in writer.files:
        if ink.digest in digests:
            done.warn(f"{name} is already enrolled, and counts once")
            continue
        digests.add(ink.digest)
        samples.add(edit.connection, done.key, ink)
        galleries.tables(edit.connection).put_analyses({ink.id: analysis})
        done.added[ink.id] = name
    if done.added:
        writers.mark_changed(edit, done.key)
        edit.record("enroll", done.key, f"samples: {len(done.added)}")
    return done


def _check(site: Installation, enrollments: list[Enrollment]) -> None:
    """Count each profile's characters, and warn of a sample unlike the others and of a hand enrolled twice."""
    galleries = site.galleries()
    gallery, samples_by_writer = galleries.follow(), galleries.samples_of([each.key for each in enrollments])
    analyses = [(each.key, list(samples_by_writer[each.key].values())) for each in enrollments]
    for done, (_, own) in zip(enrollments, analyses, strict=True):
        done.characters = sum(sample.characters for sample in own)
    if gallery.weights is None:
        return
    # Not under the site's fit, which has just learned to play down whatever varies within these very writers.
    odd = galleries.blank(gallery.weights).run_batched(odd_samples(key, own) for key, own in analyses)
    lookalikes = gallery.run_batched(lookalike(gallery, site.policy, key, own) for key, own in analyses)
    names = writers.names(site.store, lookalikes)
    for done, odd_indices, other in zip(enrollments, odd, lookalikes, strict=True):
        ids = list(samples_by_writer[done.key])
        for sample in (ids[index] for index in odd_indices if ids[index] in done.added):
            done.warn(
                f"{done.added[sample]} is unlike this writer's other samples: another style, or another person? "
                f"If it is wrong, remove sample {sample}",
                "`wid-stream writers remove-sample` does that",
            )
        if other in names:
            done.warn(
                f"this hand seems to be enrolled already, as {names[other]!r}. Neither may be named while both "
                "are there; if they are one person, merge them",
                "`wid-stream writers merge` does that",
            )
