"""A sitting's alerts as people see them, and their reviews."""

from collections.abc import Collection
from typing import Literal

import msgspec

from wid_stream.db import reviews, sittings, writers
from wid_stream.db.findings import StoredEpisode, episodes_of
from wid_stream.errors import UserError
from wid_stream.wire import iso_time
from wid_stream.writers.installation import Installation


class Episode(msgspec.Struct):
    """One alert. `first` and `stop` are positions in the seat's evidence."""

    id: str
    watch: int
    alert: str
    likely: str | None
    raised: str
    returned: str | None
    first: int
    stop: int
    review: Literal["unreviewed", "confirmed", "dismissed"]
    note: str | None
    reviewer: str | None


def episodes(site: Installation, watches: Collection[int]) -> list[Episode]:
    """These watches' alerts, each with its latest review."""
    stored = episodes_of(site.store.journal, watches)
    names = writers.names(site.store, [each.alert.likely for each in stored])
    with site.store.registry.reading() as connection:
        latest = {(each.watch, each.finding): each for each in reviews.reviews_of(connection, watches)}
    listed = []
    for each in stored:
        alert, review = each.alert, latest.get((each.alert.watch, each.alert.number))
        listed.append(
            Episode(
                id=f"{alert.watch}/{alert.number}",
                watch=alert.watch,
                alert=each.kind,
                likely=names.get(alert.likely or 0),
                raised=iso_time(alert.at),
                returned=iso_time(each.end.at) if each.end else None,
                first=alert.first,
                stop=alert.stop,
                review="unreviewed" if not review else "confirmed" if review.confirmed else "dismissed",
                note=review.note if review else None,
                reviewer=review.actor if review else None,
            )
        )
    return listed


def find_episode(site: Installation, alert: str) -> StoredEpisode:
    """The episode that an alert's id, `watch/count`, stands for."""
    watch, _, count = alert.removesuffix("/swap").partition("/")
    if watch.isdecimal() and count.isdecimal() and len(watch) < 18 and len(count) < 9:
        for episode in episodes_of(site.store.journal, [int(watch)]):
            if episode.alert.number == int(count):
                return episode
    raise UserError(f"there is no alert {alert!r}", "`wid-stream sitting alerts` lists them")


def review(site: Installation, alert: str, confirmed: bool, note: str) -> None:
    """Record a person's judgement of one alert: that the hand did differ, or that it did not."""
    found = find_episode(site, alert).alert
    if not note.strip():
        raise UserError("say in a note what you saw")
    with site.store.editing() as edit:
        if not (sitting := sittings.of_watch(edit.connection, found.watch)):
            raise UserError(f"there is no alert {alert!r}", "`wid-stream sitting alerts` lists them")
        writer = sittings.seats(edit.connection, sitting.id)[found.watch].writer
        reviews.add_review(edit, found.watch, found.number, confirmed, note.strip())
        edit.record("confirm alert" if confirmed else "dismiss alert", writer, f"{found.watch}/{found.number}")
