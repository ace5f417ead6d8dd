"""Enrolling from a live pen. The ink is held as a watch's evidence, and counts only once a person confirms it."""

from collections.abc import Collection
from math import inf
from typing import NamedTuple

from wid_stream import blobs
from wid_stream.db import erasure, watches, writers
from wid_stream.db.directory import Directory
from wid_stream.db.evidence import END, EvidenceKind, last_evidence, read_evidence
from wid_stream.db.findings import findings_of
from wid_stream.db.placements import new_watch, place, require_free
from wid_stream.db.snapshots import WatchSummary, read_watch_summaries
from wid_stream.db.store import Store
from wid_stream.engine.enrollment import FULL_PROFILE
from wid_stream.errors import UserError
from wid_stream.ink.stroke import Stroke
from wid_stream.plugin.ink_files import InkFile
from wid_stream.writers.enrolling import Enrollment, enroll_one
from wid_stream.writers.installation import Installation


class Recording(NamedTuple):
    """A live enrollment that is neither confirmed nor discarded. `id` is its watch's."""

    id: int
    pen: str
    writer: str
    characters: int
    state: str  # "recording", or why it stopped


def start(site: Installation, pen: str, name: str) -> None:
    """Record what the pen writes from now on, as this writer's."""
    with site.store.editing() as edit:
        if any(each.assignment.pen == pen for each in watches.enrolling_pens(edit.connection)):
            raise UserError(f"the pen {pen} has an enrollment that is neither confirmed nor discarded")
        require_free(edit.connection, [pen])
        writer = writers.find_or_add(edit, name)
        place(edit, new_watch(edit, None, writer), pen)
        edit.record("start live enrollment", writer, pen)


def recordings(store: Store) -> list[Recording]:
    """Every live enrollment, with how far it has come."""
    with store.registry.reading() as connection:
        enrolling = watches.enrolling_pens(connection)
    summaries = read_watch_summaries(store.journal, [each.assignment.watch for each in enrolling])
    found = []
    for assignment, _, name in enrolling:
        summary = summaries[assignment.watch]
        state = "recording" if assignment.until == inf else _reason_to_stop(summary) or "stopped when idle"
        found.append(Recording(assignment.watch, assignment.pen, name, summary.characters, state))
    return found


def stop_finished(
    store: Store, directory: Directory, now: float, idle_seconds: float, unheard: Collection[str]
) -> None:
    """Stop each recording that has enough ink, has met another hand, or has gone idle while its pen could be heard."""
    running = [
        assignment
        for assignments in directory.pen_assignments.values()
        for assignment in assignments
        if assignment.until == inf and directory.watches[assignment.watch].sitting is None
    ]
    if not running:
        return
    summaries = read_watch_summaries(store.journal, [assignment.watch for assignment in running])
    for assignment in running:
        last = last_evidence(store.journal, assignment.watch)
        idle = now - (last.received_at if last else assignment.since) >= idle_seconds
        if (idle and assignment.pen not in unheard) or _reason_to_stop(summaries[assignment.watch]):
            with store.editing() as edit:
                if watches.exists(edit.connection, assignment.watch):
                    place(edit, assignment.watch, "")


def confirm(site: Installation, pen: str) -> Enrollment:
    """Enroll the recorded ink, up to the first change of hand."""
    store, recording = site.store, _recording_on(site.store, pen)
    stop = min((finding.first for finding in findings_of(store.journal, [recording.id])), default=END)
    sessions: dict[str, list[Stroke]] = {}  # each may have its own unit and origin
    for row in read_evidence(store.journal, recording.id, 0, stop):
        if row.kind is EvidenceKind.STROKE and row.ink:
            sessions.setdefault(row.session, []).append(blobs.load(row.ink, Stroke))
    if not sessions:
        raise UserError(f"the pen {pen} has written nothing yet")
    done = enroll_one(site, recording.writer, [InkFile.of(f"the ink from {pen}", own) for own in sessions.values()])
    _remove(store, recording, "confirm live enrollment")
    return done


def discard(site: Installation, pen: str) -> None:
    """Delete the recorded ink."""
    _remove(site.store, _recording_on(site.store, pen), "discard live enrollment")


def _recording_on(store: Store, pen: str) -> Recording:
    for each in recordings(store):
        if each.pen == pen:
            return each
    raise UserError(f"the pen {pen} is not enrolling anyone", "`wid-stream pens enroll` starts that")


def _remove(store: Store, recording: Recording, action: str) -> None:
    with store.editing() as edit:
        watches.delete(edit.connection, recording.id)
        edit.record(action, writers.find(edit.connection, recording.writer), recording.pen)
        erasure.drop_bare_names(edit)
    erasure.scrub_journal(store)
    store.journal.purge_log()


def _reason_to_stop(summary: WatchSummary) -> str | None:
    if summary.issued:
        return "stopped at a change of hand"
    return "stopped with enough ink" if summary.characters >= FULL_PROFILE else None
