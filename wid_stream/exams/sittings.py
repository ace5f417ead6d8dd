"""An exam sitting's life: created, opened, rearranged, closed and reviewed."""

import time
from math import inf
from typing import Any

import sqlalchemy as sql

from wid_stream import blobs
from wid_stream.db import erasure, schema, writers
from wid_stream.db.database import new_key, put
from wid_stream.db.placements import new_watch, place, require_free
from wid_stream.db.schema import findings, placements, sittings, watches
from wid_stream.db.store import Edit, Store
from wid_stream.errors import UserError
from wid_stream.exams.pins import Pin
from wid_stream.exams.seat_plan import SeatPlan
from wid_stream.writers.installation import Installation
from wid_stream.writers.roster import Roster

KEEP_DAYS = 30.0
_FACTS = sql.select(*(column for column in sittings.c if column is not sittings.c.pinned))


def state_of(sitting: Any) -> str:
    return "closed" if sitting.closed_at else "open" if sitting.opened_at else "planned"


def listing(store: Store) -> list[Any]:
    return list(store.registry.rows(_FACTS.order_by(sittings.c.name)))


def named(connection: sql.Connection, name: str, *states: str) -> Any:
    """The sitting, which must be in one of `states` if any are given."""
    if not (sitting := connection.execute(_FACTS.where(sittings.c.name == name.strip())).first()):
        raise UserError(f"there is no sitting named {name!r}", "`wid-stream sitting list` shows them")
    if states and state_of(sitting) not in states:
        raise UserError(f"the sitting {name!r} is {state_of(sitting)}, and must be {' or '.join(states)} for this")
    return sitting


def seats(connection: sql.Connection, sitting: int) -> dict[int, Any]:
    """Each watch's latest placement, with the candidate's name and whether a profile is pinned."""
    profiled = watches.c.profile.is_not(None).label("profiled")
    query = sql.select(placements, watches.c.writer_id, schema.writers.c.name, profiled)
    query = query.select_from(placements.join(watches).join(schema.writers)).where(watches.c.sitting_id == sitting)
    return {row.watch_id: row for row in connection.execute(query.order_by(placements.c.since))}


def create(store: Store, name: str, plan: SeatPlan, rehearsal: bool = False, keep_days: float = KEEP_DAYS) -> None:
    if plan.faults:
        raise UserError(f"mend the seat plan first: {'; '.join(plan.faults)}")
    if not (name := name.strip()) or len(name) > 200 or not name.isprintable() or not 0 < keep_days < inf:
        raise UserError("a sitting needs a name of up to 200 characters, and a time to keep its evidence")
    with store.editing() as edit:
        if edit.connection.execute(_FACTS.where(sittings.c.name == name)).first():
            raise UserError(f"there is a sitting named {name!r} already")
        row = {"id": (key := new_key()), "name": name, "rehearsal": rehearsal, "keep_days": keep_days, "held": False}
        edit.connection.execute(sittings.insert(), row)
        for seat in plan.seats:
            place(edit, new_watch(edit, key, writers.find_or_add(edit, seat.candidate)), seat.pen, seat.seat)
        edit.record("create sitting", detail=name)


def open_(site: Installation, name: str) -> None:
    galleries = site.galleries()
    with site.store.rebuilding:
        galleries.rebuild()
        pin = Pin.of(galleries.only([]), site.policy)
        with site.store.editing() as edit:
            sitting = named(edit.connection, name, "planned")
            seated = seats(edit.connection, sitting.id)
            require_free(edit.connection, [seat.pen for seat in seated.values()])
            profiles = galleries.profiles_of([seat.writer_id for seat in seated.values()])
            for watch, seat in seated.items():
                pinning = watches.update().where(watches.c.id == watch)
                edit.connection.execute(pinning.values(profile=profiles.get(seat.writer_id)))
            _change(edit, sitting, "open sitting", opened_at=time.time(), pinned=blobs.dump(pin))


def close(store: Store, name: str) -> None:
    with store.editing() as edit:
        _change(edit, named(edit.connection, name, "open"), "close sitting", closed_at=time.time())


def hold(store: Store, name: str, held: bool) -> None:
    with store.editing() as edit:
        _change(edit, named(edit.connection, name), "hold evidence" if held else "release hold", held=held)


def delete(store: Store, name: str) -> None:
    with store.editing() as edit:
        sitting = named(edit.connection, name, "planned", "closed")
        if sitting.held:
            raise UserError(f"the evidence of {name!r} is under a hold; release it first")
        edit.connection.execute(sittings.delete().where(sittings.c.id == sitting.id))
        erasure.drop_bare_names(edit)
        edit.record("delete sitting", detail=sitting.name)
    erasure.scrub_journal(store)
    store.registry.purge_log()
    store.journal.purge_log()


def reseat(
    store: Store, name: str, candidate: str, pen: str | None = None, seat: str | None = None, exempt: bool | None = None
) -> str | None:
    """Change what is given, from now on. Whoever had that pen is left with none, and is returned."""
    with store.editing() as edit:
        sitting = named(edit.connection, name, "planned", "open")
        everyone = {each.name: each for each in seats(edit.connection, sitting.id).values()}
        if not (own := everyone.pop(Roster(everyone).match(candidate) or "", None)):
            raise UserError(f"{candidate!r} is not in the sitting {name!r}")
        holder = next((other for other in everyone.values() if pen and other.pen == pen), None)
        if holder:
            place(edit, holder.watch_id, "", holder.seat, holder.exempt)
            edit.record("take pen", holder.writer_id, f"{sitting.name}: {pen}")
        if pen and pen != own.pen and sitting.opened_at:
            require_free(edit.connection, [pen])
        pen, seat = own.pen if pen is None else pen, own.seat if seat is None else seat
        place(edit, own.watch_id, pen, seat, own.exempt if exempt is None else exempt)
        action = "move candidate" if exempt is None else "exempt candidate" if exempt else "end exemption"
        edit.record(action, own.writer_id, f"{sitting.name}: {pen}")
    return holder.name if holder else None


def review(store: Store, alert: str, confirmed: bool, note: str) -> None:
    """A person's judgement of one alert: that the hand did differ, or that it did not."""
    watch, _, count = alert.removesuffix("/swap").partition("/")
    known = watch.isdecimal() and count.isdecimal() and len(watch) < 18 and len(count) < 9
    raised = sql.select(findings.c.kind).where(findings.c.kind != "right_hand_returned")
    if not (
        known and store.journal.rows(raised.where(findings.c.watch_id == int(watch), findings.c["count"] == int(count)))
    ):
        raise UserError(f"there is no alert {alert!r}", "`wid-stream sitting alerts` lists them")
    if not note.strip():
        raise UserError("say in a note what you saw")
    with store.editing() as edit:
        row = {"watch_id": int(watch), "count": int(count), "confirmed": confirmed, "note": note.strip()}
        put(edit.connection, schema.reviews, [row | {"actor": edit.actor, "at": time.time()}])
        writer = edit.connection.scalar(sql.select(watches.c.writer_id).where(watches.c.id == int(watch)))
        edit.record("confirm alert" if confirmed else "dismiss alert", writer, f"{watch}/{count}")


def _change(edit: Edit, sitting: Any, action: str, **values: object) -> None:
    edit.connection.execute(sittings.update().where(sittings.c.id == sitting.id).values(**values))
    edit.record(action, detail=sitting.name)
