"""Writers' groups and routes, and what each pen is limited to."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sql

from wid_stream.db import schema, writers
from wid_stream.db.database import put
from wid_stream.db.schema import memberships, pens
from wid_stream.db.store import Store
from wid_stream.errors import UserError
from wid_stream.tables import read_table
from wid_stream.wire import topic_id
from wid_stream.writers.roster import WRITER_HEADINGS, Roster

COLUMNS = {
    "writer": ("writer", *WRITER_HEADINGS),
    "group": ("group", "groups", "class", "team"),
    "route": ("route",),
}


class Placing(NamedTuple):
    """For one writer. None leaves a thing as it is, and an empty value clears it."""

    name: str
    groups: list[str] | None = None
    route: str | None = None


def group_name(text: str) -> str:
    return " ".join(text.casefold().split())


def set_writers(store: Store, placings: Sequence[Placing]) -> None:
    with store.editing() as edit:
        run = edit.connection.execute
        for name, groups, route in placings:
            key = writers.key_of(edit.connection, name)
            if groups is not None:
                run(memberships.delete().where(memberships.c.writer_id == key))
                rows = [{"writer_id": key, "group_name": group} for group in set(map(group_name, groups)) if group]
                put(edit.connection, memberships, rows)
            if route is not None:
                change = schema.writers.update().where(schema.writers.c.id == key)
                run(change.values(route=topic_id(route, "route") if route else None))
            edit.record("set groups or route", key)


def set_pens(store: Store, ids: Sequence[str], group: str | None = None, recognizer: str | None = None) -> None:
    """None leaves a thing as it is, and an empty value clears it."""
    with store.editing() as edit:
        if group and group_name(group) not in edit.connection.scalars(sql.select(memberships.c.group_name)):
            raise UserError(f"no writer is in the group {group!r}, so these pens could name nobody")
        put(edit.connection, pens, [{"pen": topic_id(pen)} for pen in ids], replacing=False)
        for column, value in (("group_name", group and group_name(group)), ("recognizer", recognizer)):
            if value is not None:
                edit.connection.execute(pens.update().where(pens.c.pen.in_(ids)).values({column: value or None}))
        edit.connection.execute(pens.delete().where(pens.c.group_name.is_(None), pens.c.recognizer.is_(None)))
        edit.record("set pens", detail=", ".join(ids))


def read_placings(store: Store, file: str) -> list[Placing]:
    """A writer may have several rows, or several groups in a cell. Any fault refuses the whole list."""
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
        Placing(
            name, own if "group" in rows[0].cells else None, routes.get(name, "") if "route" in rows[0].cells else None
        )
        for name, own in groups.items()
    ]


def members(store: Store) -> dict[str, list[str]]:
    found = defaultdict(list)
    query = sql.select(memberships.c.group_name, schema.writers.c.name).join(schema.writers)
    for group, name in store.registry.rows(query.order_by("group_name", "name")):
        found[group].append(name)
    return found
