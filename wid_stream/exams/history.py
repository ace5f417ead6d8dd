"""A sitting's history as people read it: who did what, and when."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise

import msgspec

from wid_stream.db import reviews, sittings
from wid_stream.db.reviews import SpotCheck
from wid_stream.db.sittings import Seated
from wid_stream.wire import iso_time
from wid_stream.writers.installation import Installation

OUTCOMES = {"match": "it matches", "differ": "it differs", "undecided": "it does not decide", "abandoned": "abandoned"}


class Act(msgspec.Struct):
    """One thing that was done. Only `actor` and `note` can name a person."""

    time: str
    actor: str | None  # None where an earlier release did not record it
    action: str
    detail: str = ""
    note: str = ""

    def describe(self) -> str:
        """As one line."""
        parts = [f"{self.time} {self.actor or 'someone'}", self.action, self.detail, self.note]
        return ": ".join(filter(None, parts))


def histories(site: Installation, sitting: int, seats: Mapping[int, Seated]) -> dict[int | None, list[Act]]:
    """Each seat's history by its watch, and under None the sitting's own, oldest first."""
    acts: dict[int | None, list[Act]] = defaultdict(list)
    for watch, seat in seats.items():
        acts[watch] += _placements(seat)
    with site.store.registry.reading() as connection:
        for entry in sittings.history_of(connection, sitting):
            acts[entry.watch].append(Act(iso_time(entry.at), entry.actor, entry.action, entry.detail))
        for review in reviews.reviews_of(connection, seats):
            action, alert = "confirm alert" if review.confirmed else "dismiss alert", f"{review.watch}/{review.finding}"
            acts[review.watch].append(Act(iso_time(review.at), review.actor, action, alert, review.note))
        for check in reviews.spot_checks_of(connection, seats):
            acts[check.watch] += _spot_check(check)
    for own in acts.values():
        own.sort(key=lambda act: act.time)
    return acts


def _placements(seat: Seated) -> Iterator[Act]:
    first = seat.placements[0]
    yield Act(iso_time(first.since), first.actor, "seat candidate", first.describe())
    for old, new in pairwise(seat.placements):
        time = iso_time(new.since)
        if new.pen != old.pen:
            yield Act(time, new.actor, "change pen", f"from {old.pen or 'none'} to {new.pen or 'none'}")
        if new.seat != old.seat:
            yield Act(time, new.actor, "change seat", f"from {old.seat or 'none'} to {new.seat or 'none'}")
        if new.exempt != old.exempt:
            yield Act(time, new.actor, "exempt candidate" if new.exempt else "end exemption")


def _spot_check(check: SpotCheck) -> Iterator[Act]:
    about = f"strokes {check.first} to {check.stop - 1}"
    if check.finding is not None:
        about = f"alert {check.watch}/{check.finding}"
    if check.sample_first is None:
        about += ", from a file"
    else:
        yield Act(iso_time(check.started_at), check.started_by, "start spot check", about)
    if check.outcome and check.finished_at:
        score = "" if check.score is None else f" (score {check.score:+.1f})"
        detail = f"{about}: {OUTCOMES[check.outcome]}{score}"
        yield Act(iso_time(check.finished_at), check.finished_by, "finish spot check", detail, check.note or "")
