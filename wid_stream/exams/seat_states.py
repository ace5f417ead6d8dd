"""What can be said of one seat: the questions that are open about it, and the state that follows from them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import msgspec

from wid_stream.db.activity import SILENCE, Activity
from wid_stream.db.sittings import Seated, Sitting
from wid_stream.db.snapshots import WatchSummary
from wid_stream.engine.coverage import Coverage, Stretch
from wid_stream.exams import mistyped_pens
from wid_stream.exams.alerts import Episode
from wid_stream.exams.coverage import UnverifiedStretch

type SeatState = Literal[
    "exempt",
    "mismatched",
    "no pen",
    "earlier alert",
    "silent",
    "alert dismissed",
    "unverified",
    "confirmed",
    "short of ink",
    "waiting",
]

LONG_STRETCH = 300  # unverified characters in a row, about a paragraph
MOST_UNJUDGED = 300  # strokes that are drawn, flagged or still unread, before that is a question
ENOUGH_TO_JUDGE = 160  # characters, below which a seat is only short of ink
EARLY = 0.25  # of the sitting, for which a pen must be silent at the end to have fallen silent early


class OpenQuestion(msgspec.Struct):
    """A reason why a seat is not confirmed, and the state that it puts the seat in."""

    state: SeatState
    text: str


@dataclass(frozen=True)
class SeatFacts:
    """All that a seat's state depends on. `end` is now, or when the writing in a closed sitting ended."""

    sitting: Sitting
    seat: Seated
    end: float
    summary: WatchSummary
    activity: Activity
    strip: Sequence[Stretch]
    coverage: Coverage
    unverified: Sequence[UnverifiedStretch]
    alerts: Sequence[Episode]
    confirming_share: float  # of the characters, which must be verified
    meant_pen: str | None  # one that is writing, and whose id is nearly the seat's

    @property
    def unread_strokes(self) -> int:
        """About how many scored strokes the analysis has yet to reach."""
        return max(self.activity.marks[-1][0] + 1 - self.summary.cursor, 0) if self.activity.marks else 0

    @property
    def mostly_verified(self) -> bool:
        """Ink that is too recent to have been checked counts only once no more can come."""
        recent = sum(each.characters for each in self.strip if each.cause == "pending" and not self.sitting.closed_at)
        return self.coverage.verified >= max(self.confirming_share * (self.summary.characters - recent), 1)


def judge(facts: SeatFacts) -> tuple[SeatState, list[OpenQuestion]]:
    """The seat's state, and its open questions with the most pressing first."""
    questions = [*_about_alerts(facts), *_about_the_pen(facts), *_about_coverage(facts)]
    questions.sort(key=lambda question: _PRESSING.index(question.state))
    if facts.seat.now.exempt:
        return "exempt", questions
    if questions:
        return questions[0].state, questions
    if facts.mostly_verified:
        return "confirmed", questions
    return "short of ink" if facts.activity.runs else "waiting", questions


_UNREAD_CAUSES = {"plugin_failed": "a plugin failed", "plugin_hung": "a plugin hung", "damaged": "they are damaged"}
_PRESSING: list[SeatState] = ["mismatched", "no pen", "earlier alert", "silent", "alert dismissed", "unverified"]


def _about_alerts(facts: SeatFacts) -> Iterator[OpenQuestion]:
    standings = {alert.standing for alert in facts.alerts}
    if "ongoing" in standings:
        yield OpenQuestion("mismatched", "The ink has not matched since the latest alert.")
    if "ended" in standings:
        yield OpenQuestion("earlier alert", "Some earlier ink did not match, and its alert still stands.")
    if "dismissed" in standings:
        yield OpenQuestion("alert dismissed", "An alert was dismissed, and its ink is not verified.")


def _about_the_pen(facts: SeatFacts) -> Iterator[OpenQuestion]:
    sitting, now, runs = facts.sitting, facts.seat.now, facts.activity.runs
    if now.exempt:
        return
    if not now.pen:
        yield OpenQuestion("no pen", "They have no pen, so nothing that they write is watched.")
    elif facts.meant_pen:
        yield OpenQuestion("no pen", mistyped_pens.hint(now.pen, facts.meant_pen))
    if not sitting.opened_at:
        return
    silence = facts.end - (runs[-1][1] if runs else facts.seat.watched_since(sitting))
    minutes = round(silence / 60)
    if not sitting.closed_at:
        if silence > SILENCE:
            yield OpenQuestion("silent", f"No ink has come for {minutes} minutes.")
    elif not runs:
        yield OpenQuestion("silent", "No ink was scored for this seat.")
    elif silence > max(SILENCE, EARLY * (facts.end - sitting.opened_at)):
        yield OpenQuestion("silent", f"The pen fell silent {minutes} minutes before the end.")


def _about_coverage(facts: SeatFacts) -> Iterator[OpenQuestion]:
    texts, characters, activity = [], facts.summary.characters, facts.activity
    if facts.summary.problem:
        texts.append(f"Its ink is not being read: {facts.summary.problem}.")
    if unread := facts.summary.unread:
        causes = " and ".join(sorted({_UNREAD_CAUSES[each.cause] for each in unread}))
        texts.append(f"Up to {sum(each.stop - each.first for each in unread)} of its strokes were not read: {causes}.")
    if facts.unread_strokes > (0 if facts.sitting.closed_at else MOST_UNJUDGED):
        texts.append(f"Analysis is pending: the last {facts.unread_strokes} of its strokes are not yet read.")
    if activity.flagged > min(MOST_UNJUDGED, (1 - facts.confirming_share) * activity.strokes):
        texts.append(f"{activity.flagged} of its strokes are kept unscored, since it is unclear whose they are.")
    drawings = [each.stop - each.first for each in facts.strip if each.cause == "not_writing"]
    # Flagged strokes leave the same gap in the strip as a drawing does.
    if (drawn := max(drawings, default=0) - activity.flagged) > MOST_UNJUDGED:
        texts.append(f"{drawn} strokes in a row are not handwriting, so nothing shows who made them.")
    for stretch in facts.unverified:
        if stretch.spot_check == "differ":
            texts.append(f"A spot check differs from {stretch.characters} unverified characters.")
        elif stretch.characters >= LONG_STRETCH:
            texts.append(f"{stretch.characters} characters in a row are not verified: {stretch.cause}.")
    if characters and not facts.strip:
        texts.append("An earlier release judged this ink, and kept no account of how much of it matched.")
    elif characters >= ENOUGH_TO_JUDGE and not facts.mostly_verified:
        texts.append(f"Only {100 * facts.coverage.verified // characters}% of the writing is verified.")
    return (OpenQuestion("unverified", text) for text in texts)
