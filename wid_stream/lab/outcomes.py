"""Who is named at mock sites, by the daemon's own rule, and whether one set of models does better than another."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from wid_stream.engine.context import Context
from wid_stream.engine.gallery import Question
from wid_stream.engine.naming import Turn
from wid_stream.engine.statistic import Statistic, total
from wid_stream.lab.evaluation.shares import Share
from wid_stream.lab.trials import MockSite, opening

PROBE_LENGTHS = (20, 40, 160)  # characters
MOST_PROBES = 8  # of one length, from one passage
RESAMPLES = 2000


class Outcome(NamedTuple):
    """What was made of one probe."""

    writer: int
    length: int
    enrolled: bool
    named: bool  # anyone at all
    first: bool  # their own profile ranks first
    doubted: bool  # the evidence is against their own profile
    log_odds: float  # of the best candidate


class Difference(NamedTuple):
    """One measure, before and after a change of models. The change is in percentage points, with its 95% interval."""

    measure: str
    before: Share
    after: Share
    change: float
    low: float
    high: float


class Differences(NamedTuple):
    """All that decides between two sets of models."""

    named: Difference
    strangers: Difference
    misnamed: Difference
    doubted: Difference
    ranked_first: Difference

    def harm(self) -> Difference | None:
        """The first kind of wrong result that has become more frequent."""
        return next((each for each in (self.strangers, self.misnamed, self.doubted) if each.change > 0), None)

    def sure_loss(self) -> Difference | None:
        """The first measure that is worse by more than chance explains."""
        wrong = (each for each in (self.strangers, self.misnamed, self.doubted) if each.low > 0)
        return self.named if self.named.high < 0 else next(wrong, None)


def outcomes_at(site: MockSite, context: Context) -> Iterator[Outcome]:
    """Probe the members and strangers. The gallery must number the members from 1."""
    for number, writer in [*enumerate(site.members, 1), *((None, stranger) for stranger in site.strangers)]:
        probes = [(length, probe) for length in PROBE_LENGTHS for probe in _probes(writer.passages, length)]
        answers = context.gallery.answer([Question(probe, number) for _, probe in probes]) if probes else []
        for (length, probe), answer in zip(probes, answers, strict=True):
            turn = Turn()
            turn.judge([probe], [answer], context, final=True)
            best, doubted = turn.candidates[0], number is not None and answer.writers[number] < 0
            named, first = turn.writer is not None, best.writer == number
            yield Outcome(writer.key, length, number is not None, named, first, doubted, best.log_odds)


def differences(before: Sequence[Outcome], after: Sequence[Outcome]) -> Differences:
    """From the outcomes of the same probes under each set of models."""
    pairs = list(zip(before, after, strict=True))
    members = [pair for pair in pairs if pair[0].enrolled]
    strangers = [pair for pair in pairs if not pair[0].enrolled]
    short = [pair for pair in members if pair[0].length == PROBE_LENGTHS[0]]
    longer = [pair for pair in members if pair[0].length > PROBE_LENGTHS[0]]  # a few words raise no alert
    return Differences(
        _difference("named", [(a.writer, a.named and a.first, b.named and b.first) for a, b in members]),
        _difference("strangers named", [(a.writer, a.named, b.named) for a, b in strangers]),
        _difference("misnamed", [(a.writer, a.named and not a.first, b.named and not b.first) for a, b in members]),
        _difference("own ink doubted", [(a.writer, a.doubted, b.doubted) for a, b in longer]),
        _difference(f"ranked first at {PROBE_LENGTHS[0]}", [(a.writer, a.first, b.first) for a, b in short]),
    )


def _probes(passages: Iterable[Sequence[Statistic]], length: int) -> Iterator[Statistic]:
    """Stretches that do not overlap. One that is much too short is left out."""
    for passage in passages:
        for _ in range(MOST_PROBES):
            if not (pieces := opening(passage, length)) or (probe := total(pieces)).characters < length / 2:
                break
            yield probe
            passage = passage[len(pieces) :]


def _difference(measure: str, trials: Sequence[tuple[int, bool, bool]]) -> Difference:
    """Each trial is (writer, before, after). Whole writers are resampled, since one's probes go the same way."""
    writers, before, after = np.array(trials, dtype=np.int64).T
    groups = np.unique(writers, return_inverse=True)[1]
    gains, counts = np.bincount(groups, after - before), np.bincount(groups)
    drawn = np.random.default_rng(0).integers(len(counts), size=(RESAMPLES, len(counts)))
    low, high = np.quantile(100 * gains[drawn].sum(axis=1) / counts[drawn].sum(axis=1), [0.025, 0.975]).tolist()
    change = 100 * float(gains.sum()) / len(trials)
    return Difference(measure, Share.of(before, writers), Share.of(after, writers), change, low, high)
