"""Enrolls and probes with one toolkit, by the same steps as `enroll` and `identify`."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from wid_stream.arrays import Floats
from wid_stream.cores import in_threads
from wid_stream.engine.context import Context
from wid_stream.engine.enrollment import Sample, find_styles, fitting_rows
from wid_stream.engine.gallery import Gallery, SiteFit
from wid_stream.engine.outcomes import Decision
from wid_stream.engine.policy import Policy
from wid_stream.engine.session import Session
from wid_stream.engine.statistic import Statistic, by_kind
from wid_stream.engine.toolkit import Toolkit
from wid_stream.lab.evaluation.reading import Writer, statistics_of
from wid_stream.writers.galleries import MOST_FITTED

FOLDS = 5


class Trial(NamedTuple):
    writer: int  # from 1
    decisions: list[Decision]  # one for each length


class Fold(NamedTuple):
    """A gallery that lacks some writers, with those to probe as its members and as strangers to it."""

    context: Context
    members: list[int]
    strangers: list[int]


def site_fit(toolkit: Toolkit, writers: Sequence[Sequence[Sample]]) -> SiteFit:
    chosen = writers[:: -(-len(writers) // MOST_FITTED) or 1]
    return SiteFit.of(toolkit, [fitting_rows(toolkit, samples) for samples in chosen])


class Run:
    """One toolkit's statistics of every writer's enrolled and probed ink. Writers are numbered from 1."""

    def __init__(self, toolkit: Toolkit, weights: Floats | None, policy: Policy, writers: Iterable[Writer]) -> None:
        self.toolkit, self.weights, self.policy = toolkit, weights, policy
        self.samples: dict[int, list[Sample]] = {}
        self.probes: dict[int, list[list[list[Statistic]]]] = {}  # for each document and length, summed by kind
        self.passages: dict[int, list[list[Statistic]]] = {}  # the pieces of each document's longest excerpt
        for key, (samples, probed) in enumerate(in_threads(self._measured, writers), 1):
            self.samples[key] = samples
            self.probes[key] = [list(map(by_kind, excerpts)) for excerpts in probed]
            if weights is not None:  # only a calibrated toolkit can watch
                self.passages[key] = [excerpts[-1] for excerpts in probed]
        blank = Gallery.empty(toolkit, site_fit(toolkit, []), weights)
        self.profiles = blank.run_batched(find_styles(blank, key, own) for key, own in self.samples.items())

    def closed(self) -> list[Trial]:
        """With everyone enrolled."""
        return self._probe(self._context(self.samples), self.samples)

    def open(self) -> tuple[list[Trial], list[Trial]]:
        """Every probe once as a member's and once as a stranger's."""
        members = [trial for fold in self.folds for trial in self._probe(fold.context, fold.members)]
        return members, [trial for fold in self.folds for trial in self._probe(fold.context, fold.strangers)]

    @cached_property
    def folds(self) -> list[Fold]:
        """Every writer is a member in one fold, and a stranger in one. A fold's fit never sees its strangers."""
        keys = list(self.samples)
        count = min(FOLDS, len(keys))
        dealt = [keys[fold::count] for fold in range(count)]
        return [
            Fold(self._context(set(keys) - set(strangers)), dealt[(fold + 1) % count], strangers)
            for fold, strangers in enumerate(dealt)
        ]

    def _measured(self, writer: Writer) -> tuple[list[Sample], list[list[list[Statistic]]]]:
        """The enrolled samples, and the pieces of each excerpt of each probed document."""
        toolkit = self.toolkit
        samples = [Sample.of(toolkit, statistics_of(toolkit, text)) for text in writer.enrolled]
        return samples, [[statistics_of(toolkit, text) for text in excerpts] for excerpts in writer.probed]

    def _context(self, members: Collection[int]) -> Context:
        fit = site_fit(self.toolkit, [own for key, own in self.samples.items() if key in members])
        profiles = [profile for profile in self.profiles if profile.writer in members]
        return Context(Gallery.empty(self.toolkit, fit, self.weights).updated(profiles), self.policy)

    def _probe(self, context: Context, keys: Iterable[int]) -> list[Trial]:
        trials = []
        for key in keys:
            for excerpts in self.probes[key]:
                decided = context.gallery.run_batched(Session.holding(sums).rest(context) for sums in excerpts)
                trials.append(Trial(key, [decision for (decision,) in decided]))
        return trials
