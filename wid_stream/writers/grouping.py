"""Puts writers into groups, gives them routes, and limits pens to a group."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from wid_stream.db import groups, writers
from wid_stream.db.database import Connection
from wid_stream.db.store import Edit
from wid_stream.errors import UserError
from wid_stream.wire import topic_id
from wid_stream.writers.installation import Installation


class Grouping(NamedTuple):
    """One writer's groups and route. None leaves either as it is, and an empty value clears it."""

    name: str
    groups: Sequence[str] | None = None
    route: str | None = None


def group_name(text: str) -> str:
    """A group's name as it is stored: letter case, spacing and Unicode form do not count."""
    return unicodedata.normalize("NFC", " ".join(text.casefold().split()))


def writers_in(connection: Connection, group: str) -> frozenset[int]:
    """The keys of a group's writers. An empty group is refused, since it is likely a slip."""
    if not (keys := groups.keys_in(connection, group_name(group))):
        raise UserError(f"no writer is in the group {group!r}, so nobody could be named")
    return keys


def set_writers(site: Installation, groupings: Sequence[Grouping]) -> None:
    """Change all of these writers, or none."""
    with site.store.editing() as edit:
        for grouping in groupings:
            set_writer(edit, writers.key_of(edit.connection, grouping.name), grouping)


def add_writers(site: Installation, groupings: Sequence[Grouping]) -> None:
    """As `set_writers`, but a name that is not known is added, with no ink."""
    with site.store.editing() as edit:
        for grouping in groupings:
            key = writers.find_or_add(edit, grouping.name)
            writers.mark_listed(edit.connection, key)
            set_writer(edit, key, grouping)


def set_pens(site: Installation, pens: Sequence[str], group: str | None = None, recognizer: str | None = None) -> None:
    """Change some pens' group or recognizer. None leaves either as it is, and empty text clears it."""
    if recognizer:
        site.galleries(recognizer).rebuild()
    with site.store.editing() as edit:
        if group:
            writers_in(edit.connection, group)
        groups.set_pens(edit.connection, [topic_id(pen) for pen in pens], group and group_name(group), recognizer)
        edit.record("set pens", detail=", ".join(pens))


def set_writer(edit: Edit, writer: int, grouping: Grouping) -> None:
    """Change one writer's groups or route, within a larger edit."""
    if grouping.groups is not None:
        if any("\0" in name for name in grouping.groups):
            raise UserError("a group's name cannot hold a null character")
        groups.set_groups(edit.connection, writer, set(map(group_name, grouping.groups)) - {""})
    if grouping.route is not None:
        groups.set_route(edit.connection, writer, topic_id(grouping.route, "route") if grouping.route else None)
    edit.record("set groups or route", writer)
