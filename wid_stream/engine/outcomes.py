"""What the engine concludes. Writers are surrogate keys here: names are added only on the way out."""

from typing import Literal

import msgspec

from wid_stream.engine.coverage import Coverage
from wid_stream.engine.ranking import Candidate

type State = Literal["insufficient", "provisional", "identified", "unknown"]
type FindingKind = Literal["other_hand_from_start", "other_hand_midway", "right_hand_returned"]
type Note = Literal["manner_not_enrolled", "capture_changed"]


class Decision(msgspec.Struct, frozen=True, tag=True):
    """Who is writing a turn, which covers the strokes from `first` up to `stop`. It leaves as a verdict."""

    count: int  # of earlier decisions in the session
    turn: int
    state: State
    writer: int | None
    characters: int
    first: int
    stop: int
    final: bool
    candidates: list[Candidate]
    tied: list[int] = []  # writers who all match, so that none of them can be named
    coverage: Coverage | None = None  # only at the end of finished ink that was under a claim
    capture_changed: bool | None = None  # against the enrollment; None unless final, with enough ink to tell


class Finding(msgspec.Struct, frozen=True, tag=True):
    """Another hand has begun to write under a claim, or the claimed one is back. It leaves as an alert."""

    count: int  # of earlier findings by the watch
    kind: FindingKind
    claimed: int
    likely: int | None
    first: int
    stop: int
    strength: float = 0.0  # the log-likelihood ratio against the claimed writer
    manner: str | None = None  # of the doubted ink
    notes: tuple[Note, ...] = ()  # innocent reasons why it may not match


class Transcript(msgspec.Struct, frozen=True, tag=True):
    """What was recognized in one piece."""

    text: str
    first: int
    stop: int


class Fault(msgspec.Struct, frozen=True, tag=True):
    """A plugin failed on some ink, which therefore counts for nothing."""

    detail: str


type Outcome = Decision | Finding | Transcript | Fault
