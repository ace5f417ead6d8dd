"""Changes to a sitting's seats: another pen or place, and exemptions."""

from collections.abc import Collection

from wid_stream.db import sittings
from wid_stream.db.placements import place, require_free
from wid_stream.db.sittings import Seated, Sitting
from wid_stream.errors import UserError
from wid_stream.writers.installation import Installation
from wid_stream.writers.roster import Roster


def find_seat(sitting: Sitting, seats: Collection[Seated], candidate: str | int) -> Seated:
    """A candidate's seat, by their name or by their watch."""
    if isinstance(candidate, int):
        found = [seat for seat in seats if seat.watch == candidate]
    else:
        name = Roster(seat.name for seat in seats).match(candidate)
        found = [seat for seat in seats if seat.name == name]
    if not found:
        raise UserError(f"{candidate!r} is not in the sitting {sitting.name!r}")
    return found[0]


def reseat(
    site: Installation,
    name: str,
    candidate: str | int,
    pen: str | None = None,
    seat: str | None = None,
    exempt: bool | None = None,
) -> str | None:
    """Change what is given, from now on. Whoever had that pen is left with none, and is returned."""
    with site.store.editing() as edit:
        sitting = sittings.named(edit.connection, name, "planned", "open")
        everyone = sittings.seats(edit.connection, sitting.id).values()
        own = find_seat(sitting, everyone, candidate)
        holder = next((other for other in everyone if pen and other.now.pen == pen and other is not own), None)
        if holder:
            place(edit, holder.watch, "", holder.now.seat, holder.now.exempt)
            edit.record("take pen", holder.writer, f"{sitting.name}: {pen}")
        if pen and pen != own.now.pen and sitting.opened_at:
            require_free(edit.connection, [pen])
        pen, seat = own.now.pen if pen is None else pen, own.now.seat if seat is None else seat
        place(edit, own.watch, pen, seat, own.now.exempt if exempt is None else exempt)
        action = "move candidate" if exempt is None else "exempt candidate" if exempt else "end exemption"
        edit.record(action, own.writer, f"{sitting.name}: {pen}")
    return holder.name if holder else None
