"""Everyone enrolled, under one fit. A gallery never changes: enrolling makes a new one."""

from collections.abc import Collection, Generator, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeAlias, TypeVar

import msgspec
import numpy as np

from wid_stream.arrays import Floats, Ints
from wid_stream.engine.calibration import COHORT, features
from wid_stream.engine.evidence import Kind, Tally
from wid_stream.engine.toolkit import PluginError, Toolkit, checked, isolating, table_of

Result = TypeVar("Result")

COVERED = 80  # characters of a kind that a profile needs before ink of that kind can count against it
STYLE_COST = 1.0
RIVALS = 6  # profiles of a pool that are scored in full


class Profile(msgspec.Struct, frozen=True):
    writer: int
    styles: list[Tally]


class SiteFit(msgspec.Struct, frozen=True):
    """What each matcher learned from the site's writers, and how many of them there were."""

    fits: list[dict[str, Floats]]
    writers: int

    @classmethod
    def of(cls, toolkit: Toolkit, writers: Sequence[Sequence[Floats]]) -> "SiteFit":
        """`writers` holds, for each writer and matcher, the statistics of some stretches of ink."""
        fits = [
            checked(matcher, partial(matcher.fit, [own[index] for own in writers]), lambda _: True)
            for index, matcher in enumerate(toolkit.matchers)
        ]
        return cls([dict(fit) for fit in fits], len(writers))


class Question(NamedTuple):
    """Whose is this ink? Besides the nearest profiles, the answer covers `about`, `hands` and the best in `pool`."""

    tally: Tally
    about: int | None = None
    hands: Sequence[Tally] = ()  # other ink, taken to be by `about`
    pool: frozenset[int] | None = None


class Answer(NamedTuple):
    """Log-likelihood ratios of "that hand" against "somebody else's"."""

    writers: dict[int, float]
    hands: list[float]


Inquiry: TypeAlias = Generator[list[Question], list[Answer], Result]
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
    rows: list[Floats]  # for each matcher

    @classmethod
    def empty(cls, toolkit: Toolkit, fit: SiteFit, weights: Floats | None) -> "Gallery":
        return cls(toolkit, fit, weights, 0, np.empty(0, dtype=int), np.empty(0, dtype=int), np.empty(0), [])

    def updated(self, profiles: Sequence[Profile], keep: Collection[int] | None = None) -> "Gallery":
        """With these profiles added or replaced and, if `keep` is given, without any other writer that it lacks."""
        kept = ~np.isin(self.owners, [profile.writer for profile in profiles])
        if keep is not None:
            kept &= np.isin(self.owners, list(keep))
        styles = [style for profile in profiles for style in profile.styles]
        owners = np.array([profile.writer for profile in profiles for _ in profile.styles], dtype=int)
        blocks = [[rows[kept] for rows in self.rows]] if self.rows else []
        blocks += [self._project(styles[start : start + 256]) for start in range(0, len(styles), 256)]
        return replace(
            self,
            owners=np.concatenate([self.owners[kept], owners]),
            kinds=np.concatenate([self.kinds[kept], np.array([style.kind for style in styles], dtype=int)]),
            sizes=np.concatenate([self.sizes[kept], [style.characters for style in styles]]),
            rows=[np.concatenate(parts) for parts in zip(*blocks, strict=True)],
        )

    def edition(self, number: int, weights: Floats | None) -> "Gallery":
        return replace(self, number=number, weights=weights)

    @cached_property
    def rows_of(self) -> dict[int, list[int]]:
        rows: dict[int, list[int]] = {}
        for row, writer in enumerate(self.owners.tolist()):
            rows.setdefault(writer, []).append(row)
        return rows

    @cached_property
    def covering(self) -> dict[Kind, frozenset[int]]:
        """For each kind of writing, the writers whose profile has it. Running text needs no minimum."""
        ample = (self.sizes >= COVERED) | (self.kinds == Kind.TEXT)
        return {kind: frozenset(self.owners[ample & (self.kinds == kind)].tolist()) for kind in Kind}

    @cached_property
    def _priors(self) -> Floats:
        """Each further style is one more chance of a false match, so it must fit better than the blend does."""
        priors = np.zeros(len(self.owners))
        for rows in self.rows_of.values():
            priors[[row for row in rows if self.kinds[row] == Kind.TEXT][1:]] = -STYLE_COST
        return priors

    def styles_of(self, writer: int) -> list[str]:
        rows = self.rows_of.get(writer, [])
        styles = [f"{Kind(self.kinds[row]).name.lower()} ({self.sizes[row]:.0f})" for row in rows]
        text = [row for row in rows if self.kinds[row] == Kind.TEXT]
        blend = text[0] if len(text) > 1 else None
        return [style for style, row in zip(styles, rows, strict=True) if row != blend]

    def headcount(self, pool: frozenset[int] | None) -> int:
        return len(self.rows_of) if pool is None else self._pool(pool)[1]

    def answer(self, questions: Sequence[Question]) -> list[Answer]:
        answers = []
        for question, (owners, table, priors) in zip(questions, self.compare(questions), strict=True):
            ratios = (table[:, 0] if self.weights is None else table @ self.weights + priors).tolist()
            enrolled = len(owners) - len(question.hands)
            # In rising order, so that each writer is left with their nearest style.
            writers = {owner: ratio for ratio, owner in sorted(zip(ratios, owners[:enrolled].tolist(), strict=False))}
            answers.append(Answer(writers, ratios[enrolled:]))
        return answers

    def compare(self, questions: Sequence[Question]) -> list[tuple[Ints, Floats, Floats]]:
        """For each question, the shortlisted rows and hands: their owners, calibration features and log priors."""
        probes = self._project([question.tally for question in questions])
        hands = self._project(other) if (other := [hand for each in questions for hand in each.hands]) else []
        leads = self._score(0, probes[0], self.rows[0]) if len(self.owners) else np.empty((len(questions), 0))
        tables, used = [], 0
        for index, (question, lead) in enumerate(zip(questions, leads, strict=True)):
            listed, own = self._shortlist(question, lead), slice(used, used + len(question.hands))
            used = own.stop
            scores = np.empty((len(listed) + len(question.hands), len(probes)))
            for column, projected in enumerate(probes):
                probe = projected[index : index + 1]
                if listed:
                    scores[: len(listed), column] = (
                        self._score(column, probe, self.rows[column][listed])[0] if column else lead[listed]
                    )
                if question.hands:
                    scores[len(listed) :, column] = self._score(column, probe, hands[column][own])[0]
            owners = np.array(self.owners[listed].tolist() + [question.about or -1] * len(question.hands), dtype=int)
            sizes = np.array(self.sizes[listed].tolist() + [hand.characters for hand in question.hands])
            cohort = min(COHORT, len(listed))
            table = features(scores, owners, sizes, question.tally.characters, self.fit.writers, cohort)
            tables.append((owners, table, np.concatenate([self._priors[listed], np.zeros(len(question.hands))])))
        return tables

    def pursue(self, inquiries: Iterable[Inquiry[Result]]) -> list[Result]:
        """Run the inquiries to their ends, side by side. A plugin's fault is raised in the one that met it."""
        running = dict(enumerate(inquiries))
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
            answers = iter(isolating(self.answer, [each for questions in asked.values() for each in questions]))
            replies = {index: [next(answers) for _ in questions] for index, questions in asked.items()}
        return [results[index] for index in running]

    def _shortlist(self, question: Question, lead: Floats) -> list[int]:
        listed = _best(lead, COHORT).tolist()
        if question.pool is not None:
            rows = self._pool(question.pool)[0]
            listed += rows[_best(lead[rows], RIVALS)].tolist()
        return list(dict.fromkeys(listed + self.rows_of.get(question.about or -1, [])))

    @cached_property
    def _pools(self) -> dict[frozenset[int], tuple[Ints, int]]:
        return {}

    def _pool(self, pool: frozenset[int]) -> tuple[Ints, int]:
        if pool not in self._pools:
            self._pools[pool] = np.flatnonzero(np.isin(self.owners, list(pool))), len(pool & self.rows_of.keys())
        return self._pools[pool]

    def _project(self, tallies: Sequence[Tally]) -> list[Floats]:
        sums = np.array([tally.statistic for tally in tallies], dtype=np.float32)
        return [
            checked(matcher, partial(matcher.project, fit, sums[:, columns]), lambda rows: len(rows) == len(sums))
            for matcher, fit, columns in zip(self.toolkit.matchers, self.fit.fits, self.toolkit.columns, strict=True)
        ]

    def _score(self, column: int, probes: Floats, profiles: Floats) -> Floats:
        matcher = self.toolkit.matchers[column]
        score = partial(matcher.score, self.fit.fits[column], probes, profiles)
        return checked(matcher, score, table_of(len(probes), len(profiles)))


def _best(scores: Floats, count: int) -> Ints:
    return np.argpartition(scores, -count)[-count:] if len(scores) > count else np.arange(len(scores))
