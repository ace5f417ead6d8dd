"""Drift, as final verdicts show it: ink that is captured unlike the enrollment, or an unknown rate that has climbed."""

import logging
from collections import OrderedDict, deque
from heapq import nsmallest
from math import inf, sqrt
from typing import get_args

from wid_stream.daemon.metrics import Metrics
from wid_stream.daemon.status import Drift, DriftCause
from wid_stream.engine.outcomes import Decision

log = logging.getLogger(__name__)

REVIEW_EVERY, RECENT, KEPT = 60.0, 3600.0, 7 * 86400.0  # seconds
FEWEST_RECENT, MOST_RECENT = 50, 2000  # verdicts
PEN_VERDICTS, PEN_CHANGED = 8, 5  # how many of a pen's verdicts are kept, and how many of those make a notice
SITE_CHANGED = 0.4  # the share of the recent verdicts that makes a notice
LEAST_RISE = 0.2  # in the share of unknown verdicts
STANDARD_ERRORS = 4.0  # so many, since the rates are compared again after every verdict
MOST_EARLIER = 5000  # verdicts, beyond which the oldest fade from the earlier rate
NAMED_PENS = 20

ADD_INK = "add a page of ink from the new device or app to each writer's profile, then run `wid-stream adapt`"


class RecentVerdicts:
    """A yes or no for each verdict of the last hour, or for the last 50 if that is more. None is kept over a week."""

    def __init__(self) -> None:
        self._answers: deque[tuple[float, bool]] = deque()
        self.yes = 0

    def __len__(self) -> int:
        return len(self._answers)

    @property
    def share(self) -> float:
        """The share of yes."""
        return self.yes / max(len(self), 1)

    def add(self, answer: bool, now: float) -> None:
        """Add the newest verdict's answer."""
        self._answers.append((now, answer))
        self.yes += answer

    def take_old(self, now: float) -> list[bool]:
        """Remove the answers that are no longer recent, and return them."""
        answers, old = self._answers, []
        while answers:
            age = now - answers[0][0]
            if age < (RECENT if len(answers) > FEWEST_RECENT else KEPT) and len(answers) <= MOST_RECENT:
                break
            old.append(answers.popleft()[1])
        self.yes -= sum(old)
        return old


class UnknownRate:
    """The share of unknown verdicts among the recent ones, against that among the earlier ones."""

    def __init__(self) -> None:
        self.recent = RecentVerdicts()
        self._earlier, self._earlier_share = 0, 0.0
        self._risen_at: float | None = None

    def review(self, now: float) -> Drift | None:
        """The notice, if the rate has climbed."""
        recent = self.recent
        if self._risen_at is not None and now - self._risen_at >= KEPT:  # it has become the site's usual rate
            self._earlier, self._earlier_share, self._risen_at = 0, 0.0, None
        for unknown in recent.take_old(now):
            if self._risen_at is None:  # or the rise would soon hide itself
                self._earlier = min(self._earlier + 1, MOST_EARLIER)
                self._earlier_share += (unknown - self._earlier_share) / self._earlier
        rise = recent.share - self._earlier_share
        if min(len(recent), self._earlier) < FEWEST_RECENT or rise < LEAST_RISE / 2:
            self._risen_at = None
        elif self._risen_at is None and rise >= max(LEAST_RISE, STANDARD_ERRORS * self._standard_error()):
            self._risen_at = now
        if self._risen_at is None:
            return None
        return Drift(
            "unknown_rate",
            f"{recent.yes} of the last {len(recent)} verdicts are unknown, against {self._earlier_share:.0%} before",
            f"enroll anyone who is new; if pens or apps have changed, {ADD_INK}",
        )

    def _standard_error(self) -> float:
        """That of the difference between the two shares, if they came from one rate."""
        recent, earlier = len(self.recent), self._earlier
        pooled = (self.recent.yes + self._earlier_share * earlier) / (recent + earlier)
        return sqrt(pooled * (1 - pooled) * (1 / recent + 1 / earlier))


class SiteCapture:
    """How many of the recent verdicts, from whichever pens, are on ink that is captured unlike the enrollment."""

    def __init__(self) -> None:
        self.recent = RecentVerdicts()
        self._changed = False

    def review(self, now: float) -> Drift | None:
        """The notice, if many are. Once given, it stays until half as many are."""
        recent = self.recent
        recent.take_old(now)
        needed = SITE_CHANGED / 2 if self._changed else SITE_CHANGED
        self._changed = recent.yes >= needed * max(len(recent), FEWEST_RECENT)
        if not self._changed:
            return None
        seen = f"{recent.yes} of the last {len(recent)} verdicts are on ink that is captured unlike the enrollment"
        return Drift("site_capture", seen, ADD_INK)


class PenCaptures:
    """The pens whose last few verdicts are mostly on ink that is captured unlike the enrollment."""

    def __init__(self, most_pens: int) -> None:
        self._most_pens = most_pens
        self._latest: OrderedDict[str, tuple[float, tuple[bool, ...]]] = OrderedDict()  # the longest silent first
        self.changed: set[str] = set()

    def add(self, pen: str, changed: bool, now: float) -> None:
        """Add a pen's newest verdict."""
        _, answers = self._latest.pop(pen, (now, ()))
        answers = (*answers, changed)[-PEN_VERDICTS:]
        if any(answers):
            self._latest[pen] = now, answers
        if sum(answers) >= PEN_CHANGED:
            self.changed.add(pen)
        else:
            self.changed.discard(pen)

    def review(self, now: float) -> Drift | None:
        """The notice, if there is such a pen."""
        while self._latest:
            pen, (heard_at, _) = next(iter(self._latest.items()))
            if now - heard_at < KEPT and len(self._latest) <= self._most_pens:
                break
            del self._latest[pen]
            self.changed.discard(pen)
        if not (count := len(self.changed)):
            return None
        pens = "1 pen" if count == 1 else f"{count} pens"
        return Drift("pen_capture", f"the ink of {pens} is captured unlike the enrollment", ADD_INK)


class DriftMonitor:
    """Looks for drift in one worker's final verdicts. It is held in memory alone, and begins anew with the process."""

    def __init__(self, metrics: Metrics, most_pens: int) -> None:
        self._metrics, self._most_pens = metrics, most_pens
        self.notices: tuple[Drift, ...] = ()
        self.pens: tuple[str, ...] = ()  # the first few of those whose capture has changed
        self._partitions: frozenset[int] = frozenset()
        self._begin()

    def note(self, pen: str, verdict: Decision, now: float) -> None:
        """Count a final verdict."""
        if verdict.state in ("identified", "unknown") and verdict.candidates:  # with nobody enrolled, all are unknown
            self._unknown.recent.add(verdict.state == "unknown", now)
        if verdict.capture_changed is not None:
            self._site.recent.add(verdict.capture_changed, now)
            self._pens.add(pen, verdict.capture_changed, now)
        self._due = now

    def review(self, partitions: frozenset[int], now: float) -> None:
        """Bring the notices and the metric up to date, if a verdict has come or a minute has passed."""
        if not partitions >= self._partitions:  # the verdicts that would clear a notice now go to another worker
            self._begin()
        self._partitions = partitions
        if now < self._due:
            return
        self._due = now + REVIEW_EVERY
        found = (each.review(now) for each in (self._site, self._pens, self._unknown))
        before, self.notices = self.notices, tuple(filter(None, found))
        self.pens = tuple(nsmallest(NAMED_PENS, self._pens.changed))
        self._report_changes({each.cause for each in before})

    def _begin(self) -> None:
        self._site, self._pens, self._unknown = SiteCapture(), PenCaptures(self._most_pens), UnknownRate()
        self._due = -inf

    def _report_changes(self, before: set[DriftCause]) -> None:
        causes = {each.cause: each for each in self.notices}
        for cause in get_args(DriftCause.__value__):
            self._metrics.drift.labels(cause).set(cause in causes)
            if cause in causes and cause not in before:
                log.warning("%s: %s", causes[cause].seen, causes[cause].advice, extra={"cause": cause})
            elif cause in before and cause not in causes:
                log.info("the notice of drift has cleared: %s", cause, extra={"cause": cause})
