"""Starts and ends a hall's recordings. Nothing here changes a profile."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from wid_stream.db import erasure, halls, watches, writers
from wid_stream.db.database import Connection, new_key
from wid_stream.db.halls import Hall, HallSeat
from wid_stream.db.placements import new_watch, place
from wid_stream.db.seen_pens import known_pens
from wid_stream.db.store import Edit
from wid_stream.errors import UserError
from wid_stream.exams import mistyped_pens
from wid_stream.exams.seat_plan import Seat, SeatPlan
from wid_stream.exams.seats import seat_label
from wid_stream.writers.grouping import group_name
from wid_stream.writers.installation import Installation
from wid_stream.writers.live_enrollment import pen_faults
from wid_stream.writers.manners import enrolled_manners
from wid_stream.writers.roster import Roster

LONGEST_NAME = 200


class HallCheck(NamedTuple):
    """What should be known of a hall before its pens are started."""

    faults: list[str]  # each must be mended first
    warnings: list[str]


def listing(site: Installation) -> list[Hall]:
    """Every hall that has not ended, oldest first."""
    with site.store.registry.reading() as connection:
        return halls.listing(connection)


def check(site: Installation, name: str, plan: SeatPlan) -> HallCheck:
    """Check a hall's name and plan against the site as it is now."""
    with site.store.registry.reading() as connection:
        faults = _faults(connection, name, plan)
    meant = mistyped_pens.likely_meant([seat.pen for seat in plan.seats], known_pens(site.store))
    return HallCheck(faults, [mistyped_pens.hint(*pair) for pair in meant.items()])


def start(site: Installation, name: str, plan: SeatPlan, group: str = "") -> Hall:
    """Start recording with every pen in the plan, or with none. Whoever is confirmed will join `group`."""
    if not group.isprintable():
        raise UserError("a group's name is one line of text")
    people = _newcomers(site, plan.seats)
    with site.store.editing() as edit:
        if faults := _faults(edit.connection, name, plan):
            raise UserError(f"no pen was started: {'; '.join(faults)}")
        hall = halls.add(edit.connection, name.strip(), group_name(group) or None)
        for person in people:
            _record(edit, person._replace(hall=hall.id, writer=writers.find_or_add(edit, person.name)))
        edit.record("start hall enrollment", detail=hall.name)
    return hall


def add(site: Installation, name: str, seat: Seat) -> None:
    """Start recording one more person, who is not in the plan."""
    candidate = Roster(writers.names(site.store).values()).match(seat.candidate) or writers.clean_name(seat.candidate)
    (person,) = _newcomers(site, [Seat(candidate, seat.pen, seat_label(seat.seat))])
    with site.store.editing() as edit:
        hall = halls.named(edit.connection, name)
        if any(other.name == candidate for other in halls.seats(edit.connection, hall.id)):
            raise UserError(f"{candidate!r} is in this hall already")
        _require_pen(edit.connection, seat.pen, None)
        _record(edit, person._replace(hall=hall.id, writer=writers.find_or_add(edit, candidate)))


def resume(site: Installation, name: str, candidate: str | int, pen: str = "", afresh: bool = False) -> None:
    """Go on recording someone, with another pen if one is given. `afresh` first deletes their unconfirmed ink."""
    with site.store.editing() as edit:
        (seat,) = find_seats(edit.connection, name, [candidate])
        seat = seat._replace(pen=pen or seat.pen, doubts=[])
        _require_pen(edit.connection, seat.pen, seat.watch)
        _record(edit, seat._replace(watch=None) if afresh else seat)
        if afresh:
            _discard(edit, [seat])
    if afresh:
        erasure.purge_journal(site.store)


def remove(site: Installation, name: str, candidate: str | int) -> None:
    """Take someone out of a hall, and delete their unconfirmed ink."""
    with site.store.editing() as edit:
        (seat,) = find_seats(edit.connection, name, [candidate])
        halls.remove_seat(edit.connection, seat.id)
        _discard(edit, [seat])
    erasure.purge_journal(site.store)


def end(site: Installation, name: str) -> None:
    """Free every pen, and delete the hall with its unconfirmed ink. Those who were confirmed stay enrolled."""
    with site.store.editing() as edit:
        _end(edit, halls.named(edit.connection, name))
    erasure.purge_journal(site.store)


def expire(site: Installation, now: float) -> None:
    """End each hall that began longer ago than unconfirmed ink is kept."""
    if due := [hall for hall in listing(site) if hall.started_at < now - erasure.KEEP_UNCONFIRMED]:
        with site.store.editing() as edit:
            for hall in due:
                _end(edit, hall)
        erasure.purge_journal(site.store)


def find_seats(connection: Connection, name: str, candidates: Collection[str | int]) -> list[HallSeat]:
    """Some people's seats in a hall, each by their name or by the seat's id."""
    seats = halls.seats(connection, halls.named(connection, name).id)
    roster = Roster(seat.name for seat in seats)
    by_handle: dict[str | int | None, HallSeat] = {handle: seat for seat in seats for handle in (seat.id, seat.name)}
    found = {}
    for candidate in candidates:
        if not (seat := by_handle.get(candidate if isinstance(candidate, int) else roster.match(candidate))):
            raise UserError(f"{candidate!r} is not in the hall {name!r}")
        found[seat.id] = seat
    return list(found.values())


def _faults(connection: Connection, name: str, plan: SeatPlan) -> list[str]:
    faults = [*plan.faults, *pen_faults(connection, [seat.pen for seat in plan.seats])]
    if not 0 < len(name.strip()) <= LONGEST_NAME or not name.isprintable():
        return [f"a hall needs a name of up to {LONGEST_NAME} characters", *faults]
    if halls.find(connection, name):
        return [f"a hall named {name.strip()!r} is being enrolled already", *faults]
    return faults


def _newcomers(site: Installation, seats: Sequence[Seat]) -> list[HallSeat]:
    """Seats with what each person has enrolled so far, but with no hall or writer yet."""
    keys = {name: key for key, name in writers.names(site.store).items()}
    manners = enrolled_manners(site, [keys[seat.candidate] for seat in seats if seat.candidate in keys])
    return [
        HallSeat(new_key(), 0, 0, candidate, pen, label.strip(), None, manners.get(keys.get(candidate, 0), {}), [])
        for candidate, pen, label in seats
    ]


def _require_pen(connection: Connection, pen: str, watch: int | None) -> None:
    if faults := pen_faults(connection, [pen], watch) if pen else ["a person needs a pen to enroll with"]:
        raise UserError(faults[0])


def _record(edit: Edit, seat: HallSeat) -> None:
    watch = seat.watch or new_watch(edit, None, seat.writer)
    place(edit, watch, seat.pen)
    halls.save_seat(edit.connection, seat._replace(watch=watch))
    edit.record("start live enrollment", seat.writer, seat.pen)


def _discard(edit: Edit, seats: Collection[HallSeat]) -> None:
    for seat in seats:
        if seat.watch:
            watches.delete(edit.connection, seat.watch)
            edit.record("discard live enrollment", seat.writer, seat.pen)
    erasure.drop_bare_names(edit)


def _end(edit: Edit, hall: Hall) -> None:
    _discard(edit, halls.seats(edit.connection, hall.id))
    halls.remove(edit.connection, hall.id)
    edit.record("end hall enrollment", detail=hall.name)
