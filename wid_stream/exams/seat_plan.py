"""A seat plan, read and checked against who is enrolled."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from wid_stream.db import writers
from wid_stream.errors import UserError
from wid_stream.tables import read_table
from wid_stream.wire import topic_id
from wid_stream.writers.enrolling import quality
from wid_stream.writers.installation import Installation
from wid_stream.writers.roster import WRITER_HEADINGS, Roster

COLUMNS = {
    "candidate": WRITER_HEADINGS,
    "pen": ("pen", "pen id", "pen number", "pen no", "tablet", "device"),
    "seat": ("seat", "seat id", "seat number", "seat no", "desk", "desk number", "desk no", "place"),
}


class Seat(NamedTuple):
    candidate: str
    pen: str
    seat: str


@dataclass
class SeatPlan:
    seats: list[Seat] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # each must be mended before the sitting can be made
    unknown: list[str] = field(default_factory=list)  # can be watched only for a change of hand
    thin: list[str] = field(default_factory=list)  # have less than a full profile


def read_seat_plan(site: Installation, name: str, content: bytes | None = None) -> SeatPlan:
    site.galleries().rebuild()
    enrolled = {each.name: each.characters for each in writers.listing(site.store, site.toolkit().name)}
    plan, roster = SeatPlan(), Roster(enrolled)
    lines: dict[tuple[str, str], list[int]] = defaultdict(list)
    for line, cells in read_table(name, COLUMNS, ["candidate", "pen"], content):
        if not cells["candidate"]:  # a spare pen, or an empty seat
            continue
        try:
            candidate = roster.match(cells["candidate"]) or writers.clean_name(cells["candidate"])
            seat = Seat(candidate, topic_id(cells["pen"]), cells.get("seat", ""))
        except UserError as error:
            plan.faults.append(f"line {line}: {error}")
            continue
        plan.seats.append(seat)
        for what, value in seat._asdict().items():
            lines[what, value if value in enrolled else value.casefold()].append(line)
        if not enrolled.get(candidate):
            plan.unknown.append(candidate)
        elif quality(enrolled[candidate]) != "full":
            plan.thin.append(candidate)
    plan.faults += [
        f"lines {' and '.join(map(str, found))}: the {what} {value!r} is used more than once"
        for (what, value), found in lines.items()
        if value and len(found) > 1
    ]
    if not (plan.seats or plan.faults):
        plan.faults.append("it seats nobody")
    return plan
