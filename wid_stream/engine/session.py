"""One pen's session: turn after turn, each with its verdicts."""

from math import exp

import msgspec

from wid_stream.engine.analysis import Reading
from wid_stream.engine.change_detector import ChangeDetector, Held, WriterHypothesis
from wid_stream.engine.context import Context
from wid_stream.engine.feed import Feed
from wid_stream.engine.gallery import Answer, Question, ScoringTask
from wid_stream.engine.outcomes import Decision, Outcome, State, Transcript
from wid_stream.engine.ranking import Candidate, rank
from wid_stream.engine.statistic import Statistic, by_kind, characters_in

# In log odds.
HANDOVER, LASTING_HANDOVER = 4.5, 0.0
EARLY_MARGIN = 1.5  # short ink is judged many times over, and each look is a chance to err
HYSTERESIS = 2.5

EARLY = 25  # characters, over which that margin fades
FEWEST_TO_NAME, FEWEST_TO_HAND_OVER = 8, 10  # characters
REJUDGE_GROWTH = 1.3  # once a turn is decided, this much more ink is worth another look
SHOWN_CANDIDATES = 5


class Turn(msgspec.Struct):
    number: int = 0
    first: int = 0
    ink: ChangeDetector = msgspec.field(default_factory=ChangeDetector)
    state: State | None = None
    writer: int | None = None
    retracted: bool = False
    backdated: bool = False  # it began with a hand-over, so its first words are judged only once
    judged: int = 0  # characters at the last look
    candidates: list[Candidate] = []


class Session(msgspec.Struct):
    feed: Feed = msgspec.field(default_factory=Feed)
    turn: Turn = msgspec.field(default_factory=Turn)
    decisions: int = 0

    def absorb(self, reading: Reading, context: Context) -> ScoringTask[list[Outcome]]:
        turn, statistic = self.turn, reading.statistic
        outcomes: list[Outcome] = []
        if context.transcribe and statistic.characters:
            outcomes.append(Transcript(reading.piece.text, reading.first, reading.strokes[-1][0] + 1))
        if not statistic.characters:
            return outcomes
        # The look at the whole turn is asked for along with the piece, since every pause costs a search.
        statistics = by_kind([*turn.ink.statistics, statistic]) if self._worth_a_look(statistic, context) else []
        looks = self._questions(statistics, context)
        if context.one_writer or not (turn.ink.settled or turn.ink.tail):
            turn.ink.hold(Held(reading.first, statistic, None))
            answers = yield looks
        else:
            hypothesis = WriterHypothesis(context.gallery, turn.writer, turn.ink.settled, context.pool)
            answer, *answers = yield [hypothesis.question(statistic), *looks]
            if (yield from self._handed_over(reading, hypothesis, answer)):
                return outcomes
        before = turn.state, turn.writer
        if statistics:
            self._judge(statistics, answers, context, final=False)
        if before != (turn.state, turn.writer):
            outcomes.append(self._decision(final=False))
        return outcomes

    def rest(self, context: Context) -> ScoringTask[list[Decision]]:
        """The ink is over, for good or for now. Whatever comes later is a new turn."""
        turn = self.turn
        if self.feed.reached <= turn.first and self.decisions:
            return []
        statistics = turn.ink.statistics
        self._judge(statistics, (yield self._questions(statistics, context)), context, final=True)
        decision = self._decision(final=True)
        self.turn, self.feed = Turn(turn.number + 1, self.feed.reached), Feed(reached=self.feed.reached)
        return [decision]

    def _worth_a_look(self, new: Statistic, context: Context) -> bool:
        if context.one_writer or self._catching_up():
            return False
        turn, characters = self.turn, self.turn.ink.characters + new.characters
        decided = turn.writer is not None or turn.state == "unknown"
        just_enough = turn.judged < context.policy.sufficiency <= characters
        return not decided or just_enough or characters >= REJUDGE_GROWTH * turn.judged

    def _handed_over(self, reading: Reading, hypothesis: WriterHypothesis, answer: Answer) -> ScoringTask[bool]:
        turn, ink = self.turn, self.turn.ink
        support = hypothesis.support(reading.statistic, answer)
        ink.hold(Held(reading.first, reading.statistic, support and -support, reading.strokes))
        if not (change := (yield from ink.challenge(hypothesis, FEWEST_TO_HAND_OVER, HANDOVER, LASTING_HANDOVER))):
            return False
        # The newcomer's strokes were sized by the last hand, so they are read again.
        strokes = [stroke for held in ink.tail[change.start :] for stroke in held.strokes]
        self.feed.start_over(strokes)
        self.turn = Turn(turn.number + 1, strokes[0][0], backdated=True)
        return True

    def _catching_up(self) -> bool:
        return bool(self.feed.waiting) and self.feed.waiting[-1][0] < self.feed.reached

    def _questions(self, statistics: list[Statistic], context: Context) -> list[Question]:
        return [Question(statistic, self.turn.writer, pool=context.pool) for statistic in statistics]

    def _judge(self, statistics: list[Statistic], answers: list[Answer], context: Context, final: bool) -> None:
        turn, gallery, policy = self.turn, context.gallery, context.policy
        candidates, characters = rank(gallery, statistics, answers, context.pool), characters_in(statistics)
        enough = characters >= policy.sufficiency
        best = candidates[0] if candidates and characters >= FEWEST_TO_NAME else None

        # A final verdict and a first `identified` rest on the evidence alone. Between them, a state resists change.
        threshold = policy.naming_threshold + (
            0 if final or turn.backdated else EARLY_MARGIN * exp(-characters / EARLY)
        )
        if best and not final and (turn.state in ("identified", "unknown") or not enough):
            if best.writer == turn.writer:
                threshold -= HYSTERESIS
            elif turn.retracted or turn.state == "unknown":
                threshold += HYSTERESIS / 2
        writer = best.writer if best and best.log_odds >= threshold else None

        # Ink of a kind that most profiles lack cannot show that nobody matches.
        half = len(gallery.rows_of) / 2
        comparable = characters_in(
            statistic for statistic in statistics if len(gallery.covering[statistic.kind]) >= half
        )
        if writer is not None:
            turn.state = "identified" if enough else "provisional"
        else:
            turn.state = "unknown" if enough and comparable >= policy.sufficiency / 2 else "insufficient"
        turn.retracted |= turn.writer is not None and writer != turn.writer
        turn.writer, turn.judged, turn.candidates = writer, characters, candidates[:SHOWN_CANDIDATES]

    def _decision(self, final: bool) -> Decision:
        turn = self.turn
        assert turn.state is not None
        self.decisions += 1
        return Decision(
            count=self.decisions - 1,
            turn=turn.number,
            state=turn.state,
            writer=turn.writer,
            characters=turn.judged,
            first=turn.first,
            stop=self.feed.reached,
            final=final,
            candidates=turn.candidates,
        )
