"""Who is named at mock sites, by the daemon's own rule, and whether one set of models does better than another."""

from collections.abc import Callable, Iterable, Iterator, Sequence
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
    """From the outcomes of the same writers' ink under each set of models."""
    shortest = PROBE_LENGTHS[0]

    def of(measure: str, counted: Callable[[Outcome], bool], hit: Callable[[Outcome], bool]) -> Difference:
        return _difference(
            measure, *([(each.writer, hit(each)) for each in own if counted(each)] for own in (before, after))
        )

    return Differences(
        of("named", lambda each: each.enrolled, lambda each: each.named and each.first),
        of("strangers named", lambda each: not each.enrolled, lambda each: each.named),
        of("misnamed", lambda each: each.enrolled, lambda each: each.named and not each.first),
        # A few words raise no alert.
        of("own ink doubted", lambda each: each.enrolled and each.length > shortest, lambda each: each.doubted),
        of(
            f"ranked first at {shortest}",
            lambda each: each.enrolled and each.length == shortest,
            lambda each: each.first,
        ),
    )


def _probes(passages: Iterable[Sequence[Statistic]], length: int) -> Iterator[Statistic]:
    """Stretches that do not overlap. One that is much too short is left out."""
    for passage in passages:
        for _ in range(MOST_PROBES):
            if not (pieces := opening(passage, length)) or (probe := total(pieces)).characters < length / 2:
                break
            yield probe
            passage = passage[len(pieces) :]


def _difference(measure: str, before: Sequence[tuple[int, bool]], after: Sequence[tuple[int, bool]]) -> Difference:
    """Each trial is (writer, hit). Whole writers are resampled, since one writer's probes go the same way."""
    everyone = sorted({writer for writer, _ in (*before, *after)})
    drawn = np.random.default_rng(0).integers(len(everyone), size=(RESAMPLES, len(everyone)))
    shares, rates, resampled = [], [], []
    for trials in (before, after):
        writers, hits = np.array(trials, dtype=np.int64).T
        places = np.searchsorted(everyone, writers)
        own_hits, own_trials = (np.bincount(places, weights, len(everyone)) for weights in (hits, None))
        shares.append(Share.of(hits, writers))
        rates.append(100 * float(hits.mean()))
        resampled.append(100 * own_hits[drawn].sum(axis=1) / np.maximum(own_trials[drawn].sum(axis=1), 1))
    low, high = np.quantile(resampled[1] - resampled[0], [0.025, 0.975]).tolist()
    return Difference(measure, shares[0], shares[1], rates[1] - rates[0], low, high)
