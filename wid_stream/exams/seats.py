"""Changes to a sitting's seats: another pen or place, an exemption, and candidates added, removed or corrected."""

from collections.abc import Collection
from typing import NamedTuple

from wid_stream.db import erasure, sittings, writers
from wid_stream.db.evidence import last_evidence
from wid_stream.db.placements import new_watch, place, require_free
from wid_stream.db.seen_pens import known_pens
from wid_stream.db.sittings import Seated, Sitting
from wid_stream.db.store import Edit
from wid_stream.errors import UserError
from wid_stream.exams import mistyped_pens
from wid_stream.exams.pins import pinned_context
from wid_stream.writers.galleries import Galleries
from wid_stream.writers.installation import Installation
from wid_stream.writers.roster import Roster

LONGEST_LABEL = 100  # of a seat


class SeatChange(NamedTuple):
    """What a change of seats does beyond what was asked for."""

    warnings: list[str]
    left_without_a_pen: str | None


def seat_label(text: str) -> str:
    """A seat's label as it is stored."""
    if len(label := text.strip()) > LONGEST_LABEL or not label.isprintable():
        raise UserError(f"a seat's label is up to {LONGEST_LABEL} characters of text")
    return label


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
    dry_run: bool = False,
) -> SeatChange:
    """Change what is given, from now on. Whoever had that pen or seat is left with none."""
    hints = _pen_hints(site, pen)
    with site.store.editing() as edit:
        sitting = sittings.named(edit.connection, name, "planned", "open")
        everyone = sittings.seats(edit.connection, sitting.id).values()
        own = find_seat(sitting, everyone, candidate)
        others = [other for other in everyone if other is not own]
        change = _make_room(edit, sitting, others, pen if pen != own.now.pen else None, seat, dry_run)
        if not dry_run:
            pen, seat = own.now.pen if pen is None else pen, own.now.seat if seat is None else seat.strip()
            place(edit, own.watch, pen, seat, own.now.exempt if exempt is None else exempt)
            action = "move candidate" if exempt is None else "exempt candidate" if exempt else "end exemption"
            edit.record(action, own.writer, f"{sitting.name}: {pen}")
    return change._replace(warnings=[*change.warnings, *hints])


def add_candidate(
    site: Installation,
    name: str,
    candidate: str,
    pen: str,
    seat: str = "",
    replacing: str | int | None = None,
    dry_run: bool = False,
) -> SeatChange:
    """Seat one more candidate. In an open sitting, their profile is pinned as it is now.

    With `replacing` they take the place of someone who was listed by mistake. That person is removed if their pen
    has sent nothing, and otherwise stays in the report with their ink, but with no pen or seat.
    """
    galleries, hints = _galleries_for(site, name), _pen_hints(site, pen)
    galleries.rebuild()
    by_name = {known: key for key, known in writers.names(site.store).items()}
    candidate = Roster(by_name).match(candidate) or writers.clean_name(candidate)
    profile = galleries.profiles_of([key := by_name.get(candidate, 0)]).get(key)
    if not profile:
        hints.append(f"{candidate} is not enrolled, and will be watched only for a change of hand.")
    with site.store.editing() as edit:
        sitting = sittings.named(edit.connection, name, "planned", "open")
        others = list(sittings.seats(edit.connection, sitting.id).values())
        if any(other.name == candidate for other in others):
            raise UserError(f"{candidate!r} is in the sitting {sitting.name!r} already")
        mistaken = None if replacing is None else find_seat(sitting, others, replacing)
        if mistaken and _has_ink(site, mistaken):
            hints.append(f"Ink has come from this seat. It stays in the report under {mistaken.name}.")
        change = _make_room(edit, sitting, others, pen, seat, dry_run, unwarned=mistaken)
        if not dry_run:
            writer = writers.find_or_add(edit, candidate)
            place(edit, watch := new_watch(edit, sitting.id, writer), pen, seat.strip())
            sittings.store_profiles(edit, {watch: profile if sitting.opened_at else None})
            edit.record("add candidate", writer, f"{sitting.name}: {pen}")
            if mistaken and _has_ink(site, mistaken):
                place(edit, mistaken.watch, "", "", mistaken.now.exempt)
                sittings.add_history(edit, sitting.id, "correct candidate", "listed here by mistake", mistaken.watch)
            elif mistaken:
                _remove(edit, sitting, mistaken)
    return change._replace(warnings=[*change.warnings, *hints])


def remove_candidate(site: Installation, name: str, candidate: str | int) -> None:
    """Take a candidate out of a sitting, if their pen has sent nothing."""
    with site.store.editing() as edit:
        sitting = sittings.named(edit.connection, name, "planned", "open")
        seat = find_seat(sitting, sittings.seats(edit.connection, sitting.id).values(), candidate)
        if _has_ink(site, seat):
            raise UserError(f"{seat.name!r} has ink in this sitting, so their seat is kept; exempt them instead")
        _remove(edit, sitting, seat)


def _make_room(
    edit: Edit,
    sitting: Sitting,
    others: Collection[Seated],
    pen: str | None,
    seat: str | None,
    dry_run: bool,
    unwarned: Seated | None = None,
) -> SeatChange:
    """Take the pen and the seat from whoever else has them."""
    seat = seat_label(seat or "")
    if pen and sitting.opened_at and all(other.now.pen != pen for other in others):
        require_free(edit.connection, [pen])
    warnings, holder = [], None
    for other in sorted(others, key=lambda each: each.name):
        now = other.now
        has_pen, has_seat = bool(pen) and now.pen == pen, bool(seat) and now.seat.casefold() == seat.casefold()
        if has_pen and other is not unwarned:
            holder = other.name
            warnings.append(
                f"{other.name} has the pen {pen}, and will not be watched until they are given another. "
                "If they go on writing with it, that raises a false alert."
            )
        if has_seat and other is not unwarned:
            warnings.append(f"{other.name} has the seat {now.seat}, and will be left with none.")
        if (has_pen or has_seat) and not dry_run:
            place(edit, other.watch, "" if has_pen else now.pen, "" if has_seat else now.seat, now.exempt)
            edit.record("take pen" if has_pen else "take seat", other.writer, f"{sitting.name}: {pen or seat}")
    return SeatChange(warnings, holder)


def _remove(edit: Edit, sitting: Sitting, seat: Seated) -> None:
    sittings.remove_seat(edit, seat.watch)
    sittings.add_history(edit, sitting.id, "remove candidate", seat.now.describe())
    edit.record("remove candidate", seat.writer, sitting.name)
    erasure.drop_bare_names(edit)


def _has_ink(site: Installation, seat: Seated) -> bool:
    return last_evidence(site.store.journal, seat.watch) is not None


def _pen_hints(site: Installation, pen: str | None) -> list[str]:
    meant = mistyped_pens.likely_meant([pen], known_pens(site.store)) if pen else {}
    return [mistyped_pens.hint(*pair) for pair in meant.items()]


def _galleries_for(site: Installation, name: str) -> Galleries:
    """Those of the sitting's own models, since a profile is of use only with the models that made it."""
    with site.store.registry.reading() as connection:
        sitting = sittings.named(connection, name, "planned", "open")
    return (
        site.galleries_of(pinned_context(site, sitting.id).gallery.toolkit) if sitting.opened_at else site.galleries()
    )
