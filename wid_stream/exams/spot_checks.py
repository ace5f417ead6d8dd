"""Spot checks: a candidate writes a few lines while watched, and those are compared with ink that is in doubt."""

from collections.abc import Sequence
from itertools import groupby
from math import inf
from statistics import median
from typing import NamedTuple

import msgspec

from wid_stream import blobs
from wid_stream.db import reviews, sittings
from wid_stream.db.evidence import Evidence, EvidenceKind, last_evidence, read_evidence
from wid_stream.db.reviews import SpotCheck, SpotOutcome
from wid_stream.db.samples import NewSample
from wid_stream.db.sittings import Seated, Sitting
from wid_stream.db.store import Edit
from wid_stream.engine.comparison import spot_check
from wid_stream.errors import UserError
from wid_stream.exams.alerts import find_episode
from wid_stream.exams.pins import pinned_context
from wid_stream.exams.report import seat_report
from wid_stream.ink.stroke import Stroke
from wid_stream.writers.installation import Installation

PART = 300  # strokes: doubted ink is compared part by part, so that a match at its start cannot clear the rest
MOST_SAMPLE_STROKES = 3000
CLOCK_DOUBT = 5.0  # seconds by which a pen's clock may be off
SAYINGS: dict[SpotOutcome, str] = {
    "match": "The sample matches the doubted ink, which now counts as the candidate's.",
    "differ": "The sample differs from the doubted ink. This is a reason to look, not a finding of misconduct.",
    "undecided": "The sample does not decide. A longer one, in just the same manner, may.",
    "abandoned": "The spot check was abandoned.",
}


class SpotResult(msgspec.Struct):
    """How a spot check came out. `score` is the log-likelihood ratio of one hand against two."""

    outcome: SpotOutcome
    score: float | None
    text: str


class Doubt(NamedTuple):
    """The ink of an alert or of an unverified stretch, from position `first` up to `stop`."""

    sitting: Sitting
    seat: Seated
    finding: int | None
    first: int
    stop: int


def start(site: Installation, about: str) -> None:
    """Take what the seat's pen sends from now on as the sample. `about` is an alert's id or an unverified stretch's."""
    doubt = _doubt(site, about)
    seat = doubt.seat
    with site.store.editing() as edit:
        sittings.named(edit.connection, doubt.sitting.name, "open")
        if seat.now.exempt or not seat.now.pen:
            raise UserError("no ink is kept from this seat now; give it a pen and end any exemption, or use a file")
        if any(not each.outcome for each in reviews.spot_checks_of(edit.connection, [seat.watch])):
            raise UserError("this seat has a spot check under way; finish or abandon that first")
        reviews.start_spot_check(edit, seat.watch, doubt.finding, doubt.first, doubt.stop, _end(site, seat.watch))
        edit.record("start spot check", seat.writer, about)


def finish(site: Installation, watch: int, note: str = "", abandon: bool = False) -> SpotResult:
    """Compare what the seat's pen has sent since its spot check began with the doubted ink, and record the outcome."""
    sitting, seat = _seat(site, watch)
    with site.store.registry.reading() as connection:
        check = next((each for each in reviews.spot_checks_of(connection, [watch]) if not each.outcome), None)
    if not check:
        raise UserError("this seat has no spot check under way")
    doubt = Doubt(sitting, seat, check.finding, check.first, check.stop)
    if abandon:
        sample, result = [], SpotResult("abandoned", None, SAYINGS["abandoned"])
    else:
        sample = _written_for(site, check)
        result = _compare(site, doubt, sample)
    with site.store.editing() as edit:
        _record(edit, doubt, check.id, result, sample, note)
    return result


def from_file(site: Installation, about: str, sample: Sequence[Stroke], note: str = "") -> SpotResult:
    """Compare ink that the candidate was seen to write, at any time, with the doubted ink, and record the outcome."""
    doubt = _doubt(site, about)
    result = _compare(site, doubt, sample)
    with site.store.editing() as edit:
        sittings.named(edit.connection, doubt.sitting.name)  # it may have been deleted meanwhile
        check = reviews.start_spot_check(edit, doubt.seat.watch, doubt.finding, doubt.first, doubt.stop, None)
        _record(edit, doubt, check, result, sample, note)
    return result


def watch_in(about: str) -> int:
    """The watch that the id of an alert or an unverified stretch begins with."""
    watch = about.partition("/")[0]
    if not (watch.isdecimal() and len(watch) < 18):
        raise _no_such(about)
    return int(watch)


def _doubt(site: Installation, about: str) -> Doubt:
    watch, place = watch_in(about), about.partition("/")[2]
    sitting, seat = _seat(site, watch)
    if not place.startswith("at"):
        episode = find_episode(site, about)
        return Doubt(sitting, seat, episode.latest.number, episode.latest.first, episode.until or _end(site, watch))
    for stretch in seat_report(site, sitting.name, watch).unverified_stretches:
        if stretch.id == about:
            return Doubt(sitting, seat, None, stretch.first, stretch.stop)
    raise _no_such(about)


def _seat(site: Installation, watch: int) -> tuple[Sitting, Seated]:
    with site.store.registry.reading() as connection:
        if not (sitting := sittings.of_watch(connection, watch)):
            raise UserError("there is no such seat")
        return sitting, sittings.seats(connection, sitting.id)[watch]


def _end(site: Installation, watch: int) -> int:
    last = last_evidence(site.store.journal, watch)
    return last.position + 1 if last else 0


def _strokes(site: Installation, watch: int, first: int, stop: int) -> list[Evidence]:
    return [row for row in read_evidence(site.store.journal, watch, first, stop) if row.kind is EvidenceKind.STROKE]


def _is_sample(row: Evidence, check: SpotCheck) -> bool:
    """Ink that was only delivered during the check may be anyone's."""
    if check.sample_first is None or row.position < check.sample_first or row.received_at > (check.finished_at or inf):
        return False
    return row.written_at is None or row.written_at >= check.started_at - CLOCK_DOUBT


def _written_for(site: Installation, check: SpotCheck) -> list[Stroke]:
    """If the pen was changed meanwhile, only the last one's ink: another pen has another unit."""
    first = check.sample_first or 0
    rows = [row for row in _strokes(site, check.watch, first, first + MOST_SAMPLE_STROKES) if _is_sample(row, check)]
    if not rows:
        raise UserError("the pen has sent nothing since the spot check began")
    return [blobs.load(row.ink, Stroke) for row in rows if row.ink and row.pen == rows[-1].pen]


def _parts(site: Installation, doubt: Doubt) -> list[list[Evidence]]:
    """The doubted ink in parts of one pen each, without earlier samples: those would always match."""
    with site.store.registry.reading() as connection:
        earlier = [
            each for each in reviews.spot_checks_of(connection, [doubt.seat.watch]) if each.outcome != "abandoned"
        ]
    rows = _strokes(site, doubt.seat.watch, doubt.first, doubt.stop)
    parts = []
    for _, group in groupby(
        (row for row in rows if not any(_is_sample(row, each) for each in earlier)), lambda row: row.pen
    ):
        run = list(group)
        count = max(len(run) // PART, 1)
        parts += [run[len(run) * index // count : len(run) * (index + 1) // count] for index in range(count)]
    return parts


def _compare(site: Installation, doubt: Doubt, sample: Sequence[Stroke]) -> SpotResult:
    """A match needs most of the doubted ink to match, and no part of it to differ."""
    if len(sample) > MOST_SAMPLE_STROKES:
        raise UserError(f"a sample is a few lines, of at most {MOST_SAMPLE_STROKES} strokes")
    if not (parts := _parts(site, doubt)):
        raise UserError("none of the doubted ink is held")
    context, drawn = pinned_context(site, doubt.sitting.id), [stroke.drawn() for stroke in sample]
    compared = [spot_check(context, [row.drawn() for row in part], drawn, doubt.seat.writer) for part in parts]
    if (written := compared[0].characters[1]) < context.thresholds.least_compared_characters:
        raise UserError(f"the sample has too little writing to compare ({written} characters); it needs a few lines")
    answers = {each.same_hand for each in compared}
    matching = sum(each.characters[0] for each in compared if each.same_hand)
    outcome: SpotOutcome = "undecided"
    if False not in answers and 2 * matching > sum(each.characters[0] for each in compared):
        outcome = "match"
    elif False in answers and True not in answers:
        outcome = "differ"
    mixed = "The sample matches a part of the doubted ink and differs from another, so it clears nothing."
    text = mixed if {True, False} <= answers else SAYINGS[outcome]
    return SpotResult(outcome, round(median(each.score for each in compared), 2), text)


def _record(edit: Edit, doubt: Doubt, check: int, result: SpotResult, sample: Sequence[Stroke], note: str) -> None:
    ink = NewSample.of(sample).ink if sample else None
    if not reviews.finish_spot_check(edit, check, result.outcome, result.score, ink, note.strip()):
        raise UserError("someone else has just finished this spot check")
    edit.record("finish spot check", doubt.seat.writer, f"{doubt.sitting.name}: {result.outcome}")


def _no_such(about: str) -> UserError:
    return UserError(
        f"there is no alert or unverified stretch {about!r}", "`wid-stream sitting show` lists those of a seat"
    )
