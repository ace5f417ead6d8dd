"""Lets profiles expire, and erases a whole group."""

import time
from collections.abc import Collection
from datetime import UTC, date, datetime
from typing import NamedTuple

from wid_stream.db import cohorts, erasure, writers
from wid_stream.db.cohorts import Member, Use
from wid_stream.db.database import Connection
from wid_stream.db.store import Edit
from wid_stream.errors import UserError
from wid_stream.writers.grouping import group_name
from wid_stream.writers.installation import Installation
from wid_stream.writers.profiles import rebuild_in_use

LATEST_DAY = date(2999, 12, 31)


class Cohort(NamedTuple):
    """A group, with how many of its writers are kept through each day. None stands for those who never expire."""

    name: str
    kept_through: dict[date | None, int]


class Waiting(NamedTuple):
    """A writer who is not erased yet, and why."""

    name: str
    reason: str


class GroupErasure(NamedTuple):
    """What erasing a group does."""

    erased: list[str]
    waiting: list[Waiting]  # they expire at once, and so go when nothing needs them
    warnings: list[str]


def listing(site: Installation) -> list[Cohort]:
    """Every group, by name."""
    with site.store.registry.reading() as connection:
        found = cohorts.expiries_by_group(connection)
    listed = []
    for name, counts in sorted(found.items()):
        by_day: dict[date | None, int] = {}
        for expires_at in sorted(counts, key=lambda each: (each is None, each)):
            by_day[last_day(expires_at)] = by_day.get(last_day(expires_at), 0) + counts[expires_at]
        listed.append(Cohort(name, by_day))
    return listed


def last_day(expires_at: float | None) -> date | None:
    """The day, in UTC, through which a writer is kept."""
    return None if expires_at is None else datetime.fromtimestamp(expires_at - 1, UTC).date()


def keep_group_through(site: Installation, group: str, day: date | None) -> int:
    """Let a group's present writers expire at the end of this day in UTC, or never. Returns how many they are."""
    with site.store.editing() as edit:
        members = _members(edit.connection, group)
        _keep_through(edit, [each.id for each in members], day)
    return len(members)


def keep_writer_through(site: Installation, name: str, day: date | None) -> None:
    """Let one writer expire at the end of this day in UTC, or never."""
    with site.store.editing() as edit:
        _keep_through(edit, [writers.key_of(edit.connection, name)], day)


def overdue(site: Installation) -> list[Waiting]:
    """The writers who have expired, and are still there."""
    with site.store.registry.reading() as connection:
        expired = cohorts.expired(connection, time.time())
    return [Waiting(each.name, _reasons(each.uses) or "a running daemon has yet to erase them") for each in expired]


def expire(site: Installation, now: float) -> None:
    """Erase the writers who have expired by `now`, which must be a time that can be trusted.

    A writer stays for as long as any sitting has them, since its evidence has its own time to be kept. The caller
    rebuilds the gallery's fit.
    """

    def due(connection: Connection) -> list[int]:
        return [each.id for each in cohorts.expired(connection, now) if not each.uses]

    with site.store.registry.reading() as connection:
        if not due(connection):
            return
    with erasure.erasing(site.store) as edit:
        erasure.erase_writers(edit, due(edit.connection), "expired")


def plan_erasure(site: Installation, group: str) -> GroupErasure:
    """What `erase_group` would do now."""
    with site.store.registry.reading() as connection:
        return _erasure_of(_members(connection, group), group)


def erase_group(site: Installation, group: str) -> GroupErasure:
    """Erase a group's writers for good. One who is under a hold, or in a sitting that is not over, expires instead."""
    with erasure.erasing(site.store) as edit:
        members = _members(edit.connection, group)
        staying = [each.id for each in members if _protections(each)]
        _set_expiry(edit, staying, time.time())
        erasure.erase_writers(edit, [each.id for each in members if not _protections(each)], "with their group")
    rebuild_in_use(site)
    return _erasure_of(members, group)


def _members(connection: Connection, group: str) -> list[Member]:
    if not (members := cohorts.in_group(connection, group_name(group))):
        raise UserError(f"no writer is in the group {group!r}", "`wid-stream groups list` shows the groups")
    return members


def _keep_through(edit: Edit, keys: Collection[int], day: date | None) -> None:
    # A slip in the year would otherwise erase people within a minute.
    if day and not datetime.now(UTC).date() <= day <= LATEST_DAY:
        raise UserError(f"the last day must lie between today and {LATEST_DAY}, which {day} does not")
    midnight = datetime(day.year, day.month, day.day, tzinfo=UTC) if day else None
    _set_expiry(edit, keys, midnight.timestamp() + erasure.DAY if midnight else None)


def _set_expiry(edit: Edit, keys: Collection[int], expires_at: float | None) -> None:
    cohorts.set_expiry(edit.connection, keys, expires_at)
    for key in keys:
        edit.record("set expiry", key, str(last_day(expires_at) or "never"))


def _protections(member: Member) -> list[Use]:
    return [use for use in member.uses if use.sitting and (use.held or not use.closed)]


def _reasons(uses: Collection[Use]) -> str:
    return "; ".join(sorted({_reason(use) for use in uses}))


def _reason(use: Use) -> str:
    if not use.sitting:
        return "a live enrollment of theirs awaits a decision"
    if use.held:
        return f"the sitting {use.sitting} is under a hold"
    return f"the evidence of {use.sitting} is still kept" if use.closed else f"the sitting {use.sitting} is not over"


def _erasure_of(members: list[Member], group: str) -> GroupErasure:
    going = [each for each in members if not _protections(each)]
    warnings = []
    if others := sorted({name for each in members for name in each.groups} - {group_name(group)}):
        warnings.append(f"Some are in other groups too, and are erased all the same: {', '.join(others)}.")
    if closed := sorted({use.sitting for each in going for use in each.uses if use.sitting}):
        warnings.append(f"Their seats and evidence in these closed sittings go too: {', '.join(closed)}.")
    waiting = [Waiting(each.name, _reasons(_protections(each))) for each in members if _protections(each)]
    return GroupErasure([each.name for each in going], waiting, warnings)
