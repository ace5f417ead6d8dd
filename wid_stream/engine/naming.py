"""The rule that puts a name to a turn, or withholds it."""

from math import exp

import msgspec

from wid_stream.engine.change_detector import ChangeDetector
from wid_stream.engine.context import Context
from wid_stream.engine.gallery import Answer, Gallery
from wid_stream.engine.outcomes import State
from wid_stream.engine.ranking import Candidate, rank
from wid_stream.engine.statistic import Statistic, characters_in

# Both margins are log odds that a name needs beyond the site's bar, and both fade as the ink grows.
SHORT_INK_MARGIN = 1.45  # by chance a few words can be very like another person's
REPEATED_LOOKS_MARGIN = 2.4  # while ink goes on it is judged many times over, and each look is a chance to err
FADING_CHARACTERS = 60
HYSTERESIS = 2.5  # log odds
LEAST_NAMED_CHARACTERS = 8
SHOWN_CANDIDATES = 5
LEAST_TIED_PROBABILITY = 0.15


class Turn(msgspec.Struct):
    """One writer's stretch of a session, and what is believed of it."""

    number: int = 0
    first: int = 0
    ink: ChangeDetector = msgspec.field(default_factory=ChangeDetector)
    state: State | None = None
    writer: int | None = None
    retracted: bool = False
    backdated: bool = False  # it began with a hand-over, so its first words are judged only once
    judged: int = 0  # characters at the last look
    candidates: list[Candidate] = []
    tied: list[int] = []

    def judge(self, statistics: list[Statistic], answers: list[Answer], context: Context, final: bool) -> None:
        """Set the state and the writer from a look at all of the turn's ink."""
        candidates = rank(context.gallery, statistics, answers, context.pool)
        characters, sufficiency = characters_in(statistics), context.policy.sufficiency
        writer = None
        if candidates and characters >= LEAST_NAMED_CHARACTERS:
            best = candidates[0]
            margin = 0.0 if final else self._margin(best.writer, characters, sufficiency)
            margin += SHORT_INK_MARGIN * exp(-characters / FADING_CHARACTERS)
            if best.log_odds >= context.policy.naming_threshold + margin:
                writer = best.writer

        enough = characters >= sufficiency
        self.tied = _tied(candidates, context.policy.naming_threshold) if enough and writer is None else []
        if writer is not None:
            self.state = "identified" if enough else "provisional"
        elif enough and _comparable_characters(context.gallery, statistics) >= sufficiency / 2:
            self.state = "unknown"
        else:
            self.state = "insufficient"
        self.retracted |= self.writer is not None and writer != self.writer
        self.writer, self.judged, self.candidates = writer, characters, candidates[:SHOWN_CANDIDATES]

    def _margin(self, best: int, characters: int, sufficiency: int) -> float:
        """How many more log odds a name needs while the ink goes on than at its end."""
        margin = 0.0 if self.backdated else REPEATED_LOOKS_MARGIN * exp(-characters / FADING_CHARACTERS)
        # A first `identified` rests on the evidence alone. Before and after it, a state resists change.
        if characters >= sufficiency and self.state not in ("identified", "unknown"):
            return margin
        if best == self.writer:
            return margin - HYSTERESIS
        if self.retracted or self.state == "unknown":
            return margin + HYSTERESIS / 2
        return margin


def _tied(candidates: list[Candidate], threshold: float) -> list[int]:
    """The writers who together would be named, as when one hand is enrolled under two names."""
    close = [each for each in candidates if each.probability >= LEAST_TIED_PROBABILITY]
    together = sum(each.probability for each in close)
    needed = 1 / (1 + exp(-threshold))
    return [each.writer for each in close] if len(close) > 1 and together >= needed else []


def _comparable_characters(gallery: Gallery, statistics: list[Statistic]) -> int:
    """Ink of a kind that most profiles lack cannot show that nobody matches."""
    half = len(gallery.rows_of) / 2
    return characters_in(each for each in statistics if len(gallery.covering[each.kind]) >= half)
