"""The account of a watch's ink: what was verified, what was contradicted, and what was neither, and why."""

from collections.abc import Container, Iterable, Mapping
from typing import Literal

import msgspec
from msgspec.structs import replace

from wid_stream.engine.statistic import Kind

type Standing = Literal["verified", "contradicted", "unverified"]
type Cause = Literal[
    "pending",  # too recent to have been checked
    "weak_match",  # it matches neither well enough to verify nor badly enough to alert
    "manner_not_enrolled",  # the profile has no writing of this manner
    "no_profile",  # the claimed writer has no profile
    "not_writing",  # no handwriting was read in these strokes, as in a drawing
    "dismissed",  # it raised an alert, which a reviewer dismissed
]

FEWEST_PASSED_OVER = 8  # strokes: a shorter gap, such as an underline, counts with the writing after it


class Coverage(msgspec.Struct, frozen=True):
    """The characters written under a claim: those that match, those that an alert covers, and the rest."""

    verified: int = 0
    contradicted: int = 0
    unverified: int = 0

    @classmethod
    def of(cls, stretches: Iterable[Stretch]) -> Coverage:
        """The totals of a strip."""
        totals = dict.fromkeys(cls.__struct_fields__, 0)
        for stretch in stretches:
            totals[stretch.standing] += stretch.characters
        return cls(**totals)


class Stretch(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """The strokes from `first` up to `stop`, which all have one standing."""

    first: int
    stop: int
    characters: int
    standing: Standing
    cause: Cause | None = None  # why it is unverified
    finding: int | None = None  # the count of the finding that began its episode


class Pending(msgspec.Struct, gc=False):
    """A piece whose standing may yet change."""

    first: int
    stop: int
    characters: int
    kind: Kind
    matched: bool = False  # when the pen last came to rest


class Ledger(msgspec.Struct):
    """Decided stretches, and after them the pieces that still wait for a decision."""

    decided: list[Stretch] = []
    pending: list[Pending] = []

    @property
    def verified(self) -> int:
        """The characters that are verified, for good or for now."""
        decided = sum(each.characters for each in self.decided if each.standing == "verified")
        return decided + sum(piece.characters for piece in self.pending if piece.matched)

    @property
    def waiting(self) -> int:
        """The characters that wait for their check."""
        return sum(piece.characters for piece in self.pending if not piece.matched)

    def match_for_now(self, kinds: Container[Kind]) -> None:
        """Show the pending pieces of these kinds as verified, until they are decided."""
        for piece in self.pending:
            piece.matched = piece.kind in kinds

    def decide(self, before: float, causes: Mapping[Kind, Cause | None]) -> None:
        """Verify the pieces that begin before a stroke, except those whose kind has a cause not to."""
        for piece in self._take(before):
            cause = causes[piece.kind]
            _append(self.decided, _stretch(piece, "unverified" if cause else "verified", cause))

    def contradict(self, before: float, finding: int) -> None:
        """Count the pieces that begin before a stroke as part of a finding's episode."""
        for piece in self._take(before):
            _append(self.decided, _stretch(piece, "contradicted", finding=finding))

    def review(self, finding: int, dismissed: bool) -> None:
        """Mark an episode's ink as dismissed, or as contradicted again."""
        standing, cause = ("unverified", "dismissed") if dismissed else ("contradicted", None)
        self.decided = [
            replace(each, standing=standing, cause=cause) if each.finding == finding else each for each in self.decided
        ]

    def clear(self, first: int, stop: int) -> set[int]:
        """Verify the writing that a spot check matched. Return the findings whose episodes it reaches into."""
        matched = [each for each in self.decided if each.characters and each.first < stop and first < each.stop]
        findings = {each.finding for each in matched if each.finding is not None}
        self.decided = [
            replace(each, standing="verified", cause=None, finding=None)
            if each in matched or each.finding in findings
            else each
            for each in self.decided
        ]
        return findings

    def strip(self, reached: int, episode: int | None) -> list[Stretch]:
        """Every stroke before `reached`, in order. `episode` is the finding whose episode is open, if any."""
        strip = list(self.decided)
        for piece in self.pending:
            if episode is not None:
                _append(strip, _stretch(piece, "contradicted", finding=episode))
            elif piece.matched:
                _append(strip, _stretch(piece, "verified"))
            else:
                _append(strip, _stretch(piece, "unverified", "pending"))
        _mark_gap(strip, reached)
        return strip

    def _take(self, before: float) -> list[Pending]:
        count = sum(piece.first < before for piece in self.pending)
        taken, self.pending = self.pending[:count], self.pending[count:]
        return taken


def _stretch(piece: Pending, standing: Standing, cause: Cause | None = None, finding: int | None = None) -> Stretch:
    return Stretch(piece.first, piece.stop, piece.characters, standing, cause, finding)


def _append(strip: list[Stretch], new: Stretch) -> None:
    """Continue the strip, with no gap, merging neighbours that are alike."""
    _mark_gap(strip, new.first)
    if not strip:
        strip.append(replace(new, first=0))
        return
    last = strip[-1]
    if (last.standing, last.cause, last.finding) == (new.standing, new.cause, new.finding):
        strip[-1] = replace(last, stop=new.stop, characters=last.characters + new.characters)
    else:
        strip.append(replace(new, first=last.stop))


def _mark_gap(strip: list[Stretch], stop: int) -> None:
    first = strip[-1].stop if strip else 0
    if stop - first >= FEWEST_PASSED_OVER:
        strip.append(Stretch(first, stop, 0, "unverified", "not_writing"))
