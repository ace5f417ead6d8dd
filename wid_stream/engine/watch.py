"""The watch on a claimed writer: is this still their hand? It lasts through pauses and changes of pen."""

import msgspec

from wid_stream.engine.analysis import Reading
from wid_stream.engine.change_detector import ChangeDetector, Held, WriterHypothesis
from wid_stream.engine.context import Context
from wid_stream.engine.feed import Feed
from wid_stream.engine.gallery import Answer, Question, ScoringTask
from wid_stream.engine.outcomes import Finding, FindingKind, Outcome
from wid_stream.engine.ranking import rank
from wid_stream.engine.statistic import Kind, Statistic, by_kind, characters_in

CONFIRMING, RETURNING, LASTING_RELIEF = 4.0, 4.0, 5.3  # log-likelihood ratios
FEWEST_TO_ALERT, FEWEST_TO_STAND_ALONE = 46, 80  # characters
OPENING = 40  # a change within this many characters counts as one from the start


class Watch(msgspec.Struct):
    """While the hand is another's, `ink` looks out for the claimed writer's return instead."""

    claimed: int
    feed: Feed = msgspec.field(default_factory=Feed)
    ink: ChangeDetector = msgspec.field(default_factory=ChangeDetector)
    own: list[Statistic] = []  # the claimed writer's settled ink, put aside during an episode
    characters: int = 0
    confirmed: bool = False
    mismatched: bool = False
    likely: int | None = None  # in this episode, as far as is known by now
    findings: int = 0

    def absorb(self, reading: Reading, context: Context) -> ScoringTask[list[Outcome]]:
        statistic, ink, gallery = reading.statistic, self.ink, context.gallery
        self.characters += statistic.characters
        # Sums never raise an alert: they differ too little between people, and too much between tasks.
        if not statistic.characters or statistic.kind is Kind.FIGURES:
            return []
        profiled = self.claimed in gallery.rows_of
        # Ink from today helps only once it is known to be theirs, or a stand-in would vouch for themselves.
        today = self.own if self.mismatched else ink.settled
        if not (self.confirmed if profiled else characters_in(today) >= FEWEST_TO_STAND_ALONE):
            today = []
        hypothesis = WriterHypothesis(gallery, self.claimed, today, context.pool)
        (answer,) = yield [hypothesis.question(statistic)]
        sign = 1 if self.mismatched else -1
        support = hypothesis.support(statistic, answer)
        ink.hold(Held(reading.first, statistic, support and sign * support))
        bar = context.policy.alarm_threshold
        threshold, lasting = (RETURNING, None) if self.mismatched else (bar, bar - LASTING_RELIEF)
        change = yield from ink.challenge(hypothesis, FEWEST_TO_ALERT, threshold, lasting, sign)

        if change:
            if self.mismatched:
                return [self._turn("right_hand_returned", change.start, None)]
            before = ink.characters - characters_in(change.ink)
            midway = self.findings or self.confirmed or before >= OPENING
            kind: FindingKind = "other_hand_midway" if midway else "other_hand_from_start"
            return [self._turn(kind, change.start, self._likely(change.ink, change.answers, context))]
        if ink.settled and (self.likely is None if self.mismatched else profiled and not self.confirmed):
            yield from self._recognize_settled(context)
        return []

    def rest(self, context: Context) -> ScoringTask[list[Outcome]]:
        """The next ink may come from another pen, with its own unit and orientation."""
        self.feed = Feed(reached=self.feed.reached)
        yield []
        return []

    def _recognize_settled(self, context: Context) -> ScoringTask[None]:
        settled = self.ink.settled
        answers = yield [Question(statistic, self.claimed, pool=context.pool) for statistic in settled]
        if self.mismatched:
            self.likely = self._likely(settled, answers, context)
        elif characters_in(settled) >= OPENING:
            claim = WriterHypothesis(context.gallery, self.claimed, [], context.pool)
            self.confirmed = claim.joint_support(settled, answers) >= CONFIRMING

    def _likely(self, statistics: list[Statistic], answers: list[Answer], context: Context) -> int | None:
        for best in rank(context.gallery, statistics, answers, context.pool)[:1]:
            if best.log_odds >= context.policy.naming_threshold and best.writer != self.claimed:
                return best.writer
        return None

    def _turn(self, kind: FindingKind, start: int, likely: int | None) -> Finding:
        """Begin or end an episode at this piece of the tail."""
        ink = self.ink
        ink.settle(start)
        finding = Finding(self.findings, kind, self.claimed, likely, ink.tail[0].first, self.feed.reached)
        since = [held.statistic for held in ink.tail]
        if self.mismatched:
            self.ink, self.own = ChangeDetector(by_kind(self.own + since)), []
        else:
            self.ink, self.own = ChangeDetector(by_kind(since)), ink.settled if kind == "other_hand_midway" else []
        self.mismatched, self.likely, self.findings = not self.mismatched, likely, self.findings + 1
        return finding
