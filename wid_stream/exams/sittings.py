"""A sitting's life: it is created, opened, closed, perhaps held, and deleted."""

import time
from math import inf

from wid_stream import blobs
from wid_stream.db import adaptations, erasure, sittings, writers
from wid_stream.db.placements import new_watch, place, require_free
from wid_stream.db.sittings import Sitting, SittingState
from wid_stream.db.store import Edit
from wid_stream.errors import UserError
from wid_stream.exams.pins import Pin
from wid_stream.exams.seat_plan import SeatPlan
from wid_stream.writers.installation import Installation

KEEP_DAYS = 30.0
LONGEST_NAME = 200


def listing(site: Installation) -> list[Sitting]:
    """Every sitting, by name."""
    with site.store.registry.reading() as connection:
        return sittings.listing(connection)


def named(site: Installation, name: str, *states: SittingState) -> Sitting:
    """The sitting of this name, which must be in one of `states` if any are given."""
    with site.store.registry.reading() as connection:
        return sittings.named(connection, name, *states)


def name_fault(name: str, namesake: Sitting | None) -> str | None:
    """Why a new sitting cannot have this name, given the sitting that has it now."""
    if not (name := name.strip()) or len(name) > LONGEST_NAME or not name.isprintable():
        return f"a sitting needs a name of up to {LONGEST_NAME} characters"
    return f"there is a sitting named {name!r} already" if namesake else None


def create(
    site: Installation, name: str, plan: SeatPlan, rehearsal: bool = False, keep_days: float = KEEP_DAYS
) -> Sitting:
    """Make a sitting from a seat plan that has no faults."""
    if plan.faults:
        raise UserError(f"mend the seat plan first: {'; '.join(plan.faults)}")
    if not 0 < keep_days < inf:
        raise UserError("a sitting needs a time to keep its evidence")
    with site.store.editing() as edit:
        if fault := name_fault(name, sittings.find(edit.connection, name)):
            raise UserError(fault)
        sitting = sittings.add(edit, name.strip(), rehearsal, keep_days)
        _record(edit, sitting, "create sitting")
        for seat in plan.seats:
            place(edit, new_watch(edit, sitting.id, writers.find_or_add(edit, seat.candidate)), seat.pen, seat.seat)
    return sitting


def open_(site: Installation, name: str) -> None:
    """Start watching, and pin the models, the thresholds and the candidates' profiles."""
    with site.store.rebuilding:
        galleries = site.galleries()
        galleries.rebuild()
        pin = Pin.of(galleries.only([]), site.policy)
        with site.store.editing() as edit:
            sitting = sittings.named(edit.connection, name, "planned")
            seats = sittings.seats(edit.connection, sitting.id).values()
            require_free(edit.connection, [seat.now.pen for seat in seats])
            profiles = galleries.profiles_of([seat.writer for seat in seats])
            sittings.store_profiles(edit, {seat.watch: profiles.get(seat.writer) for seat in seats})
            sittings.store_pin(edit, sitting.id, blobs.dump(pin), galleries.toolkit.adaptation)
            sittings.save(edit, sitting._replace(opened_at=time.time()))
            _record(edit, sitting, "open sitting")


def close(site: Installation, name: str) -> None:
    """Stop watching, for good."""
    with site.store.editing() as edit:
        sitting = sittings.named(edit.connection, name, "open")
        closed_at = max(time.time(), sitting.opened_at or 0)  # or a clock set back would shorten the keep time
        sittings.save(edit, sitting._replace(closed_at=closed_at))
        _record(edit, sitting, "close sitting")


def hold(site: Installation, name: str, held: bool, delete_now: bool = False) -> None:
    """Keep the evidence past its time, or let it expire again. If its time has passed, that needs `delete_now`."""
    with site.store.editing() as edit:
        sitting = sittings.named(edit.connection, name)
        if sitting.held and not held and sitting.is_past_keep_time() and not delete_now:
            raise UserError(
                f"the time to keep {name!r} has passed, so releasing the hold deletes all its evidence at once; "
                "ask for that with delete_now",
            )
        sittings.save(edit, sitting._replace(held=held))
        _record(edit, sitting, "hold evidence" if held else "release hold")


def delete(site: Installation, name: str) -> None:
    """Delete a sitting that is not open, with its evidence."""
    store = site.store
    with store.editing() as edit:
        sitting = sittings.named(edit.connection, name, "planned", "closed")
        if sitting.held:
            raise UserError(f"the evidence of {name!r} is under a hold; release it first")
        sittings.remove(edit, sitting.id)
        adaptations.drop_unused(edit.connection)
        erasure.drop_bare_names(edit)
        edit.record("delete sitting", detail=sitting.name)
    erasure.purge_journal(store)
    store.registry.purge_log()


def _record(edit: Edit, sitting: Sitting, action: str) -> None:
    sittings.add_history(edit, sitting.id, action)
    edit.record(action, detail=sitting.name)
