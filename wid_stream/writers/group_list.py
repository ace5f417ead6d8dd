"""Lists of people with their groups: one that places enrolled writers, and one of a class that is to be enrolled."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import NamedTuple

from wid_stream.errors import UserError
from wid_stream.tables import Layout, Row, Table, read_table, refuse
from wid_stream.wire import topic_id
from wid_stream.writers.grouping import Grouping, group_name
from wid_stream.writers.listed import NAME_PARTS, WRITER_HEADINGS, Listed, people_in
from wid_stream.writers.roster import Roster, loosely

HEADINGS = {
    "writer": ("writer", *(heading for heading in WRITER_HEADINGS if heading != "writer")),
    **NAME_PARTS,
    "group": (
        *("group", "groups", "group name", "class", "classes", "class name", "team", "form", "tutor group"),
        *("reg group", "registration group", "homeroom", "section", "cohort", "klasse", "classe", "klas"),
    ),
    "route": ("route",),
}
LAYOUT = Layout(HEADINGS, required=[("writer", *NAME_PARTS)], several=["writer"])
NO_GROUP = "-"


class GroupList(NamedTuple):
    """What a group list asks for, and what there is to say about how it was read."""

    groupings: list[Grouping]
    notes: list[str]


class Pupil(NamedTuple):
    """Someone in a class list. `name` is as they are enrolled, if they are."""

    where: str
    name: str
    enrolled: bool
    groups: list[str]
    route: str


class ClassList(NamedTuple):
    """The people in a list, enrolled or not. Each fault keeps a row out of `pupils`, or casts doubt on the list."""

    pupils: list[Pupil]
    faults: list[str]
    notes: list[str]
    headings: list[str]


def read_group_list(
    enrolled: Iterable[str], file: str, content: bytes | None = None, chosen: Mapping[str, str] | None = None
) -> GroupList:
    """A writer may have several rows, or several groups in a cell. Any fault refuses the whole list."""
    table = read_table(file, LAYOUT.choosing(chosen or {}), content)
    has_groups, has_routes = "group" in table.columns, "route" in table.columns
    if not (has_groups or has_routes):
        message = f"{file}: beside the writers it needs a column headed 'group' or 'route'"
        raise UserError(message, "or name it with --column group=HEADING")
    groups: dict[str, list[str]] = defaultdict(list)
    routes: dict[str, str] = {}
    for row, name, is_enrolled in _people(table, enrolled):
        try:
            if not is_enrolled:
                raise UserError(f"{name!r} is not enrolled")
            groups[name] = list(dict.fromkeys(groups[name] + _groups(row)))
            if (route := row.cell("route")) and routes.setdefault(name, topic_id(route, "route")) != route:
                raise UserError(f"{name!r} has two routes, {routes[name]} and {route}")
        except UserError as error:
            table.faults.append(f"{row.where}: {error}")
    if not (groups or table.faults):
        table.faults.append("it names nobody")
    refuse(file, table.faults + table.notes if table.faults else [])
    if has_groups:
        table.notes += [f"{name} is left in no group" for name, own in groups.items() if not own]
    groupings = [
        Grouping(name, own if has_groups else None, routes.get(name, "") if has_routes else None)
        for name, own in groups.items()
    ]
    return GroupList(groupings, table.notes)


def read_class_list(
    enrolled: Iterable[str], name: str, content: bytes | None = None, chosen: Mapping[str, str] | None = None
) -> ClassList:
    """The people in the file called `name`, or in an upload's `content`. Raises `NoHeader` with the headings."""
    table = read_table(name, LAYOUT.choosing(chosen or {}), content)
    pupils: dict[str, Pupil] = {}
    for row, person, is_enrolled in _people(table, enrolled):
        pupil = Pupil(row.where, person, is_enrolled, _groups(row), row.cell("route"))
        try:
            if pupil.route:
                topic_id(pupil.route, "route")
        except UserError as error:
            table.faults.append(f"{row.where}: {error}")
        if (first := pupils.setdefault(person if is_enrolled else loosely(person), pupil)) is not pupil:
            table.faults.append(f"{row.where}: {person!r} is on {first.where} too; give namesakes names that differ")
    return ClassList(list(pupils.values()), table.faults, table.notes, table.headings)


def _people(table: Table, enrolled: Iterable[str]) -> list[Listed]:
    people = []
    for listed in people_in(table, "writer", Roster(enrolled)):
        if listed.enrolled or (listed.name and not listed.row.is_footer()):
            people.append(listed)
        else:
            table.notes.append(f"{listed.row.where} names nobody, and is left out: {listed.row.text}")
    _check_merged(table, [listed.row for listed in people])
    return people


def _groups(row: Row) -> list[str]:
    return [name for name in map(group_name, re.split(r"[;,]", row.cell("group"))) if name not in ("", NO_GROUP)]


def _check_merged(table: Table, rows: list[Row]) -> None:
    """CSV and ods give a merged cell as one value with empty cells below. A list that repeats a value has none."""
    pairs = [(above.cell("group"), row.cell("group"), row) for above, row in pairwise(rows)]
    if not any(above and above == own for above, own, _ in pairs):
        table.faults += [
            f"{row.where}: the group is empty, as below a merged cell; fill in {above!r}, or {NO_GROUP!r} for none"
            for above, own, row in pairs
            if above and not own
        ]
