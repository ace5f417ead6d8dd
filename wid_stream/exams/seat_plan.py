"""A seat plan, read and checked against who is enrolled."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from wid_stream.db import writers
from wid_stream.errors import UserError
from wid_stream.tables import Layout, NoHeader, Row, read_table
from wid_stream.tables.cells import whole_number
from wid_stream.tables.headings import numbered
from wid_stream.wire import topic_id
from wid_stream.writers.enrolling import quality
from wid_stream.writers.installation import Installation
from wid_stream.writers.listed import NAME_PARTS, WRITER_HEADINGS, people_in
from wid_stream.writers.roster import Roster, loosely

PEN_HEADINGS = (
    "pen",
    *numbered("pen"),
    "pen serial",
    "tablet",
    "device",
    "stylus",
    *numbered("tablet", "device", "stylus"),
)
HEADINGS = {
    "candidate": WRITER_HEADINGS,
    **NAME_PARTS,
    "pen": PEN_HEADINGS,
    "room": ("room", *numbered("room"), "room name", "exam room", "hall", "venue", "location"),
    "row": ("row", *numbered("row"), "seat row"),
    "seat": ("seat", *numbered("seat"), "desk", *numbered("desk"), "place", "table"),
}
LAYOUT = Layout(HEADINGS, required=[("candidate", *NAME_PARTS), ("pen",)], several=["candidate"])


class Seat(NamedTuple):
    """A candidate, with the pen that they write with and the label of where they sit."""

    candidate: str
    pen: str
    seat: str


@dataclass
class SeatPlan:
    """A plan as it was read. Each row of the file is among the seats, or in a fault or a note."""

    seats: list[Seat] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # each must be mended before the sitting can be made
    unknown: list[str] = field(default_factory=list)  # can be watched only for a change of hand
    thin: list[str] = field(default_factory=list)  # have less than a full profile
    notes: list[str] = field(default_factory=list)  # what was left out, or may have been misread
    lines: list[str] = field(default_factory=list)  # where in the file each seat is
    headings: list[str] = field(default_factory=list)  # all that the header has
    columns: dict[str, list[str]] = field(default_factory=dict)  # the headings that were used, by role


def read_seat_plan(
    site: Installation, name: str, content: bytes | None = None, chosen: Mapping[str, str] | None = None
) -> SeatPlan:
    """The plan in the file called `name`, or in an upload's `content`. `chosen` gives headings by role."""
    site.galleries().rebuild()
    enrolled = {each.name: each.characters for each in writers.listing(site.store, site.toolkit().name)}
    try:
        plan = read_seats(Roster(enrolled), name, content, chosen)
    except NoHeader as error:
        return SeatPlan(faults=[error.message], headings=error.headings)
    for candidate, _, _ in plan.seats:
        if not enrolled.get(candidate):
            plan.unknown.append(candidate)
        elif quality(enrolled[candidate]) != "full":
            plan.thin.append(candidate)
    return plan


def read_seats(
    roster: Roster, name: str, content: bytes | None = None, chosen: Mapping[str, str] | None = None
) -> SeatPlan:
    """The part of reading a plan that needs only the names of the enrolled."""
    table = read_table(name, LAYOUT.choosing(chosen or {}), content)
    plan = SeatPlan(faults=table.faults, notes=table.notes, headings=table.headings, columns=table.columns)
    labels = _seat_labels(table.rows)
    for row, candidate, enrolled in people_in(table, "candidate", roster):
        if not candidate or (row.is_footer() and not enrolled):
            plan.notes.append(f"{row.where} has no candidate, so nobody is watched there: {row.text}")
        elif not row.cell("pen"):
            plan.faults.append(f"{row.where}: {candidate!r} has no pen; give them one, or delete the row")
        else:
            try:
                plan.seats.append(Seat(candidate, pen_id(row), labels[row.where]))
                plan.lines.append(row.where)
            except UserError as error:
                plan.faults.append(f"{row.where}: {error}")
    plan.faults += _used_twice(plan, roster)
    if not (plan.seats or plan.faults):
        plan.faults.append("it seats nobody")
    return plan


def pen_id(row: Row) -> str:
    """The id of the row's pen, without what a spreadsheet or a script has added to it."""
    return topic_id(whole_number(row.cell("pen").removeprefix("'")))


def _seat_labels(rows: list[Row]) -> dict[str, str]:
    """Each row's seat, with as much of its room and its row of seats as tells it from the others."""
    places = {}
    sheet = room = rank = ""
    for row in rows:
        if row.sheet != sheet:
            sheet, room, rank = row.sheet, row.sheet, ""
        # A merged cell leaves the cells below it empty.
        room, rank = row.cell("room") or room, row.cell("row") or rank
        places[row.where] = room, rank, whole_number(row.cell("seat"))
    seated = [(room, seat) for room, _, seat in places.values() if seat]
    with_room = len({room for room, _ in seated}) > 1
    # A column "Row" may just number the lines of the list.
    with_rank = len(set(seated)) < len(seated) or all(seat.isdecimal() for _, seat in seated)
    labels = {}
    for where, (room, rank, seat) in places.items():
        if seat and rank and with_rank:
            seat = f"{rank}{seat}" if rank[-1].isdecimal() != seat[0].isdecimal() else f"{rank}-{seat}"
        labels[where] = f"{room} {seat}".strip() if seat and with_room else seat
    return labels


def _used_twice(plan: SeatPlan, roster: Roster) -> list[str]:
    uses: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    for where, seat in zip(plan.lines, plan.seats, strict=True):
        for what, value in seat._asdict().items():
            # Two enrolled names may differ by letter case alone.
            uses[what, value if what == "candidate" and value in roster.names else loosely(value)].append(
                (where, value)
            )
    faults = []
    for (what, key), found in uses.items():
        if key and len(found) > 1:
            lines = " and ".join(where.removeprefix("line ") for where, _ in found)
            faults.append(f"lines {lines}: the {what} {found[0][1]!r} is used more than once")
    return faults
