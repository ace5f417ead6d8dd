"""A list of pens, as an office keeps it."""

from collections.abc import Mapping
from typing import NamedTuple

from wid_stream.errors import UserError
from wid_stream.exams.seat_plan import PEN_HEADINGS, pen_id
from wid_stream.tables import Layout, read_table, refuse

LAYOUT = Layout({"pen": (*PEN_HEADINGS, "pens", "serial", "serial number", "serial no")}, required=[("pen",)])


class PenList(NamedTuple):
    """The pens' ids, and what there is to say about how they were read."""

    pens: list[str]
    notes: list[str]


def read_pen_list(name: str, chosen: Mapping[str, str] | None = None) -> PenList:
    """The pens in the file called `name`. Any fault refuses the whole list."""
    table = read_table(name, LAYOUT.choosing(chosen or {}))
    places: dict[str, str] = {}
    for row in table.rows:
        if not row.cell("pen") or row.is_footer():
            table.notes.append(f"{row.where} names no pen, and is left out: {row.text}")
            continue
        try:
            if places.setdefault(pen := pen_id(row), row.where) != row.where:
                raise UserError(f"the pen {pen!r} is on {places[pen]} too")
        except UserError as error:
            table.faults.append(f"{row.where}: {error}")
    refuse(name, table.faults or ([] if places else ["it lists no pen"]))
    return PenList(list(places), table.notes)
