"""What people made of a watch's doubts: reviews of alerts, and spot checks. Neither is ever changed once it is made."""

import time
from collections.abc import Collection
from typing import Literal, NamedTuple

import sqlalchemy as sql

from wid_stream.db.database import new_key
from wid_stream.db.schema import reviews, sittings, spot_checks, watches
from wid_stream.db.store import Edit

type SpotOutcome = Literal["match", "differ", "undecided", "abandoned"]


class Review(NamedTuple):
    """A person's judgement of the alert that began with the watch's finding number `finding`."""

    id: int
    watch: int
    finding: int
    confirmed: bool  # that the hand did differ
    note: str
    actor: str
    at: float


class SpotCheck(NamedTuple):
    """A comparison of doubted ink, from position `first` up to `stop`, with ink written under supervision."""

    id: int
    watch: int
    finding: int | None  # None for an unverified stretch
    first: int
    stop: int
    started_by: str
    started_at: float
    sample_first: int | None  # None for a sample from a file
    outcome: SpotOutcome | None  # None while the candidate is writing
    score: float | None
    note: str | None
    finished_by: str | None
    finished_at: float | None


class Clearance(NamedTuple):
    """A review or a matched spot check, of which a running watch must be told. Only a match has a range."""

    id: int
    watch: int
    kind: Literal["dismissed", "confirmed", "matched"]  # a confirmation takes back any dismissal
    finding: int | None
    first: int = 0
    stop: int = 0


def _select(table: sql.Table, fields: tuple[str, ...]) -> sql.Select[*tuple[object, ...]]:
    renamed = {"watch": "watch_id", "finding": "count"}
    return sql.select(*(table.c[renamed.get(name, name)] for name in fields))


_REVIEWS = _select(reviews, Review._fields).order_by(reviews.c.at)
_SPOT_CHECKS = _select(spot_checks, SpotCheck._fields).order_by(spot_checks.c.started_at)


def reviews_of(connection: sql.Connection, keys: Collection[int]) -> list[Review]:
    """Every review of these watches' alerts, oldest first."""
    return [Review._make(row) for row in connection.execute(_REVIEWS.where(reviews.c.watch_id.in_(keys)))]


def add_review(edit: Edit, watch: int, finding: int, confirmed: bool, note: str) -> None:
    """Record a review, after any that the alert has already."""
    row = {"id": new_key(), "watch_id": watch, "count": finding, "confirmed": confirmed, "note": note}
    edit.connection.execute(reviews.insert(), row | {"actor": edit.actor, "at": time.time()})


def spot_checks_of(connection: sql.Connection, keys: Collection[int]) -> list[SpotCheck]:
    """Every spot check of these watches, oldest first."""
    return [SpotCheck._make(row) for row in connection.execute(_SPOT_CHECKS.where(spot_checks.c.watch_id.in_(keys)))]


def sample_of(connection: sql.Connection, check: int) -> bytes | None:
    """The ink that was written for a finished spot check, stored as an enrolled sample is."""
    sample: bytes | None = connection.scalar(sql.select(spot_checks.c.sample).where(spot_checks.c.id == check))
    return sample


def start_spot_check(
    edit: Edit, watch: int, finding: int | None, first: int, stop: int, sample_first: int | None
) -> int:
    """Record that a spot check has begun, and return its key."""
    key = new_key()
    row = {"id": key, "watch_id": watch, "count": finding, "first": first, "stop": stop, "sample_first": sample_first}
    edit.connection.execute(spot_checks.insert(), row | {"started_by": edit.actor, "started_at": time.time()})
    return key


def finish_spot_check(
    edit: Edit, check: int, outcome: SpotOutcome, score: float | None, sample: bytes | None, note: str
) -> bool:
    """Record a spot check's outcome. Returns false, and changes nothing, if it has one already."""
    unfinished = spot_checks.update().where(spot_checks.c.id == check, spot_checks.c.outcome.is_(None))
    values = {"outcome": outcome, "score": score, "sample": sample, "note": note}
    finishing = unfinished.values(**values, finished_by=edit.actor, finished_at=time.time())
    return bool(edit.connection.execute(finishing).rowcount)


def clearances(connection: sql.Connection) -> list[Clearance]:
    """The reviews and matched spot checks in open sittings, oldest first."""
    is_open = sittings.c.opened_at.is_not(None) & sittings.c.closed_at.is_(None)
    running = sql.select(watches.c.id).join(sittings).where(is_open)
    judged = _REVIEWS.where(reviews.c.watch_id.in_(running))
    matches = _SPOT_CHECKS.where(spot_checks.c.watch_id.in_(running), spot_checks.c.outcome == "match")
    timed = [
        (each.at, Clearance(each.id, each.watch, "confirmed" if each.confirmed else "dismissed", each.finding))
        for each in map(Review._make, connection.execute(judged))
    ]
    timed += [
        (each.finished_at or 0, Clearance(each.id, each.watch, "matched", each.finding, each.first, each.stop))
        for each in map(SpotCheck._make, connection.execute(matches))
    ]
    return [clearance for _, clearance in sorted(timed)]
