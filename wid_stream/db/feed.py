"""The feed: recent verdicts and alerts, kept so that a back end or a pen can catch up on those that it missed.

Workers commit side by side, so the order of their keys is not the order in which rows become visible. Entries are
therefore stored without a position, and get one from whoever next reads the feed. Positions rise by one.
"""

import time
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sql

from wid_stream.db.database import Connection, Database, put
from wid_stream.db.schema import feed

MOST_AT_ONCE = 5000  # entries that are numbered, or that expire, in one transaction
MOST_FOR_A_PEN = 200
MARK = 0  # in place of a time

_LAST = sql.select(sql.func.coalesce(sql.func.max(feed.c.position), 0))
_EXPIRED = sql.select(feed.c.position).where(feed.c.at == MARK).order_by(feed.c.position.desc()).limit(1)
_UNNUMBERED = sql.select(feed.c.id).where(feed.c.position.is_(None)).order_by(feed.c.id)
_NUMBERING = feed.update().where(feed.c.id == sql.bindparam("key")).values(position=sql.bindparam("number"))
_BLANK = {"body": None, "pen": "", "writer_id": None}


class Entry(NamedTuple):
    """A verdict or an alert, with writers' keys in place of their names."""

    position: int
    body: dict[str, Any]


class Page(NamedTuple):
    """Entries in order. `last` is the position to go on from, and `missed` says that some before them are gone."""

    entries: list[Entry]
    last: int
    missed: bool


def append(journal: Connection, messages: Iterable[tuple[int, bytes]]) -> None:
    """Add verdicts and alerts, each with its key in the outbox, in the transaction that sends them."""
    rows = []
    for key, packed in messages:
        body = msgspec.msgpack.decode(packed)
        about = {"pen": body["pen"], "writer_id": body.get("writer") or body.get("claimed")}
        rows.append({"id": key, "position": None, "at": time.time(), "body": packed, **about})
    put(journal, feed, rows, replacing=False)


def read_after(journal: Database, after: int | None, limit: int) -> Page:
    """With no position to go on from, it begins at the oldest entry."""
    if journal.rows(_UNNUMBERED.limit(1)):
        with journal.writing() as connection:
            _number(connection, _UNNUMBERED)
    with journal.reading() as connection:
        expired, last = connection.scalar(_EXPIRED) or 0, connection.scalars(_LAST).one()
        missed = after is not None and not expired <= after <= last
        start = 0 if after is None or after > last else after
        following = sql.select(feed.c.position, feed.c.body).where(feed.c.position > start, feed.c.at != MARK)
        rows = connection.execute(following.order_by(feed.c.position).limit(limit)).all()
    reached = rows[-1].position if len(rows) == limit else last
    entries = [Entry(position, msgspec.msgpack.decode(body)) for position, body in rows if body]
    return Page(entries, reached, missed)


def verdicts_on(journal: Database, pen: str, sessions: Collection[str]) -> list[dict[str, Any]]:
    """A pen's latest verdicts on these sessions, oldest first."""
    latest = sql.select(feed.c.body).where(feed.c.pen == pen).order_by(feed.c.id.desc()).limit(MOST_FOR_A_PEN)
    bodies = [msgspec.msgpack.decode(body) for (body,) in reversed(journal.rows(latest))]
    return [body for body in bodies if "alert" not in body and body["session"] in sessions]


def about(journal: Database, writer: int) -> list[dict[str, Any]]:
    """The verdicts that name this writer and the alerts against them, oldest first."""
    own = sql.select(feed.c.body).where(feed.c.writer_id == writer).order_by(feed.c.id)
    return [msgspec.msgpack.decode(body) for (body,) in journal.rows(own)]


def erase(journal: Connection, writers: Iterable[int]) -> None:
    """Blank the entries about these writers. The positions stay, so that no consumer takes them for missed."""
    if keys := [{"writer": key} for key in writers]:
        journal.execute(feed.update().where(feed.c.writer_id == sql.bindparam("writer")).values(_BLANK), keys)


def erase_alerts(journal: Connection, watches: Collection[int], pens: Collection[str]) -> None:
    """Blank the alerts of these watches, which are about these pens."""
    beginnings = tuple(f"{watch}/" for watch in watches)
    entries = journal.execute(sql.select(feed.c.id, feed.c.body).where(feed.c.pen.in_(pens), feed.c.body.is_not(None)))
    bodies = ((key, msgspec.msgpack.decode(body)) for key, body in entries)
    if keys := [key for key, body in bodies if "alert" in body and body["id"].startswith(beginnings)]:
        journal.execute(feed.update().where(feed.c.id.in_(keys)).values(_BLANK))


def expire(journal: Database, before: float) -> None:
    """Delete what is older. The highest position that went stays as a mark, which tells consumers what they missed."""
    old = feed.c.at > MARK, feed.c.at < before
    while journal.rows(sql.select(feed.c.id).where(*old).limit(1)):
        with journal.writing() as connection:
            _number(connection, _UNNUMBERED.where(*old))
            due = sql.select(feed.c.id).where(*old, feed.c.position.is_not(None)).limit(MOST_AT_ONCE)
            connection.execute(feed.update().where(feed.c.id.in_(due)).values(_BLANK | {"at": MARK}))
            highest = connection.scalars(_EXPIRED).one()
            connection.execute(feed.delete().where(feed.c.at == MARK, feed.c.position < highest))


def _number(journal: Connection, unnumbered: sql.Select[int]) -> None:
    keys = journal.scalars(unnumbered.limit(MOST_AT_ONCE)).all()
    first = journal.scalars(_LAST).one() + 1
    if keys:
        journal.execute(_NUMBERING, [{"key": key, "number": number} for number, key in enumerate(keys, first)])
