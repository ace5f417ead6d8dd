"""Enrolling from a live pen. The ink is held as a watch's evidence, and counts only once a person confirms it."""

from collections.abc import Collection
from math import inf
from typing import NamedTuple

from wid_stream.db import erasure, watches, writers
from wid_stream.db.database import Connection
from wid_stream.db.directory import Directory, pen_assignments
from wid_stream.db.evidence import END, last_evidence
from wid_stream.db.findings import findings_of
from wid_stream.db.placements import new_watch, place
from wid_stream.db.snapshots import WatchSummary, read_watch_summaries
from wid_stream.db.store import Store
from wid_stream.db.watches import EnrollingPen
from wid_stream.engine.enrollment import FULL_PROFILE
from wid_stream.engine.manners import Manner
from wid_stream.errors import UserError
from wid_stream.writers.enrolling import Enrollment, enroll_analysed
from wid_stream.writers.installation import Installation
from wid_stream.writers.recorded_ink import Recorded, analyse_recorded

MOST_IN_A_HALL = 3000  # characters: over three times what the prompts ask for
WAIT_IN_A_HALL = 3600.0  # seconds for the first stroke, since the pens are started before people sit down


class Recording(NamedTuple):
    """A live enrollment that is neither confirmed nor discarded. `id` is its watch's."""

    id: int
    pen: str
    writer: str
    characters: int
    state: str  # "recording", or why it stopped
    hall: int | None
    manners: dict[Manner, int]  # the characters in each


def start(site: Installation, pen: str, name: str) -> None:
    """Record what the pen writes from now on, as this writer's."""
    with site.store.editing() as edit:
        if faults := pen_faults(edit.connection, [pen]):
            raise UserError(faults[0])
        writer = writers.find_or_add(edit, name)
        place(edit, new_watch(edit, None, writer), pen)
        edit.record("start live enrollment", writer, pen)


def pen_faults(connection: Connection, pens: Collection[str], watch: int | None = None) -> list[str]:
    """Why these pens cannot begin to record, for a new enrollment or for the one in `watch`."""
    holders = {each.assignment.pen: each.assignment.watch for each in watches.enrolling_pens(connection)}
    in_use = {each.pen for each in pen_assignments(connection) if each.until == inf and each.watch != watch}
    faults = []
    for pen in pens:
        if pen in holders and holders[pen] != watch:
            faults.append(f"the pen {pen} has an enrollment that is neither confirmed nor discarded")
        elif pen in in_use:
            faults.append(f"the pen {pen} is in use in an open sitting")
    return faults


def recordings(store: Store, pen: str | None = None) -> list[Recording]:
    """Every live enrollment, or only the one on `pen`, with how far it has come."""
    with store.registry.reading() as connection:
        enrolling = watches.enrolling_pens(connection, pen)
    summaries = read_watch_summaries(store.journal, [each.assignment.watch for each in enrolling])
    return [_recording(each, summaries[each.assignment.watch]) for each in enrolling]


def stop_finished(
    store: Store, directory: Directory, now: float, idle_seconds: float, unheard: Collection[str]
) -> None:
    """Stop each recording that has enough ink, has met another hand, or has gone idle while its pen could be heard."""
    if all(each.sitting for each in directory.watches.values()):
        return
    with store.registry.reading() as connection:
        running = [each for each in watches.enrolling_pens(connection) if each.assignment.until == inf]
    summaries = read_watch_summaries(store.journal, [each.assignment.watch for each in running])
    finished = [
        each.assignment.watch
        for each in running
        if _reason_to_stop(each, summaries[each.assignment.watch])
        or (each.assignment.pen not in unheard and _is_idle(store, each, now, idle_seconds))
    ]
    if finished:
        with store.editing() as edit:
            for watch in finished:
                if watches.exists(edit.connection, watch):
                    place(edit, watch, "")


def confirm(site: Installation, pen: str) -> Enrollment:
    """Enroll the recorded ink, up to the first change of hand."""
    store, recording = site.store, _recording_on(site.store, pen)
    stop = min((finding.first for finding in findings_of(store.journal, [recording.id])), default=END)
    (analysed,) = analyse_recorded(site, [Recorded(recording.writer, recording.id, stop)])
    if analysed.refused:
        raise UserError(f"{pen}: {analysed.refused}")
    (done,) = enroll_analysed(site, [analysed])
    _remove(store, recording, "confirm live enrollment")
    return done


def discard(site: Installation, pen: str) -> None:
    """Delete the recorded ink."""
    _remove(site.store, _recording_on(site.store, pen), "discard live enrollment")


def _recording(enrolling: EnrollingPen, summary: WatchSummary) -> Recording:
    assignment = enrolling.assignment
    state = "recording"
    if assignment.until < inf:
        # A doubt stops a hall's pen too.
        state = _reason_to_stop(enrolling, summary) or ("stopped" if enrolling.hall else "stopped when idle")
    return Recording(
        assignment.watch, assignment.pen, enrolling.name, summary.characters, state, enrolling.hall, summary.manners
    )


def _recording_on(store: Store, pen: str) -> Recording:
    if not (found := recordings(store, pen)):
        raise UserError(f"the pen {pen} is not enrolling anyone", "`wid-stream pens enroll` starts that")
    if found[0].hall:
        raise UserError(f"the pen {pen} is enrolling with a hall, so decide there", "`wid-stream hall` does that")
    return found[0]


def _remove(store: Store, recording: Recording, action: str) -> None:
    with store.editing() as edit:
        watches.delete(edit.connection, recording.id)
        edit.record(action, writers.find(edit.connection, recording.writer), recording.pen)
        erasure.drop_bare_names(edit)
    erasure.purge_journal(store)


def _is_idle(store: Store, enrolling: EnrollingPen, now: float, idle_seconds: float) -> bool:
    since = enrolling.assignment.since
    if (last := last_evidence(store.journal, enrolling.assignment.watch)) and last.received_at > since:
        return now - last.received_at >= idle_seconds
    return now - since >= (max(idle_seconds, WAIT_IN_A_HALL) if enrolling.hall else idle_seconds)


def _reason_to_stop(enrolling: EnrollingPen, summary: WatchSummary) -> str | None:
    # A hall's prompts ask for changes of manner, which look like changes of hand. Its ink is checked when confirmed.
    if summary.issued and not enrolling.hall:
        return "stopped at a change of hand"
    enough = MOST_IN_A_HALL if enrolling.hall else FULL_PROFILE
    return "stopped with enough ink" if summary.characters >= enough else None
