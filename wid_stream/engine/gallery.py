"""Everyone enrolled, under one fit. A gallery never changes: enrolling makes a new one."""

from collections.abc import Collection, Generator, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import accumulate, chain, compress, pairwise
from operator import itemgetter
from typing import Any, NamedTuple

import msgspec
import numpy as np

from wid_stream.arrays import Floats, Ints
from wid_stream.batches import in_batches
from wid_stream.engine.calibration import COHORT, conditions_of, features
from wid_stream.engine.profile_rows import Index, ProfileRows
from wid_stream.engine.statistic import Kind, Statistic
from wid_stream.engine.toolkit import PluginError, Toolkit, checked, isolating, table_of
from wid_stream.engine.traits import Traits

COVERED = 80  # characters of a kind that a profile needs before ink of that kind can count against it
STYLE_COST = 1.0
RIVALS = 6  # profiles of a pool that are scored in full
QUESTIONS_AT_ONCE = 96
CROWD = 1000  # styles, beyond which a gallery gives up a little precision for memory and speed


class Profile(msgspec.Struct, frozen=True):
    writer: int
    styles: list[Statistic]


class SiteFit(msgspec.Struct, frozen=True):
    """What each matcher learned from the site's writers, and how many of them there were."""

    fits: list[dict[str, Floats]]
    writers: int

    @classmethod
    def of(cls, toolkit: Toolkit, writers: Sequence[Sequence[Floats]]) -> SiteFit:
        """`writers` holds, for each writer and matcher, the statistics of some stretches of ink."""
        fits = [
            checked(matcher, partial(matcher.fit, [own[index] for own in writers]), lambda _: True)
            for index, matcher in enumerate(toolkit.matchers)
        ]
        return cls([dict(fit) for fit in fits], len(writers))


class Question(NamedTuple):
    """Whose is this ink? The answer covers the nearest profiles, `about`, `references` and the best in `pool`."""

    statistic: Statistic
    about: int | None = None
    references: Sequence[Statistic] = ()  # other ink, taken to be by `about`
    pool: frozenset[int] | None = None


class Answer(NamedTuple):
    """Log-likelihood ratios of "that hand" against "somebody else's"."""

    writers: dict[int, float]
    references: list[float]


class ScoredPairs(NamedTuple):
    """Some questions' shortlisted rows, each followed by its hands. `spans` says which belong to each question."""

    spans: list[slice]
    owners: Ints
    features: Floats
    priors: Floats


type ScoringTask[Result] = Generator[list[Question], list[Answer], Result]
"""Reasoning that pauses for answers, so that many pens' questions are scored in one batch."""


@dataclass(frozen=True, eq=False)
class Gallery:
    """Each row is one style of one writer. Without `weights` it is uncalibrated: it ranks, but names nobody."""

    toolkit: Toolkit
    fit: SiteFit
    weights: Floats | None
    number: int
    owners: Ints
    kinds: Ints
    sizes: Floats
    priors: Floats
    traits: list[Traits]
    matcher_rows: list[ProfileRows]  # for each matcher
    index: Index
    rows_of: dict[int, range]
    covering: dict[Kind, frozenset[int]]  # the writers whose profile has each kind of writing

    @classmethod
    def empty(cls, toolkit: Toolkit, fit: SiteFit, weights: Floats | None) -> Gallery:
        whole, real = np.empty(0, dtype=int), np.empty(0)
        matcher_rows = [ProfileRows([]) for _ in toolkit.matchers]
        index = Index(toolkit.matchers[0], fit.fits[0], matcher_rows[0])
        covering = dict.fromkeys(Kind, frozenset[int]())
        return cls(toolkit, fit, weights, 0, whole, whole, real, real, [], matcher_rows, index, {}, covering)

    def updated(self, profiles: Sequence[Profile], keep: Collection[int] | None = None) -> Gallery:
        """With these profiles added or replaced and, if `keep` is given, without any other writer that it lacks."""
        kept = ~np.isin(self.owners, [profile.writer for profile in profiles])
        if keep is not None:
            kept &= np.isin(self.owners, list(keep))
        styles = [style for profile in profiles for style in profile.styles]
        matcher_rows = [stored_rows.only(kept) for stored_rows in self.matcher_rows]
        if kept.sum() + len(styles) > CROWD:
            matcher_rows = [stored_rows.compacted() for stored_rows in matcher_rows]
        for batch in in_batches(styles, 128):
            matcher_rows = list(map(ProfileRows.extended, matcher_rows, self._project(batch), strict=True))

        def joined(old: np.ndarray, new: Sequence[float]) -> np.ndarray:
            return np.concatenate([old[kept], np.array(new, dtype=old.dtype)])

        owners = joined(self.owners, [profile.writer for profile in profiles for _ in profile.styles])
        kinds = joined(self.kinds, [style.kind for style in styles])
        sizes = joined(self.sizes, [style.characters for style in styles])
        ample = (sizes >= COVERED) | (kinds == Kind.TEXT)  # running text needs no minimum
        return replace(
            self,
            owners=owners,
            kinds=kinds,
            sizes=sizes,
            priors=joined(self.priors, [prior for profile in profiles for prior in _priors(profile)]),
            traits=[*compress(self.traits, kept), *(style.traits for style in styles)],
            matcher_rows=matcher_rows,
            index=self.index.updated(kept, matcher_rows[0]),
            rows_of=_rows_of(owners),
            covering={kind: frozenset(owners[ample & (kinds == kind)].tolist()) for kind in Kind},
        )

    def edition(self, number: int, weights: Floats | None) -> Gallery:
        return replace(self, number=number, weights=weights)

    def styles_of(self, writer: int) -> list[str]:
        rows = self.rows_of.get(writer, ())
        styles = [f"{Kind(self.kinds[row]).name.lower()} ({self.sizes[row]:.0f})" for row in rows]
        text = [row for row in rows if self.kinds[row] == Kind.TEXT]
        blend = text[0] if len(text) > 1 else None
        return [style for style, row in zip(styles, rows, strict=True) if row != blend]

    def headcount(self, pool: frozenset[int] | None) -> int:
        return len(self.rows_of) if pool is None else self._pool(pool)[1]

    def answer(self, questions: Sequence[Question]) -> list[Answer]:
        spans, owners, table, priors = self.compare(questions)
        scores = (table[:, 0] if self.weights is None else table @ self.weights + priors).tolist()
        pairs = list(zip(owners.tolist(), scores, strict=True))
        answers = []
        for question, span in zip(questions, spans, strict=True):
            enrolled = span.stop - len(question.references)
            # In rising order, so that each writer is left with their nearest style.
            writers = dict(sorted(pairs[span.start : enrolled], key=itemgetter(1)))
            answers.append(Answer(writers, scores[enrolled : span.stop]))
        return answers

    def compare(self, questions: Sequence[Question]) -> ScoredPairs:
        count, references = len(questions), [hand for question in questions for hand in question.references]
        projected = self._project([question.statistic for question in questions] + references)
        leads = self.index.scores(projected[0][:count])
        listed = self._shortlists(questions, leads)
        visiting = _spans([len(question.references) for question in questions])
        scores = [
            self._score(column, rows[:count], rows[count:], listed, visiting) for column, rows in enumerate(projected)
        ]

        # The hands count as rows too, numbered on from the gallery's own.
        enrolled = len(self.owners)
        numbers = range(enrolled, enrolled + len(references))
        paired = [[*own, *numbers[span]] for own, span in zip(listed, visiting, strict=True)]
        rows = np.fromiter(chain.from_iterable(paired), dtype=int)
        # A hand with no name yet may be that of the nearest profile, which must then not count as its rival.
        nearest = self.owners[leads.argmax(axis=1)].tolist() if enrolled else [-1] * count
        abouts = np.array(
            [each.about or near for each, near in zip(questions, nearest, strict=True) for _ in each.references], int
        )
        owners = np.concatenate([self.owners, abouts])[rows]
        sizes = np.concatenate([self.sizes, [hand.characters for hand in references]])[rows]
        priors = np.concatenate([self.priors, np.zeros(len(references))])[rows]

        spans = _spans(lengths := [len(own) for own in paired])
        characters = np.array([question.statistic.characters for question in questions]).repeat(lengths)
        firsts = np.array([span.start for span in spans]).repeat(lengths)
        cohorts = firsts[:, None] + np.arange(min(COHORT, enrolled))
        conditions = conditions_of(characters, sizes, self.fit.writers)
        table = features(np.array(scores, dtype=float).T, owners, cohorts, conditions, self.weights, rows >= enrolled)
        return ScoredPairs(spans, owners, table, priors)

    def run_batched[Result](self, tasks: Iterable[ScoringTask[Result]]) -> list[Result]:
        """Run the tasks to their ends, side by side. A plugin's fault is raised in the one that met it."""
        running = dict(enumerate(tasks))
        results: dict[int, Result] = {}
        replies: dict[int, Any] = dict.fromkeys(running)
        while replies:
            asked = {}
            for index, reply in replies.items():
                try:
                    faults = [each for each in reply or () if isinstance(each, PluginError)]
                    asked[index] = running[index].throw(faults[0]) if faults else running[index].send(reply)
                except StopIteration as end:
                    results[index] = end.value
            everything = [each for questions in asked.values() for each in questions]
            answers = iter(isolating(self.answer, everything, QUESTIONS_AT_ONCE))
            replies = {index: [next(answers) for _ in questions] for index, questions in asked.items()}
        return [results[index] for index in running]

    def _shortlists(self, questions: Sequence[Question], leads: Floats) -> list[list[int]]:
        """Each begins with its cohort."""
        shortlists = []
        for question, lead, listed in zip(questions, leads, _best(leads, COHORT).tolist(), strict=True):
            if question.pool is not None:
                rows = self._pool(question.pool)[0]
                listed += rows[_best(lead[rows], RIVALS)].tolist()
            shortlists.append(list(dict.fromkeys([*listed, *self.rows_of.get(question.about or -1, ())])))
        return shortlists

    @cached_property
    def _pools(self) -> dict[frozenset[int], tuple[Ints, int]]:
        return {}

    def _pool(self, pool: frozenset[int]) -> tuple[Ints, int]:
        if pool not in self._pools:
            self._pools[pool] = np.flatnonzero(np.isin(self.owners, list(pool))), len(pool & self.rows_of.keys())
        return self._pools[pool]

    def _project(self, statistics: Sequence[Statistic]) -> list[Floats]:
        sums = np.array([statistic.values for statistic in statistics], dtype=np.float32)
        return [
            checked(matcher, partial(matcher.project, fit, sums[:, columns]), lambda rows: len(rows) == len(sums))
            for matcher, fit, columns in zip(self.toolkit.matchers, self.fit.fits, self.toolkit.columns, strict=True)
        ]

    def _score(
        self, column: int, probes: Floats, references: Floats, listed: list[list[int]], own: list[slice]
    ) -> Floats:
        """One matcher's scores, end to end: each probe against its listed rows and its `own` span of the hands."""
        matcher, fit, stored_rows = self.toolkit.matchers[column], self.fit.fits[column], self.matcher_rows[column]
        visitors = list(stored_rows.as_stored(references))

        def score() -> Floats:
            tables = [
                matcher.score(fit, probes[index : index + 1], stored_rows.take(rows, visitors[span]))
                for index, (rows, span) in enumerate(zip(listed, own, strict=True))
                if rows or visitors[span]
            ]
            return np.concatenate(tables or [np.empty((1, 0))], axis=1)

        scores: Floats = checked(matcher, score, table_of(1, sum(map(len, listed)) + len(references)))[0]
        return scores


def _priors(profile: Profile) -> list[float]:
    """Each further style is one more chance of a false match, so it must fit better than the blend does."""
    kinds = [style.kind for style in profile.styles]
    return [-STYLE_COST if kind == Kind.TEXT and kind in kinds[:row] else 0.0 for row, kind in enumerate(kinds)]


def _rows_of(owners: Ints) -> dict[int, range]:
    """A writer's rows lie together."""
    writers, firsts, counts = np.unique(owners, return_index=True, return_counts=True)
    return dict(
        zip(writers.tolist(), map(range, firsts.tolist(), (firsts + counts).tolist(), strict=True), strict=True)
    )


def _spans(lengths: list[int]) -> list[slice]:
    return [slice(*span) for span in pairwise(accumulate(lengths, initial=0))]


def _best(scores: Floats, count: int) -> Ints:
    """Along the last axis, in no order."""
    return np.argpartition(scores, -count)[..., -count:] if scores.shape[-1] > count else scores.argsort()
