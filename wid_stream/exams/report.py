"""What happened at each seat of a sitting. It states facts, and draws no conclusion about anyone."""

import re
import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import msgspec

from wid_stream.db import reviews, sittings
from wid_stream.db.activity import Activity, activity_of
from wid_stream.db.directory import PenAssignment
from wid_stream.db.reviews import SpotCheck
from wid_stream.db.seen_pens import writing_pens
from wid_stream.db.sittings import Seated, Sitting
from wid_stream.db.snapshots import read_watch_summaries
from wid_stream.engine.coverage import Coverage
from wid_stream.engine.policy import Policy
from wid_stream.exams import mistyped_pens
from wid_stream.exams.alerts import Episode, episodes
from wid_stream.exams.coverage import Span, UnverifiedStretch, coverage_of, spans_of, unverified_stretches, with_matches
from wid_stream.exams.history import Act, histories
from wid_stream.exams.pins import pinned_settings
from wid_stream.exams.seat_states import OpenQuestion, SeatFacts, SeatState, judge
from wid_stream.exams.seats import find_seat
from wid_stream.wire import iso_time
from wid_stream.writers.installation import Installation

CAUTION = "An alert is a reason for a person to look. It is not a finding of misconduct."
NO_PROFILE = "No profile: watched only for a change of hand, which proves no identity."
PENDING = "Analysis is pending: some ink is stored but not yet read, so this report may still change."
FEWEST_FOR_A_HALL = 5  # seats with ink, whose last stroke then shows when the exam ended
LATEST_TIME = 2e11  # seconds: a later date cannot be written


class SeatReport(msgspec.Struct):
    """What happened at one seat. `seat` and `pen` are the latest."""

    watch: int
    seat: str
    candidate: str
    pen: str
    state: SeatState
    has_profile: bool
    characters: int
    strokes: int
    flagged_strokes: int  # kept but not scored: whose they were is unclear, or they came after their gap was skipped
    unread_strokes: int
    monitored_minutes: float
    unmonitored_minutes: float
    remark: str
    coverage: Coverage
    strip: list[Span]
    unverified_stretches: list[UnverifiedStretch]
    questions: list[OpenQuestion]
    alerts: list[Episode]
    spot_check_since: str | None  # when one began that is not finished
    history: list[Act]


class SittingReport(msgspec.Struct):
    """What happened in a sitting."""

    sitting: str
    state: str
    rehearsal: bool
    opened: str | None
    closed: str | None
    evidence_kept_until: str | None
    held: bool
    past_keep_time: bool  # so that the evidence goes as soon as it is under no hold
    models: str | None
    false_alarms_per_hour_set: float | None
    monitored_hours: float
    alerts: int
    analysis_pending: bool
    caution: str
    history: list[Act]
    seats: list[SeatReport]


def sitting_report(site: Installation, name: str, only: Collection[int] | None = None) -> SittingReport:
    """The report on a sitting as it stands: on every seat, or on those whose watch is in `only`."""
    with site.store.registry.reading() as connection:
        sitting = sittings.named(connection, name)
        seats = sittings.seats(connection, sitting.id)
    acts, pin = histories(site, sitting.id, seats), pinned_settings(site, sitting.id)
    policy = pin.policy if pin else site.policy
    rows = [row for row in _seat_reports(site, sitting, seats, acts, policy) if only is None or row.watch in only]
    expires = None if sitting.held else sitting.expires_at
    return SittingReport(
        sitting=sitting.name,
        state=sitting.state,
        rehearsal=sitting.rehearsal,
        opened=iso_time(sitting.opened_at) if sitting.opened_at else None,
        closed=iso_time(sitting.closed_at) if sitting.closed_at else None,
        evidence_kept_until=iso_time(min(expires, LATEST_TIME)) if expires else None,
        held=sitting.held,
        past_keep_time=sitting.is_past_keep_time(),
        models=pin.identity if pin else None,
        false_alarms_per_hour_set=pin.policy.false_alarms_per_hour if pin else None,
        monitored_hours=round(sum(row.monitored_minutes for row in rows) / 60, 2),
        alerts=sum(len(row.alerts) for row in rows),
        analysis_pending=any(row.unread_strokes for row in rows),
        caution=CAUTION,
        history=acts[None],
        seats=sorted(rows, key=lambda row: naturally(row.seat or row.candidate)),
    )


def seat_report(site: Installation, name: str, candidate: str | int) -> SeatReport:
    """The report on one seat, by its candidate's name or its watch."""
    with site.store.registry.reading() as connection:
        sitting = sittings.named(connection, name)
        seat = find_seat(sitting, sittings.seats(connection, sitting.id).values(), candidate)
    return sitting_report(site, name, [seat.watch]).seats[0]


def alert_queue(report: SittingReport) -> list[tuple[SeatReport, Episode]]:
    """Every alert: those that wait for a person first, and the strongest first among them."""

    def urgency(pair: tuple[SeatReport, Episode]) -> tuple[bool, float]:
        _, alert = pair
        return alert.review == "unreviewed" and alert.standing != "cleared", alert.strength or 0.0

    return sorted(((seat, alert) for seat in report.seats for alert in seat.alerts), key=urgency, reverse=True)


def _seat_reports(
    site: Installation,
    sitting: Sitting,
    seats: Mapping[int, Seated],
    acts: Mapping[int | None, list[Act]],
    policy: Policy,
) -> list[SeatReport]:
    store, now = site.store, sitting.closed_at or time.time()
    alerts, checks = defaultdict(list), defaultdict(list)
    with store.registry.reading() as connection:
        assignments = sittings.pen_assignments(connection, sitting.id)
        for check in reviews.spot_checks_of(connection, seats):
            checks[check.watch].append(check)
    # Summaries are read first: what comes meanwhile then counts as unread, and no alert is missed.
    summaries = read_watch_summaries(store.journal, seats)
    activities = activity_of(store.journal, seats)
    for episode in episodes(site, seats, {watch: summary.reading for watch, summary in summaries.items()}):
        alerts[episode.watch].append(episode)
    end, meant = _end_of_writing(sitting, activities.values(), now), _meant_pens(site, sitting, seats, activities)

    rows = []
    for watch, seat in seats.items():
        summary, activity = summaries[watch], activities[watch]
        strip = with_matches(summary.stretches, checks[watch])
        facts = SeatFacts(
            sitting=sitting,
            seat=seat,
            end=end,
            summary=summary,
            activity=activity,
            strip=strip,
            coverage=coverage_of(strip, summary.characters),
            unverified=unverified_stretches(watch, strip, activity, checks[watch]),
            alerts=alerts[watch],
            confirming_share=policy.thresholds.confirming_share,
            meant_pen=meant.get(seat.now.pen),
        )
        rows.append(_seat_report(facts, _monitored(facts, assignments[watch], now), now, checks[watch], acts[watch]))
    return rows


def _seat_report(
    facts: SeatFacts, monitored: float, now: float, checks: Sequence[SpotCheck], history: list[Act]
) -> SeatReport:
    seat, opened = facts.seat, facts.sitting.opened_at
    state, questions = judge(facts)
    remarks = [NO_PROFILE] if opened and not seat.has_profile else []
    return SeatReport(
        watch=seat.watch,
        seat=seat.now.seat,
        candidate=seat.name,
        pen=seat.now.pen,
        state=state,
        has_profile=seat.has_profile,
        characters=facts.summary.characters,
        strokes=facts.activity.strokes,
        flagged_strokes=facts.activity.flagged,
        unread_strokes=facts.unread_strokes,
        monitored_minutes=round(monitored / 60, 1),
        unmonitored_minutes=round(max(now - (opened or now) - monitored, 0) / 60, 1),
        remark=" ".join(remarks + [PENDING] * bool(facts.unread_strokes and facts.sitting.closed_at)),
        coverage=facts.coverage,
        strip=spans_of(facts.strip, facts.activity),
        unverified_stretches=list(facts.unverified),
        questions=questions,
        alerts=list(facts.alerts),
        spot_check_since=next((iso_time(each.started_at) for each in checks if not each.outcome), None),
        history=history,
    )


def _end_of_writing(sitting: Sitting, activities: Collection[Activity], now: float) -> float:
    """A sitting may be closed long after its exam, which must not make every pen seem to have fallen silent."""
    last = [activity.runs[-1][1] for activity in activities if activity.runs]
    return min(max(last), now) if sitting.closed_at and len(last) >= FEWEST_FOR_A_HALL else now


def _meant_pens(
    site: Installation, sitting: Sitting, seats: Mapping[int, Seated], activities: Mapping[int, Activity]
) -> dict[str, str]:
    """For each pen that has sent nothing since it was given out, an unseated one of nearly its id that is writing."""
    if sitting.state != "open":
        return {}
    heard = {watch: activity.runs[-1][1] if activity.runs else 0 for watch, activity in activities.items()}
    unheard = [seat.now.pen for watch, seat in seats.items() if heard[watch] < seat.now.since]
    seated = {seat.now.pen for seat in seats.values()}
    return mistyped_pens.likely_meant(unheard, writing_pens(site.store) - seated) if unheard else {}


def _monitored(facts: SeatFacts, assignments: Sequence[PenAssignment], now: float) -> float:
    """Seconds with a pen in hand and ink coming and being read, pauses for thought included."""
    if not facts.summary.characters:
        return 0.0
    if facts.unread_strokes:
        now = min(now, facts.activity.time_of(facts.summary.cursor))
    watched = [each for each in assignments if not each.exempt]
    overlaps = (
        min(last, each.until, now) - max(first, each.since) for first, last in facts.activity.runs for each in watched
    )
    return sum(max(overlap, 0) for overlap in overlaps)


def naturally(text: str) -> list[object]:
    """A sort key by which A2 comes before A10."""
    return [int(part) if index % 2 else part.casefold() for index, part in enumerate(re.split(r"(\d{1,9})", text))]
