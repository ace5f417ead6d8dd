"""Gathers what a page of evidence is about: the ink, the stretch of it in question, and whose it may be."""

from dataclasses import dataclass, field
from itertools import groupby, pairwise
from math import inf

from msgspec.structs import replace

from wid_stream.db import sittings, writers
from wid_stream.db.evidence import EvidenceKind, last_evidence, read_evidence
from wid_stream.db.findings import episodes_of
from wid_stream.db.sessions import find_session, read_strokes
from wid_stream.engine.context import Context
from wid_stream.engine.feed import Numbered
from wid_stream.engine.offline import run_offline
from wid_stream.engine.outcomes import Decision, Finding
from wid_stream.errors import UserError
from wid_stream.exams.alerts import HEADLINES, Episode
from wid_stream.exams.history import OUTCOMES
from wid_stream.exams.pins import pinned_context
from wid_stream.exams.report import NO_PROFILE, sitting_report
from wid_stream.plugin.ink_files import InkFile
from wid_stream.wire import decode_stroke
from wid_stream.writers.installation import Installation

MOST_STROKES = 3000  # of live ink, to either side: nearly an hour of writing
MOST_IN_A_HEADLINE = 5  # turns
MODELS_CHANGED = "They changed after the sitting opened. This page uses the new ones, so it may differ from an alert."


@dataclass
class Case:
    """What a page of evidence is about.

    Each of `runs` has its own unit and origin. `first` and `stop` bound the questioned strokes, by their numbers.
    """

    headline: str
    context: Context
    runs: list[list[Numbered]]
    first: int
    stop: int
    subject: int | None  # the writer with whom the ink is compared
    rivals: list[int]
    concerns: list[int]  # the writers who are claimed or named, and not one who is merely the nearest
    doubted: bool = False  # an alert, so what differs matters more than what agrees
    nearest_only: bool = False  # the subject is no match, but only the nearest of the enrolled
    changes: list[tuple[int, str]] = field(default_factory=list)
    facts: dict[str, str] = field(default_factory=dict)
    reference: str = ""  # for the audit log, so with no name in it
    enrolled_before: float = inf


def of_file(site: Installation, context: Context, file: InkFile, claimed: int | None = None) -> Case:
    """A file's ink, followed as the daemon would follow it."""
    case = _followed(site, context, list(enumerate(file.drawn)), claimed)
    case.facts, case.reference = {"File": file.name} | case.facts, "a file"
    return case


def of_session(site: Installation, context: Context, pen: str, session: str) -> Case:
    """The latest ink of a session that has not ended."""
    journal = site.store.journal
    rows = read_strokes(journal, found.id) if (found := find_session(journal, pen, session)) else []
    ink = [(row.number, decode_stroke(row.ink).drawn) for row in rows[-MOST_STROKES:] if row.ink and row.counts]
    if not ink:
        raise UserError(
            "this session's ink is not held: it is deleted when a session ends, and a seat's is the sitting's"
        )
    case = _followed(site, context, ink, None, still_open=True)
    case.facts, case.reference = {"Pen": pen, "Session": session} | case.facts, f"pen {pen}"
    if missing := rows[-1].number + 1 - sum(bool(row.ink and row.counts) for row in rows):
        case.headline += ", with strokes missing"
        case.facts["Missing strokes"] = f"{missing} of the first {rows[-1].number + 1} were lost, refused or too late"
    return case


def of_seat(site: Installation, watch: int, count: int | None = None, for_candidate: bool = False) -> Case:
    """A seat's latest ink or, with `count`, one of its alerts. `for_candidate` leaves out every other name."""
    store = site.store
    with store.registry.reading() as connection:
        if not ((sitting := sittings.of_watch(connection, watch)) and sitting.opened_at):
            raise UserError("there is no such seat in a sitting that has been opened")
        seat = sittings.seats(connection, sitting.id)[watch]
    stored = episodes_of(store.journal, [watch])
    episode = next((each for each in stored if count in each.numbers), None)
    if count is not None and not episode:
        raise UserError(f"there is no alert {watch}/{count}")

    latest = last_evidence(store.journal, watch)
    middle = episode.alert.first if episode else latest.position if latest else 0
    rows = read_evidence(store.journal, watch, middle - MOST_STROKES, middle + MOST_STROKES)
    strokes = (row for row in rows if row.kind is EvidenceKind.STROKE)
    runs = [
        [(row.position, row.drawn()) for row in run]
        for _, run in groupby(strokes, key=lambda row: (row.pen, row.session))
    ]
    if not runs:
        raise UserError("no ink is held for this seat")

    context, first, stop = pinned_context(site, sitting.id), runs[0][0][0], runs[-1][-1][0] + 1
    report = sitting_report(site, sitting.name, [watch])
    case = Case("The ink from one seat", context, runs, first, stop, seat.writer, [], [seat.writer])
    case.facts = {"Sitting": sitting.name, "Candidate": seat.name, "Seat": seat.now.seat, "Pen": seat.now.pen}
    case.facts["Remark"] = "" if seat.has_profile else NO_PROFILE
    if any(act.action == "change models" for act in report.history):
        case.facts["Models"] = MODELS_CHANGED
    case.reference, case.enrolled_before = f"seat {watch}", seat.watched_since(sitting)
    case.changes = [_change(found.first, found.kind) for each in stored for found in (each.alert, each.end) if found]
    if episode:
        alert = next(each for each in report.seats[0].alerts if each.id == f"{watch}/{episode.alert.number}")
        case.headline, case.reference = HEADLINES[alert.alert], f"alert {alert.id}"
        case.doubted, case.first, case.stop = True, alert.first, min(episode.until or stop, stop)
        case.facts |= _about_alert(alert, context)
        if not for_candidate:
            case.rivals = [episode.latest.likely] if episode.latest.likely else []
            reviewed = f"{alert.review} by {alert.reviewer}" if alert.reviewer else "not yet reviewed"
            case.facts |= {"Likely writer": alert.likely or "", "Review": reviewed, "Note": alert.note or ""}
    return case


def _followed(
    site: Installation, context: Context, ink: list[Numbered], claimed: int | None, still_open: bool = False
) -> Case:
    """The first alert if there is one, or else the last turn."""
    (outcomes,) = run_offline(context, [[drawn for _, drawn in ink]], claimed)
    numbers = [*(number for number, _ in ink), ink[-1][0] + 1]
    findings = [each for each in outcomes if isinstance(each, Finding)]
    turns = list({each.turn: each for each in outcomes if isinstance(each, Decision)}.values())
    ending = turns[-1]
    live = [each for each in outcomes if isinstance(each, Decision) and each.turn == ending.turn and not each.final]
    if still_open and live and live[-1].state == "unknown" and ending.writer:
        # A live state resists change and a final one does not. The page must say what the pen was told.
        turns[-1] = replace(ending, state="unknown", writer=None)
    last, starts = turns[-1], [turn.first for turn in turns[1:]]
    ranked = [each.writer for each in last.candidates]
    subject = claimed or next(iter(ranked), None)
    rivals = [writer for writer in dict.fromkeys([*(turn.writer for turn in turns[::-1]), *ranked]) if writer]
    tied = [writer for turn in turns for writer in turn.tied]
    names = writers.names(site.store, [claimed, *rivals, *tied, *(each.likely for each in findings)])
    runs = [ink[first:stop] for first, stop in pairwise([0, *starts, len(ink)]) if first < stop]
    concerns = [writer for writer in dict.fromkeys([claimed, *(turn.writer for turn in turns), *tied]) if writer]
    case = Case(_headline(turns, names), context, runs, numbers[last.first], numbers[-1], subject, rivals, concerns)
    case.nearest_only = not (claimed or last.writer or last.tied)
    case.changes = [(numbers[first], "hand-over") for first in starts]
    case.facts = {
        "Verdict": last.state + (f", {min(last.candidates[0].probability, 0.999):.1%}" if last.writer else ""),
        "If it ended now": "" if last is ending else _said(ending, names),
        "Characters": str(last.characters),
        "Earlier turns": "; ".join(f"{_said(turn, names)}, from stroke {numbers[turn.first]}" for turn in turns[:-1]),
        "Candidates": ", ".join(f"{names.get(each.writer)} ({each.score:+.1f})" for each in last.candidates),
        "Claimed": names.get(claimed or 0, ""),
    }
    if findings:
        alert, *later = findings
        case.headline, case.doubted = HEADLINES[alert.kind], True
        case.first, case.stop = alert.first, later[0].first if later else numbers[-1]
        case.rivals = [alert.likely] if alert.likely else []
        case.changes = [_change(each.first, each.kind) for each in findings]
        case.facts = {"Claimed": case.facts["Claimed"], "Likely writer": names.get(alert.likely or 0, "")}
    return case


def _change(position: int, kind: str) -> tuple[int, str]:
    return position, "right hand returned" if kind == "right_hand_returned" else "likeliest change"


def _headline(turns: list[Decision], names: dict[int, str]) -> str:
    if len(turns) == 1:
        return _said(turns[0], names)
    hands = [
        names.get(turn.writer or 0) or " or ".join(names.get(each, "?") for each in turn.tied) or "an unnamed hand"
        for turn in turns
    ]
    shown = hands if len(hands) <= MOST_IN_A_HEADLINE else [*hands[: MOST_IN_A_HEADLINE - 2], "others", hands[-1]]
    return f"{'Two hands' if len(turns) == 2 else f'{len(turns)} turns'}: {', then '.join(shown)}"


def _said(decision: Decision, names: dict[int, str]) -> str:
    if decision.tied:
        return f"Matches more than one writer: {' and '.join(names.get(each, '?') for each in decision.tied)}"
    name = names.get(decision.writer or 0)
    return {
        "identified": f"Identified as {name}",
        "provisional": f"Provisionally {name}",
        "unknown": "Nobody enrolled matches",
        "insufficient": "Too little ink to say",
    }[decision.state]


def _about_alert(alert: Episode, context: Context) -> dict[str, str]:
    return {
        "Seat": alert.seat,
        "Pen": alert.pen,
        "Alert": alert.id,
        "Raised": readable(alert.raised),
        "Right hand returned": readable(alert.returned or ""),
        "Strength": "" if alert.strength is None else f"{alert.strength:.1f}, where {thresholds_of(context)}",
        "Possible innocent cause": "\n".join(alert.remarks),
        "Spot check": OUTCOMES.get(alert.spot_check or "", ""),
        "Review": alert.review,
    }


def thresholds_of(context: Context) -> str:
    """The strength that an alert needs, in words."""
    policy, lasting = context.policy, context.thresholds.lasting_characters
    return (
        f"an alert needs {policy.alarm_threshold:.1f}, "
        f"or {policy.lasting_alarm_threshold:.1f} once doubt has lasted {lasting} characters, "
        f"and {context.thresholds.excused_llr:.1f} more for ink in a new manner or capture"
    )


def readable(iso_time: str) -> str:
    """A time as people write it."""
    return iso_time and f"{iso_time[:10]} {iso_time[11:19]} UTC"
