"""The three kinds of stream, and the messages about them that pass between the journal's thread and the analyst's.

Nothing here can be changed once it is made. A stream that is opened again is a new object, so that late results for
the old one are known for what they are.
"""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

import msgspec

from wid_stream.db.snapshots import SessionSummary, Snapshot, WatchSummary
from wid_stream.engine.outcomes import Outcome, State
from wid_stream.engine.ranking import Candidate
from wid_stream.engine.steps import Step
from wid_stream.engine.watch_states import WatchState


@dataclass(frozen=True, eq=False, slots=True)
class SessionStream:
    """One session of a pen, in which the writers are to be named."""

    key: int
    pen: str
    name: str
    set_aside: bool = False  # its ink hangs a plugin


@dataclass(frozen=True, eq=False, slots=True)
class SeatStream:
    """The evidence of one seat in a sitting, which is to be checked against the candidate."""

    key: int
    sitting: int


@dataclass(frozen=True, eq=False, slots=True)
class EnrollmentStream:
    """The ink of a live enrollment, which is only to be checked for a change of hand."""

    key: int


type WatchStream = SeatStream | EnrollmentStream
type Stream = SessionStream | WatchStream


class Span(NamedTuple):
    """The steps from `first` up to `stop`, which the analyst is to read from the journal."""

    first: int
    stop: int


class Command(Enum):
    """What the analyst can be told to do with a stream."""

    SAVE = auto()  # make a snapshot once nothing waits
    DROP = auto()  # forget it, with whatever waits


# A stream's first request is the snapshot from which it goes on.
type Request = tuple[Stream, Snapshot[Any] | Step | Span | Command]


class TurnProgress(NamedTuple):
    """What is believed of a session's open turn."""

    number: int = 0
    state: State | None = None
    writer: int | None = None
    characters: int = 0
    candidates: tuple[Candidate, ...] = ()
    tied: tuple[int, ...] = ()


class WatchProgress(NamedTuple):
    """How a watch stands."""

    state: WatchState = WatchState.WATCHED
    characters: int = 0
    problem: str = ""  # why its ink is not being read


class SessionResult(msgspec.Struct, frozen=True, gc=False):
    """What came of some steps of a session. The outcomes must be committed together with the snapshot."""

    stream: SessionStream
    steps: list[Step]
    outcomes: list[Outcome]
    snapshot: Snapshot[SessionSummary] | None
    progress: TurnProgress
    set_aside: bool


class WatchResult(msgspec.Struct, frozen=True, gc=False):
    """What came of some steps of a watch. The outcomes must be committed together with the snapshot."""

    stream: WatchStream
    steps: list[Step]
    outcomes: list[Outcome]
    snapshot: Snapshot[WatchSummary] | None
    progress: WatchProgress
    likely: int | None  # the present guess at whose the other hand is


type Result = SessionResult | WatchResult
