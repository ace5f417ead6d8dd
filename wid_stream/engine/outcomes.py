"""What the engine concludes. Writers are surrogate keys here: names are added only on the way out."""

from typing import Literal, TypeAlias

import msgspec

from wid_stream.engine.ranking import Candidate

State: TypeAlias = Literal["insufficient", "provisional", "identified", "unknown"]
FindingKind: TypeAlias = Literal["other_hand_from_start", "other_hand_midway", "right_hand_returned"]


class Decision(msgspec.Struct, frozen=True, tag=True):
    count: int  # of earlier decisions in the session
    turn: int
    state: State
    writer: int | None
    characters: int
    first: int
    stop: int
    final: bool
    candidates: list[Candidate]


class Finding(msgspec.Struct, frozen=True, tag=True):
    count: int  # of earlier findings by the watch
    kind: FindingKind
    claimed: int
    likely: int | None
    first: int
    stop: int


class Transcript(msgspec.Struct, frozen=True, tag=True):
    text: str
    first: int
    stop: int


class Fault(msgspec.Struct, frozen=True, tag=True):
    """A plugin failed on some ink, which therefore counts for nothing."""

    detail: str


Outcome: TypeAlias = Decision | Finding | Transcript | Fault
