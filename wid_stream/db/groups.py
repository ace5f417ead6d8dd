"""Writers' groups and routes, and each pen's settings, as rows."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sql

from wid_stream.db.database import Connection, put
from wid_stream.db.schema import memberships, pens, writers
from wid_stream.db.store import Store


class PenSettings(NamedTuple):
    """The group that a pen is limited to, and its own recognizer, where it has them."""

    pen: str
    group: str | None
    recognizer: str | None


def members(store: Store) -> dict[str, list[str]]:
    """The names in each group, sorted."""
    found = defaultdict(list)
    query = sql.select(memberships.c.group_name, writers.c.name).join(writers)
    for group, name in store.registry.rows(query.order_by("group_name", "name")):
        found[group].append(name)
    return dict(found)


def keys_in(connection: Connection, group: str) -> frozenset[int]:
    """The writers of one group."""
    return frozenset(connection.scalars(sql.select(memberships.c.writer_id).where(memberships.c.group_name == group)))


def groups_of(connection: Connection, writer: int) -> list[str]:
    """The groups that one writer is in, sorted."""
    return sorted(connection.scalars(sql.select(memberships.c.group_name).where(memberships.c.writer_id == writer)))


def set_groups(connection: Connection, writer: int, groups: Collection[str]) -> None:
    """Replace a writer's groups."""
    connection.execute(memberships.delete().where(memberships.c.writer_id == writer))
    put(connection, memberships, [{"writer_id": writer, "group_name": group} for group in groups])


def route_of(connection: Connection, writer: int) -> str | None:
    """The route on which a writer's ink is republished."""
    route: str | None = connection.scalar(sql.select(writers.c.route).where(writers.c.id == writer))
    return route


def set_route(connection: Connection, writer: int, route: str | None) -> None:
    """Replace a writer's route."""
    connection.execute(writers.update().where(writers.c.id == writer).values(route=route))


def pen_settings(store: Store) -> list[PenSettings]:
    """Every pen that has a setting."""
    query = sql.select(pens.c.pen, pens.c.group_name, pens.c.recognizer).order_by(pens.c.pen)
    return [PenSettings(*row) for row in store.registry.rows(query)]


def set_pens(connection: Connection, ids: Collection[str], group: str | None, recognizer: str | None) -> None:
    """Change some pens' settings. None leaves one as it is, and empty text clears it."""
    put(connection, pens, [{"pen": pen} for pen in ids], replacing=False)
    for column, value in (("group_name", group), ("recognizer", recognizer)):
        if value is not None:
            connection.execute(pens.update().where(pens.c.pen.in_(ids)).values({column: value or None}))
    connection.execute(pens.delete().where(pens.c.group_name.is_(None), pens.c.recognizer.is_(None)))
