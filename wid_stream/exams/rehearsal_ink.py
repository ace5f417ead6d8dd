"""Adds the ink of a supervised rehearsal to its candidates' profiles, when a person decides so."""

from collections.abc import Collection

import msgspec

from wid_stream.db import sittings
from wid_stream.errors import UserError
from wid_stream.exams.report import SeatReport, sitting_report
from wid_stream.exams.seats import find_seat
from wid_stream.writers.enrolling import Enrollment, enroll_analysed
from wid_stream.writers.installation import Installation
from wid_stream.writers.recorded_ink import Recorded, analyse_recorded


class SeatInk(msgspec.Struct):
    """What one seat could add to its candidate's profile, or the `obstacle` to that."""

    watch: int
    candidate: str
    seat: str
    characters: int
    verified: int  # of them; the rest count on the word of whoever supervised
    obstacle: str | None


def offers(site: Installation, name: str) -> list[SeatInk]:
    """Every seat of a closed rehearsal."""
    report = sitting_report(site, name)
    if not report.rehearsal or report.state != "closed":
        raise UserError("only the ink of a rehearsal that has been closed can be added to profiles")
    return [
        SeatInk(seat.watch, seat.candidate, seat.seat, seat.characters, seat.coverage.verified, _obstacle(seat))
        for seat in report.seats
    ]


def chosen(site: Installation, name: str, candidates: Collection[str | int] | None) -> list[SeatInk]:
    """The seats of these candidates, each by name or by watch; or, given None, all of them."""
    offered = offers(site, name)
    if candidates is None:
        return offered
    with site.store.registry.reading() as connection:
        sitting = sittings.named(connection, name)
        seats = sittings.seats(connection, sitting.id).values()
    wanted = {find_seat(sitting, seats, candidate).watch for candidate in candidates}
    return [each for each in offered if each.watch in wanted]


def add_to_profiles(site: Installation, name: str, candidates: Collection[str | int]) -> list[Enrollment]:
    """Enroll all that these candidates wrote in the rehearsal, with one refit. Any obstacle stops it all."""
    offered = chosen(site, name, candidates)
    if obstacles := [f"{each.candidate}: {each.obstacle}" for each in offered if each.obstacle]:
        raise UserError(f"no ink was added. {'; '.join(obstacles)}")
    inks = list(analyse_recorded(site, [Recorded(each.candidate, each.watch) for each in offered]))
    with site.store.rebuilding:  # an erasure waits for this, so it cannot be undone by what follows
        with site.store.registry.reading() as connection:
            sitting = sittings.named(connection, name)
            seats = sittings.seats(connection, sitting.id)
        present = {each.watch: ink for each, ink in zip(offered, inks, strict=True) if each.watch in seats}
        done = enroll_analysed(site, [ink._replace(name=seats[watch].name) for watch, ink in present.items()])
        with site.store.editing() as edit:
            for watch, enrollment in zip(present, done, strict=True):
                if enrollment.added:
                    sittings.add_history(edit, sitting.id, "add ink to profile", watch=watch)
                    edit.record("add rehearsal ink", enrollment.key, sitting.name)
    return done


def _obstacle(seat: SeatReport) -> str | None:
    if seat.unread_strokes:
        return "some of the ink has not been read yet"
    if not seat.characters:
        return "there is no handwriting"
    standing = [alert for alert in seat.alerts if alert.standing in ("ongoing", "ended")]
    if any(alert.review == "confirmed" for alert in seat.alerts):
        return "a reviewer confirmed that another hand wrote here"
    if any(alert.review == "unreviewed" for alert in standing):
        return "an alert is unreviewed; look at it, and dismiss it if the ink is theirs"
    # A dismissed alert stands again only through a later spot check.
    if standing or any(stretch.spot_check == "differ" for stretch in seat.unverified_stretches):
        return "a spot check differs from some of the ink"
    return None
