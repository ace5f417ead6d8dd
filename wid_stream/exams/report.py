"""What happened at each seat of a sitting. It states facts, and draws no conclusion about anyone."""

import re
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

import msgspec

from wid_stream.db import sittings
from wid_stream.db.activity import SILENCE, activity_of
from wid_stream.db.directory import PenAssignment
from wid_stream.db.sittings import Seated
from wid_stream.db.snapshots import WatchSummary, read_watch_summaries
from wid_stream.exams.alerts import Episode, episodes
from wid_stream.exams.pins import pinned_settings
from wid_stream.tables import spreadsheet_csv
from wid_stream.wire import iso_time
from wid_stream.writers.installation import Installation

SeatState = Literal["waiting", "confirmed", "short of ink", "silent", "mismatched", "exempt"]

CAUTION = "An alert is a reason for a person to look. It is not a finding of misconduct."
NO_PROFILE = "No profile: watched only for a change of hand, which proves no identity."


class SeatReport(msgspec.Struct):
    """What happened at one seat."""

    watch: int
    seat: str
    candidate: str
    pen: str
    state: SeatState
    has_profile: bool
    characters: int
    strokes: int
    flagged_strokes: int  # kept but not scored: whose they were is unclear, or they came after their gap was skipped
    monitored_minutes: float
    unmonitored_minutes: float
    remark: str
    alerts: list[Episode]


class SittingReport(msgspec.Struct):
    """What happened in a sitting."""

    sitting: str
    state: str
    rehearsal: bool
    opened: str | None
    closed: str | None
    evidence_kept_until: str | None
    held: bool
    models: str | None
    false_alarms_per_hour_set: float | None
    monitored_hours: float
    alerts: int
    caution: str
    seats: list[SeatReport]


def sitting_report(site: Installation, name: str) -> SittingReport:
    """The report on a sitting as it stands."""
    store = site.store
    with store.registry.reading() as connection:
        sitting = sittings.named(connection, name)
        seated, spells = sittings.seats(connection, sitting.id), sittings.pen_assignments(connection, sitting.id)
    pin, now = pinned_settings(site, sitting.id), sitting.closed_at or time.time()
    summaries = read_watch_summaries(store.journal, seated)
    alerts, activities = defaultdict(list), activity_of(store.journal, seated)
    for episode in episodes(site, seated):
        alerts[episode.watch].append(episode)

    rows = []
    for watch, seat in sorted(seated.items(), key=lambda item: _naturally(item[1].now.seat or item[1].name)):
        summary, activity = summaries[watch], activities[watch]
        scored = activity.runs
        monitored = _monitored(scored, spells[watch], now) if summary.characters else 0.0
        silent = not sitting.closed_at and now - (scored[-1][1] if scored else sitting.opened_at or now) > SILENCE
        rows.append(
            SeatReport(
                watch=watch,
                seat=seat.now.seat,
                candidate=seat.name,
                pen=seat.now.pen,
                state=_state(seat, summary, bool(scored), silent, bool(sitting.closed_at)),
                has_profile=seat.has_profile,
                characters=summary.characters,
                strokes=activity.strokes,
                flagged_strokes=activity.flagged,
                monitored_minutes=round(monitored / 60, 1),
                unmonitored_minutes=round(max(now - (sitting.opened_at or now) - monitored, 0) / 60, 1),
                remark=NO_PROFILE if sitting.opened_at and not seat.has_profile else "",
                alerts=alerts[watch],
            )
        )
    expires = sitting.closed_at and not sitting.held and min(sitting.closed_at + sitting.keep_days * 86_400, 2e11)
    return SittingReport(
        sitting=sitting.name,
        state=sitting.state,
        rehearsal=sitting.rehearsal,
        opened=iso_time(sitting.opened_at) if sitting.opened_at else None,
        closed=iso_time(sitting.closed_at) if sitting.closed_at else None,
        evidence_kept_until=iso_time(expires) if expires else None,
        held=sitting.held,
        models=pin.identity if pin else None,
        false_alarms_per_hour_set=pin.policy.false_alarms_per_hour if pin else None,
        monitored_hours=round(sum(row.monitored_minutes for row in rows) / 60, 2),
        alerts=sum(len(row.alerts) for row in rows),
        caution=CAUTION,
        seats=rows,
    )


def rehearsal_outcome(report: SittingReport) -> str:
    if not report.monitored_hours:
        return "The rehearsal has no monitored time yet."
    # The one-sided 95% limit of a Poisson mean, by Wilson and Hilferty's approximation.
    count = report.alerts + 1
    most = count * (1 - 1 / (9 * count) + 1.645 / (3 * count**0.5)) ** 3
    return (
        f"{report.alerts} alert{'s' * (report.alerts != 1)} in {report.monitored_hours:g} candidate-hours. "
        f"If everyone was honest, false alarms come at {report.alerts / report.monitored_hours:.3g} an hour, "
        f"and with 95% confidence at no more than {most / report.monitored_hours:.3g}."
    )


def as_csv(report: SittingReport) -> bytes:
    """A row for each seat, and one more for each of its alerts after the first."""
    seat_columns = [name for name in SeatReport.__struct_fields__ if name not in ("watch", "alerts")]
    alert_columns = [name for name in Episode.__struct_fields__ if name not in ("watch", "first", "stop")]
    rows = [
        [*(getattr(seat, name) for name in seat_columns), *(getattr(alert, name, None) for name in alert_columns)]
        for seat in report.seats
        for alert in seat.alerts or (None,)
    ]
    return spreadsheet_csv([*seat_columns, "alert_id", *alert_columns[1:]], rows)


def _monitored(runs: Sequence[tuple[float, float]], spells: Sequence[PenAssignment], now: float) -> float:
    """Seconds with a pen in hand and ink coming, pauses for thought included."""
    watched = [spell for spell in spells if not spell.exempt]
    return sum(max(min(last, each.until, now) - max(first, each.since), 0) for first, last in runs for each in watched)


def _state(seat: Seated, summary: WatchSummary, has_ink: bool, silent: bool, closed: bool) -> SeatState:
    if seat.now.exempt:
        return "exempt"
    if summary.mismatched:
        return "mismatched"
    if silent or (closed and not has_ink):
        return "silent"
    return "confirmed" if summary.confirmed else "short of ink" if has_ink else "waiting"


def _naturally(text: str) -> list[object]:
    """So that A2 comes before A10."""
    return [int(part) if index % 2 else part.casefold() for index, part in enumerate(re.split(r"(\d{1,9})", text))]
