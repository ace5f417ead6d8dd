"""What happened at each seat of a sitting. It states facts, and draws no conclusion about anyone."""

import re
import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, Literal

import msgspec
import sqlalchemy as sql

from wid_stream import blobs
from wid_stream.db import schema, writers
from wid_stream.db.activity import SILENCE, activity_of
from wid_stream.db.directory import PenAssignment, pen_assignments
from wid_stream.db.journal import Summary
from wid_stream.db.schema import findings, snapshots
from wid_stream.db.store import Store
from wid_stream.exams import sittings
from wid_stream.exams.pins import Pin
from wid_stream.tables import spreadsheet_csv
from wid_stream.wire import iso_time

SeatState = Literal["waiting", "confirmed", "short of ink", "silent", "mismatched", "exempt"]

CAUTION = "An alert is a reason for a person to look. It is not a finding of misconduct."
NO_PROFILE = "No profile: watched only for a change of hand, which proves no identity."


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


class SeatReport(msgspec.Struct):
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


def episodes(store: Store, watches: Collection[int]) -> list[Episode]:
    found = store.journal.rows(sql.select(findings).where(findings.c.watch_id.in_(watches)).order_by(findings.c.at))
    names = writers.names(store, [row.likely_id for row in found])
    by_key = {(row.watch_id, row[1]): row for row in found}
    judged = store.registry.rows(sql.select(schema.reviews).where(schema.reviews.c.watch_id.in_(watches)))
    reviews = {(row.watch_id, row[1]): row for row in judged}
    listed = []
    for (watch, count), row in by_key.items():
        if row.kind != "right_hand_returned":
            after, review = by_key.get((watch, count + 1)), reviews.get((watch, count))
            listed.append(
                Episode(
                    id=f"{watch}/{count}",
                    watch=watch,
                    alert="seat_swap" if row.swapped_with else row.kind,
                    likely=names.get(row.likely_id),
                    raised=iso_time(row.at),
                    returned=iso_time(after.at) if after else None,
                    first=row.first,
                    stop=row.stop,
                    review="unreviewed" if not review else "confirmed" if review.confirmed else "dismissed",
                    note=review.note if review else None,
                    reviewer=review.actor if review else None,
                )
            )
    return listed


def sitting_report(store: Store, name: str) -> SittingReport:
    with store.registry.reading() as connection:
        sitting = sittings.named(connection, name)
        seated, spells = sittings.seats(connection, sitting.id), defaultdict(list)
        for each in pen_assignments(connection, schema.watches.c.sitting_id == sitting.id):
            spells[each.watch].append(each)
        pinned = connection.scalar(sql.select(schema.sittings.c.pinned).where(schema.sittings.c.id == sitting.id))
    pin, now = blobs.load(pinned, Pin) if pinned else None, sitting.closed_at or time.time()
    stored = sql.select(snapshots.c.stream_id, snapshots.c.summary).where(snapshots.c.stream_id.in_(seated))
    summaries = {watch: blobs.load(summary, Summary) for watch, summary in store.journal.rows(stored)}
    alerts, activities = defaultdict(list), activity_of(store.journal, seated)
    for episode in episodes(store, seated):
        alerts[episode.watch].append(episode)

    rows = []
    for watch, seat in sorted(seated.items(), key=lambda item: _naturally(item[1].seat or item[1].name)):
        summary, activity = summaries.get(watch, Summary()), activities[watch]
        scored = activity.runs
        monitored = _monitored(scored, spells[watch], now) if summary.characters else 0.0
        silent = not sitting.closed_at and now - (scored[-1][1] if scored else sitting.opened_at or now) > SILENCE
        rows.append(
            SeatReport(
                watch=watch,
                seat=seat.seat,
                candidate=seat.name,
                pen=seat.pen,
                state=_state(seat, summary, bool(scored), silent, bool(sitting.closed_at)),
                has_profile=bool(seat.profiled),
                characters=summary.characters,
                strokes=activity.strokes,
                flagged_strokes=activity.flagged,
                monitored_minutes=round(monitored / 60, 1),
                unmonitored_minutes=round(max(now - (sitting.opened_at or now) - monitored, 0) / 60, 1),
                remark=NO_PROFILE if sitting.opened_at and not seat.profiled else "",
                alerts=alerts[watch],
            )
        )
    expires = sitting.closed_at and not sitting.held and min(sitting.closed_at + sitting.keep_days * 86_400, 2e11)
    return SittingReport(
        sitting=sitting.name,
        state=sittings.state_of(sitting),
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
        f"{report.alerts} alerts in {report.monitored_hours:g} candidate-hours. If everyone was honest, false alarms "
        f"come at {report.alerts / report.monitored_hours:.3g} an hour, "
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


def _state(seat: Any, summary: Summary, has_ink: bool, silent: bool, closed: bool) -> SeatState:
    if seat.exempt:
        return "exempt"
    if summary.mismatched:
        return "mismatched"
    if silent or (closed and not has_ink):
        return "silent"
    return "confirmed" if summary.confirmed else "short of ink" if has_ink else "waiting"


def _naturally(text: str) -> list[object]:
    """So that A2 comes before A10."""
    return [int(part) if index % 2 else part.casefold() for index, part in enumerate(re.split(r"(\d{1,9})", text))]
