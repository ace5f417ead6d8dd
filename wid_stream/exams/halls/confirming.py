"""Checks a hall's ink, and enrolls what passes, with one refit for everyone."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from wid_stream.batches import in_batches
from wid_stream.db import erasure, groups, halls, samples, watches
from wid_stream.db.database import Connection
from wid_stream.db.halls import Hall, HallSeat
from wid_stream.db.placements import place
from wid_stream.engine.doubts import Doubt, likeness_doubts, own_doubts
from wid_stream.engine.enrollment import Sample, find_styles
from wid_stream.errors import UserError
from wid_stream.exams.halls.progress import HallProgress
from wid_stream.exams.halls.recording import find_seats
from wid_stream.ink.pages import parts_of
from wid_stream.ink.stroke import Drawn
from wid_stream.writers.enrolling import AnalysedWriter, Enrollment, enroll_analysed
from wid_stream.writers.galleries import WRITERS_AT_ONCE
from wid_stream.writers.installation import Installation
from wid_stream.writers.manners import enrolled_manners
from wid_stream.writers.recorded_ink import Recorded, analyse_recorded, sessions_in


class Confirmed(NamedTuple):
    """What became of the people who were to be confirmed."""

    enrollments: list[Enrollment]  # one is `refused` if its pen wrote no handwriting
    doubted: list[str]  # nothing was enrolled for these; `progress` says why


class _Read(NamedTuple):
    """A seat, and its ink as it was read."""

    seat: HallSeat
    ink: AnalysedWriter

    @property
    def samples(self) -> list[Sample]:
        return [file.analysis for file in self.ink.files]


def with_enough_ink(hall: HallProgress, complete_only: bool = False) -> list[int]:
    """The seats that are ready to be confirmed or, with `complete_only`, those of them that lack no manner."""
    return [seat.id for seat in hall.seats if seat.state == "enough ink" and not (complete_only and seat.lacks)]


def confirm(site: Installation, name: str, candidates: Collection[str | int]) -> Confirmed:
    """Enroll these people's ink, however short, unless a check finds that some of it may be another person's."""
    with site.store.registry.reading() as connection:
        hall, seats = halls.named(connection, name), find_seats(connection, name, candidates)
    read = _read(site, [seat for seat in seats if seat.watch])
    doubts = _doubts(site, [each for each in read if not each.ink.refused])
    doubted = [each.seat._replace(doubts=doubts[each.seat.id]) for each in read if doubts.get(each.seat.id)]
    _hold_back(site, hall, doubted)
    enrollments = _enroll(site, hall, [each for each in read if not doubts.get(each.seat.id)])
    return Confirmed(enrollments, [seat.name for seat in doubted])


def vouch(site: Installation, name: str, candidate: str | int) -> Confirmed:
    """Enroll one person's doubted ink, on the word of someone who has looked at it."""
    with site.store.registry.reading() as connection:
        hall, (seat,) = halls.named(connection, name), find_seats(connection, name, [candidate])
    if not seat.doubts:
        raise UserError(f"no check has doubted the ink of {seat.name!r}; confirm it in the usual way")
    return Confirmed(_enroll(site, hall, _read(site, [seat])), [])


def unconfirmed_ink(site: Installation, name: str, candidate: str | int) -> list[Sequence[Drawn]]:
    """What someone has written that is not enrolled yet, in parts that are each small enough to draw."""
    with site.store.registry.reading() as connection:
        (seat,) = find_seats(connection, name, [candidate])
    sessions = sessions_in(site.store, seat.watch) if seat.watch else []
    return [part for session in sessions for part in parts_of([stroke.drawn() for stroke in session.strokes])]


def _read(site: Installation, seats: Sequence[HallSeat]) -> list[_Read]:
    inks = analyse_recorded(site, [Recorded(seat.name, seat.watch or 0) for seat in seats])
    return [_Read(seat, ink) for seat, ink in zip(seats, inks, strict=True)]


def _doubts(site: Installation, read: Sequence[_Read]) -> dict[int, list[Doubt]]:
    """What the checks find, by seat. Each person is compared with everyone enrolled, and with the others here."""
    if not read:
        return {}
    galleries, policy = site.galleries(), site.policy
    gallery = galleries.current()
    if gallery.weights is None:
        raise UserError(f"{gallery.toolkit.name} is not calibrated, so it cannot check ink; run `wid-stream calibrate`")
    # A person's own ink is not compared under the site's fit, which plays down what varies within a profile.
    blank, batches = galleries.blank(gallery.weights), list(in_batches(read, WRITERS_AT_ONCE))
    doubts: dict[int, list[Doubt]] = {}
    profiles = []
    for batch in site.progress(batches, "Checking ink"):
        stored = galleries.samples_of([each.seat.writer for each in batch])
        pairs = [(each, list(stored[each.seat.writer].values())) for each in batch]
        found = blank.run_batched(own_doubts(policy, each.samples, earlier) for each, earlier in pairs)
        doubts |= {each.seat.id: own for each, own in zip(batch, found, strict=True)}
        profiles += blank.run_batched(find_styles(blank, it.seat.writer, old + it.samples) for it, old in pairs)
    together = galleries.with_newcomers(profiles, [each.samples for each in read])
    for batch in batches:
        found = together.run_batched(likeness_doubts(together, policy, it.seat.writer, it.samples) for it in batch)
        for each, own in zip(batch, found, strict=True):
            doubts[each.seat.id] += own
    return doubts


def _hold_back(site: Installation, hall: Hall, doubted: Sequence[HallSeat]) -> None:
    """Store the doubts, and stop the pens, so that a person who then vouches for the ink has seen all of it."""
    if not doubted:
        return
    with site.store.editing() as edit:
        by_watch = {seat.watch: seat for seat in halls.seats(edit.connection, hall.id)}
        for seat in doubted:
            if seat.watch and seat.watch in by_watch:
                halls.save_seat(edit.connection, by_watch[seat.watch]._replace(doubts=seat.doubts))
                place(edit, seat.watch, "")


def _enroll(site: Installation, hall: Hall, read: Sequence[_Read]) -> list[Enrollment]:
    store = site.store
    with store.rebuilding:  # an erasure waits for this, so it cannot be undone by what follows
        # Reading takes minutes, in which someone may have been erased, renamed, restarted or confirmed.
        with store.registry.reading() as connection:
            by_watch = {seat.watch: seat for seat in halls.seats(connection, hall.id)}
        seats = [by_watch[each.seat.watch] for each in read if each.seat.watch in by_watch]
        inks = {each.seat.watch: each.ink for each in read}
        done = enroll_analysed(site, [inks[seat.watch]._replace(name=seat.name) for seat in seats])
        _mark_enrolled(site, hall, {seat.id: own for seat, own in zip(seats, done, strict=True) if not own.refused})
    erasure.purge_journal(store)
    return done


def _mark_enrolled(site: Installation, hall: Hall, by_seat: dict[int, Enrollment]) -> None:
    manners = enrolled_manners(site, [done.key for done in by_seat.values()])
    with site.store.editing() as edit:
        connection = edit.connection
        for seat in halls.seats(connection, hall.id):
            if (done := by_seat.get(seat.id)) and seat.watch:
                halls.save_seat(connection, seat._replace(watch=None, enrolled=manners[done.key], doubts=[]))
                watches.delete(connection, seat.watch)
                _vouch_for_samples(connection, done)
                if hall.group_name:
                    groups.set_groups(connection, done.key, {*groups.groups_of(connection, done.key), hall.group_name})
                edit.record(f"confirm {'doubted' if seat.doubts else 'live'} enrollment", done.key, seat.pen)


def _vouch_for_samples(connection: Connection, done: Enrollment) -> None:
    """Any enrollment warns of a sample that is unlike the others, but here that is what the prompts asked for."""
    for sample in samples.marks_of(connection, [done.key]):
        if sample.id in done.added and sample.mark == "unlike":
            samples.set_mark(connection, done.key, sample.id, "kept")
            done.doubts.clear()
