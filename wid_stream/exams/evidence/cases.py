"""Gathers what a page of evidence is about: the ink, the stretch of it in question, and whose it may be."""

from dataclasses import dataclass, field
from itertools import groupby, pairwise
from math import inf

from wid_stream.db import sittings, writers
from wid_stream.db.evidence import EvidenceKind, last_evidence, read_evidence
from wid_stream.db.findings import findings_of
from wid_stream.db.journal import Journal
from wid_stream.engine.context import Context
from wid_stream.engine.feed import Numbered
from wid_stream.engine.offline import run_offline
from wid_stream.engine.outcomes import Decision, Finding
from wid_stream.errors import UserError
from wid_stream.exams.alerts import Episode, episodes
from wid_stream.exams.pins import pinned_context
from wid_stream.exams.report import NO_PROFILE
from wid_stream.plugin.ink_files import InkFile
from wid_stream.wire import decode_stroke
from wid_stream.writers.installation import Installation

MOST_STROKES = 3000  # of live ink, to either side: nearly an hour of writing
ALERTS = {
    "other_hand_from_start": "Possibly another hand from the start",
    "other_hand_midway": "Possibly another hand midway",
    "seat_swap": "Possibly a swap of seats",
}


@dataclass
class Case:
    """Each of `runs` has its own unit and origin. `first` and `stop` bound the questioned strokes, by their numbers."""

    headline: str
    context: Context
    runs: list[list[Numbered]]
    first: int
    stop: int
    subject: int | None  # the writer with whom the ink is compared
    rivals: list[int]
    doubted: bool = False  # an alert, so what differs matters more than what agrees
    changes: list[tuple[int, str]] = field(default_factory=list)
    facts: dict[str, str] = field(default_factory=dict)
    reference: str = ""  # for the audit log, so with no name in it
    enrolled_before: float = inf


def of_file(site: Installation, context: Context, file: InkFile, claimed: int | None = None) -> Case:
    case = _followed(site, context, list(enumerate(file.drawn)), claimed)
    case.facts, case.reference = {"File": file.name} | case.facts, "a file"
    return case


def of_session(site: Installation, context: Context, pen: str, session: str) -> Case:
    journal = Journal(site.store.journal)
    rows = journal.strokes(found.id, 0) if (found := journal.session(pen, session)) else []
    ink = [(row.number, decode_stroke(row.ink).drawn) for row in rows[-MOST_STROKES:] if row.ink and row.counts]
    if not ink:
        raise UserError(
            "this session's ink is not held: it is deleted when a session ends, and a seat's is the sitting's"
        )
    case = _followed(site, context, ink, None)
    case.facts, case.reference = {"Pen": pen, "Session": session} | case.facts, f"pen {pen}"
    return case


def of_seat(site: Installation, watch: int, count: int | None = None) -> Case:
    """With `count`, one of the seat's alerts."""
    store = site.store
    with store.registry.reading() as connection:
        if not ((sitting := sittings.of_watch(connection, watch)) and sitting.opened_at):
            raise UserError("there is no such seat in a sitting that has been opened")
        seat = sittings.seats(connection, sitting.id)[watch]
    alert = next((each for each in episodes(site, [watch]) if each.id == f"{watch}/{count}"), None)
    if count is not None and not alert:
        raise UserError(f"there is no alert {watch}/{count}")

    latest = last_evidence(store.journal, watch)
    middle = alert.first if alert else latest.position if latest else 0
    rows = read_evidence(store.journal, watch, middle - MOST_STROKES, middle + MOST_STROKES)
    strokes = (row for row in rows if row.kind is EvidenceKind.STROKE)
    runs = [
        [(row.position, row.drawn()) for row in run]
        for _, run in groupby(strokes, key=lambda row: (row.pen, row.session))
    ]
    if not runs:
        raise UserError("no ink is held for this seat")

    facts = {"Sitting": sitting.name, "Candidate": seat.name, "Seat": seat.now.seat, "Pen": seat.now.pen}
    facts |= {"Remark": "" if seat.has_profile else NO_PROFILE}
    context, first, stop = pinned_context(site, sitting.id), runs[0][0][0], runs[-1][-1][0] + 1
    case = Case("The ink from one seat", context, runs, first, stop, seat.writer, [], facts=facts)
    case.reference, case.enrolled_before = f"seat {watch}", sitting.opened_at
    stored = findings_of(store.journal, [watch])
    found = [Finding(each.number, each.kind, 0, each.likely, each.first, each.stop) for each in stored]  # type: ignore[arg-type]
    case.changes = [_change(each) for each in found]
    if alert:
        _doubt(case, found, next(each for each in found if each.count == count))
        case.headline, case.reference = ALERTS[alert.alert], f"alert {alert.id}"
        case.facts |= _reviewed(alert) | {"Pen": next((row.pen for row in rows if row.position == alert.first), "")}
    return case


def _followed(site: Installation, context: Context, ink: list[Numbered], claimed: int | None) -> Case:
    """The first alert if there is one, or else the last turn."""
    (outcomes,) = run_offline(context, [[drawn for _, drawn in ink]], claimed)
    numbers = [*(number for number, _ in ink), ink[-1][0] + 1]
    findings = [each for each in outcomes if isinstance(each, Finding)]
    turns = list({each.turn: each for each in outcomes if isinstance(each, Decision)}.values())
    last, starts = turns[-1], [turn.first for turn in turns[1:]]
    ranked = [each.writer for each in last.candidates]
    subject = claimed or next(iter(ranked), None)
    rivals = [writer for writer in dict.fromkeys([*(turn.writer for turn in turns[::-1]), *ranked]) if writer]
    names = writers.names(site.store, [claimed, *rivals, *(each.likely for each in findings)])
    runs = [ink[first:stop] for first, stop in pairwise([0, *starts, len(ink)]) if first < stop]
    case = Case(_said(last, names), context, runs, numbers[last.first], numbers[-1], subject, rivals)
    case.changes = [(numbers[first], "hand-over") for first in starts]
    case.facts = {
        "Verdict": last.state + (f", {min(last.candidates[0].probability, 0.999):.1%}" if last.writer else ""),
        "Characters": str(last.characters),
        "Earlier turns": "; ".join(f"{_said(turn, names)}, from stroke {numbers[turn.first]}" for turn in turns[:-1]),
        "Candidates": ", ".join(f"{names.get(each.writer)} ({each.score:+.1f})" for each in last.candidates),
        "Claimed": names.get(claimed or 0, ""),
    }
    if findings:
        _doubt(case, findings, findings[0])
        case.headline, case.changes = ALERTS[findings[0].kind], [_change(each) for each in findings]
        case.facts = {"Claimed": case.facts["Claimed"], "Likely writer": names.get(findings[0].likely or 0, "")}
    return case


def _doubt(case: Case, findings: list[Finding], alert: Finding) -> None:
    """The questioned ink runs from the change until the right hand returned, if it did."""
    case.doubted, case.first = True, alert.first
    case.stop = next((each.first for each in findings if each.count == alert.count + 1), case.runs[-1][-1][0] + 1)
    case.rivals = [alert.likely] if alert.likely else []


def _change(finding: Finding) -> tuple[int, str]:
    return finding.first, "right hand returned" if finding.kind == "right_hand_returned" else "likeliest change"


def _said(decision: Decision, names: dict[int, str]) -> str:
    name = names.get(decision.writer or 0)
    return {
        "identified": f"Identified as {name}",
        "provisional": f"Provisionally {name}",
        "unknown": "Nobody enrolled matches",
        "insufficient": "Too little ink to say",
    }[decision.state]


def _reviewed(alert: Episode) -> dict[str, str]:
    return {
        "Alert": alert.id,
        "Raised": readable(alert.raised),
        "Right hand returned": readable(alert.returned or ""),
        "Likely writer": alert.likely or "",
        "Review": f"{alert.review} by {alert.reviewer}" if alert.reviewer else "not yet reviewed",
        "Note": alert.note or "",
    }


def readable(iso_time: str) -> str:
    return iso_time and f"{iso_time[:10]} {iso_time[11:19]} UTC"
