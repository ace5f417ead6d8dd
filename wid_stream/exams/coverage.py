"""How much of a seat's ink was checked, and when: the watch's own account, with what spot checks have settled since."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise

import msgspec
from msgspec.structs import replace

from wid_stream.db.activity import Activity
from wid_stream.db.reviews import SpotCheck
from wid_stream.engine.coverage import Coverage, Standing, Stretch
from wid_stream.wire import iso_time

FEWEST_LISTED = 40  # characters of an unverified stretch: a spot check of fewer would decide little
CAUSES = {
    "weak_match": "it matches too weakly",
    "manner_not_enrolled": "the profile has no writing of this manner",
    "no_profile": "there is no profile",
    "not_writing": "it is not handwriting",
    "dismissed": "it raised an alert that was dismissed",
    "pending": "it is the last that was written",
}


class Span(msgspec.Struct):
    """A part of a seat's strip: a time of writing whose ink has one standing."""

    since: str
    until: str
    standing: Standing


class UnverifiedStretch(msgspec.Struct):
    """Unbroken ink that was neither verified nor contradicted, from position `first` up to `stop`."""

    id: str  # for a spot check
    first: int
    stop: int
    characters: int
    since: str
    until: str
    cause: str
    spot_check: str | None  # the latest outcome


def with_matches(strip: Sequence[Stretch], checks: Iterable[SpotCheck]) -> list[Stretch]:
    """The strip, with the ink that spot checks matched as verified. A closed sitting's watch is not told of them."""
    result = list(strip)
    for check in checks:
        if check.outcome == "match":
            result = [part for stretch in result for part in _verified_between(stretch, check.first, check.stop)]
    return result


def coverage_of(strip: Sequence[Stretch], characters: int) -> Coverage:
    """Whatever the strip does not account for is unverified."""
    known = Coverage.of(strip)
    return replace(known, unverified=max(characters - known.verified - known.contradicted, known.unverified))


def spans_of(strip: Sequence[Stretch], activity: Activity) -> list[Span]:
    """The strip over time. Pauses of over five minutes are left out, and so is ink too recent to be checked."""
    spans = []
    for standing, alike in groupby(
        (each for each in strip if each.cause != "pending"), key=lambda stretch: stretch.standing
    ):
        since, until = _times(list(alike), activity)
        for first, last in activity.runs:
            if first <= until and since <= last:
                spans.append(Span(iso_time(max(since, first)), iso_time(min(until, last)), standing))
    return spans


def unverified_stretches(
    watch: int, strip: Sequence[Stretch], activity: Activity, checks: Sequence[SpotCheck]
) -> list[UnverifiedStretch]:
    """Those that are long enough to check, in order. A dismissed alert's ink is listed with its alert."""
    listed = []
    for unverified, group in groupby(strip, key=lambda each: each.standing == "unverified" and each.finding is None):
        run = list(group)
        characters = sum(each.characters for each in run)
        if not unverified or characters < FEWEST_LISTED or all(each.cause == "pending" for each in run):
            continue
        first, stop = run[0].first, run[-1].stop
        since, until = map(iso_time, _times(run, activity))
        cause = max(run, key=lambda each: each.characters).cause or "weak_match"
        decided = [each for each in checks if each.outcome in ("differ", "undecided") and each.finding is None]
        outcomes = [each.outcome for each in decided if each.first < stop and first < each.stop]
        outcome = "differ" if "differ" in outcomes else "undecided" if outcomes else None
        why = CAUSES.get(cause, cause)
        listed.append(UnverifiedStretch(f"{watch}/at{first}", first, stop, characters, since, until, why, outcome))
    return listed


def _times(run: Sequence[Stretch], activity: Activity) -> list[float]:
    """Late ink may have been written before what precedes it."""
    return sorted([activity.time_of(run[0].first), activity.time_of(run[-1].stop - 1)])


def _verified_between(stretch: Stretch, first: int, stop: int) -> Iterator[Stretch]:
    """A stretch that is cut has its characters divided as its strokes are."""
    if stretch.standing == "verified" or not stretch.characters or stop <= stretch.first or stretch.stop <= first:
        yield stretch
        return

    def characters_before(position: int) -> int:
        return stretch.characters * (position - stretch.first) // (stretch.stop - stretch.first)

    bounds = sorted({stretch.first, max(first, stretch.first), min(stop, stretch.stop), stretch.stop})
    for start, end in pairwise(bounds):
        part = replace(stretch, first=start, stop=end, characters=characters_before(end) - characters_before(start))
        yield replace(part, standing="verified", cause=None, finding=None) if first <= start < stop else part
