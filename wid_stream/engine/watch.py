"""The watch on a claimed writer: is this still their hand? It lasts through pauses and changes of pen."""

from math import inf

import msgspec

from wid_stream.engine.analysis import Reading, read_sums
from wid_stream.engine.change_detector import Bar, Change, ChangeDetector, Held
from wid_stream.engine.context import Context
from wid_stream.engine.coverage import Cause, Coverage, Ledger, Pending, Stretch
from wid_stream.engine.episodes import Episodes
from wid_stream.engine.events import Review, WatchEvent
from wid_stream.engine.feed import Feed
from wid_stream.engine.gallery import Answer, ScoringTask
from wid_stream.engine.hypothesis import WriterHypothesis
from wid_stream.engine.outcomes import Finding, FindingKind, Outcome
from wid_stream.engine.ranking import rank
from wid_stream.engine.statistic import Kind, Statistic, by_kind, characters_in
from wid_stream.engine.watch_states import Trigger, WatchState, after


class Watch(msgspec.Struct):
    """All that the engine remembers of the ink under one claim.

    An episode is the time for which another hand writes. During one, `ink` looks for the claimed writer's return.
    """

    claimed: int
    feed: Feed = msgspec.field(default_factory=Feed)
    ink: ChangeDetector = msgspec.field(default_factory=ChangeDetector)
    own: list[Statistic] = []  # the claimed writer's settled ink, put aside during an episode
    characters: int = 0
    confirmed: bool = False  # today's ink has been shown to be theirs, at some time
    mismatched: bool = False
    likely: int | None = None  # in this episode, as far as is known by now
    findings: int = 0
    state: WatchState = WatchState.WATCHED
    ledger: Ledger = msgspec.field(default_factory=Ledger)
    unchecked: list[Statistic] = []  # settled ink that is neither verified nor given up on
    episodes: Episodes = msgspec.field(default_factory=Episodes)

    def __post_init__(self) -> None:
        """A snapshot from before watches had named states has only the two flags."""
        if self.mismatched:
            self._trigger(Trigger.OTHER_HAND)
        elif self.confirmed and not self.ledger.decided:
            self._trigger(Trigger.INK_VERIFIED)

    @property
    def strip(self) -> list[Stretch]:
        """The standing of every stroke that has been read, in order."""
        return self.ledger.strip(self.feed.read_up_to, self.findings - 1 if self.mismatched else None)

    @property
    def coverage(self) -> Coverage:
        """How many characters are verified, contradicted, and neither."""
        known = Coverage.of(self.strip)
        return Coverage(known.verified, known.contradicted, self.characters - known.verified - known.contradicted)

    def absorb(self, reading: Reading, context: Context) -> ScoringTask[list[Outcome]]:
        """Take in one piece, and report it if that begins or ends an episode."""
        statistic = reading.statistic
        if not statistic.characters:
            return []
        self.characters += statistic.characters
        self.ledger.pending.append(Pending(reading.first, reading.stop, statistic.characters, statistic.kind))
        # Sums never raise an alert: they differ too little between people, and too much between tasks.
        if statistic.kind is Kind.FIGURES:
            return []
        claim = self._claim(context)
        (answer,) = yield [claim.question(statistic)]
        support = claim.support(statistic, answer)
        if self.mismatched:
            return (yield from self._look_for_return(Held(reading.first, statistic, support), claim))
        doubt = None if support is None else -support
        return (yield from self._look_for_other_hand(Held(reading.first, statistic, doubt), claim))

    def rest(self, context: Context) -> ScoringTask[list[Outcome]]:
        """Check the latest ink, since no more may come. The next may be from another pen, with its own unit."""
        self.feed = Feed(reached=self.feed.reached)
        if not self.mismatched:
            latest = by_kind([*self.unchecked, *(held.statistic for held in self.ink.tail)])
            causes = yield from _check(latest, self._claim(context))
            for piece in self.ledger.pending:
                piece.matched = piece.kind in causes and causes[piece.kind] is None
        return []

    def apply(self, event: WatchEvent, context: Context) -> None:
        """Take in what a person has decided. If it concerns the open episode, that ends, with no finding."""
        if isinstance(event, Review):
            if self.mismatched and event.dismissed and event.finding == self.findings - 1:
                self._close_episode(Trigger.DISMISSED)
            self.ledger.review(event.finding, event.dismissed)
            self.episodes.review(event.finding, event.dismissed)
            return
        (sample,) = read_sums(context.gallery.toolkit, [event.sample])
        if self.mismatched and any(
            each.finding == self.findings - 1 and each.first < event.stop for each in self.strip
        ):
            self._close_episode(Trigger.SPOT_CHECK_MATCHED)
        self.episodes.clear(self.ledger.clear(event.first, event.stop), sample)
        if self.confirmed:
            self._trigger(Trigger.INK_VERIFIED)

    def _close_episode(self, trigger: Trigger) -> None:
        self.ledger.contradict(inf, self.findings - 1)
        self.episodes.end(self.findings - 1, self.ink.statistics)
        self.ink, self.likely = ChangeDetector(self.own), None
        self._trigger(trigger)

    def _claim(self, context: Context) -> WriterHypothesis:
        # Ink from today helps only once it is known to be theirs, or a stand-in would vouch for themselves.
        today = self.own if self.mismatched or self.episodes.dismissed else self.ink.settled
        if self.claimed in context.gallery.rows_of:
            trusted = self.confirmed
        else:
            trusted = characters_in(today) >= context.thresholds.least_unenrolled_characters
        references = (today if trusted else []) + self.episodes.cleared_ink
        return WriterHypothesis(context, self.claimed, references, self.episodes.tolerated_ink)

    def _look_for_other_hand(self, piece: Held, claim: WriterHypothesis) -> ScoringTask[list[Outcome]]:
        context = claim.context
        policy, thresholds = context.policy, context.thresholds
        self._await_check(self.ink.hold(piece, thresholds))
        bar = Bar(thresholds.least_alert_characters, policy.alarm_threshold, policy.lasting_alarm_threshold)
        if change := (yield from self.ink.find_change(claim.weigh_against, bar, thresholds)):
            return [(yield from self._begin_episode(change, claim))]
        if characters_in(self.unchecked) >= thresholds.least_verified_characters:
            yield from self._verify(claim, last_chance=False)
        settled = self.ink.settled
        enough = characters_in(settled) >= thresholds.opening_characters
        if enough and not self.confirmed and self.claimed in context.gallery.rows_of:
            support, _ = yield from WriterHypothesis(context, self.claimed).weigh_for(settled)
            if support >= thresholds.confirming_llr:
                self.confirmed = True
                self._trigger(Trigger.INK_VERIFIED)
        return []

    def _look_for_return(self, piece: Held, claim: WriterHypothesis) -> ScoringTask[list[Outcome]]:
        context, thresholds = claim.context, claim.context.thresholds
        self.ink.hold(piece, thresholds)
        self.ledger.contradict(self._settled_up_to, self.findings - 1)
        bar = Bar(thresholds.least_alert_characters, thresholds.returning_llr)
        if change := (yield from self.ink.find_change(claim.weigh_for, bar, thresholds)):
            return [self._end_episode(change)]
        if self.likely is None and (settled := self.ink.settled):
            _, answers = yield from WriterHypothesis(context, self.claimed).weigh_for(settled)
            self.likely = self._likely_writer(settled, answers, context)
        return []

    def _begin_episode(self, change: Change, claim: WriterHypothesis) -> ScoringTask[Finding]:
        before = self.ink.characters - characters_in(change.ink)
        midway = self.findings or self.confirmed or before >= claim.context.thresholds.opening_characters
        self._await_check(self.ink.settle(change.start))
        yield from self._verify(claim, last_chance=True)
        self.likely = self._likely_writer(change.ink, change.answers, claim.context)
        finding = self._finding("other_hand_midway" if midway else "other_hand_from_start", change.strength)
        self.own = self.ink.settled if midway else []
        self.ink = ChangeDetector(by_kind(held.statistic for held in self.ink.tail))
        self._trigger(Trigger.OTHER_HAND)
        return finding

    def _end_episode(self, change: Change) -> Finding:
        self.ink.settle(change.start)
        self.ledger.contradict(self._settled_up_to, self.findings - 1)
        self.episodes.end(self.findings - 1, self.ink.settled)
        self.likely = None
        finding = self._finding("right_hand_returned", -change.strength)
        since = [held.statistic for held in self.ink.tail]
        self.ink, self.own, self.unchecked = ChangeDetector(by_kind(self.own + since)), [], by_kind(since)
        self._trigger(Trigger.RIGHT_HAND_RETURNED)
        if self.confirmed:
            self._trigger(Trigger.INK_VERIFIED)
        return finding

    def _finding(self, kind: FindingKind, strength: float) -> Finding:
        """A finding about the ink that is now in the tail."""
        self.findings += 1
        first = self.ink.tail[0].first
        return Finding(self.findings - 1, kind, self.claimed, self.likely, first, self.feed.reached, strength)

    def _likely_writer(self, ink: list[Statistic], answers: list[Answer], context: Context) -> int | None:
        for best in rank(context.gallery, ink, answers, context.pool)[:1]:
            if best.log_odds >= context.policy.naming_threshold and best.writer != self.claimed:
                return best.writer
        return None

    def _await_check(self, pieces: list[Held]) -> None:
        self.unchecked = by_kind([*self.unchecked, *(held.statistic for held in pieces)])

    def _verify(self, claim: WriterHypothesis, last_chance: bool) -> ScoringTask[None]:
        """Decide on the unchecked ink, unless it matches weakly and more of it may settle the matter."""
        causes = yield from _check(self.unchecked, claim)
        longest = claim.context.thresholds.longest_check_characters
        if last_chance or "weak_match" not in causes.values() or characters_in(self.unchecked) >= longest:
            self.ledger.decide(self._settled_up_to, causes)
            self.unchecked = []

    @property
    def _settled_up_to(self) -> float:
        return self.ink.tail[0].first if self.ink.tail else inf

    def _trigger(self, trigger: Trigger) -> None:
        self.state = after(self.state, trigger)
        self.mismatched = self.state is WatchState.MISMATCHED


def _check(ink: list[Statistic], claim: WriterHypothesis) -> ScoringTask[dict[Kind, Cause | None]]:
    """For each kind of the ink, why it is not verified, or None if it is."""
    if claim.writer not in claim.context.gallery.rows_of:
        return {statistic.kind: "no_profile" for statistic in ink}
    answers = yield [claim.question(statistic) for statistic in ink]
    needed = claim.context.thresholds.verifying_llr
    causes: dict[Kind, Cause | None] = {}
    for statistic, answer in zip(ink, answers, strict=True):
        support = claim.own_support(statistic, answer)
        if support is None:
            causes[statistic.kind] = "manner_not_enrolled"
        elif support >= needed:
            causes[statistic.kind] = None
        else:
            causes[statistic.kind] = (
                "dismissed" if claim.tolerated_support(statistic, answer) >= needed else "weak_match"
            )
    return causes
