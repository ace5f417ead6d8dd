"""The method as a matcher. A subclass says how a letter is described."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from math import log

import numpy as np

from wid_stream.arrays import Floats, Ints
from wid_stream.ink.piece import Piece
from wid_stream.letters import formulas
from wid_stream.plugin.model_files import ModelFiles
from wid_stream.plugin.roles import Fit

PRIOR_WRITERS = 5  # the weight of the shipped prototype usage, so that idf is sound with one writer enrolled


class PrototypeMatcher(ABC):
    """Its model holds `alphabet` (code points), `prototypes` (letters, prototypes, values) and their `usage`."""

    name: str
    beta: float
    distance: Callable[[Floats, Floats, Floats], Floats] = staticmethod(formulas.chi_square)
    aic: Callable[[Floats, Floats], Floats] = staticmethod(formulas.geometric_aic)

    def __init__(self, files: ModelFiles) -> None:
        self.files = files

    @abstractmethod
    def describe(self, pieces: Sequence[Piece]) -> Floats:
        """(letters, values): one row for every letter of every piece."""

    def embed(self, descriptions: Floats, letters: Ints) -> Floats:
        """Move descriptions into the space of the prototypes."""
        return descriptions

    @property
    def version(self) -> str:
        return self.files.version

    @cached_property
    def alphabet(self) -> dict[str, int]:
        return {chr(int(code)): index for index, code in enumerate(self.files.arrays["alphabet"])}

    @cached_property
    def shape(self) -> tuple[int, int]:
        letters, prototypes, _ = self.files.arrays["prototypes"].shape
        return letters, prototypes

    @property
    def width(self) -> int:
        return self.shape[0] * self.shape[1]

    @property
    def prior(self) -> Floats:
        """(letters, prototypes): the frequencies that idf starts from, before anyone is enrolled."""
        return PRIOR_WRITERS * self.files.arrays["usage"]

    def memberships(self, descriptions: Floats, letters: Ints) -> Floats:
        offsets = self.files.arrays["prototypes"][letters]
        offsets -= self.embed(descriptions, letters)[:, None]
        return formulas.exponential_membership(np.sqrt(np.vecdot(offsets, offsets)), self.beta)

    def summed(self, memberships: Floats, letters: Ints, homes: Ints, count: int) -> Floats:
        """(count, width): each character's memberships, added to its letter in the row that is its home."""
        places = (homes * self.width + letters * self.shape[1])[:, None] + np.arange(self.shape[1])
        return (
            np.bincount(places.ravel(), memberships.ravel(), count * self.width).reshape(count, -1).astype(np.float32)
        )

    def statistic(self, pieces: Sequence[Piece]) -> Floats:
        letters = np.array([self.alphabet.get(letter.symbol, -1) for piece in pieces for letter in piece.letters])
        if not (known := letters >= 0).any():
            return np.zeros((len(pieces), self.width), dtype=np.float32)
        homes = np.repeat(np.arange(len(pieces)), [len(piece.letters) for piece in pieces])
        memberships = self.memberships(self.describe(pieces)[known], letters[known])
        return self.summed(memberships, letters[known], homes[known], len(pieces))

    def fit(self, writers: Sequence[Floats]) -> Fit:
        tf = [formulas.term_frequencies(pieces.sum(axis=0).reshape(self.shape))[0] for pieces in writers]
        return {"idf": formulas.inverse_document_frequencies(np.array([self.prior, *tf]))}

    def project(self, fit: Fit, sums: Floats) -> Floats:
        """(n, letters, prototypes + 1): term frequencies, then the count."""
        tf, counts = formulas.term_frequencies(sums.reshape(-1, *self.shape))
        return np.concatenate([tf, counts[..., None]], axis=-1)

    def by_letter(self, fit: Fit, probe: Floats, profiles: Floats) -> tuple[Floats, Floats]:
        """Each letter's distance and weight, (profiles, letters): the reasons behind a score."""
        # numpy is much faster on whole arrays than on slices of them, even with the copying.
        distances = self.distance(probe[:, :-1].copy(), profiles[..., :-1].copy(), fit["idf"])
        return distances, self.aic(probe[:, -1], profiles[..., -1])

    def combine(self, distances: Floats, weights: Floats) -> Floats:
        return formulas.document_distance(distances, weights, unrelated=log(self.shape[1]))

    def score(self, fit: Fit, probes: Floats, profiles: Floats) -> Floats:
        return -np.array([self.combine(*self.by_letter(fit, probe, profiles)) for probe in probes])
