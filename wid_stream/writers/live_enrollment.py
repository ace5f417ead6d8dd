"""Enrolling from a live pen. The ink is held as a watch's evidence, and counts only once a person confirms it."""

from math import inf
from typing import NamedTuple

import sqlalchemy as sql

from wid_stream import blobs
from wid_stream.db import erasure, schema, writers
from wid_stream.db.directory import Directory, pen_assignments
from wid_stream.db.journal import Journal, Summary
from wid_stream.db.placements import new_watch, place, require_free
from wid_stream.db.schema import evidence, placements, watches
from wid_stream.db.store import Store
from wid_stream.engine.enrollment import FULL_PROFILE
from wid_stream.errors import UserError
from wid_stream.ink.stroke import Stroke
from wid_stream.plugin.ink_files import InkFile
from wid_stream.writers.enrolling import Enrollment, enroll
from wid_stream.writers.installation import Installation


class Recording(NamedTuple):
    id: int
    pen: str
    writer: str
    characters: int
    state: str  # "recording", or why it stopped


def start(store: Store, pen: str, name: str) -> None:
    if any(each.pen == pen for each in recordings(store)):
        raise UserError(f"the pen {pen} has an enrollment that is neither confirmed nor discarded")
    with store.editing() as edit:
        require_free(edit.connection, [pen])
        writer = writers.find_or_add(edit, name)
        watch = new_watch(edit, None, writer)
        place(edit, watch, pen)
        edit.record("start live enrollment", writer, pen)


def recordings(store: Store) -> list[Recording]:
    with store.registry.reading() as connection:
        live = list(pen_assignments(connection, watches.c.sitting_id.is_(None)))
        whose = sql.select(watches.c.id, schema.writers.c.name).join(schema.writers)
        names = dict(connection.execute(whose.where(watches.c.sitting_id.is_(None))).all())
    found = []
    for each in live:
        summary = summary_of(store, each.watch)
        state = "recording" if each.until == inf else _reason(summary) or "stopped when idle"
        found.append(Recording(each.watch, each.pen, names[each.watch], summary.characters, state))
    return found


def summary_of(store: Store, watch: int) -> Summary:
    rows = store.journal.rows(sql.select(schema.snapshots.c.summary).where(schema.snapshots.c.stream_id == watch))
    return blobs.load(rows[0].summary, Summary) if rows else Summary()


def stop_finished(store: Store, directory: Directory, now: float, idle_seconds: float) -> None:
    if all(watched.sitting for watched in directory.watches.values()):
        return
    for each in (each for own in directory.pen_assignments.values() for each in own if each.until == inf):
        if directory.watches[each.watch].sitting is None:
            latest = sql.select(sql.func.max(evidence.c.received_at)).where(evidence.c.watch_id == each.watch)
            idle = now - (store.journal.rows(latest)[0][0] or each.since) >= idle_seconds
            if idle or _reason(summary_of(store, each.watch)):
                with store.editing() as edit:
                    if edit.connection.scalar(sql.select(placements.c.id).where(placements.c.watch_id == each.watch)):
                        place(edit, each.watch, "")


def confirm(site: Installation, pen: str) -> Enrollment:
    """Enroll the ink up to the first change of hand."""
    store, recording = site.store, _on(site.store, pen)
    change = sql.select(schema.findings.c.first).where(schema.findings.c.watch_id == recording.id)
    stop = min((first for (first,) in store.journal.rows(change)), default=2**31)
    rows = Journal(store.journal).evidence(recording.id, 0, stop)
    sessions: dict[str, list[Stroke]] = {}  # each may have its own unit and origin
    for row in rows:
        if row.ink and row.counts:
            sessions.setdefault(row.session, []).append(blobs.load(row.ink, Stroke))
    if not sessions:
        raise UserError(f"the pen {pen} has written nothing yet")
    files = [InkFile.of(f"the ink from {pen}", own) for own in sessions.values()]
    (done,) = enroll(site.galleries(), site.policy, [(recording.writer, files)])
    if done.refused:
        raise UserError(done.refused)
    _remove(store, recording, "confirm live enrollment")
    return done


def discard(store: Store, pen: str) -> None:
    _remove(store, _on(store, pen), "discard live enrollment")


def _on(store: Store, pen: str) -> Recording:
    for each in recordings(store):
        if each.pen == pen:
            return each
    raise UserError(f"the pen {pen} is not enrolling anyone", "`wid-stream pens enroll` starts that")


def _remove(store: Store, recording: Recording, action: str) -> None:
    with store.editing() as edit:
        removal = watches.delete().where(watches.c.id == recording.id).returning(watches.c.writer_id)
        edit.record(action, edit.connection.execute(removal).scalar(), recording.pen)
        erasure.drop_bare_names(edit)
    erasure.scrub_journal(store)
    store.journal.purge_log()


def _reason(summary: Summary) -> str | None:
    if summary.issued:
        return "stopped at a change of hand"
    return "stopped with enough ink" if summary.characters >= FULL_PROFILE else None
