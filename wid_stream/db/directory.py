"""Everything in the registry that a daemon needs at hand, apart from the galleries."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from math import inf
from typing import Any, NamedTuple

import sqlalchemy as sql

from wid_stream.db import schema
from wid_stream.db.bulk import rows_in_bulk
from wid_stream.db.reviews import Clearance, clearances
from wid_stream.db.schema import placements, sittings, watches, writers
from wid_stream.db.store import Store


class PenAssignment(NamedTuple):
    """A time during which a pen was one watch's."""

    watch: int
    pen: str
    seat: str
    since: float
    until: float
    exempt: bool
    sitting: int | None = None  # None for a live enrollment


class Watched(NamedTuple):
    """Whose ink a watch follows, and in which sitting."""

    writer: int
    sitting: int | None  # None for a live enrollment
    sitting_name: str | None
    opened_at: float | None
    closed_at: float | None
    home: str  # its first pen, whose partition it stays in

    @property
    def begun(self) -> bool:
        """Whether it can have any ink: a planned sitting's watches cannot."""
        return self.sitting is None or self.opened_at is not None


@dataclass(frozen=True)
class Directory:
    """Names, routes, pens and watches, at one revision of the registry."""

    revision: int = -1
    names: dict[int, str] = field(default_factory=dict)
    erased: int = 0
    routes: dict[int, str] = field(default_factory=dict)
    pools: dict[str, frozenset[int]] = field(default_factory=dict)  # by pen
    recognizers: dict[str, str] = field(default_factory=dict)  # by pen
    pen_assignments: dict[str, list[PenAssignment]] = field(default_factory=dict)  # by pen
    watches: dict[int, Watched] = field(default_factory=dict)
    clearances: list[Clearance] = field(default_factory=list)

    @cached_property
    def open_sittings(self) -> frozenset[int]:
        """The sittings that have been opened, and not closed."""
        return frozenset(it.sitting for it in self.watches.values() if it.sitting and it.begun and not it.closed_at)

    @property
    def sitting_is_open(self) -> bool:
        """Whether pens must learn no verdict, in any room: feedback would let someone practise another's hand."""
        return bool(self.open_sittings)


def read_directory(store: Store) -> Directory:
    """The directory as the registry stands."""
    with store.registry.reading() as connection:
        run = connection.execute
        members, by_pen = defaultdict(set), defaultdict(list)
        for writer, group in run(sql.select(schema.memberships)):
            members[group].add(writer)
        pens = run(sql.select(schema.pens)).all()
        groups = {pen.group_name: frozenset(members[pen.group_name]) for pen in pens}
        for assignment in pen_assignments(connection):
            by_pen[assignment.pen].append(assignment)
        watched = sql.select(watches.c.id, watches.c.writer_id).outerjoin(sittings)
        watched = watched.add_columns(sittings.c.id, sittings.c.name, sittings.c.opened_at, sittings.c.closed_at)
        homes = dict(run(sql.select(placements.c.watch_id, placements.c.pen).order_by(placements.c.since.desc())).all())
        everyone = rows_in_bulk(connection, sql.select(writers.c.id, writers.c.name, writers.c.route))
        return Directory(
            revision=run(sql.select(schema.site.c.revision)).scalar_one(),
            names={key: name for key, name, _ in everyone},
            erased=run(sql.select(sql.func.count()).select_from(schema.erasures)).scalar_one(),
            routes={key: route for key, _, route in everyone if route},
            pools={pen.pen: groups[pen.group_name] for pen in pens if pen.group_name},
            recognizers={pen.pen: pen.recognizer for pen in pens if pen.recognizer},
            pen_assignments=dict(by_pen),
            watches={key: Watched._make([*facts, homes[key]]) for key, *facts in run(watched)},
            clearances=clearances(connection),
        )


def pen_assignments(connection: sql.Connection, *where: sql.ColumnElement[bool]) -> Iterator[PenAssignment]:
    """Each watch's placements, cut to the time that its sitting was open. An empty pen means none."""
    query = (
        sql.select(placements, watches.c.sitting_id, sittings.c.opened_at, sittings.c.closed_at)
        .select_from(placements.join(watches).outerjoin(sittings))
        .where(watches.c.sitting_id.is_(None) | sittings.c.opened_at.is_not(None), *where)
        .order_by(placements.c.watch_id, placements.c.since)
    )
    for _, group in groupby(connection.execute(query).all(), key=lambda row: row.watch_id):
        rows: Sequence[Any] = list(group)
        for row, end in zip(rows, [*(later.since for later in rows[1:]), inf], strict=True):
            since, until = max(row.since, row.opened_at or 0), min(end, row.closed_at or inf)
            if row.pen and since < until:
                yield PenAssignment(row.watch_id, row.pen, row.seat, since, until, row.exempt, row.sitting_id)
