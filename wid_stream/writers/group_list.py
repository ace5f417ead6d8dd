"""A list of writers with their groups and routes, as an office keeps it."""

import re
from collections import defaultdict

from wid_stream.db import writers
from wid_stream.db.store import Store
from wid_stream.errors import UserError
from wid_stream.tables import read_table
from wid_stream.wire import topic_id
from wid_stream.writers.grouping import Grouping, group_name
from wid_stream.writers.roster import WRITER_HEADINGS, Roster

COLUMNS = {
    "writer": ("writer", *WRITER_HEADINGS),
    "group": ("group", "groups", "class", "team"),
    "route": ("route",),
}


def read_group_list(store: Store, file: str) -> list[Grouping]:
    """What a list asks for. A writer may have several rows, or several groups in a cell. Any fault refuses all."""
    rows, roster = read_table(file, COLUMNS, ["writer"]), Roster(writers.names(store).values())
    if rows and not rows[0].cells.keys() & {"group", "route"}:
        raise UserError(f"{file}: beside the writers it needs a column headed 'group' or 'route'")
    groups: dict[str, list[str]] = defaultdict(list)
    routes: dict[str, str] = {}
    faults = []
    for line, cells in rows:
        try:
            if not (name := roster.match(cells["writer"])):
                raise UserError(f"{cells['writer']!r} is not enrolled")
            groups[name] += filter(None, map(group_name, re.split(r"[;,]", cells.get("group", ""))))
            if (route := cells.get("route")) and routes.setdefault(name, topic_id(route, "route")) != route:
                raise UserError(f"{name!r} has two routes, {routes[name]} and {route}")
        except UserError as error:
            faults.append(f"line {line}: {error}")
    if faults:
        raise UserError(f"{file}: {'; '.join(faults[:20])}")
    return [
        Grouping(
            name, own if "group" in rows[0].cells else None, routes.get(name, "") if "route" in rows[0].cells else None
        )
        for name, own in groups.items()
    ]
