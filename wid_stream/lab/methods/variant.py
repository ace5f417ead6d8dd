"""A prototype matcher with some of its formulas or its prototypes exchanged."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from wid_stream.arrays import Floats, Ints
from wid_stream.ink.piece import Piece
from wid_stream.lab.methods import proposals
from wid_stream.lab.methods.characters import Characters
from wid_stream.lab.methods.codebook import ANY_LETTER, Codebook
from wid_stream.lab.methods.options import Options
from wid_stream.letters import formulas
from wid_stream.letters.matcher import PRIOR_WRITERS, PrototypeMatcher
from wid_stream.plugin.roles import Fit

DISTANCES = {
    "chi-square": formulas.chi_square,
    "euclidean": formulas.weighted_euclidean,
    "kl": formulas.kullback_leibler,
}


def _kernel(options: Options, beta: float) -> Callable[[Floats], Floats]:
    kernels: dict[str, Callable[[Floats], Floats]] = {
        "exponential": partial(formulas.exponential_membership, beta=beta),
        "gaussian": formulas.gaussian_membership,
        "inverse": formulas.inverse_membership,
        "hard": formulas.hard_membership,
    }
    return kernels[options.kernel]


def _aic(options: Options) -> Callable[[Floats, Floats], Floats]:
    own: dict[str, Any] = {"steepness": options.steepness} if options.steepness else {}
    other: dict[str, Any] = {"other_steepness": options.enrolled_steepness} if options.enrolled_steepness else {}
    weightings: dict[str, Callable[[Floats, Floats], Floats]] = {
        "none": formulas.no_aic,
        "step": formulas.step_aic,
        "geometric": formulas.geometric_aic,
        "sigmoid": partial(formulas.sigmoid_aic, **own),
        "two-sided": partial(proposals.two_sided_aic, **own, **other),
        "shares": formulas.letter_shares,
    }
    return weightings[options.aic]


class Variant(PrototypeMatcher):
    """Its alphabet is the codebook's keys: letters, pairs of letters, or `ANY_LETTER` alone."""

    def __init__(self, name: str, base: PrototypeMatcher, options: Options, codebook: Codebook, scale: Floats) -> None:
        super().__init__(base.files)
        self.name, self.base, self.options, self.scale = name, base, options, scale
        self.prototypes = list(codebook.values())
        self.alphabet = {symbol: index for index, symbol in enumerate(codebook)}
        self.shape = len(codebook), max(len(own.centres) for own in self.prototypes)
        self.beta = options.beta or base.beta
        self.kernel, self.distance, self.aic = _kernel(options, self.beta), DISTANCES[options.distance], _aic(options)

    @property
    def prior(self) -> Floats:
        usage = np.array([np.pad(own.usage, (0, self.shape[1] - len(own.usage))) for own in self.prototypes])
        prior: Floats = PRIOR_WRITERS * self.options.prior * usage
        return prior

    def describe(self, pieces: Sequence[Piece]) -> Floats:
        return self.base.describe(pieces)

    def memberships(self, descriptions: Floats, letters: Ints) -> Floats:
        memberships = np.zeros((len(letters), self.shape[1]), dtype=np.float32)
        for letter in np.unique(letters):
            centres, deviations, _ = self.prototypes[letter]
            deviations = deviations if self.options.metric == "mahalanobis" else np.ones_like(deviations)
            distances = formulas.mahalanobis_distances(
                descriptions[letters == letter] * self.scale, centres, deviations
            )
            memberships[letters == letter, : len(centres)] = self.kernel(distances)
        return memberships

    def letters_of(self, characters: Characters) -> Ints:
        """The index of each character in this alphabet, or -1."""
        pairs, places = np.unique(np.char.add(characters.before, characters.symbols), return_inverse=True)
        find, only = self.alphabet.get, self.options.only
        codes = [
            -1 if only and pair[-1] not in only else find(pair, find(pair[-1], find(ANY_LETTER, -1))) for pair in pairs
        ]
        by_character: Ints = np.array(codes, dtype=int)[places]
        return by_character

    def sums(self, characters: Characters, documents: int) -> Floats:
        """The statistic of each document."""
        letters = self.letters_of(characters)
        known = letters >= 0
        memberships = self.memberships(characters.rows[known], letters[known])
        return self.summed(memberships, letters[known], characters.homes[known], documents)

    def statistic(self, pieces: Sequence[Piece]) -> Floats:
        return self.sums(Characters.of(self.base, [[piece] for piece in pieces]), len(pieces))

    def fit(self, writers: Sequence[Floats]) -> Fit:
        everyone = sum((pieces.sum(axis=0).reshape(self.shape) for pieces in writers), self.prior)
        return {**super().fit(writers), "usual": formulas.term_frequencies(everyone)[0]}

    def by_letter(self, fit: Fit, probe: Floats, profiles: Floats) -> tuple[Floats, Floats]:
        distances, weights = super().by_letter(fit, probe, profiles)
        if self.options.writer_weights:
            weights *= proposals.writer_weights(profiles[..., :-1], profiles[..., -1], fit["usual"], fit["idf"])
        return distances, weights

    def combine(self, distances: Floats, weights: Floats) -> Floats:
        if self.options.aic != "shares":
            return super().combine(distances, weights)
        summed: Floats = (distances * weights).sum(axis=-1)  # equation 3-6 divides by nothing
        return summed
