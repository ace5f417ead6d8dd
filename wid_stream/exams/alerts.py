"""A sitting's alerts as people see them, and their reviews."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal

import msgspec

from wid_stream.db import reviews, sittings, writers
from wid_stream.db.evidence import read_evidence
from wid_stream.db.findings import StoredEpisode, episodes_of
from wid_stream.db.reviews import Review, SpotCheck
from wid_stream.db.sittings import Seated
from wid_stream.errors import UserError
from wid_stream.wire import iso_time
from wid_stream.writers.installation import Installation

HEADLINES = {
    "other_hand_from_start": "Possibly another hand from the start",
    "other_hand_midway": "Possibly another hand midway",
    "seat_swap": "Possibly a swap of seats",
}
NOTES = {
    "manner_not_enrolled": "The profile has no writing in this manner, which alone can raise an alert.",
    "capture_changed": "The ink is captured differently here, as after a change of pen or app.",
}
NOT_FOUND_AGAIN = "Earlier models raised this alert. The present ones have read the ink again, and have not."


class Episode(msgspec.Struct):
    """One alert, and what became of it. `first` and `stop` are the positions of the ink that raised it."""

    id: str
    watch: int
    alert: str
    likely: str | None
    raised: str
    returned: str | None
    first: int
    stop: int
    review: Literal["unreviewed", "confirmed", "dismissed"]  # this, the note and the reviewer are the latest
    note: str | None
    reviewer: str | None
    strength: float | None  # the log-likelihood ratio against the candidate
    manner: str | None
    remarks: list[str]  # innocent reasons why the ink may not match
    seat: str  # this and the pen are as they were when the ink was written
    pen: str
    spot_check: str | None  # the latest outcome
    standing: Literal["ongoing", "ended", "dismissed", "cleared"]


def episodes(site: Installation, seats: Mapping[int, Seated], readings: Mapping[int, int]) -> list[Episode]:
    """These seats' alerts, in order for each. `readings` says how often each seat's ink has been read anew."""
    stored = episodes_of(site.store.journal, seats)
    names = writers.names(site.store, [each.latest.likely for each in stored])
    acts: dict[tuple[int, int | None], list[Review | SpotCheck]] = defaultdict(list)
    with site.store.registry.reading() as connection:
        every_act: list[Review | SpotCheck] = [*reviews.reviews_of(connection, seats)]
        every_act += reviews.spot_checks_of(connection, seats)
    for act in every_act:
        acts[act.watch, act.finding].append(act)
    listed = []
    for each in stored:
        watch = each.alert.watch
        own = sorted((act for number in each.numbers for act in acts[watch, number]), key=_time_of)
        outdated = each.latest.reading < readings.get(watch, 0)
        listed.append(_episode(site, each, seats[watch], names.get(each.latest.likely or 0), own, outdated))
    return listed


def find_episode(site: Installation, alert: str) -> StoredEpisode:
    """The episode that an alert's id, `watch/count`, stands for."""
    watch, _, count = alert.removesuffix("/swap").partition("/")
    if watch.isdecimal() and count.isdecimal() and len(watch) < 18 and len(count) < 9:
        for episode in episodes_of(site.store.journal, [int(watch)]):
            if int(count) in episode.numbers:
                return episode
    raise _no_such(alert)


def latest_review(site: Installation, alert: str) -> Review | None:
    """The review that stands for an alert, if it has any."""
    episode = find_episode(site, alert)
    with site.store.registry.reading() as connection:
        every = reviews.reviews_of(connection, [episode.alert.watch])
    return next((each for each in reversed(every) if each.finding in episode.numbers), None)


def review(site: Installation, alert: str, confirmed: bool, note: str) -> None:
    """Record a person's judgement of one alert: that the hand did differ, or that it did not. Earlier ones are kept."""
    found = find_episode(site, alert).latest
    if not note.strip():
        raise UserError("say in a note what you saw")
    with site.store.editing() as edit:
        if not (sitting := sittings.of_watch(edit.connection, found.watch)):
            raise _no_such(alert)
        writer = sittings.seats(edit.connection, sitting.id)[found.watch].writer
        reviews.add_review(edit, found.watch, found.number, confirmed, note.strip())
        edit.record("confirm alert" if confirmed else "dismiss alert", writer, f"{found.watch}/{found.number}")


def _episode(
    site: Installation,
    stored: StoredEpisode,
    seat: Seated,
    likely: str | None,
    acts: Sequence[Review | SpotCheck],
    outdated: bool,
) -> Episode:
    alert = stored.alert
    review = next((act for act in reversed(acts) if isinstance(act, Review)), None)
    outcomes = [act.outcome for act in acts if isinstance(act, SpotCheck) and act.outcome not in (None, "abandoned")]
    raising = next(iter(read_evidence(site.store.journal, seat.watch, alert.stop - 1, alert.stop)), None)
    placed = seat.at(min(raising.written_at or alert.at, raising.received_at) if raising else alert.at)
    return Episode(
        id=f"{alert.watch}/{alert.number}",
        watch=alert.watch,
        alert=stored.kind,
        likely=likely,
        raised=iso_time(alert.at),
        returned=iso_time(stored.end.at) if stored.end else None,
        first=alert.first,
        stop=alert.stop,
        review="unreviewed" if not review else "confirmed" if review.confirmed else "dismissed",
        note=review.note if review else None,
        reviewer=review.actor if review else None,
        strength=None if stored.latest.strength is None else round(stored.latest.strength, 1),
        manner=stored.latest.manner,
        remarks=[NOTES.get(note, note) for note in stored.latest.notes] + [NOT_FOUND_AGAIN] * outdated,
        seat=placed.seat,
        pen=raising.pen if raising else placed.pen,
        spot_check=outcomes[-1] if outcomes else None,
        standing=_settled_by(acts) or ("ongoing" if stored.until is None and not outdated else "ended"),
    )


def _settled_by(acts: Sequence[Review | SpotCheck]) -> Literal["dismissed", "cleared"] | None:
    """A match outweighs a dismissal. A later confirmation, or a later spot check that differs, undoes either."""
    settled: Literal["dismissed", "cleared"] | None = None
    for act in acts:
        if isinstance(act, Review):
            settled = None if act.confirmed else settled or "dismissed"
        elif act.outcome in ("match", "differ"):
            settled = "cleared" if act.outcome == "match" else None
    return settled


def _time_of(act: Review | SpotCheck) -> float:
    return act.at if isinstance(act, Review) else act.finished_at or act.started_at


def _no_such(alert: str) -> UserError:
    return UserError(f"there is no alert {alert!r}", "`wid-stream sitting alerts` lists them")
