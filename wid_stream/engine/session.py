"""One pen's session: turn after turn, each with its verdicts."""

import msgspec
from msgspec.structs import replace

from wid_stream.engine.analysis import Reading
from wid_stream.engine.change_detector import Bar, ChangeDetector, Held
from wid_stream.engine.context import Context
from wid_stream.engine.feed import Feed
from wid_stream.engine.gallery import Answer, Question, ScoringTask
from wid_stream.engine.hypothesis import WriterHypothesis
from wid_stream.engine.manners import capture_changed
from wid_stream.engine.naming import Turn
from wid_stream.engine.outcomes import Decision, Outcome, Transcript
from wid_stream.engine.statistic import Statistic, by_kind, longest

REJUDGE_GROWTH = 1.3  # once a turn is decided, this much more ink is worth another look


class Session(msgspec.Struct):
    """All that the engine remembers of one pen's ink. It is bounded, and can be stored."""

    feed: Feed = msgspec.field(default_factory=Feed)
    turn: Turn = msgspec.field(default_factory=Turn)
    decisions: int = 0

    @classmethod
    def holding(cls, sums: list[Statistic]) -> Session:
        """With one turn of ink that is read already, and summed by kind."""
        return cls(turn=Turn(ink=ChangeDetector(sums)))

    def absorb(self, reading: Reading, context: Context) -> ScoringTask[list[Outcome]]:
        """Take in one piece, and decide anew if that changes the state or the writer."""
        turn, statistic = self.turn, reading.statistic
        if not statistic.characters:
            return []
        outcomes: list[Outcome] = []
        if context.transcribe:
            outcomes.append(Transcript(reading.piece.text, reading.first, reading.stop))
        # The look at the whole turn is asked for along with the piece, since every pause costs a search.
        whole = by_kind([*turn.ink.statistics, statistic]) if self._worth_a_look(statistic, context) else []
        questions = self._questions(whole, context)
        if not turn.ink.characters:
            turn.ink.hold(Held(reading.first, statistic, None), context.thresholds)
            answers = yield questions
        else:
            hypothesis = WriterHypothesis(context, turn.writer, turn.ink.settled)
            answer, *answers = yield [hypothesis.question(statistic), *questions]
            if (yield from self._handed_over(reading, hypothesis, answer)):
                return outcomes
        before = turn.state, turn.writer
        if whole:
            turn.judge(whole, answers, context, final=False)
        if before != (turn.state, turn.writer):
            outcomes.append(self._decision(final=False))
        return outcomes

    def rest(self, context: Context) -> ScoringTask[list[Decision]]:
        """Give the final decision: the ink is over, for good or for now. Whatever comes later is a new turn."""
        turn = self.turn
        if self.feed.reached <= turn.first and self.decisions:
            return []
        whole = turn.ink.statistics
        answers = yield self._questions(whole, context)
        turn.judge(whole, answers, context, final=True)
        decision = self._decision(final=True)
        if whole:
            # A change of capture may cost a writer their name, but seldom their place among the candidates.
            writers = [each.writer for each in turn.candidates] if turn.writer is None else [turn.writer]
            decision = replace(decision, capture_changed=capture_changed(longest(whole), context.gallery, writers))
        self.turn = Turn(turn.number + 1, self.feed.reached)
        self.feed = Feed(reached=self.feed.reached)
        return [decision]

    def _worth_a_look(self, new: Statistic, context: Context) -> bool:
        if self.feed.rereading:
            return False
        turn, characters = self.turn, self.turn.ink.characters + new.characters
        decided = turn.writer is not None or turn.state == "unknown"
        just_enough = turn.judged < context.policy.sufficiency <= characters
        return not decided or just_enough or characters >= REJUDGE_GROWTH * turn.judged

    def _handed_over(self, reading: Reading, hypothesis: WriterHypothesis, answer: Answer) -> ScoringTask[bool]:
        ink, thresholds = self.turn.ink, hypothesis.context.thresholds
        support = hypothesis.support(reading.statistic, answer)
        doubt = None if support is None else -support
        ink.hold(Held(reading.first, reading.statistic, doubt, reading.strokes), thresholds)
        bar = Bar(thresholds.least_handover_characters, thresholds.handover_llr, thresholds.lasting_handover_llr)
        change = yield from ink.find_change(hypothesis.weigh_against, bar, thresholds)
        if change is None:
            return False
        # The newcomer's strokes were sized by the last hand, so they are read again.
        strokes = [stroke for held in ink.tail[change.start :] for stroke in held.strokes]
        self.feed.start_over(strokes)
        first, _ = strokes[0]
        self.turn = Turn(self.turn.number + 1, first, backdated=True)
        return True

    def _questions(self, statistics: list[Statistic], context: Context) -> list[Question]:
        return [Question(statistic, self.turn.writer, pool=context.pool) for statistic in statistics]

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
            tied=turn.tied,
        )
