"""The parts that plugins play. None keeps state between calls, and no piece may sway another's result."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from wid_stream.arrays import Flags, Floats
from wid_stream.ink.piece import Letter, Piece
from wid_stream.ink.stroke import Stroke

type Fit = Mapping[str, Floats]
"""What a matcher has learned from the writers of one site."""


class Part(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def version(self) -> str:
        """Must change whenever results do: profiles are then rebuilt from the enrolled ink."""


class Recognizer(Part, Protocol):
    def recognize(self, pieces: Sequence[Piece]) -> list[list[Letter]]:
        """The letters of each piece, in reading order."""


class Matcher(Part, Protocol):
    """Turns ink into a statistic that adds, so that any stretch of ink is the sum of its pieces."""

    @property
    def width(self) -> int:
        """The number of values in a statistic."""

    def statistic(self, pieces: Sequence[Piece]) -> Floats:
        """(pieces, width)"""

    def fit(self, writers: Sequence[Floats]) -> Fit:
        """Learn from each enrolled writer's (pieces, width). There may be no writers."""

    def project(self, fit: Fit, sums: Floats) -> Floats:
        """Do once for each of (n, width) what `score` would otherwise do for every pair."""

    def score(self, fit: Fit, probes: Floats, profiles: Floats) -> Floats:
        """(probes, profiles) from projected rows. Higher is more alike."""


@runtime_checkable
class ApproximateScorer(Protocol):
    """What a matcher may also offer, so that it can lead the search among thousands of writers cheaply."""

    def rough_scorer(self, fit: Fit, profiles: Floats) -> Callable[[Floats], Floats]:
        """For a block of projected profiles: a function of the probes, which gives very nearly what `score` does."""


@runtime_checkable
class Adaptable(Protocol):
    """A matcher whose model files a site's adaptation may replace."""

    def with_files(self, files: Mapping[str, bytes]) -> Matcher:
        """A copy that takes the content of these files, by name, in place of its own."""


class Look(NamedTuple):
    writing: Flags  # (strokes,) false for a drawing, a rule or a crossing-out
    orientations: Floats  # (8,) log-likelihood that the piece has been turned by each of `ORIENTATIONS`


class Screen(Part, Protocol):
    def look(self, pieces: Sequence[Piece]) -> list[Look]: ...


class Reader(Protocol):
    @property
    def name(self) -> str: ...

    def accepts(self, suffix: str, content: bytes) -> bool:
        """Whether this is the reader's format. `suffix` is in lower case, with its dot, and may be empty."""

    def read(self, content: bytes) -> list[Stroke]:
        """The pen's strokes in writing order. Raises `InkError`, naming the cause."""
