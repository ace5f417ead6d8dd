"""Enrolled and probed letters, on which variants are compared with nothing of the engine between."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wid_stream.arrays import Flags, Floats, Ints
from wid_stream.lab.evaluation.reading import Writer
from wid_stream.lab.evaluation.shares import Share
from wid_stream.lab.methods.characters import Characters
from wid_stream.lab.methods.variant import Variant
from wid_stream.letters.matcher import PrototypeMatcher

RUNS = 10
RAREST = 0.005  # a letter with a smaller share of the text is not ranked, as j, q, x and z are not in the thesis


class LetterPower(NamedTuple):
    letter: str
    top1: Share
    percent_of_text: float


class Bench(NamedTuple):
    enrolled: Characters
    authors: Ints  # of each enrolled document, each writer's together and in order
    probed: Characters
    truths: Ints  # the writer of each probed document

    @classmethod
    def of(cls, base: PrototypeMatcher, writers: Sequence[Writer]) -> Bench:
        """It probes with the longest excerpt of each document."""
        numbers = np.arange(len(writers))
        return cls(
            Characters.of(base, [text for writer in writers for text in writer.enrolled]),
            numbers.repeat([len(writer.enrolled) for writer in writers]),
            Characters.of(base, [excerpts[-1] for writer in writers for excerpts in writer.probed]),
            numbers.repeat([len(writer.probed) for writer in writers]),
        )

    def with_one_reference(self) -> Bench:
        first = np.diff(self.authors, prepend=-1) != 0
        return self._replace(enrolled=self.enrolled.where(first[self.enrolled.homes]))


class Contest:
    """One variant on one bench."""

    def __init__(self, bench: Bench, variant: Variant) -> None:
        self.bench, self.variant, self.writers = bench, variant, int(bench.authors[-1]) + 1
        sums = variant.sums(bench.enrolled._replace(homes=bench.authors[bench.enrolled.homes]), self.writers)
        self.fit = variant.fit(list(sums[:, None]))
        self.profiles = variant.project(self.fit, sums)

    @cached_property
    def top1(self) -> Share:
        truths = self.bench.truths
        return Share.of(self._right(self.variant.sums(self.bench.probed, len(truths)), truths), truths)

    def by_length(self, lengths: Sequence[int]) -> list[Share]:
        """Each writer's probed documents are taken as one, and letters are deleted from it at random."""
        probed, variant, random = self.bench.probed, self.variant, np.random.default_rng(0)
        probed = probed.where(variant.letters_of(probed) >= 0)
        letters, authors = variant.letters_of(probed), self.bench.truths[probed.homes]
        memberships, everyone = variant.memberships(probed.rows, letters), np.arange(self.writers)
        right: list[list[Flags]] = [[] for _ in lengths]
        for _ in range(RUNS):
            order = np.lexsort((random.random(len(authors)), authors))
            places = np.arange(len(authors)) - authors.searchsorted(authors)
            for runs, length in zip(right, lengths, strict=True):
                kept = order[places < length]
                sums = variant.summed(memberships[kept], letters[kept], authors[kept], self.writers)
                runs.append(self._right(sums, everyone))
        return [Share.of(np.concatenate(runs), np.tile(everyone, RUNS)) for runs in right]

    @cached_property
    def letter_powers(self) -> list[LetterPower]:
        """Each letter alone, best first, over the probes and the references that have it."""
        variant, truths = self.variant, self.bench.truths
        probes = variant.project(self.fit, variant.sums(self.bench.probed, len(truths)))
        known = self.profiles[..., -1] > 0
        distances = (variant.by_letter(self.fit, probe, self.profiles)[0] for probe in probes)
        right = np.array([np.where(known, each, np.inf).argmin(axis=0) for each in distances]) == truths[:, None]
        tried = (probes[..., -1] > 0) & known[truths]
        counts = probes[..., -1].sum(axis=0) + self.profiles[..., -1].sum(axis=0)
        powers = [
            LetterPower(letter, Share.of(right[own, index], truths[own]), round(float(100 * share), 2))
            for letter, index in variant.alphabet.items()
            if (own := tried[:, index]).any() and (share := counts[index] / counts.sum()) >= RAREST
        ]
        return sorted(powers, key=lambda power: -power.top1.percent)

    def _right(self, sums: Floats, truths: Ints) -> Flags:
        scores = self.variant.score(self.fit, self.variant.project(self.fit, sums), self.profiles)
        right: Flags = scores.argmax(axis=1) == truths
        return right
