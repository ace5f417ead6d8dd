"""The watch on a claimed writer: is this still their hand? It lasts through pauses and changes of pen."""

from math import inf

import msgspec
from msgspec.structs import replace

from wid_stream.engine.analysis import Reading, read_sums
from wid_stream.engine.change_detector import Bar, Change, ChangeDetector, Held
from wid_stream.engine.context import Context
from wid_stream.engine.coverage import Coverage, Ledger, Pending, Stretch
from wid_stream.engine.episodes import Episodes
from wid_stream.engine.events import Review, WatchEvent
from wid_stream.engine.feed import Feed
from wid_stream.engine.gallery import ScoringTask
from wid_stream.engine.hypothesis import WriterHypothesis
from wid_stream.engine.manners import MannerTally, by_manner, manner_of
from wid_stream.engine.outcomes import Finding, FindingKind, Outcome
from wid_stream.engine.statistic import Statistic, by_kind, characters_in, longest
from wid_stream.engine.verification import check, excuses, likely_writer
from wid_stream.engine.watch_states import Trigger, WatchState, after


class Watch(msgspec.Struct):
    """All that the engine remembers of the ink under one claim.

    Each piece waits in the tail of `ink` while it is doubted. Once settled there, it is checked along with its
    neighbours, and entered in the ledger. An episode is the time for which another hand writes: `ink` then holds that
    hand's ink, and looks for the claimed writer's return.
    """

    claimed: int
    feed: Feed = msgspec.field(default_factory=Feed)
    state: WatchState = WatchState.WATCHED
    ink: ChangeDetector = msgspec.field(default_factory=ChangeDetector)
    references: list[Statistic] = []  # the claimed writer's ink under this claim, by manner
    ledger: Ledger = msgspec.field(default_factory=Ledger)
    episodes: Episodes = msgspec.field(default_factory=Episodes)
    characters: int = 0
    likely: int | None = None  # the writer of the open episode, as far as is known by now
    findings: int = 0
    manners: MannerTally = msgspec.field(default_factory=MannerTally)

    @property
    def open_episode(self) -> int | None:
        """The count of the finding that began the episode, if one is going on."""
        return self.findings - 1 if self.state is WatchState.MISMATCHED else None

    @property
    def strip(self) -> list[Stretch]:
        """The standing of every stroke that has been read, in order."""
        return self.ledger.strip(self.feed.read_up_to, self.open_episode)

    @property
    def coverage(self) -> Coverage:
        """How many characters are verified, contradicted, and neither."""
        return Coverage.of(self.strip)

    def absorb(self, reading: Reading, context: Context) -> ScoringTask[list[Outcome]]:
        """Take in one piece, and report it if that begins or ends an episode."""
        statistic = reading.statistic
        if not statistic.characters:
            return []
        claim = self._claim(context)
        (answer,) = yield [claim.question(statistic)]
        support = claim.support(statistic, answer)
        self.characters += statistic.characters
        self.manners.add(statistic)
        self.ledger.pending.append(Pending(reading.first, reading.stop, statistic.characters, statistic.kind))
        if self.open_episode is None:
            doubt = None if support is None else -support
            finding = yield from self._look_for_other_hand(Held(reading.first, statistic, doubt), claim)
        else:
            finding = yield from self._look_for_return(Held(reading.first, statistic, support), claim)
        self._review_state(context)
        return [finding] if finding else []

    def rest(self, context: Context) -> ScoringTask[list[Outcome]]:
        """Check the latest ink, since no more may come. The next may be from another pen, with its own unit."""
        self.feed = Feed(reached=self.feed.reached)
        if self.open_episode is None:
            checks = yield from check(self.ink.statistics, self._claim(context))
            self.ledger.match_for_now({each.statistic.kind for each in checks if each.cause is None})
            self._review_state(context)
        return []

    def apply(self, event: WatchEvent, context: Context) -> None:
        """Take in what a person has decided. If it concerns the open episode, that ends, with no finding."""
        episode = self.open_episode
        if isinstance(event, Review):
            if event.dismissed and event.finding == episode:
                self._end_episode(Trigger.DISMISSED, len(self.ink.tail))
            self.ledger.review(event.finding, event.dismissed)
            self.episodes.review(event.finding, event.dismissed)
        else:
            (sample,) = read_sums(context.gallery.toolkit, [event.sample])
            if episode is not None and any(each.finding == episode and each.first < event.stop for each in self.strip):
                self._end_episode(Trigger.SPOT_CHECK_MATCHED, len(self.ink.tail))
            self.episodes.clear(self.ledger.clear(event.first, event.stop), sample)
        self._review_state(context)

    def _claim(self, context: Context) -> WriterHypothesis:
        references = self.references
        enrolled = self.claimed in context.gallery.rows_of
        if not enrolled and characters_in(references) < context.thresholds.least_unenrolled_characters:
            references = []
        return WriterHypothesis(
            context, self.claimed, references, self.episodes.cleared_ink, self.episodes.tolerated_ink
        )

    def _look_for_other_hand(self, piece: Held, claim: WriterHypothesis) -> ScoringTask[Finding | None]:
        policy, thresholds = claim.context.policy, claim.context.thresholds
        self.ink.hold(piece, thresholds)

        def allowance(doubted: list[Statistic]) -> float:
            return thresholds.excused_llr if excuses(longest(doubted), claim) else 0.0

        bar = Bar(thresholds.least_alert_characters, policy.alarm_threshold, policy.lasting_alarm_threshold, allowance)
        if change := (yield from self.ink.find_change(claim.weigh_against, bar, thresholds)):
            return (yield from self._begin_episode(change, claim))
        if characters_in(self.ink.settled) >= thresholds.least_verified_characters:
            yield from self._check_settled(claim, last_chance=False)
        return None

    def _look_for_return(self, piece: Held, claim: WriterHypothesis) -> ScoringTask[Finding | None]:
        thresholds = claim.context.thresholds
        self.ink.hold(piece, thresholds)
        self.ledger.contradict(self._settled_up_to, self.findings - 1)
        bar = Bar(thresholds.least_alert_characters, thresholds.returning_llr)
        if change := (yield from self.ink.find_change(claim.weigh_for, bar, thresholds)):
            first = self.ink.tail[change.start].first
            self._end_episode(Trigger.RIGHT_HAND_RETURNED, change.start)
            return self._finding("right_hand_returned", first, -change.strength)
        if self.likely is None and self.ink.settled:
            _, answers = yield from claim.weigh_for(self.ink.settled)
            self.likely = likely_writer(self.ink.settled, answers, claim)
        return None

    def _begin_episode(self, change: Change, claim: WriterHypothesis) -> ScoringTask[Finding]:
        before = self.characters - characters_in(held.statistic for held in self.ink.tail[change.start :])
        midway = self.findings or before >= claim.context.thresholds.opening_characters
        self.ink.settle(change.start)
        yield from self._check_settled(claim, last_chance=True)
        first = self.ink.tail[0].first
        self.ink = ChangeDetector(self.ink.statistics)
        self.likely = likely_writer(change.ink, change.answers, claim)
        self.state = after(self.state, Trigger.OTHER_HAND)
        finding = self._finding("other_hand_midway" if midway else "other_hand_from_start", first, change.strength)
        doubted = longest(change.ink)
        return replace(finding, manner=manner_of(doubted).value, notes=excuses(doubted, claim))

    def _end_episode(self, trigger: Trigger, pieces: int) -> None:
        """End it after this many pieces of the tail. The rest are the claimed writer's, and wait for their check."""
        self.ink.settle(pieces)
        self.ledger.contradict(self._settled_up_to, self.findings - 1)
        self.episodes.end(self.findings - 1, self.ink.settled)
        self.ink = ChangeDetector(by_kind(held.statistic for held in self.ink.tail))
        self.likely = None
        self.state = after(self.state, trigger)

    def _finding(self, kind: FindingKind, first: int, strength: float) -> Finding:
        self.findings += 1
        return Finding(self.findings - 1, kind, self.claimed, self.likely, first, self.feed.reached, strength)

    def _check_settled(self, claim: WriterHypothesis, last_chance: bool) -> ScoringTask[None]:
        """Enter the settled ink in the ledger, unless it matches weakly and more of it may yet verify it."""
        settled = self.ink.settled
        checks = yield from check(settled, claim)
        weak = any(each.cause == "weak_match" and each.statistic is longest(settled) for each in checks)
        if weak and not last_chance and characters_in(settled) < claim.context.thresholds.longest_check_characters:
            return
        self.ledger.decide(self._settled_up_to, {each.statistic.kind: each.cause for each in checks})
        self.references = by_manner([*self.references, *(each.statistic for each in checks if each.reference)])
        self.ink.settled = []

    def _review_state(self, context: Context) -> None:
        """`confirmed` needs most of the ink verified. The last few words have had no chance of that yet."""
        thresholds, verified = context.thresholds, self.ledger.verified
        excused = min(self.ledger.waiting, thresholds.least_verified_characters)
        needed = max(thresholds.confirming_share * (self.characters - excused), thresholds.least_verified_characters)
        self.state = after(self.state, Trigger.INK_VERIFIED if verified >= needed else Trigger.INK_UNVERIFIED)

    @property
    def _settled_up_to(self) -> float:
        return self.ink.tail[0].first if self.ink.tail else inf
