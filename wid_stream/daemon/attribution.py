"""Decides whose ink a message holds, if its pen is or was in a sitting or a live enrollment.

Ink belongs to whoever has the pen as it arrives, unless it is shown to be older. Ink that only may be older is kept
for them too, but flagged and not judged, since judging it could accuse them of another's writing.
"""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from wid_stream.daemon.pen_clock import CLOCK_DOUBT
from wid_stream.db.directory import PenAssignment
from wid_stream.engine.reports import is_late


class Attribution(NamedTuple):
    """The watch that ink goes to, if any; whether that is beyond doubt; and whether the ink must not be kept."""

    watch: int | None = None
    clear: bool = True
    exempt: bool = False


class Timing(NamedTuple):
    """What is known of when a message's ink was written, in Unix seconds by our clock."""

    received: float
    written: float | None = None
    clock_checked: bool = False  # the pen's live messages have shown how far its clock is off
    upload: bool = False  # it came in bulk, or faster than it was written
    session_earliest: float = 0.0  # the session's pace shows that it is no older than this
    pen_earliest: float = 0.0  # and so does the pen's
    follows_watch: int | None = None  # where the session's earlier strokes went


def holder_of(assignments: Sequence[PenAssignment]) -> PenAssignment | None:
    """The assignment that is in force, if the pen has one."""
    return next((each for each in assignments if each.until == inf), None)


def attribute(assignments: Sequence[PenAssignment], timing: Timing) -> Attribution:
    """Whose ink it is, given all of the pen's assignments."""
    holder = holder_of(assignments)
    last_change = max(each.since if each.until == inf else each.until for each in assignments)
    if timing.received < last_change:  # our own clock has been set back, so times show nothing
        return _to(holder)
    if timing.written is None:
        return _undated(assignments, holder, timing)
    claimed = _by_time(assignments, timing.written, timing.received)
    if holder and timing.follows_watch == holder.watch != claimed.watch:  # later strokes cannot be older
        return _undated(assignments, holder, timing)
    if (claimed.watch, claimed.exempt) == (_to(holder).watch, _to(holder).exempt) or _is_shown(holder, timing):
        return claimed
    return _to(holder, clear=False) if holder else claimed._replace(clear=False)


def _to(assignment: PenAssignment | None, clear: bool = True) -> Attribution:
    return Attribution(assignment.watch, clear, assignment.exempt) if assignment else Attribution()


def _undated(assignments: Sequence[PenAssignment], holder: PenAssignment | None, timing: Timing) -> Attribution:
    if not holder:
        last = max(assignments, key=lambda each: each.until)
        return _to(last, clear=False) if 0 < timing.session_earliest < last.until else Attribution()
    earliest = max(timing.session_earliest, timing.pen_earliest)
    others = [
        each
        for each in assignments
        if each.until > earliest and (each.watch, each.exempt) != (holder.watch, holder.exempt)
    ]
    if holder.sitting:  # a rehearsal, or yesterday's exam, casts no doubt on today's
        others = [each for each in others if each.sitting == holder.sitting]
    return _to(holder, clear=not others)


def _by_time(assignments: Sequence[PenAssignment], written: float, received: float) -> Attribution:
    doubt = CLOCK_DOUBT if is_late(written, received) else 0.0
    possible = [each for each in assignments if each.since <= written + doubt and written - doubt < each.until]
    if not possible:
        return Attribution()
    at_the_time = [each for each in possible if each.since <= written < each.until]
    if not at_the_time:
        return _to(max(possible, key=lambda each: each.until), clear=False)
    return _to(at_the_time[0], clear=len({each.watch for each in possible}) == 1)


def _is_shown(holder: PenAssignment | None, timing: Timing) -> bool:
    """Whether the time of writing is sure enough to take ink from whoever has the pen now."""
    if timing.written is not None and timing.received - timing.written <= CLOCK_DOUBT:
        return True
    if not holder:
        return timing.clock_checked or timing.upload
    # A clock that was right may have been set back since, and then its ink keeps coming at a person's pace.
    return timing.upload and (timing.clock_checked or not holder.sitting)
